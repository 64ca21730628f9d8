CREATE TEMPORARY VIEW t AS SELECT * FROM (VALUES
  (1, 1, 10), (2, 1, 20), (3, 2, CAST(NULL AS INT)), (4, CAST(NULL AS INT), 40), (5, 3, 10), (6, 2, 5)) AS x(id, k, v);

CREATE TEMPORARY VIEW u AS SELECT * FROM (VALUES
  (1, 1, 10), (2, 1, CAST(NULL AS INT)), (3, 2, 7), (4, CAST(NULL AS INT), 40), (5, 4, 10), (6, 2, 7)) AS x(id, k, v);

CREATE TEMPORARY VIEW many AS SELECT a.id AS id FROM t a, t b, t c;

-- A random column has one value in all clauses.
SELECT COUNT(*) AS n FROM (SELECT RAND() AS r FROM many QUALIFY ROW_NUMBER() OVER (ORDER BY r) > 0 AND r < 0.5) WHERE r >= 0.5;
--| +---+
--| | n |
--| +---+
--| | 0 |
--| +---+
--| 1 row in set

-- A random filter picks among results, and leaves their input whole.
SELECT DISTINCT n FROM (SELECT COUNT(*) OVER () AS n FROM many) WHERE RAND() < 0.5;
--| +-----+
--| |   n |
--| +-----+
--| | 216 |
--| +-----+
--| 1 row in set

SELECT * FROM (SELECT COUNT(*) AS n FROM t) WHERE RAND() > 2;
--| Empty set

-- The order of a correlated LIMIT reads the outer row, or comes from the LIMIT inside it.
SELECT id, (SELECT v FROM u UNION SELECT k FROM u ORDER BY ABS(v - t.id) NULLS LAST, v LIMIT 1) AS nearest FROM t;
--| +----+---------+
--| | id | nearest |
--| +----+---------+
--| |  1 |       1 |
--| |  2 |       2 |
--| |  3 |       2 |
--| |  4 |       4 |
--| |  5 |       4 |
--| |  6 |       7 |
--| +----+---------+
--| 6 rows in set

SELECT id, ((SELECT u.id FROM u WHERE u.k = t.k ORDER BY u.id DESC LIMIT 2) LIMIT 1) AS latest FROM t;
--| +----+--------+
--| | id | latest |
--| +----+--------+
--| |  1 |      2 |
--| |  2 |      2 |
--| |  3 |      6 |
--| |  4 | <NULL> |
--| |  5 | <NULL> |
--| |  6 |      6 |
--| +----+--------+
--| 6 rows in set

-- NULL equals nothing beside a correlation that is no equality.
SELECT t.id FROM t, LATERAL (SELECT DISTINCT u.v FROM u WHERE u.id <= t.id) z WHERE z.v = t.v;
--| +----+
--| | id |
--| +----+
--| |  1 |
--| |  4 |
--| |  5 |
--| +----+
--| 3 rows in set

-- A subquery reads a key that is no plain column.
SELECT k + 1 AS next_k, (SELECT COUNT(*) FROM u WHERE u.k = t.k + 1) AS n FROM t GROUP BY k + 1;
--| +--------+---+
--| | next_k | n |
--| +--------+---+
--| |      2 | 2 |
--| |      3 | 0 |
--| |      4 | 1 |
--| | <NULL> | 0 |
--| +--------+---+
--| 4 rows in set

-- One window is both a column and the operand of a subquery.
SELECT ROW_NUMBER() OVER (ORDER BY id) AS n, ROW_NUMBER() OVER (ORDER BY id) IN (SELECT id FROM u WHERE id < 3) AS early FROM t;
--| +---+-------+
--| | n | early |
--| +---+-------+
--| | 1 |  TRUE |
--| | 2 |  TRUE |
--| | 3 | FALSE |
--| | 4 | FALSE |
--| | 5 | FALSE |
--| | 6 | FALSE |
--| +---+-------+
--| 6 rows in set

-- An OFFSET with no FETCH keeps its order inside a join.
SELECT x.id FROM (SELECT id FROM t ORDER BY v DESC, id OFFSET 2) x JOIN u ON x.id = u.id;
--| +----+
--| | id |
--| +----+
--| |  1 |
--| |  3 |
--| |  5 |
--| |  6 |
--| +----+
--| 4 rows in set

-- Groups arrive in the order of their keys, and a span of processing time holds all earlier ones.
SELECT k, SUM(n) OVER (ORDER BY PROCTIME() RANGE BETWEEN INTERVAL '1' SECOND PRECEDING AND CURRENT ROW) AS total
FROM (SELECT k, COUNT(*) AS n FROM t GROUP BY k);
--| +--------+-------+
--| |      k | total |
--| +--------+-------+
--| |      1 |     3 |
--| |      2 |     5 |
--| |      3 |     6 |
--| | <NULL> |     1 |
--| +--------+-------+
--| 4 rows in set

-- A subquery reads a map of the outer row.
SELECT id, (SELECT COUNT(*) FROM u WHERE u.id < m['a']) AS n FROM (SELECT id, MAP['a', id] AS m FROM t WHERE id < 3);
--| +----+---+
--| | id | n |
--| +----+---+
--| |  1 | 0 |
--| |  2 | 1 |
--| +----+---+
--| 2 rows in set
