-- Edge cases of strings. `LEFT(text, id + n)` keeps Flink from folding a constant.
SET 'table.describe.style' = 'flink-2';
CREATE TABLE t (id INT NOT NULL, b BOOLEAN, t TINYINT, m SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(6, 2), w DECIMAL(38, 18), s STRING, v VARCHAR(5), k INT,
  y BYTES, dt DATE, tm TIME, ts TIMESTAMP(3), tn TIMESTAMP(9), lz TIMESTAMP_LTZ(3),
  ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING, INT>, r ROW<x INT, y STRING>, j STRING)
WITH ('connector' = 'filesystem', 'path' = 'data/recorded/every_type.json', 'format' = 'json');
SET 'table.local-time-zone' = 'America/New_York';

CREATE TEMPORARY VIEW typed AS SELECT
  OVERLAY(v PLACING 'XY' FROM 1) AS c0,
  OVERLAY('ab' PLACING 'XY' FROM 1) AS c1,
  LEFT('abc', 1) AS c2,
  SUBSTRING('abc', 1) AS c3,
  SUBSTR('abc', 1) AS c4,
  TRIM('abc') AS c5,
  LTRIM('abc') AS c6,
  LTRIM(v) AS c7,
  RTRIM('abc', 'c') AS c8,
  BTRIM('abc') AS c9,
  INITCAP('abc') AS c10,
  UPPER('abc') AS c11,
  REVERSE('abc') AS c12,
  REPLACE('abc', 'a', 'b') AS c13,
  REPEAT('abc', 1) AS c14,
  TRANSLATE('abc', 'a', 'b') AS c15,
  ASCII('a') AS c16,
  CHR(1) AS c17,
  INSTR('a', 'b') AS c18,
  LOCATE('a', 'b') AS c19,
  ENCODE('a', 'utf-8') AS c20,
  DECODE(x'00', 'utf-8') AS c21,
  UNHEX('a') AS c22,
  HEX('a') AS c23,
  URL_ENCODE('a') AS c24,
  URL_DECODE('a') AS c25,
  PRINTF('a') AS c26,
  ELT(1, 'a', 'bc') AS c27,
  ELT(1, y, y) AS c28,
  STARTSWITH('a', 'b') AS c29,
  SPLIT('a', 'b') AS c30,
  INET_ATON('a') AS c31,
  INET_NTOA(1) AS c32,
  CONCAT_WS('a', s) AS c33,
  CONCAT_WS('a') AS c34,
  TO_BASE64('a') AS c35,
  SHA2('a', 256) AS c36
FROM t;
DESCRIBE typed;
--| +------+---------------+-------+-----+--------+-----------+
--| | name |          type |  null | key | extras | watermark |
--| +------+---------------+-------+-----+--------+-----------+
--| |   c0 |    VARCHAR(7) |  TRUE |     |        |           |
--| |   c1 |    VARCHAR(4) | FALSE |     |        |           |
--| |   c2 |    VARCHAR(3) |  TRUE |     |        |           |
--| |   c3 |    VARCHAR(3) |  TRUE |     |        |           |
--| |   c4 |    VARCHAR(3) |  TRUE |     |        |           |
--| |   c5 |    VARCHAR(3) | FALSE |     |        |           |
--| |   c6 |    VARCHAR(3) | FALSE |     |        |           |
--| |   c7 |    VARCHAR(5) |  TRUE |     |        |           |
--| |   c8 |    VARCHAR(3) | FALSE |     |        |           |
--| |   c9 |        STRING | FALSE |     |        |           |
--| |  c10 |       CHAR(3) | FALSE |     |        |           |
--| |  c11 |       CHAR(3) | FALSE |     |        |           |
--| |  c12 |        STRING |  TRUE |     |        |           |
--| |  c13 |        STRING | FALSE |     |        |           |
--| |  c14 |        STRING | FALSE |     |        |           |
--| |  c15 |        STRING | FALSE |     |        |           |
--| |  c16 |           INT | FALSE |     |        |           |
--| |  c17 |        STRING |  TRUE |     |        |           |
--| |  c18 |           INT | FALSE |     |        |           |
--| |  c19 |           INT | FALSE |     |        |           |
--| |  c20 |         BYTES | FALSE |     |        |           |
--| |  c21 |        STRING | FALSE |     |        |           |
--| |  c22 |         BYTES |  TRUE |     |        |           |
--| |  c23 |        STRING | FALSE |     |        |           |
--| |  c24 |        STRING |  TRUE |     |        |           |
--| |  c25 |        STRING |  TRUE |     |        |           |
--| |  c26 |        STRING |  TRUE |     |        |           |
--| |  c27 |    VARCHAR(2) |  TRUE |     |        |           |
--| |  c28 |         BYTES |  TRUE |     |        |           |
--| |  c29 |       BOOLEAN | FALSE |     |        |           |
--| |  c30 | ARRAY<STRING> | FALSE |     |        |           |
--| |  c31 |        BIGINT |  TRUE |     |        |           |
--| |  c32 |        STRING |  TRUE |     |        |           |
--| |  c33 |        STRING |  TRUE |     |        |           |
--| |  c34 |        STRING | FALSE |     |        |           |
--| |  c35 |        STRING | FALSE |     |        |           |
--| |  c36 |  VARCHAR(128) | FALSE |     |        |           |
--| +------+---------------+-------+-----+--------+-----------+
--| 37 rows in set

SELECT id,
  '😀' AS c0,
  CAST(s AS CHAR(9)) || '|' AS c1,
  LEFT(s, 4) AS c2,
  RIGHT(s, 3) AS c3,
  TYPEOF(s, TRUE) AS c4,
  ASCII(LTRIM(s)) AS c5,
  INSTR(s, 'x') AS c6,
  INSTR(s, '') AS c7,
  INSTR(s, 'l', 1, 2) AS c8,
  INSTR(s, 'l', -1) AS c9,
  LOCATE('l', s, k) AS c10,
  LOCATE('', s, 3) AS c11
FROM t;
--| +----+----+--------------+--------+--------+---------------------+--------+--------+--------+--------+--------+--------+--------+
--| | id | c0 |           c1 |     c2 |     c3 |                  c4 |     c5 |     c6 |     c7 |     c8 |     c9 |    c10 |    c11 |
--| +----+----+--------------+--------+--------+---------------------+--------+--------+--------+--------+--------+--------+--------+
--| |  1 | 😀 |   Hello Wor| |   Hell |    rld | VARCHAR(2147483647) |     72 |      0 |      1 |      4 |     10 |      3 |      1 |
--| |  2 | 😀 |  é日😀x    | |  é日😀 |   😀x  | VARCHAR(2147483647) |    -61 |      5 |      1 |      0 |      0 |      0 |      1 |
--| |  3 | 😀 |            | |        |        | VARCHAR(2147483647) |      0 |      0 |      1 |      0 |      0 |      0 |      1 |
--| |  4 | 😀 |       <NULL> | <NULL> | <NULL> | VARCHAR(2147483647) | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> | <NULL> |
--| +----+----+--------------+--------+--------+---------------------+--------+--------+--------+--------+--------+--------+--------+
--| 4 rows in set

SELECT id,
  LOCATE('l', s, 99) AS c0,
  SPLIT_INDEX(s, '', 1) AS c1,
  SPLIT_INDEX(s, 32, 1) AS c2,
  TRIM('' FROM s) AS c3,
  TRIM(BOTH v FROM s) AS c4,
  UNHEX(LEFT('ABC', id + 2)) AS c5,
  UNHEX(LEFT('zBC', id + 2)) AS c6,
  TO_BASE64(y) AS c7,
  MD5(y) AS c8,
  ENCODE(s, 'GBK') AS c9,
  PRINTF('%e|%10.3e|%g|%.0f|%,.2f|%(d|%o|%X|%b|%c|%S|% d|%08.2f', d, d, d, d, d, k, k, k, s, 65, s, k, f) AS c10,
  PRINTF('%d', t) AS c11
FROM t;
--| +----+--------+--------+--------+-------------+-------------+---------+--------+--------+----------------------------------+---------------------------+-------------------------------------------------------------------------------------------------------------------+------+
--| | id |     c0 |     c1 |     c2 |          c3 |          c4 |      c5 |     c6 |     c7 |                               c8 |                        c9 |                                                                                                               c10 |  c11 |
--| +----+--------+--------+--------+-------------+-------------+---------+--------+--------+----------------------------------+---------------------------+-------------------------------------------------------------------------------------------------------------------+------+
--| |  1 |      0 |  World |  World | Hello World | Hello World | x'00bc' | <NULL> |   SGk= | c1a5298f939e87e8f962a5edfc206918 | x'48656c6c6f20576f726c64' |                                       2.675000e+00| 2.675e+00|2.67500|3|2.68|2|2|2|true|A|HELLO WORLD| 2|00001.50 |    7 |
--| |  2 |      0 | é日😀x | é日😀x |     é日😀x  |     é日😀x  | x'00bc' | <NULL> |        | d41d8cd98f00b204e9800998ecf8427e |       x'20a8a6c8d53f7820' | -1.234568e+06|-1.235e+06|-1.23457e+06|-1234568|-1,234,567.89|(1)|37777777777|FFFFFFFF|true|A| É日😀X |-1|-0000.25 | -128 |
--| |  3 |      0 | <NULL> | <NULL> |             |             | x'00bc' | <NULL> |   /wA= | e0e8bfafbb0689563b2fba789c97b3cc |                       x'' |                                                  0.000000e+00| 0.000e+00|0.00000|0|0.00|0|0|0|true|A|| 0|00000.00 |    0 |
--| |  4 | <NULL> | <NULL> | <NULL> |      <NULL> |      <NULL> | x'00bc' | <NULL> | <NULL> |                           <NULL> |                    <NULL> |                                                null|       nul|null||nu|null|null|NULL|false|A|NULL|null|      nu | null |
--| +----+--------+--------+--------+-------------+-------------+---------+--------+--------+----------------------------------+---------------------------+-------------------------------------------------------------------------------------------------------------------+------+
--| 4 rows in set

SELECT id,
  PARSE_URL('foo://a.b/c', LEFT('HOST', id + 4)) AS c0,
  PARSE_URL('file:/a/b', LEFT('HOST', id + 4)) AS c1,
  PARSE_URL('http://a:xx/b', LEFT('HOST', id + 4)) AS c2,
  PARSE_URL('http://[::1]:80/b', LEFT('HOST', id + 4)) AS c3,
  PARSE_URL('mailto:a@b.c', LEFT('PATH', id + 4)) AS c4,
  INET_ATON(LEFT('1', id + 4)) AS c5,
  INET_ATON(LEFT('1.256', id + 5)) AS c6,
  INET_ATON(LEFT(' 1.2', id + 5)) AS c7,
  INET_ATON(LEFT('1..2', id + 5)) AS c8,
  SPLIT_INDEX(LEFT('a,b,', id + 99), ',', 2) AS c9,
  SPLIT_INDEX(LEFT('a::b::', id + 99), '::', 2) AS c10,
  SPLIT(LEFT('::a:::b::', id + 99), '::') AS c11
FROM t;
--| +----+--------+----+--------+-------+-------+----+--------+--------+--------+----+-----+-------------+
--| | id |     c0 | c1 |     c2 |    c3 |    c4 | c5 |     c6 |     c7 |     c8 | c9 | c10 |         c11 |
--| +----+--------+----+--------+-------+-------+----+--------+--------+--------+----+-----+-------------+
--| |  1 | <NULL> |    | <NULL> | [::1] | a@b.c |  1 | <NULL> | <NULL> | <NULL> |    |     | [, a, :b, ] |
--| |  2 | <NULL> |    | <NULL> | [::1] | a@b.c |  1 | <NULL> | <NULL> | <NULL> |    |     | [, a, :b, ] |
--| |  3 | <NULL> |    | <NULL> | [::1] | a@b.c |  1 | <NULL> | <NULL> | <NULL> |    |     | [, a, :b, ] |
--| |  4 | <NULL> |    | <NULL> | [::1] | a@b.c |  1 | <NULL> | <NULL> | <NULL> |    |     | [, a, :b, ] |
--| +----+--------+----+--------+-------+-------+----+--------+--------+--------+----+-----+-------------+
--| 4 rows in set

SELECT id,
  PRINTF('%5.1f|%-8.3f|%+.2e|%010.1f', d, d, d, d) AS c0,
  PRINTF('%3$s %1$s %s', k, t, m) AS c1,
  PRINTF('%#x %#o %08X', k, k, l) AS c2,
  PRINTF('%,d|%,010d|%(,.1f', l, k, d) AS c3,
  PRINTF('%.3g|%g', d * 1e10, d / 1e7) AS c4,
  PRINTF('%d', d) AS c5,
  PRINTF('%-d', k) AS c6,
  PRINTF('%c', k + 70) AS c7,
  PRINTF('%', k) AS c8,
  PRINTF('%.2f', d / 0) AS c9,
  LPAD(v, 3, '') AS c10,
  INITCAP(s) AS c11
FROM t;
--| +----+----------------------------------------------+----------------+------------------------------------------+----------------------------------+----------------------+--------+--------+------+--------+-----------+--------+-------------+
--| | id |                                           c0 |             c1 |                                       c2 |                               c3 |                   c4 |     c5 |     c6 |   c7 |     c8 |        c9 |    c10 |         c11 |
--| +----+----------------------------------------------+----------------+------------------------------------------+----------------------------------+----------------------+--------+--------+------+--------+-----------+--------+-------------+
--| |  1 |            2.7|2.675   |+2.68e+00|00000002.7 |        300 2 2 |                       0x2 02 18D8DF8C2E5 | 1,707,483,906,789|0000000002|2.7 | 2.68e+10|2.67500e-07 | <NULL> | <NULL> |    H | <NULL> |  Infinity | <NULL> | Hello World |
--| |  2 | -1234567.9|-1234567.891|-1.23e+06|-1234567.9 |       -7 -1 -1 | 0xffffffff 037777777777 FFFFFFFFFFFFFFF7 |      -9|-000000001|(1,234,567.9) |  -1.23e+16|-0.123457 | <NULL> | <NULL> |    E | <NULL> | -Infinity | <NULL> |     é日😀X  |
--| |  3 |            0.0|0.000   |+0.00e+00|00000000.0 |          0 0 0 |                          0x0 00 00000000 |                 0|0000000000|0.0 |         0.00|0.00000 | <NULL> | <NULL> |    F | <NULL> |       NaN | <NULL> |             |
--| |  4 |                     n|nul     |nu|         n | null null null |                       null null     NULL |                null|      null|n |             nul|null |   null | <NULL> | null | <NULL> |        nu | <NULL> |      <NULL> |
--| +----+----------------------------------------------+----------------+------------------------------------------+----------------------------------+----------------------+--------+--------+------+--------+-----------+--------+-------------+
--| 4 rows in set

SELECT id,
  UPPER('ǅßŉİ' || v) AS c0,
  LOWER('ΑΣ İ' || v) AS c1,
  IS_DIGIT('٣' || LEFT(v, 0)) AS c2,
  IS_DECIMAL(' 1e3d' || LEFT(v, 0)) AS c3,
  DECODE(x'FFFE6100', 'UTF-16') AS c4,
  LOCATE('l', s, 0) AS c5,
  LPAD(s, 4, '*') AS c6,
  RPAD(s, 9, '😀') AS c7,
  OVERLAY(s PLACING 'XY' FROM 5 FOR 1) AS c8,
  IS_DIGIT('٣½' || LEFT(v, 0)) AS c9
FROM t;
--| +----+----------+---------+-------+-------+----+--------+--------+------------+--------------+-------+
--| | id |       c0 |      c1 |    c2 |    c3 | c4 |     c5 |     c6 |         c7 |           c8 |    c9 |
--| +----+----------+---------+-------+-------+----+--------+--------+------------+--------------+-------+
--| |  1 | ǄSSʼNİAB | ας i̇ab |  TRUE |  TRUE |  a |      3 |   Hell |  Hello Wor | HellXY World | FALSE |
--| |  2 |   ǄSSʼNİ |   ας i̇ |  TRUE |  TRUE |  a |      0 |   é日? |  é日😀x 😀 |     é日?XYx  | FALSE |
--| |  3 | ǄSSʼNİ12 | ας i̇12 |  TRUE |  TRUE |  a |      0 |   **** |  😀😀😀😀? |              | FALSE |
--| |  4 |   <NULL> |  <NULL> | FALSE | FALSE |  a | <NULL> | <NULL> |     <NULL> |       <NULL> | FALSE |
--| +----+----------+---------+-------+-------+----+--------+--------+------------+--------------+-------+
--| 4 rows in set

SELECT k + '1' FROM t;
--!

SELECT 'a' || 1 FROM t;
--!

SELECT CONCAT(s, k) FROM t;
--!

SELECT ABS('1') FROM t;
--!

SELECT LEFT(s, '1') FROM t;
--!

SELECT +s FROM t;
--!

SELECT ELT(1, s, y) FROM t;
--!

SELECT CONCAT() FROM t;
--!

SELECT HEX(y) FROM t;
--!

SELECT CHAR_LENGTH(y) FROM t;
--!

SELECT SUBSTRING(y, 1, 1) FROM t;
--!

SELECT CONCAT(y, y) FROM t;
--!

SELECT YEAR(s) FROM t;
--!
