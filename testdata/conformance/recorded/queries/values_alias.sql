-- The alias of a VALUES with one column also names the column.
SET 'execution.runtime-mode' = 'batch';

SELECT * FROM (VALUES (TRUE)) AS w;
--| +------+
--| |    w |
--| +------+
--| | TRUE |
--| +------+
--| 1 row in set

SELECT w + 1 AS n FROM (VALUES 1, 2) w WHERE w.w > 1;
--| +---+
--| | n |
--| +---+
--| | 3 |
--| +---+
--| 1 row in set

SELECT * FROM ((VALUES (1))) AS w;
--| +---+
--| | w |
--| +---+
--| | 1 |
--| +---+
--| 1 row in set

SELECT * FROM (VALUES (1, 2)) AS w;
--| +--------+--------+
--| | EXPR$0 | EXPR$1 |
--| +--------+--------+
--| |      1 |      2 |
--| +--------+--------+
--| 1 row in set

SELECT * FROM (VALUES (1)) AS w (n);
--| +---+
--| | n |
--| +---+
--| | 1 |
--| +---+
--| 1 row in set

SELECT * FROM (VALUES (1));
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      1 |
--| +--------+
--| 1 row in set

SELECT * FROM (SELECT 1) AS w;
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      1 |
--| +--------+
--| 1 row in set

SELECT * FROM (VALUES (1) UNION ALL VALUES (2)) AS w;
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      1 |
--| |      2 |
--| +--------+
--| 2 rows in set

SELECT * FROM (VALUES (1) LIMIT 1) AS w;
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      1 |
--| +--------+
--| 1 row in set

SELECT * FROM (VALUES (1)) AS a, (VALUES (2)) AS b;
--| +---+---+
--| | a | b |
--| +---+---+
--| | 1 | 2 |
--| +---+---+
--| 1 row in set

SELECT * FROM (VALUES (1)) AS a, LATERAL (VALUES (2)) AS b;
--| +---+--------+
--| | a | EXPR$0 |
--| +---+--------+
--| | 1 |      2 |
--| +---+--------+
--| 1 row in set

WITH w AS (VALUES (1)) SELECT * FROM w AS x;
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      1 |
--| +--------+
--| 1 row in set

CREATE VIEW flags AS SELECT * FROM (VALUES (TRUE)) AS w;

SELECT * FROM flags;
--| +------+
--| |    w |
--| +------+
--| | TRUE |
--| +------+
--| 1 row in set
