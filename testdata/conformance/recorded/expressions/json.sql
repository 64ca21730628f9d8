-- Edge cases of JSON. `LEFT(text, id + n)` keeps Flink from folding a constant.
SET 'table.describe.style' = 'flink-2';
CREATE TABLE t (id INT NOT NULL, b BOOLEAN, t TINYINT, m SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(6, 2), w DECIMAL(38, 18), s STRING, v VARCHAR(5), k INT,
  y BYTES, dt DATE, tm TIME, ts TIMESTAMP(3), tn TIMESTAMP(9), lz TIMESTAMP_LTZ(3),
  ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING, INT>, r ROW<x INT, y STRING>, j STRING)
WITH ('connector' = 'filesystem', 'path' = 'data/recorded/every_type.json', 'format' = 'json');
SET 'table.local-time-zone' = 'America/New_York';

CREATE TEMPORARY VIEW typed AS SELECT
  JSON_QUOTE('a') AS c0,
  JSON_UNQUOTE('a') AS c1,
  JSON_STRING('a') AS c2,
  JSON_OBJECT('a' VALUE k) AS c3,
  JSON_ARRAY(k) AS c4,
  JSON_QUERY('a', '$') AS c5,
  JSON_QUERY('a', '$' RETURNING ARRAY<STRING>) AS c6,
  JSON('1') AS c7,
  j IS JSON AS c8
FROM t;
DESCRIBE typed;
--| +------+---------------+-------+-----+--------+-----------+
--| | name |          type |  null | key | extras | watermark |
--| +------+---------------+-------+-----+--------+-----------+
--| |   c0 |        STRING | FALSE |     |        |           |
--| |   c1 |        STRING | FALSE |     |        |           |
--| |   c2 |        STRING | FALSE |     |        |           |
--| |   c3 |        STRING | FALSE |     |        |           |
--| |   c4 |        STRING | FALSE |     |        |           |
--| |   c5 |        STRING |  TRUE |     |        |           |
--| |   c6 | ARRAY<STRING> |  TRUE |     |        |           |
--| |   c7 |        STRING | FALSE |     |        |           |
--| |   c8 |       BOOLEAN | FALSE |     |        |           |
--| +------+---------------+-------+-----+--------+-----------+
--| 9 rows in set

SELECT id,
  PARSE_JSON('[1,2]')[0] AS c0,
  PARSE_JSON('[1,2]')[k] AS c1,
  JSON_STRING(n) AS c2,
  JSON_STRING(n * 100) AS c3,
  JSON_ARRAY(n, w, f, d, t, d / 0) AS c4,
  JSON_STRING(w - w) AS c5,
  JSON_STRING(ts) AS c6,
  JSON_STRING(tn) AS c7,
  JSON_STRING(lz) AS c8,
  JSON_STRING(JSON_OBJECT('a' VALUE 1)) AS c9,
  JSON_OBJECT('a' VALUE 1, 'a' VALUE k ABSENT ON NULL) AS c10,
  JSON_OBJECT('a' VALUE JSON_QUERY(j, '$.b')) AS c11
FROM t;
--| +----+--------+--------+--------+---------+--------------------------------------------------------------------------------------+--------+---------------------------+---------------------------------+----------------------------+---------+----------+----------------------+
--| | id |     c0 |     c1 |     c2 |      c3 |                                                                                   c4 |     c5 |                        c6 |                              c7 |                         c8 |      c9 |      c10 |                  c11 |
--| +----+--------+--------+--------+---------+--------------------------------------------------------------------------------------+--------+---------------------------+---------------------------------+----------------------------+---------+----------+----------------------+
--| |  1 | <NULL> |      2 |  12.50 | 1250.00 |                                  [12.50,1.234567890123456789,1.5,2.675,7,"Infinity"] |  0E-17 | "2024-02-29T13:45:56.789" | "2024-03-10T02:30:00.123456789" | "2024-03-10T06:59:59.123Z" | {"a":1} |  {"a":2} | {"a":"{\"c\":true}"} |
--| |  2 | <NULL> | <NULL> |  -0.05 |   -5.00 | [-0.05,-12345678901234567890.500000000000000000,-0.25,-1234567.891,-128,"-Infinity"] |  0E-17 | "1999-12-31T23:59:59.999" | "1600-01-01T00:00:00.000000001" |     "2024-11-03T05:30:00Z" | {"a":1} | {"a":-1} |           {"a":null} |
--| |  3 | <NULL> | <NULL> |   0.00 |    0.00 |                                                         [0.00,0E-18,0.0,0.0,0,"NaN"] |  0E-17 |     "2021-01-01T00:00:00" |           "2023-10-01T00:00:00" |     "1970-01-01T00:00:00Z" | {"a":1} |  {"a":0} |           {"a":null} |
--| |  4 | <NULL> | <NULL> | <NULL> |  <NULL> |                                                                                   [] | <NULL> |                    <NULL> |                          <NULL> |                     <NULL> | {"a":1} |  {"a":1} |           {"a":null} |
--| +----+--------+--------+--------+---------+--------------------------------------------------------------------------------------+--------+---------------------------+---------------------------------+----------------------------+---------+----------+----------------------+
--| 4 rows in set

SELECT id,
  JSON_ARRAY(JSON(LEFT(' ', id)) NULL ON NULL) AS c0,
  JSON_ARRAY(JSON('{"b": 1.10, "a": 1e2}')) AS c1,
  JSON_UNQUOTE(j) AS c2,
  j IS JSON AS c3,
  j IS NOT JSON AS c4,
  (j || 'x') IS JSON AS c5,
  'null' IS JSON SCALAR AS c6,
  'null' IS JSON AS c7,
  JSON_EXISTS(j, '$.a[3]') AS c8,
  JSON_EXISTS(j, '$.a[9]' TRUE ON ERROR) AS c9,
  JSON_EXISTS(j, 'lax $.z[*]') AS c10,
  JSON_EXISTS(j, '$..z') AS c11
FROM t;
--| +----+--------+-----------------------+-------------------------------------------------------+-------+-------+-------+------+------+--------+--------+--------+--------+
--| | id |     c0 |                    c1 |                                                    c2 |    c3 |    c4 |    c5 |   c6 |   c7 |     c8 |     c9 |    c10 |    c11 |
--| +----+--------+-----------------------+-------------------------------------------------------+-------+-------+-------+------+------+--------+--------+--------+--------+
--| |  1 | [null] | [{"a":1E+2,"b":1.10}] | {"a": [1, 2.50, "x", null], "b": {"c": true}, "n": 7} |  TRUE | FALSE |  TRUE | TRUE | TRUE |  FALSE |   TRUE |   TRUE |   TRUE |
--| |  2 | [null] | [{"a":1E+2,"b":1.10}] |                                         [1, {"a": 2}] |  TRUE | FALSE |  TRUE | TRUE | TRUE |  FALSE |   TRUE |   TRUE |   TRUE |
--| |  3 | [null] | [{"a":1E+2,"b":1.10}] |                                                  oops | FALSE |  TRUE | FALSE | TRUE | TRUE |  FALSE |   TRUE |  FALSE |  FALSE |
--| |  4 | [null] | [{"a":1E+2,"b":1.10}] |                                                <NULL> | FALSE |  TRUE | FALSE | TRUE | TRUE | <NULL> | <NULL> | <NULL> | <NULL> |
--| +----+--------+-----------------------+-------------------------------------------------------+-------+-------+-------+------+------+--------+--------+--------+--------+
--| 4 rows in set

SELECT id,
  JSON_EXISTS(j, 'a') AS c0,
  JSON_EXISTS(j, '$.[' UNKNOWN ON ERROR) AS c1,
  JSON_VALUE(j, '$.a[9]' DEFAULT 'em' ON EMPTY DEFAULT 'er' ON ERROR) AS c2,
  JSON_VALUE(j, '$.a[3]' DEFAULT 'em' ON EMPTY DEFAULT 'er' ON ERROR) AS c3,
  JSON_VALUE(j, 'lax $.a[3]' DEFAULT 'em' ON EMPTY DEFAULT 'er' ON ERROR) AS c4,
  JSON_VALUE(j, 'lax $.[' DEFAULT 'em' ON EMPTY DEFAULT 'er' ON ERROR) AS c5,
  JSON_VALUE(j, '$.a[*]') AS c6,
  JSON_VALUE(j, '$.b["c"]') AS c7,
  JSON_VALUE(j, '$.a.sum()') AS c8,
  JSON_VALUE(j, '$.b.length()') AS c9,
  JSON_VALUE(j, '$.n' RETURNING VARCHAR(1)) AS c10,
  JSON_VALUE(j, v) AS c11
FROM t;
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+
--| | id |     c0 |     c1 |     c2 |     c3 |     c4 |     c5 |     c6 |     c7 |     c8 |     c9 |    c10 |    c11 |
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+
--| |  1 |   TRUE | <NULL> |     er |     er |     em |     er | <NULL> |   true |    3.5 |      1 |      7 | <NULL> |
--| |  2 |  FALSE | <NULL> |     er |     er |     em |     er | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |
--| |  3 |  FALSE | <NULL> |     er |     er |     em |     em | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |
--| |  4 | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |
--| +----+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+--------+
--| 4 rows in set

SELECT id,
  JSON_QUERY(j, '$.*') AS c0,
  JSON_QUERY(j, '$..*') AS c1,
  JSON_QUERY(j, '$[''n'',''b'']') AS c2,
  JSON_QUERY(j, '$.a[0,2]') AS c3,
  JSON_QUERY(j, '$.a[-2:]') AS c4,
  JSON_QUERY(j, 'lax $.z[*]') AS c5,
  JSON_QUERY(j, '$[*].a') AS c6,
  JSON_QUERY(j, 'lax $[*].a') AS c7,
  JSON_QUERY(j, '$.a[?(@ > 1)]') AS c8,
  JSON_QUERY(j, '$[?(@.n == 7 && @.b.c == true)].n') AS c9,
  JSON_QUERY(j, '$.b' WITH CONDITIONAL ARRAY WRAPPER) AS c10,
  JSON_QUERY(j, '$.a' RETURNING ARRAY<STRING>) AS c11
FROM t;
--| +----+----------------------------------+-------------------------------------------------------+------------------------+---------+------------+--------+--------+--------+--------+--------+--------------+--------------------+
--| | id |                               c0 |                                                    c1 |                     c2 |      c3 |         c4 |     c5 |     c6 |     c7 |     c8 |     c9 |          c10 |                c11 |
--| +----+----------------------------------+-------------------------------------------------------+------------------------+---------+------------+--------+--------+--------+--------+--------+--------------+--------------------+
--| |  1 | [[1,2.50,"x",null],{"c":true},7] | [[1,2.50,"x",null],{"c":true},7,1,2.50,"x",null,true] | {"b":{"c":true},"n":7} | [1,"x"] | ["x",null] |     [] |     [] |     [] | [2.50] |    [7] | [{"c":true}] | [1, 2.50, x, NULL] |
--| |  2 |                      [1,{"a":2}] |                                         [1,{"a":2},2] |                 <NULL> |  <NULL> |     <NULL> |     [] |    [2] |    [2] | <NULL> |     [] |       <NULL> |             <NULL> |
--| |  3 |                           <NULL> |                                                <NULL> |                 <NULL> |  <NULL> |     <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |       <NULL> |             <NULL> |
--| |  4 |                           <NULL> |                                                <NULL> |                 <NULL> |  <NULL> |     <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |       <NULL> |             <NULL> |
--| +----+----------------------------------+-------------------------------------------------------+------------------------+---------+------------+--------+--------+--------+--------+--------+--------------+--------------------+
--| 4 rows in set

SELECT id,
  TRY_PARSE_JSON(j) AS c0,
  PARSE_JSON('[1.50, 1e3, 1.0E-2, 12345678901234567890123, 0.0000001, -0.0, 100.0]') AS c1,
  LEFT('01', id + 99) IS JSON AS c2,
  LEFT('1.', id + 99) IS JSON AS c3,
  LEFT('NaN', id + 99) IS JSON AS c4,
  LEFT('[1,]', id + 99) IS JSON AS c5,
  LEFT('"\x"', id + 99) IS JSON AS c6,
  LEFT(' 1 ', id + 99) IS JSON AS c7,
  LEFT('1 x', id + 99) IS JSON AS c8,
  LEFT('truex', id + 99) IS JSON AS c9,
  LEFT('{"a":1}}', id + 99) IS JSON AS c10,
  LEFT('-', id + 99) IS JSON AS c11
FROM t;
--| +----+---------------------------------------------+-----------------------------------------------------------+-------+-------+-------+-------+-------+------+------+-------+------+-------+
--| | id |                                          c0 |                                                        c1 |    c2 |    c3 |    c4 |    c5 |    c6 |   c7 |   c8 |    c9 |  c10 |   c11 |
--| +----+---------------------------------------------+-----------------------------------------------------------+-------+-------+-------+-------+-------+------+------+-------+------+-------+
--| |  1 | {"a":[1,2.5,"x",null],"b":{"c":true},"n":7} | [1.5,1000.0,0.01,12345678901234567890123,0.0000001,0,100] | FALSE | FALSE | FALSE | FALSE | FALSE | TRUE | TRUE | FALSE | TRUE | FALSE |
--| |  2 |                                 [1,{"a":2}] | [1.5,1000.0,0.01,12345678901234567890123,0.0000001,0,100] | FALSE | FALSE | FALSE | FALSE | FALSE | TRUE | TRUE | FALSE | TRUE | FALSE |
--| |  3 |                                      <NULL> | [1.5,1000.0,0.01,12345678901234567890123,0.0000001,0,100] | FALSE | FALSE | FALSE | FALSE | FALSE | TRUE | TRUE | FALSE | TRUE | FALSE |
--| |  4 |                                      <NULL> | [1.5,1000.0,0.01,12345678901234567890123,0.0000001,0,100] | FALSE | FALSE | FALSE | FALSE | FALSE | TRUE | TRUE | FALSE | TRUE | FALSE |
--| +----+---------------------------------------------+-----------------------------------------------------------+-------+-------+-------+-------+-------+------+------+-------+------+-------+
--| 4 rows in set

SELECT id,
  LEFT('1e5', id + 99) IS JSON AS c0,
  JSON_VALUE(j, '$.z' RETURNING INT DEFAULT 7 ON ERROR) AS c1,
  JSON_VALUE(j, '$.z' RETURNING BOOLEAN DEFAULT TRUE ON ERROR) AS c2,
  JSON_VALUE(j, '$.z' DEFAULT 1 ON ERROR) AS c3,
  JSON_QUERY(j, '$.b' RETURNING ARRAY<STRING>) AS c4,
  JSON_OBJECT('b' VALUE r, 'a' VALUE ARRAY[r]) AS c5,
  JSON_ARRAY(CASE WHEN b THEN JSON_OBJECT() END) AS c6,
  JSON_ARRAY(JSON_STRING(k)) AS c7,
  JSON_STRING(y) AS c8,
  TRY_PARSE_JSON(v) AS c9
FROM t;
--| +----+------+--------+--------+--------+--------+-------------------------------------------------+--------+--------+--------+--------+
--| | id |   c0 |     c1 |     c2 |     c3 |     c4 |                                              c5 |     c6 |     c7 |     c8 |     c9 |
--| +----+------+--------+--------+--------+--------+-------------------------------------------------+--------+--------+--------+--------+
--| |  1 | TRUE |      7 |   TRUE |      1 | <NULL> |     {"a":[{"x":1,"y":"p"}],"b":{"x":1,"y":"p"}} | ["{}"] |  ["2"] | "SGk=" | <NULL> |
--| |  2 | TRUE |      7 |   TRUE |      1 | <NULL> | {"a":[{"x":null,"y":""}],"b":{"x":null,"y":""}} |     [] | ["-1"] |     "" | <NULL> |
--| |  3 | TRUE |      7 |   TRUE |      1 | <NULL> |   {"a":[{"x":0,"y":null}],"b":{"x":0,"y":null}} | ["{}"] |  ["0"] | "/wA=" |     12 |
--| |  4 | TRUE | <NULL> | <NULL> | <NULL> | <NULL> |                           {"a":[null],"b":null} |     [] |     [] | <NULL> | <NULL> |
--| +----+------+--------+--------+--------+--------+-------------------------------------------------+--------+--------+--------+--------+
--| 4 rows in set

CREATE TEMPORARY VIEW doc AS SELECT LEFT('{"a":[{"p":1,"s":"x"},{"p":2.5,"s":"y"},{"s":"z"}],"o":{"k":null,"e":{}},"n":-0,"x":1E-7,"d":1,"d":2}', id + 999) AS j FROM t WHERE id = 1;

SELECT
  JSON_QUERY(j, '$.a[*].p') AS c0,
  JSON_QUERY(j, '$.a[:2].s') AS c1,
  JSON_QUERY(j, '$.a[5:]') AS c2,
  JSON_QUERY(j, '$.a[0,7]') AS c3,
  JSON_QUERY(j, '$.o.*') AS c4,
  JSON_QUERY(j, '$.o..*') AS c5,
  JSON_QUERY(j, '$.n.*') AS c6,
  JSON_QUERY(j, 'lax $.n[0]') AS c7
FROM doc;
--| +---------+-----------+----+-------------------+-----------+-----------+----+--------+
--| |      c0 |        c1 | c2 |                c3 |        c4 |        c5 | c6 |     c7 |
--| +---------+-----------+----+-------------------+-----------+-----------+----+--------+
--| | [1,2.5] | ["x","y"] | [] | [{"p":1,"s":"x"}] | [null,{}] | [null,{}] | [] | <NULL> |
--| +---------+-----------+----+-------------------+-----------+-----------+----+--------+
--| 1 row in set

SELECT
  JSON_QUERY(j, '$') AS c0,
  JSON_QUERY(j, '$..p') AS c1,
  JSON_QUERY(j, '$..[0]') AS c2,
  JSON_QUERY(j, '$.o[''k'',''e'']') AS c3,
  JSON_QUERY(j, '$.a.[0]') AS c4,
  JSON_QUERY(j, '$.a[ 0 ]') AS c5,
  JSON_QUERY(j, 'STRICT $.o') AS c6
FROM doc;
--| +------------------------------------------------------------------------------------------------+---------+-------------------+-------------------+-----------------+-----------------+-------------------+
--| |                                                                                             c0 |      c1 |                c2 |                c3 |              c4 |              c5 |                c6 |
--| +------------------------------------------------------------------------------------------------+---------+-------------------+-------------------+-----------------+-----------------+-------------------+
--| | {"a":[{"p":1,"s":"x"},{"p":2.5,"s":"y"},{"s":"z"}],"d":2,"n":0,"o":{"e":{},"k":null},"x":1E-7} | [1,2.5] | [{"p":1,"s":"x"}] | {"e":{},"k":null} | {"p":1,"s":"x"} | {"p":1,"s":"x"} | {"e":{},"k":null} |
--| +------------------------------------------------------------------------------------------------+---------+-------------------+-------------------+-----------------+-----------------+-------------------+
--| 1 row in set

SELECT
  JSON_QUERY(j, '$.a[?(@.s == ''y'')].p') AS c0,
  JSON_QUERY(j, '$.a[?(@.p != 1)].s') AS c1,
  JSON_QUERY(j, '$.a[?(@.p >= 1 && @.p < 2 || @.s == ''z'')].s') AS c2
FROM doc;
--| +-------+-----------+-----------+
--| |    c0 |        c1 |        c2 |
--| +-------+-----------+-----------+
--| | [2.5] | ["y","z"] | ["x","z"] |
--| +-------+-----------+-----------+
--| 1 row in set

SELECT
  JSON_VALUE(j, '$.n') AS c0,
  JSON_VALUE(j, '$.x') AS c1,
  JSON_VALUE(j, '$.d') AS c2,
  JSON_VALUE(j, '$.a.size()') AS c3
FROM doc;
--| +----+------+----+----+
--| | c0 |   c1 | c2 | c3 |
--| +----+------+----+----+
--| |  0 | 1E-7 |  2 |  3 |
--| +----+------+----+----+
--| 1 row in set

SELECT CAST(PARSE_JSON('1') AS BIGINT) FROM t;
--!

SELECT CAST(PARSE_JSON('1') AS TIMESTAMP(3)) FROM t;
--!

SELECT JSON_STRING(dt) FROM t;
--!

SELECT JSON_STRING(tm) FROM t;
--!

SELECT JSON_STRING(INTERVAL '1' DAY) FROM t;
--!

SELECT JSON_STRING(BITMAP_BUILD(ai)) FROM t;
--!

SELECT JSON_OBJECT(v VALUE 1) FROM t;
--!

SELECT k IS JSON FROM t;
--!
