SET 'execution.runtime-mode' = 'batch';
-- NaN equals nothing, in a join or a subquery.
CREATE TEMPORARY VIEW t AS SELECT id, CAST(s AS DOUBLE) AS x FROM (VALUES (1, 'NaN'), (2, '1.5'), (3, '2.5'), (4, '0.0')) AS v(id, s);

SELECT id, x IN (SELECT x FROM t WHERE id <> 3) AS found FROM t;
--| +----+-------+
--| | id | found |
--| +----+-------+
--| |  1 | FALSE |
--| |  2 |  TRUE |
--| |  3 | FALSE |
--| |  4 |  TRUE |
--| +----+-------+
--| 4 rows in set

SELECT id FROM t WHERE x IN (SELECT x FROM t WHERE id <> 3);
--| +----+
--| | id |
--| +----+
--| |  2 |
--| |  4 |
--| +----+
--| 2 rows in set

SELECT id FROM t WHERE x NOT IN (SELECT x FROM t WHERE id <> 3);
--| +----+
--| | id |
--| +----+
--| |  1 |
--| |  3 |
--| +----+
--| 2 rows in set

SELECT a.id, b.id AS other FROM t a JOIN t b ON a.x = b.x;
--| +----+-------+
--| | id | other |
--| +----+-------+
--| |  2 |     2 |
--| |  3 |     3 |
--| |  4 |     4 |
--| +----+-------+
--| 3 rows in set

SELECT a.id, b.id AS other FROM t a JOIN t b ON a.x < b.x;
--| +----+-------+
--| | id | other |
--| +----+-------+
--| |  2 |     3 |
--| |  4 |     2 |
--| |  4 |     3 |
--| +----+-------+
--| 3 rows in set

SELECT id, COUNT(*) AS n FROM t WHERE id > 9 GROUP BY ROLLUP (id);
--| Empty set
