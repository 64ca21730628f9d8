-- What may fail is not evaluated on rows that an earlier condition, filter, join or limit excludes.
-- The results follow from the input.
CREATE VIEW t AS SELECT * FROM (VALUES (1, 0, 'n/a'), (2, 4, '3'), (3, 2, '12'), (4, 4, '7')) v (id, n, txt);

SELECT id, n <> 0 AND 12 / n = id + 1 AS fits FROM t ORDER BY id;
--| +----+-------+
--| | id |  fits |
--| +----+-------+
--| |  1 | FALSE |
--| |  2 |  TRUE |
--| |  3 | FALSE |
--| |  4 | FALSE |
--| +----+-------+
--| 4 rows in set

SELECT id FROM t WHERE n <> 0 AND 12 / n = id + 1;
--| +----+
--| | id |
--| +----+
--| |  2 |
--| +----+
--| 1 row in set

SELECT id FROM t WHERE id IN (SELECT id + 1 FROM t) AND 12 / n = id + 1;
--| +----+
--| | id |
--| +----+
--| |  2 |
--| +----+
--| 1 row in set

-- The quotient comes to stand in the CASE only when the optimizer moves the filter.
SELECT id FROM (SELECT id, n, 12 / n AS q FROM t) WHERE CASE WHEN n = 0 THEN 'none' WHEN q > 4 THEN 'few' END = 'few';
--| +----+
--| | id |
--| +----+
--| |  3 |
--| +----+
--| 1 row in set

SELECT id FROM (SELECT * FROM t WHERE IS_DIGIT(txt)) WHERE CAST(txt AS INT) > 9;
--| +----+
--| | id |
--| +----+
--| |  3 |
--| +----+
--| 1 row in set

SELECT id FROM (SELECT * FROM t WHERE CAST(n AS BOOLEAN) AND 8 / n = 4) WHERE CAST(txt AS INT) > 9;
--| +----+
--| | id |
--| +----+
--| |  3 |
--| +----+
--| 1 row in set

SELECT n FROM (SELECT n FROM t GROUP BY n HAVING COUNT(*) > 1) WHERE 12 / n = 3;
--| +---+
--| | n |
--| +---+
--| | 4 |
--| +---+
--| 1 row in set

SELECT id FROM (SELECT t.* FROM t JOIN (VALUES 2, 8) k ON n = k) WHERE 12 / n > 1;
--| +----+
--| | id |
--| +----+
--| |  3 |
--| +----+
--| 1 row in set

-- DataFusion would copy the condition to the other side of the join.
SELECT k FROM (VALUES 2, 8) k JOIN t ON k = n WHERE 12 / k > 1;
--| +---+
--| | k |
--| +---+
--| | 2 |
--| +---+
--| 1 row in set

SELECT a.id, b.id FROM t a JOIN t b ON a.id < b.id AND a.n > b.n AND 12 / a.n > 1;
--| +----+-----+
--| | id | id0 |
--| +----+-----+
--| |  2 |   3 |
--| +----+-----+
--| 1 row in set

SELECT id FROM (SELECT * FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY id DESC) <= 2) WHERE 12 / n > 4;
--| +----+
--| | id |
--| +----+
--| |  3 |
--| +----+
--| 1 row in set

SELECT n, (id + CHAR_LENGTH(txt)) / n AS q FROM t WHERE n <> 0 ORDER BY n, q;
--| +---+---+
--| | n | q |
--| +---+---+
--| | 2 | 2 |
--| | 4 | 0 |
--| | 4 | 1 |
--| +---+---+
--| 3 rows in set

SELECT 12 / n AS q FROM (SELECT * FROM t ORDER BY id DESC LIMIT 1);
--| +---+
--| | q |
--| +---+
--| | 3 |
--| +---+
--| 1 row in set

SELECT SUM(12 / n) FILTER (WHERE n <> 0) AS total, MAX(CAST(txt AS INT)) FILTER (WHERE IS_DIGIT(txt)) AS most FROM t GROUP BY id > 0;
--| +-------+------+
--| | total | most |
--| +-------+------+
--| |    12 |   12 |
--| +-------+------+
--| 1 row in set

SELECT id FROM (VALUES (1, '('), (2, 'a%')) p (id, shape) WHERE id > 1 AND 'ab' SIMILAR TO shape;
--| +----+
--| | id |
--| +----+
--| |  2 |
--| +----+
--| 1 row in set

-- With no guard, it still fails.
SELECT id FROM (SELECT * FROM t WHERE id < 3) WHERE 12 / n > 1;
--! Division by zero
