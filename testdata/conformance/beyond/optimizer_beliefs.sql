CREATE TEMPORARY VIEW t AS SELECT * FROM (VALUES
  (1, 1, 10), (2, 1, 20), (3, 2, CAST(NULL AS INT)), (4, CAST(NULL AS INT), 40), (5, 3, 10), (6, 2, 5)) AS x(id, k, v);

-- The key of inner groups is not unique after a join.
SELECT * FROM (SELECT g.k, t.id FROM (SELECT k FROM t GROUP BY k) g JOIN t ON g.k = t.k GROUP BY g.k, t.id) z
ORDER BY k, id DESC;
--| +---+----+
--| | k | id |
--| +---+----+
--| | 1 |  2 |
--| | 1 |  1 |
--| | 2 |  6 |
--| | 2 |  3 |
--| | 3 |  5 |
--| +---+----+
--| 5 rows in set

SELECT COUNT(*) AS n FROM t a
LEFT JOIN (SELECT g.k, t.id FROM (SELECT k FROM t GROUP BY k) g JOIN t ON g.k = t.k GROUP BY g.k, t.id) z ON a.id = z.k;
--| +---+
--| | n |
--| +---+
--| | 8 |
--| +---+
--| 1 row in set

-- Bounds on one column all hold, however they are written.
SELECT a.id FROM t a JOIN t b ON a.k = b.k AND 1 = a.id WHERE a.id = 1;
--| +----+
--| | id |
--| +----+
--| |  1 |
--| |  1 |
--| +----+
--| 2 rows in set

SELECT id FROM (SELECT id, 5 AS Z FROM t WHERE id >= 5) x WHERE Z < id;
--| +----+
--| | id |
--| +----+
--| |  6 |
--| +----+
--| 1 row in set

SELECT id FROM t WHERE id >= 5 AND 2 + 3 < id;
--| +----+
--| | id |
--| +----+
--| |  6 |
--| +----+
--| 1 row in set

SELECT id FROM (SELECT id, CAST(NULL AS INT) AS least_id FROM t WHERE id > 4) x WHERE id > least_id;
--| Empty set

-- They also hold where only simplifying shows that one side is constant.
SELECT id FROM (SELECT id, CASE WHEN 1 = 1 THEN 5 ELSE v END AS z FROM t WHERE id >= 5) x WHERE z < id;
--| +----+
--| | id |
--| +----+
--| |  6 |
--| +----+
--| 1 row in set

SELECT id FROM (SELECT id, v + CAST(NULL AS INT) AS z FROM t WHERE id > 4) x WHERE id > z;
--| Empty set

SELECT a.id FROM t a JOIN t b ON a.k = b.k AND CASE WHEN 1 = 1 THEN 1 ELSE b.v END = a.id WHERE a.id = 1;
--| +----+
--| | id |
--| +----+
--| |  1 |
--| |  1 |
--| +----+
--| 2 rows in set

-- A window sees the groups that a LIMIT drops.
SELECT id, COUNT(*) OVER () AS n FROM (SELECT DISTINCT id FROM t) x ORDER BY id LIMIT 2;
--| +----+---+
--| | id | n |
--| +----+---+
--| |  1 | 6 |
--| |  2 | 6 |
--| +----+---+
--| 2 rows in set

SELECT id, COUNT(*) OVER () AS n, 1 AS tag FROM (SELECT DISTINCT id FROM t) x ORDER BY tag, id LIMIT 2;
--| +----+---+-----+
--| | id | n | tag |
--| +----+---+-----+
--| |  1 | 6 |   1 |
--| |  2 | 6 |   1 |
--| +----+---+-----+
--| 2 rows in set

SELECT k, MAX(id) AS latest, COUNT(*) OVER () AS n FROM t GROUP BY k ORDER BY latest DESC LIMIT 1;
--| +---+--------+---+
--| | k | latest | n |
--| +---+--------+---+
--| | 2 |      6 | 4 |
--| +---+--------+---+
--| 1 row in set

-- A DISTINCT with a LIMIT reads sorted rows.
SELECT DISTINCT k FROM (SELECT k, RANK() OVER (ORDER BY k) AS place FROM t) x WHERE place > 1 LIMIT 20;
--| +---+
--| | k |
--| +---+
--| | 1 |
--| | 2 |
--| | 3 |
--| +---+
--| 3 rows in set

-- The parts of a union have different constants among the sort keys.
SELECT * FROM (SELECT id, k, k AS v FROM t WHERE id < 3 UNION ALL SELECT id, CAST(NULL AS INT), v FROM t WHERE id > 4) x
ORDER BY id, k DESC NULLS FIRST, v NULLS LAST;
--| +----+--------+----+
--| | id |      k |  v |
--| +----+--------+----+
--| |  1 |      1 |  1 |
--| |  2 |      1 |  1 |
--| |  5 | <NULL> | 10 |
--| |  6 | <NULL> |  5 |
--| +----+--------+----+
--| 4 rows in set

-- A sort key is constant after HAVING.
SELECT SUM(v) AS total, k FROM t GROUP BY k, id HAVING SUM(v) = 10 AND COUNT(*) > 0 ORDER BY total, k DESC;
--| +-------+---+
--| | total | k |
--| +-------+---+
--| |    10 | 3 |
--| |    10 | 1 |
--| +-------+---+
--| 2 rows in set

-- A grouping set has one copy of a column and lacks the other.
SELECT a, b, COUNT(*) AS n FROM (SELECT k AS a, k AS b FROM t WHERE k = 1) x GROUP BY ROLLUP (a, b);
--| +--------+--------+---+
--| |      a |      b | n |
--| +--------+--------+---+
--| |      1 |      1 | 2 |
--| |      1 | <NULL> | 2 |
--| | <NULL> | <NULL> | 2 |
--| +--------+--------+---+
--| 3 rows in set

-- Choices that exclude each other are unknown for NULL.
SELECT id FROM t WHERE NOT (k = 1 OR k = 2) OR NOT (k = 3 OR k = 4);
--| +----+
--| | id |
--| +----+
--| |  1 |
--| |  2 |
--| |  3 |
--| |  5 |
--| |  6 |
--| +----+
--| 5 rows in set

-- A nested key that matches NULL leaves the other keys as they are.
WITH n AS (SELECT id, k, CASE WHEN v > 5 THEN ARRAY[v] END AS list FROM t)
SELECT a.id AS a, c.id AS c FROM n a JOIN n b ON a.k = b.k JOIN n c ON c.list IS NOT DISTINCT FROM b.list WHERE a.id IN (3, 4);
--| +---+---+
--| | a | c |
--| +---+---+
--| | 3 | 3 |
--| | 3 | 3 |
--| | 3 | 6 |
--| | 3 | 6 |
--| +---+---+
--| 4 rows in set

SELECT (SELECT MAX(id) FROM t) FROM t GROUP BY (SELECT MAX(id) FROM t) + k;
--! Expression 'subquery' is not being grouped

-- Keys that match NULL turn out never to be NULL, beside two columns of one name.
CREATE TABLE pair (id INT NOT NULL)
WITH ('connector' = 'datagen', 'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '2');

SELECT a.id AS a, b.id AS b, (SELECT COUNT(*) FROM pair c WHERE c.id < a.id) AS n
FROM pair a RIGHT JOIN pair b ON a.id < b.id WHERE a.id > 0;
--| +---+---+---+
--| | a | b | n |
--| +---+---+---+
--| | 1 | 2 | 0 |
--| +---+---+---+
--| 1 row in set
