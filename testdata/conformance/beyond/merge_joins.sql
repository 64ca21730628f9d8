-- Joins as they run when neither side fits in memory.
SET 'datafusion.optimizer.prefer_hash_join' = 'false';

CREATE TEMPORARY VIEW t AS SELECT * FROM (VALUES (1, 1, 20), (2, 1, 10), (3, 2, 30)) AS x(id, k, v);

-- The condition reads columns that the result lacks.
SELECT a.k, a.v AS earlier, b.k AS same, b.v AS later FROM t a JOIN t b ON a.k = b.k AND a.id < b.id;
--| +---+---------+------+-------+
--| | k | earlier | same | later |
--| +---+---------+------+-------+
--| | 1 |      20 |    1 |    10 |
--| +---+---------+------+-------+
--| 1 row in set

-- It reads no column.
SELECT COUNT(*) AS n FROM t a FULL JOIN t b ON a.id = b.id AND a.v = CAST(NULL AS INT);
--| +---+
--| | n |
--| +---+
--| | 6 |
--| +---+
--| 1 row in set
