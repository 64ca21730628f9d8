-- Edge cases of conditions. `LEFT(text, id + n)` keeps Flink from folding a constant.
SET 'table.describe.style' = 'flink-2';
CREATE TABLE t (id INT NOT NULL, b BOOLEAN, t TINYINT, m SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(6, 2), w DECIMAL(38, 18), s STRING, v VARCHAR(5), k INT,
  y BYTES, dt DATE, tm TIME, ts TIMESTAMP(3), tn TIMESTAMP(9), lz TIMESTAMP_LTZ(3),
  ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING, INT>, r ROW<x INT, y STRING>, j STRING)
WITH ('connector' = 'filesystem', 'path' = 'data/recorded/every_type.json', 'format' = 'json');
SET 'table.local-time-zone' = 'America/New_York';

CREATE TEMPORARY VIEW typed AS SELECT
  COALESCE(f, l) AS c0,
  COALESCE(f, n) AS c1,
  COALESCE(w, CAST(l AS DECIMAL(38, 0))) AS c2,
  CASE WHEN b THEN w ELSE CAST(l AS DECIMAL(38, 0)) END AS c3,
  CASE WHEN b THEN i ELSE CAST(n AS DECIMAL(5, 0)) END AS c4,
  CASE WHEN b THEN x'01' ELSE x'0102' END AS c5,
  CASE WHEN k IS NOT NULL THEN k ELSE 0 END AS c6,
  GREATEST(f, l) AS c7,
  GREATEST(n, f) AS c8,
  GREATEST('a', 'bc') AS c9,
  IFNULL(f, n) AS c10,
  IFNULL(v, 'abcdefgh') AS c11,
  IFNULL(w, CAST(l AS DECIMAL(38, 0))) AS c12,
  NULLIF(k, l) AS c13,
  NULLIF(n, 1.234) AS c14,
  CASE WHEN k IS NULL THEN 0 ELSE k END AS c15,
  CASE WHEN b THEN 1 ELSE NULL END AS c16,
  k BETWEEN NULL AND 1 AS c17,
  id IN (1, NULL) AS c18
FROM t;
DESCRIBE typed;
--| +------+----------------+-------+-----+--------+-----------+
--| | name |           type |  null | key | extras | watermark |
--| +------+----------------+-------+-----+--------+-----------+
--| |   c0 |          FLOAT |  TRUE |     |        |           |
--| |   c1 |         DOUBLE |  TRUE |     |        |           |
--| |   c2 | DECIMAL(38, 0) |  TRUE |     |        |           |
--| |   c3 | DECIMAL(38, 0) |  TRUE |     |        |           |
--| |   c4 | DECIMAL(10, 0) |  TRUE |     |        |           |
--| |   c5 |   VARBINARY(2) | FALSE |     |        |           |
--| |   c6 |            INT | FALSE |     |        |           |
--| |   c7 |          FLOAT |  TRUE |     |        |           |
--| |   c8 |          FLOAT |  TRUE |     |        |           |
--| |   c9 |     VARCHAR(2) | FALSE |     |        |           |
--| |  c10 |         DOUBLE |  TRUE |     |        |           |
--| |  c11 |     VARCHAR(8) | FALSE |     |        |           |
--| |  c12 | DECIMAL(38, 0) |  TRUE |     |        |           |
--| |  c13 |            INT |  TRUE |     |        |           |
--| |  c14 |  DECIMAL(6, 2) |  TRUE |     |        |           |
--| |  c15 |            INT |  TRUE |     |        |           |
--| |  c16 |            INT |  TRUE |     |        |           |
--| |  c17 |        BOOLEAN |  TRUE |     |        |           |
--| |  c18 |        BOOLEAN |  TRUE |     |        |           |
--| +------+----------------+-------+-----+--------+-----------+
--| 19 rows in set

SELECT id,
  i IN ('42', '1') AS c0,
  v IN (12, 1) AS c1,
  i BETWEEN '1' AND '50' AS c2,
  (i, k) = (42, 3) AS c3,
  (i, k) IN ((42, 2), (1, 1)) AS c4,
  y < x'80' AS c5,
  n > '12.4' AS c6,
  k > '1.5' AS c7,
  '12' > k AS c8,
  NULL = NULL AS c9,
  NULL IS NULL AS c10,
  COALESCE(NULL, k) AS c11
FROM t;
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+------+--------+
--| | id |     c0 |     c1 |     c2 |     c3 |     c4 |     c5 |     c6 |     c7 |     c8 |     c9 |  c10 |    c11 |
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+------+--------+
--| |  1 |   TRUE |  FALSE |   TRUE |  FALSE |   TRUE |   TRUE |   TRUE |   TRUE |   TRUE | <NULL> | TRUE |      2 |
--| |  2 |  FALSE |  FALSE |  FALSE |  FALSE |  FALSE |   TRUE |  FALSE |  FALSE |   TRUE | <NULL> | TRUE |     -1 |
--| |  3 |  FALSE |   TRUE |  FALSE |  FALSE |  FALSE |  FALSE |  FALSE |  FALSE |   TRUE | <NULL> | TRUE |      0 |
--| |  4 | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | TRUE | <NULL> |
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+------+--------+
--| 4 rows in set

SELECT id,
  IFNULL(k, NULL) AS c0,
  IF(b, v, 'abcdefgh') AS c1,
  IF(b, 'a', 'bc') AS c2,
  IF(b, 1, 2) AS c3,
  CAST('a' AS CHAR(3)) = 'a' AS c4,
  'a ' = 'a' AS c5,
  CAST(v AS CHAR(3)) = 'ab' AS c6,
  v IN ('ab', 'abc') AS c7,
  b < 'true' AS c8,
  b IN ('true') AS c9,
  k IN ('2') AS c10,
  f = 1.5 AS c11
FROM t;
--| +----+--------+----------+----+----+-------+-------+--------+--------+--------+--------+--------+--------+
--| | id |     c0 |       c1 | c2 | c3 |    c4 |    c5 |     c6 |     c7 |     c8 |     c9 |    c10 |    c11 |
--| +----+--------+----------+----+----+-------+-------+--------+--------+--------+--------+--------+--------+
--| |  1 |      2 |       ab |  a |  1 | FALSE | FALSE |  FALSE |   TRUE |  FALSE |   TRUE |   TRUE |   TRUE |
--| |  2 |     -1 | abcdefgh | bc |  2 | FALSE | FALSE |  FALSE |  FALSE |   TRUE |  FALSE |  FALSE |  FALSE |
--| |  3 |      0 |       12 |  a |  1 | FALSE | FALSE |  FALSE |  FALSE |  FALSE |   TRUE |  FALSE |  FALSE |
--| |  4 | <NULL> | abcdefgh | bc |  2 | FALSE | FALSE | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |
--| +----+--------+----------+----+----+-------+-------+--------+--------+--------+--------+--------+--------+
--| 4 rows in set

SELECT id,
  CAST(d AS FLOAT) = 2.675 AS c0,
  d / 0 IS DISTINCT FROM d / 0 AS c1,
  d / 0 <> 1 AS c2,
  GREATEST(d / 0, 1) AS c3,
  LEAST(d / 0, 1) AS c4,
  GREATEST(b, FALSE) AS c5,
  GREATEST(k) AS c6,
  (k, i) IN ((2, NULL), (1, 1)) AS c7,
  COALESCE(k) AS c8,
  IFNULL(id, k) AS c9,
  IF(b, n, d) AS c10,
  IF(b, f, n) AS c11
FROM t;
--| +----+--------+-------+--------+----------+-----------+--------+--------+--------+--------+----+--------------+--------+
--| | id |     c0 |    c1 |     c2 |       c3 |        c4 |     c5 |     c6 |     c7 |     c8 | c9 |          c10 |    c11 |
--| +----+--------+-------+--------+----------+-----------+--------+--------+--------+--------+----+--------------+--------+
--| |  1 |  FALSE | FALSE |   TRUE | Infinity |       1.0 |   TRUE |      2 | <NULL> |      2 |  1 |         12.5 |    1.5 |
--| |  2 |  FALSE | FALSE |   TRUE |      1.0 | -Infinity |  FALSE |     -1 |  FALSE |     -1 |  2 | -1234567.891 |  -0.05 |
--| |  3 |  FALSE | FALSE |   TRUE |      NaN |       1.0 |   TRUE |      0 |  FALSE |      0 |  3 |          0.0 |    0.0 |
--| |  4 | <NULL> | FALSE | <NULL> |   <NULL> |    <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |  4 |       <NULL> | <NULL> |
--| +----+--------+-------+--------+----------+-----------+--------+--------+--------+--------+----+--------------+--------+
--| 4 rows in set

SELECT id,
  IF(b, y, y) AS c0,
  IF(b, CAST(v AS CHAR(2)), CAST(v AS CHAR(2))) AS c1,
  POSITION('x' IN s) AS c2,
  PARSE_URL('HTTP://a.b:80?x=1#f?g', LEFT('FILE', id + 4)) AS c3,
  PRINTF('%s %s', f, y IS NULL) AS c4,
  PRINTF('%5s', CAST(NULL AS INT)) AS c5,
  k <> 0 AND i / k > 1 AS c6,
  k = 0 OR i / k > 1 AS c7,
  CASE WHEN k = 0 THEN FALSE ELSE i / k > 1 END AS c8,
  COALESCE(id, 1 / (id - 1)) AS c9,
  k = 1 AND k <> 2 AS c10,
  k = 1 OR k = 2 OR k = NULL AS c11
FROM t;
--| +----+---------+--------+--------+------+-------------+-------+--------+--------+--------+----+--------+--------+
--| | id |      c0 |     c1 |     c2 |   c3 |          c4 |    c5 |     c6 |     c7 |     c8 | c9 |    c10 |    c11 |
--| +----+---------+--------+--------+------+-------------+-------+--------+--------+--------+----+--------+--------+
--| |  1 | x'4869' |     ab |      0 | ?x=1 |   1.5 false |  null |   TRUE |   TRUE |   TRUE |  1 |  FALSE |   TRUE |
--| |  2 |     x'' |        |      5 | ?x=1 | -0.25 false |  null |  FALSE |  FALSE |  FALSE |  2 |  FALSE | <NULL> |
--| |  3 | x'ff00' |     12 |      0 | ?x=1 |   0.0 false |  null |  FALSE |   TRUE |  FALSE |  3 |  FALSE | <NULL> |
--| |  4 |  <NULL> | <NULL> | <NULL> | ?x=1 |   null true |  null | <NULL> | <NULL> | <NULL> |  4 | <NULL> | <NULL> |
--| +----+---------+--------+--------+------+-------------+-------+--------+--------+--------+----+--------+--------+
--| 4 rows in set

SELECT id,
  (k > 1) = (k > 1) AS c0,
  CAST(t AS INT) = 300 AS c1,
  t = 300 AS c2,
  t < 300 AS c3,
  n = 12.501 AS c4,
  n < 12.501 AS c5,
  n IN (12.501, 12.5) AS c6,
  w = l AS c7,
  CAST(l AS DECIMAL(38, 0)) > w AS c8,
  l = 1707483906789e0 AS c9,
  d IN (2.675, 0) AS c10,
  f IN (1.5, 0) AS c11
FROM t;
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+
--| | id |     c0 |     c1 |     c2 |     c3 |     c4 |     c5 |     c6 |     c7 |     c8 |     c9 |    c10 |    c11 |
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+
--| |  1 |   TRUE |  FALSE |  FALSE |   TRUE |  FALSE |   TRUE |   TRUE |  FALSE |   TRUE |   TRUE |   TRUE |   TRUE |
--| |  2 |   TRUE |  FALSE |  FALSE |   TRUE |  FALSE |   TRUE |  FALSE |  FALSE |   TRUE |  FALSE |  FALSE |  FALSE |
--| |  3 |   TRUE |  FALSE |  FALSE |   TRUE |  FALSE |   TRUE |  FALSE |   TRUE |  FALSE |  FALSE |   TRUE |   TRUE |
--| |  4 | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+
--| 4 rows in set

SELECT id,
  CAST(d AS FLOAT) > 0.1 AS c0,
  BTRIM(s, NULL) AS c1,
  CHR(0) = U&'\0000' AS c2,
  POSITION('l' IN s FROM -1) AS c3,
  k IN (1, 2) AND k IN (3, 4) AS c4,
  k NOT IN (1, 2) OR k NOT IN (3, 4) AS c5,
  IFNULL('é', s) AS c6
FROM t;
--| +----+--------+--------+------+--------+--------+--------+----+
--| | id |     c0 |     c1 |   c2 |     c3 |     c4 |     c5 | c6 |
--| +----+--------+--------+------+--------+--------+--------+----+
--| |  1 |   TRUE | <NULL> | TRUE |      3 |  FALSE |   TRUE |  é |
--| |  2 |  FALSE | <NULL> | TRUE |      0 |  FALSE |   TRUE |  é |
--| |  3 |  FALSE | <NULL> | TRUE |      0 |  FALSE |   TRUE |  é |
--| |  4 | <NULL> | <NULL> | TRUE | <NULL> | <NULL> | <NULL> |  é |
--| +----+--------+--------+------+--------+--------+--------+----+
--| 4 rows in set

SELECT b = 1 FROM t;
--!

SELECT b = k FROM t;
--!

SELECT s = y FROM t;
--!

SELECT s || NULL FROM t;
--!

SELECT k + NULL FROM t;
--!

SELECT UPPER(NULL) FROM t;
--!

SELECT CONCAT(s, NULL) FROM t;
--!

SELECT IF(b, NULL, k) FROM t;
--!

SELECT CASE WHEN b THEN k ELSE s END FROM t;
--!

SELECT COALESCE(k, s) FROM t;
--!

SELECT COALESCE(s, y) FROM t;
--!

SELECT IF(b, s, k) FROM t;
--!

SELECT k IN (v, 1) FROM t;
--!

SELECT GREATEST(k, s) FROM t;
--!

SELECT COALESCE(NULL, NULL) FROM t;
--!

SELECT COALESCE(b, k) FROM t;
--!

SELECT IFNULL(k, s) FROM t;
--!

SELECT CASE WHEN b THEN NULL END FROM t;
--!

SELECT NULL FROM t;
--!

SELECT NOT NULL FROM t;
--!

SELECT b AND NULL FROM t;
--!

SELECT -NULL FROM t;
--!

SELECT k IS TRUE FROM t;
--!

SELECT k IS UNKNOWN FROM t;
--!

SELECT w > 1.2345678901234567885 FROM t;
--!

SELECT TRIM(NULL) FROM t;
--!

SELECT ABS(NULL) FROM t;
--!

SELECT SUBSTRING(s, NULL) FROM t;
--!

SELECT REPLACE(s, 'a', NULL) FROM t;
--!

SELECT SPLIT_INDEX(s, NULL, 1) FROM t;
--!
