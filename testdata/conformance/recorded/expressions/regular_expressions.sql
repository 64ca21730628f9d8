-- Edge cases of regular expressions. `LEFT(text, id + n)` keeps Flink from folding a constant.
SET 'table.describe.style' = 'flink-2';
CREATE TABLE t (id INT NOT NULL, b BOOLEAN, t TINYINT, m SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(6, 2), w DECIMAL(38, 18), s STRING, v VARCHAR(5), k INT,
  y BYTES, dt DATE, tm TIME, ts TIMESTAMP(3), tn TIMESTAMP(9), lz TIMESTAMP_LTZ(3),
  ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING, INT>, r ROW<x INT, y STRING>, j STRING)
WITH ('connector' = 'filesystem', 'path' = 'data/recorded/every_type.json', 'format' = 'json');
SET 'table.local-time-zone' = 'America/New_York';

CREATE TEMPORARY VIEW typed AS SELECT
  STR_TO_MAP('a') AS c0,
  REGEXP('a', 'b') AS c1,
  REGEXP_COUNT('a', 'b') AS c2,
  REGEXP_INSTR('a', 'b') AS c3,
  REGEXP_SUBSTR('a', 'b') AS c4,
  REGEXP_EXTRACT_ALL('a', 'b') AS c5,
  REGEXP_REPLACE('a', 'b', 'c') AS c6,
  REGEXP('a', '(') AS c7,
  REGEXP_EXTRACT('a', '(') AS c8
FROM t;
DESCRIBE typed;
--| +------+---------------------+-------+-----+--------+-----------+
--| | name |                type |  null | key | extras | watermark |
--| +------+---------------------+-------+-----+--------+-----------+
--| |   c0 | MAP<STRING, STRING> |  TRUE |     |        |           |
--| |   c1 |             BOOLEAN | FALSE |     |        |           |
--| |   c2 |                 INT |  TRUE |     |        |           |
--| |   c3 |                 INT |  TRUE |     |        |           |
--| |   c4 |              STRING |  TRUE |     |        |           |
--| |   c5 |       ARRAY<STRING> |  TRUE |     |        |           |
--| |   c6 |              STRING | FALSE |     |        |           |
--| |   c7 |             BOOLEAN | FALSE |     |        |           |
--| |   c8 |              STRING |  TRUE |     |        |           |
--| +------+---------------------+-------+-----+--------+-----------+
--| 9 rows in set

SELECT id,
  STR_TO_MAP(s, ' ', 'l') AS c0,
  s LIKE 'H%' ESCAPE '' AS c1,
  s LIKE '_é__x_' AS c2,
  s SIMILAR TO 'H.*' AS c3,
  s SIMILAR TO '[^a]+\d?' AS c4,
  REGEXP_SUBSTR(LEFT('a.b-c]d', id + 99), '[\].-]+') AS c5,
  REGEXP_SUBSTR(LEFT('ab\c', id + 99), '\\.') AS c6,
  REGEXP_SUBSTR(LEFT('aXb', id + 99), '(?i:x)b') AS c7,
  REGEXP_SUBSTR(LEFT('aXB', id + 99), 'a(?i)xb') AS c8,
  REGEXP_SUBSTR(LEFT('a1_é', id + 99), '\w+\b') AS c9,
  REGEXP_SUBSTR(LEFT('a b', id + 99), '(?x) a \s b # c') AS c10,
  REGEXP_SUBSTR(LEFT('x{y}', id + 99), '\{y}') AS c11
FROM t;
--| +----+----------------------+--------+--------+--------+--------+----+----+----+-----+--------+-----+-----+
--| | id |                   c0 |     c1 |     c2 |     c3 |     c4 | c5 | c6 | c7 |  c8 |     c9 | c10 | c11 |
--| +----+----------------------+--------+--------+--------+--------+----+----+----+-----+--------+-----+-----+
--| |  1 |       {He=lo, Wor=d} |   TRUE |  FALSE |   TRUE |  FALSE |  . | \c | Xb | aXB | <NULL> | a b | {y} |
--| |  2 | {=NULL, é日😀x=NULL} |  FALSE |   TRUE |  FALSE |  FALSE |  . | \c | Xb | aXB | <NULL> | a b | {y} |
--| |  3 |                   {} |  FALSE |  FALSE |  FALSE |  FALSE |  . | \c | Xb | aXB | <NULL> | a b | {y} |
--| |  4 |               <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |  . | \c | Xb | aXB | <NULL> | a b | {y} |
--| +----+----------------------+--------+--------+--------+--------+----+----+----+-----+--------+-----+-----+
--| 4 rows in set

SELECT id,
  REGEXP_SUBSTR(LEFT('x{y}', id + 99), '{y}') AS c0,
  REGEXP_SUBSTR(LEFT('aaa', id + 99), 'a{2}+a') AS c1,
  REGEXP_SUBSTR(LEFT('abab', id + 99), '(?<p>ab)\k<p>') AS c2,
  REGEXP_SUBSTR(LEFT('日本語a', id + 99), '\p{IsHan}+') AS c3,
  REGEXP_SUBSTR(LEFT('日本語a', id + 99), '[\u4e00-\u9fa5]+') AS c4,
  REGEXP_SUBSTR(LEFT('aB', id + 99), '\p{Lu}') AS c5,
  REGEXP_SUBSTR(LEFT('a!', id + 99), '\p{Punct}') AS c6,
  REGEXP_SUBSTR(LEFT('a-z', id + 99), '[a\-z]+') AS c7,
  REGEXP_SUBSTR(LEFT('abc', id + 99), '[^a[b]]') AS c8,
  REGEXP_SUBSTR(LEFT('a&b', id + 99), '[&a]+') AS c9,
  REGEXP_SUBSTR(LEFT('AB', id + 99), '\x41\0102') AS c10,
  REGEXP_SUBSTR(LEFT('ab', id + 99), 'a**') AS c11
FROM t;
--| +----+--------+-----+------+--------+--------+----+----+-----+----+----+-----+--------+
--| | id |     c0 |  c1 |   c2 |     c3 |     c4 | c5 | c6 |  c7 | c8 | c9 | c10 |    c11 |
--| +----+--------+-----+------+--------+--------+----+----+-----+----+----+-----+--------+
--| |  1 | <NULL> | aaa | abab | 日本語 | 日本語 |  B |  ! | a-z |  c | a& |  AB | <NULL> |
--| |  2 | <NULL> | aaa | abab | 日本語 | 日本語 |  B |  ! | a-z |  c | a& |  AB | <NULL> |
--| |  3 | <NULL> | aaa | abab | 日本語 | 日本語 |  B |  ! | a-z |  c | a& |  AB | <NULL> |
--| |  4 | <NULL> | aaa | abab | 日本語 | 日本語 |  B |  ! | a-z |  c | a& |  AB | <NULL> |
--| +----+--------+-----+------+--------+--------+----+----+-----+----+----+-----+--------+
--| 4 rows in set

SELECT id,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '(?>a|ab)b') AS c0,
  REGEXP_SUBSTR(LEFT('é', id + 99), '(?iu)É') AS c1,
  REGEXP_SUBSTR(LEFT('a/b', id + 99), 'a\/b') AS c2,
  REGEXP_SUBSTR(LEFT('a<b', id + 99), 'a\<b') AS c3,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '\y') AS c4,
  REGEXP_SUBSTR(LEFT('a-b', id + 99), '[\w-b]+') AS c5,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '(?<=a{1,2})b') AS c6,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '(a)|b') AS c7,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '^*a') AS c8,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '()') AS c9,
  REGEXP_SUBSTR(LEFT('a b', id + 99), '\h') AS c10,
  REGEXP_SUBSTR(LEFT('aé', id + 99), '(?U)\w+') AS c11
FROM t;
--| +----+----+----+-----+-----+--------+-----+----+----+----+----+-----+-----+
--| | id | c0 | c1 |  c2 |  c3 |     c4 |  c5 | c6 | c7 | c8 | c9 | c10 | c11 |
--| +----+----+----+-----+-----+--------+-----+----+----+----+----+-----+-----+
--| |  1 | ab |  é | a/b | a<b | <NULL> | a-b |  b |  a |  a |    |     |  aé |
--| |  2 | ab |  é | a/b | a<b | <NULL> | a-b |  b |  a |  a |    |     |  aé |
--| |  3 | ab |  é | a/b | a<b | <NULL> | a-b |  b |  a |  a |    |     |  aé |
--| |  4 | ab |  é | a/b | a<b | <NULL> | a-b |  b |  a |  a |    |     |  aé |
--| +----+----+----+-----+-----+--------+-----+----+----+----+----+-----+-----+
--| 4 rows in set

SELECT id,
  REGEXP_SUBSTR(LEFT('ab', id + 99), '[[:alpha:]]+') AS c0,
  REGEXP_SUBSTR(LEFT('1.5', id + 99), '^\d+(\.\d+)?$') AS c1,
  REGEXP_REPLACE(U&'a\000A' || LEFT(v, 0), '$', '!') = U&'a!\000A!' AS c2,
  REGEXP(U&'a\000Ab' || LEFT(v, 0), '(?m)a$') AS c3,
  REGEXP(U&'a\000Db' || LEFT(v, 0), 'a.b') AS c4,
  U&'a\000Ab' || LEFT(v, 0) LIKE 'a%b' AS c5,
  REGEXP(s, '') AS c6,
  REGEXP_REPLACE(v, 'a|', '-') AS c7,
  STR_TO_MAP(LEFT('a=1,,b=2,,', id + 99))['a'] AS c8,
  CARDINALITY(STR_TO_MAP(LEFT('a=1,,b=2,,', id + 99))) AS c9,
  CARDINALITY(STR_TO_MAP(LEFT(',', id + 99))) AS c10,
  REGEXP_INSTR(s, 'x') AS c11
FROM t;
--| +----+----+-----+--------+--------+--------+--------+--------+--------+----+----+-----+--------+
--| | id | c0 |  c1 |     c2 |     c3 |     c4 |     c5 |     c6 |     c7 | c8 | c9 | c10 |    c11 |
--| +----+----+-----+--------+--------+--------+--------+--------+--------+----+----+-----+--------+
--| |  1 |  a | 1.5 |   TRUE |   TRUE |  FALSE |   TRUE |  FALSE |   --b- |  1 |  3 |   0 |      0 |
--| |  2 |  a | 1.5 |   TRUE |   TRUE |  FALSE |   TRUE |  FALSE |      - |  1 |  3 |   0 |      6 |
--| |  3 |  a | 1.5 |   TRUE |   TRUE |  FALSE |   TRUE |  FALSE |  -1-2- |  1 |  3 |   0 |      0 |
--| |  4 |  a | 1.5 | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |  1 |  3 |   0 | <NULL> |
--| +----+----+-----+--------+--------+--------+--------+--------+--------+----+----+-----+--------+
--| 4 rows in set

SELECT id,
  REGEXP_SUBSTR(LEFT('é', id + 99), '(?i)É') AS c0
FROM t;
--| +----+--------+
--| | id |     c0 |
--| +----+--------+
--| |  1 | <NULL> |
--| |  2 | <NULL> |
--| |  3 | <NULL> |
--| |  4 | <NULL> |
--| +----+--------+
--| 4 rows in set

SELECT s LIKE NULL FROM t;
--!

SELECT k LIKE 'a' FROM t;
--!

SELECT y LIKE y FROM t;
--!
