-- Differences as intervals, padded date fields and UTF-32. `LEFT(n, 0)` keeps Flink from folding a constant.
SET 'table.describe.style' = 'flink-2';
CREATE TEMPORARY VIEW t AS SELECT * FROM (VALUES
 (1, TIMESTAMP '2024-03-05 10:20:30.456', TIMESTAMP '2022-01-31 23:00:00.100', DATE '2024-03-05', DATE '2022-01-31', TIME '10:20:30', TIME '23:00:01', '3'),
 (2, TIMESTAMP '2022-01-31 23:00:00.100', TIMESTAMP '2024-03-05 10:20:30.456', DATE '2022-01-31', DATE '2024-02-29', TIME '23:20:30', TIME '01:00:01', '-14')) AS v(id, a, b, c, d, e, f, n);
SET 'table.local-time-zone' = 'America/New_York';

SELECT id,
  (a - b) DAY AS c0,
  (a - b) HOUR TO MINUTE AS c1,
  (a - b) YEAR AS c2,
  (c - d) DAY(3) AS c3,
  (c - d) MONTH AS c4,
  (e - f) MINUTE AS c5
FROM t;
--| +----+-------------------+-------------------+-------+-------------------+-------+-----------------+
--| | id |                c0 |                c1 |    c2 |                c3 |    c4 |              c5 |
--| +----+-------------------+-------------------+-------+-------------------+-------+-----------------+
--| |  1 | +763 11:20:30.356 | +763 11:20:30.356 | +2-01 | +764 00:00:00.000 | +2-01 | -0 12:39:31.000 |
--| |  2 | -763 11:20:30.356 | -763 11:20:30.356 | -2-01 | -759 00:00:00.000 | -2-01 | +0 22:20:29.000 |
--| +----+-------------------+-------------------+-------+-------------------+-------+-----------------+
--| 2 rows in set

SELECT id,
  (CAST(a AS TIMESTAMP_LTZ(3)) - CAST(b AS TIMESTAMP_LTZ(3))) DAY AS c0,
  (CAST(a AS TIMESTAMP_LTZ(3)) - CAST(b AS TIMESTAMP_LTZ(6))) MONTH AS c1,
  (TIMESTAMP '2024-03-05 10:20:30.456789' - a) SECOND AS c2,
  (NULLIF(a, TIMESTAMP '2022-01-31 23:00:00.100') - b) DAY AS c3,
  (a + INTERVAL '1' DAY - (b - INTERVAL '1' HOUR)) DAY AS c4
FROM t;
--| +----+-------------------+-------+-------------------+-------------------+-------------------+
--| | id |                c0 |    c1 |                c2 |                c3 |                c4 |
--| +----+-------------------+-------+-------------------+-------------------+-------------------+
--| |  1 | +763 11:20:30.356 | +2-01 |   +0 00:00:00.000 | +763 11:20:30.356 | +764 12:20:30.356 |
--| |  2 | -763 11:20:30.356 | -2-01 | +763 11:20:30.356 |            <NULL> | -762 10:20:30.356 |
--| +----+-------------------+-------+-------------------+-------------------+-------------------+
--| 2 rows in set

SELECT id,
  EXTRACT(DAY FROM (a - b) DAY) AS c0,
  b + (a - b) DAY AS c1,
  (a - b) DAY > INTERVAL '1' DAY AS c2,
  TYPEOF((a - b) DAY) AS c3,
  TYPEOF((a - b) MONTH) AS c4
FROM t;
--| +----+------+-------------------------+-------+-----------------------------+-------------------------+
--| | id |   c0 |                      c1 |    c2 |                          c3 |                      c4 |
--| +----+------+-------------------------+-------+-----------------------------+-------------------------+
--| |  1 |  763 | 2024-03-05 10:20:30.456 |  TRUE | INTERVAL SECOND(3) NOT NULL | INTERVAL MONTH NOT NULL |
--| |  2 | -763 | 2022-01-31 23:00:00.100 | FALSE | INTERVAL SECOND(3) NOT NULL | INTERVAL MONTH NOT NULL |
--| +----+------+-------------------------+-------+-----------------------------+-------------------------+
--| 2 rows in set

SELECT id,
  ENCODE(n || 'é😀', 'UTF-32') AS c0,
  ENCODE(n, 'UTF-32LE') AS c1,
  ENCODE(n, 'UTF-32BE') AS c2,
  DECODE(ENCODE(n || 'é😀', 'UTF-32'), 'UTF-32') AS c3,
  DECODE(x'FFFE000041000000', 'UTF-32' || LEFT(n, 0)) AS c4,
  DECODE(x'0000FEFF00000041', 'UTF-32BE' || LEFT(n, 0)) AS c5,
  DECODE(x'FFFE000041000000', 'UTF-32LE' || LEFT(n, 0)) AS c6,
  DECODE(x'FFFE000000000041', 'UTF-32BE' || LEFT(n, 0)) AS c7,
  DECODE(x'00110000000000410000', 'UTF-32' || LEFT(n, 0)) AS c8
FROM t;
--| +----+---------------------------------------------+-----------------------------+-----------------------------+--------+----+----+----+----+-----+
--| | id |                                          c0 |                          c1 |                          c2 |     c3 | c4 | c5 | c6 | c7 |  c8 |
--| +----+---------------------------------------------+-----------------------------+-----------------------------+--------+----+----+----+----+-----+
--| |  1 |                 x'00000033000000e90001f600' |                 x'33000000' |                 x'00000033' |   3é😀 |  A |  A |  A | �A | �A� |
--| |  2 | x'0000002d0000003100000034000000e90001f600' | x'2d0000003100000034000000' | x'0000002d0000003100000034' | -14é😀 |  A |  A |  A | �A | �A� |
--| +----+---------------------------------------------+-----------------------------+-----------------------------+--------+----+----+----+----+-----+
--| 2 rows in set

SELECT id,
  DATE_FORMAT(a, 'MMM ppd ppH') AS c0,
  DATE_FORMAT(a, 'ppppppppppMMMM|pppdd') AS c1,
  DATE_FORMAT(a, 'd[ pppz]') AS c2,
  TO_TIMESTAMP('2024 Mar  5 10' || LEFT(n, 0), 'yyyy MMM ppd HH') AS c3,
  TO_TIMESTAMP('2024 Mar 15 10' || LEFT(n, 0), 'yyyy MMM ppd HH') AS c4,
  TO_TIMESTAMP('2024 Mar 5 10' || LEFT(n, 0), 'yyyy MMM ppd HH') AS c5,
  TO_TIMESTAMP('2024 Mar 5  10' || LEFT(n, 0), 'yyyy MMM ppd HH') AS c6,
  TO_TIMESTAMP('2024 Mar 05 10' || LEFT(n, 0), 'yyyy MMM ppd HH') AS c7
FROM t;
--| +----+-----------+----------------+----+-------------------------+-------------------------+--------+--------+-------------------------+
--| | id |        c0 |             c1 | c2 |                      c3 |                      c4 |     c5 |     c6 |                      c7 |
--| +----+-----------+----------------+----+-------------------------+-------------------------+--------+--------+-------------------------+
--| |  1 | Mar  5 10 |      March| 05 |  5 | 2024-03-05 10:00:00.000 | 2024-03-15 10:00:00.000 | <NULL> | <NULL> | 2024-03-05 10:00:00.000 |
--| |  2 | Jan 31 23 |    January| 31 | 31 | 2024-03-05 10:00:00.000 | 2024-03-15 10:00:00.000 | <NULL> | <NULL> | 2024-03-05 10:00:00.000 |
--| +----+-----------+----------------+----+-------------------------+-------------------------+--------+--------+-------------------------+
--| 2 rows in set

SELECT (c - b) HOUR FROM t;
--!

SELECT (e - a) DAY FROM t;
--!

SELECT (id - id) DAY FROM t;
--!

SELECT (a - INTERVAL '1' DAY) DAY FROM t;
--!

SELECT (CAST(a AS TIMESTAMP_LTZ(3)) - b) DAY FROM t;
--!

SELECT CAST(n AS INTERVAL DAY) FROM t;
--!

SELECT CAST('1-2' AS INTERVAL YEAR TO MONTH) FROM t;
--!

SELECT DATE_FORMAT(a, 'pyyyy') FROM t;
--!

SELECT DATE_FORMAT(a, 'pp-d') FROM t;
--!
