-- Edge cases of collections. `LEFT(text, id + n)` keeps Flink from folding a constant.
SET 'table.describe.style' = 'flink-2';
CREATE TABLE t (id INT NOT NULL, b BOOLEAN, t TINYINT, m SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(6, 2), w DECIMAL(38, 18), s STRING, v VARCHAR(5), k INT,
  y BYTES, dt DATE, tm TIME, ts TIMESTAMP(3), tn TIMESTAMP(9), lz TIMESTAMP_LTZ(3),
  ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING, INT>, r ROW<x INT, y STRING>, j STRING)
WITH ('connector' = 'filesystem', 'path' = 'data/recorded/every_type.json', 'format' = 'json');
SET 'table.local-time-zone' = 'America/New_York';

CREATE TEMPORARY VIEW typed AS SELECT
  CASE WHEN b THEN ROW(1, 'a') ELSE r END AS c0,
  CARDINALITY(ARRAY[1]) AS c1,
  ELEMENT(ARRAY[1]) AS c2,
  ARRAY_MAX(ARRAY[1]) AS c3,
  ARRAY_SORT(ARRAY[1]) AS c4,
  ARRAY_SORT(ARRAY[1], b) AS c5,
  ARRAY_SLICE(ARRAY[1], 1) AS c6,
  ARRAY_SLICE(ARRAY[1], k) AS c7,
  ARRAY_DISTINCT(ARRAY[1]) AS c8,
  ARRAY_REVERSE(ARRAY[1]) AS c9,
  ARRAY_REMOVE(ARRAY[1], k) AS c10,
  ARRAY_CONTAINS(ARRAY[1], k) AS c11,
  ARRAY_CONTAINS(ARRAY[l], 1) AS c12,
  ARRAY_CONTAINS(ai, NULL) AS c13,
  ARRAY_POSITION(ARRAY[1], 1) AS c14,
  ARRAY_POSITION(ARRAY[1], k) AS c15,
  ARRAY_APPEND(ARRAY[1], 1) AS c16,
  ARRAY_APPEND(ARRAY[1], NULL) AS c17,
  ARRAY_CONCAT(ARRAY[1]) AS c18,
  ARRAY_CONCAT(ARRAY[1], ARRAY[l]) AS c19,
  ARRAY_UNION(ARRAY[1], ARRAY[1]) AS c20,
  ARRAY_EXCEPT(ARRAY[1], ARRAY[l]) AS c21,
  ARRAY_INTERSECT(ARRAY[1], ai) AS c22,
  ARRAY_JOIN(ARRAY['a'], ',') AS c23,
  MAP_ENTRIES(MAP[1, 2]) AS c24,
  MAP_VALUES(MAP[1, 2]) AS c25,
  MAP_FROM_ARRAYS(ARRAY[1], ARRAY[2]) AS c26,
  BITMAP_BUILD(ARRAY[1]) AS c27,
  BITMAP_TO_ARRAY(BITMAP_BUILD(ARRAY[1])) AS c28,
  BITMAP_TO_BYTES(BITMAP_BUILD(ARRAY[1])) AS c29,
  OBJECT_OF('a.B', 'x', 1, 'y', s) AS c30,
  OBJECT_UPDATE(OBJECT_OF('a.B', 'x', 1, 'y', s), 'x', s) AS c31
FROM t;
DESCRIBE typed;
--| +------+------------------------------------------------------+-------+-----+--------+-----------+
--| | name |                                                 type |  null | key | extras | watermark |
--| +------+------------------------------------------------------+-------+-----+--------+-----------+
--| |   c0 |                   ROW<`EXPR$0` INT, `EXPR$1` STRING> |  TRUE |     |        |           |
--| |   c1 |                                                  INT | FALSE |     |        |           |
--| |   c2 |                                                  INT | FALSE |     |        |           |
--| |   c3 |                                                  INT |  TRUE |     |        |           |
--| |   c4 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |   c5 |                                  ARRAY<INT NOT NULL> |  TRUE |     |        |           |
--| |   c6 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |   c7 |                                  ARRAY<INT NOT NULL> |  TRUE |     |        |           |
--| |   c8 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |   c9 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |  c10 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |  c11 |                                              BOOLEAN | FALSE |     |        |           |
--| |  c12 |                                              BOOLEAN | FALSE |     |        |           |
--| |  c13 |                                              BOOLEAN |  TRUE |     |        |           |
--| |  c14 |                                                  INT | FALSE |     |        |           |
--| |  c15 |                                                  INT |  TRUE |     |        |           |
--| |  c16 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |  c17 |                                           ARRAY<INT> |  TRUE |     |        |           |
--| |  c18 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |  c19 |                                        ARRAY<BIGINT> | FALSE |     |        |           |
--| |  c20 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |  c21 |                                        ARRAY<BIGINT> | FALSE |     |        |           |
--| |  c22 |                                           ARRAY<INT> |  TRUE |     |        |           |
--| |  c23 |                                               STRING | FALSE |     |        |           |
--| |  c24 | ARRAY<ROW<`key` INT NOT NULL, `value` INT NOT NULL>> | FALSE |     |        |           |
--| |  c25 |                                  ARRAY<INT NOT NULL> | FALSE |     |        |           |
--| |  c26 |                      MAP<INT NOT NULL, INT NOT NULL> | FALSE |     |        |           |
--| |  c27 |                                               BITMAP | FALSE |     |        |           |
--| |  c28 |                                           ARRAY<INT> | FALSE |     |        |           |
--| |  c29 |                                                BYTES | FALSE |     |        |           |
--| |  c30 |      STRUCTURED<'a.B', `x` INT NOT NULL, `y` STRING> |  TRUE |     |        |           |
--| |  c31 |            STRUCTURED<'a.B', `x` STRING, `y` STRING> |  TRUE |     |        |           |
--| +------+------------------------------------------------------+-------+-----+--------+-----------+
--| 32 rows in set

SELECT id,
  r = ROW(1, 'p') AS c0,
  CAST(ai AS STRING) AS c1,
  CAST(mp AS STRING) AS c2,
  CAST(r AS STRING) AS c3,
  CAST(BITMAP_BUILD(ai) AS STRING) AS c4,
  CAST(BITMAP_BUILD(ai) AS BYTES) AS c5,
  CAST(ROW(b, v) AS STRING) AS c6,
  CAST(ai AS ARRAY<INT NOT NULL>) AS c7,
  CAST(ARRAY[1] AS ARRAY<BIGINT>) AS c8,
  CAST(ROW(1, 2) AS ROW<a INT NOT NULL, b INT>) AS c9,
  CAST(sa AS ARRAY<VARCHAR(1)>) AS c10,
  CAST(r AS STRUCTURED<'a.B', p INT, q STRING>) AS c11
FROM t;
--| +----+--------+--------------+----------+-----------+--------------+-------------------------------------------------+--------------+--------------+-----+--------+-----------+---------------+
--| | id |     c0 |           c1 |       c2 |        c3 |           c4 |                                              c5 |           c6 |           c7 |  c8 |     c9 |       c10 |           c11 |
--| +----+--------+--------------+----------+-----------+--------------+-------------------------------------------------+--------------+--------------+-----+--------+-----------+---------------+
--| |  1 |   TRUE | [3, 1, 3, 2] |    {a=1} |    (1, p) |      {1,2,3} | x'3a300000010000000000020010000000010002000300' |   (TRUE, ab) | [3, 1, 3, 2] | [1] | (1, 2) |  [b, É, ] |    (p=1, q=p) |
--| |  2 |  FALSE |   [NULL, -1] | {b=NULL} |  (NULL, ) | {4294967295} |         x'3a30000001000000ffff000010000000ffff' |    (FALSE, ) |   [NULL, -1] | [1] | (1, 2) | [NULL, a] |  (p=NULL, q=) |
--| |  3 |  FALSE |           [] |       {} | (0, NULL) |           {} |                             x'3a30000000000000' |   (TRUE, 12) |           [] | [1] | (1, 2) |        [] | (p=0, q=NULL) |
--| |  4 | <NULL> |       <NULL> |   <NULL> |    <NULL> |       <NULL> |                                          <NULL> | (NULL, NULL) |       <NULL> | [1] | (1, 2) |    <NULL> |        <NULL> |
--| +----+--------+--------------+----------+-----------+--------------+-------------------------------------------------+--------------+--------------+-----+--------+-----------+---------------+
--| 4 rows in set

SELECT id,
  ROW(k, i) = ROW(k, i) AS c0,
  ai = ai AS c1,
  MAP['a', 1, 'b', 2] = MAP['b', k, 'a', 1] AS c2,
  r IS NULL AS c3,
  ROW(k, i) IS NULL AS c4,
  ai = ARRAY[l] AS c5,
  ARRAY[ts, lz] AS c6,
  MAP['a', NULL] AS c7,
  r['x'] AS c8,
  r[1] AS c9,
  BITMAP_BUILD(ai) AS c10,
  TYPEOF(r, TRUE) AS c11
FROM t;
--| +----+--------+--------+-------+-------+-------+--------+----------------------------------------------------+----------+--------+--------+--------------+---------------------------------------+
--| | id |     c0 |     c1 |    c2 |    c3 |    c4 |     c5 |                                                 c6 |       c7 |     c8 |     c9 |          c10 |                                   c11 |
--| +----+--------+--------+-------+-------+-------+--------+----------------------------------------------------+----------+--------+--------+--------------+---------------------------------------+
--| |  1 |   TRUE |   TRUE |  TRUE | FALSE | FALSE |  FALSE | [2024-02-29 13:45:56.789, 2024-03-10 01:59:59.123] | {a=NULL} |      1 |      1 |      {1,2,3} | ROW<`x` INT, `y` VARCHAR(2147483647)> |
--| |  2 |   TRUE |   TRUE | FALSE | FALSE | FALSE |  FALSE | [1999-12-31 23:59:59.999, 2024-11-03 01:30:00.000] | {a=NULL} | <NULL> | <NULL> | {4294967295} | ROW<`x` INT, `y` VARCHAR(2147483647)> |
--| |  3 |   TRUE |   TRUE | FALSE | FALSE | FALSE |  FALSE | [2021-01-01 00:00:00.000, 1969-12-31 19:00:00.000] | {a=NULL} |      0 |      0 |           {} | ROW<`x` INT, `y` VARCHAR(2147483647)> |
--| |  4 | <NULL> | <NULL> | FALSE |  TRUE | FALSE | <NULL> |                                       [NULL, NULL] | {a=NULL} | <NULL> | <NULL> |       <NULL> | ROW<`x` INT, `y` VARCHAR(2147483647)> |
--| +----+--------+--------+-------+-------+-------+--------+----------------------------------------------------+----------+--------+--------+--------------+---------------------------------------+
--| 4 rows in set

SELECT id,
  ARRAY_DISTINCT(ARRAY[r, r]) AS c0,
  ARRAY_CONTAINS(ARRAY[n], 12.5) AS c1,
  ARRAY_CONTAINS(ARRAY['ab', 'c'], s) AS c2,
  ARRAY_REMOVE(sa, '') AS c3,
  ARRAY_MAX(ARRAY[ts, ts + INTERVAL '1' DAY]) AS c4,
  ARRAY_SLICE(ai, -9, -7) AS c5,
  ARRAY_SLICE(ai, 0, -9) AS c6,
  ARRAY_EXCEPT(ai, ARRAY[CAST(NULL AS INT)]) AS c7,
  ARRAY_JOIN(sa, ',', NULL) AS c8,
  ELEMENT(ARRAY[r]) AS c9,
  MAP['b', 1, 'a', id] AS c10,
  MAP['x', id, 'b', 2, 'a', 3, 'k', 4, 'c', 5] AS c11
FROM t;
--| +----+-------------+-------+-------+-----------+-------------------------+--------+--------+-----------+--------+-----------+------------+---------------------------+
--| | id |          c0 |    c1 |    c2 |        c3 |                      c4 |     c5 |     c6 |        c7 |     c8 |        c9 |        c10 |                       c11 |
--| +----+-------------+-------+-------+-----------+-------------------------+--------+--------+-----------+--------+-----------+------------+---------------------------+
--| |  1 |    [(1, p)] |  TRUE | FALSE |    [b, É] | 2024-03-01 13:45:56.789 |     [] |     [] | [3, 1, 2] | <NULL> |    (1, p) | {b=1, a=1} | {x=1, b=2, a=3, k=4, c=5} |
--| |  2 |  [(NULL, )] | FALSE | FALSE | [NULL, a] | 2000-01-01 23:59:59.999 |     [] |     [] |      [-1] | <NULL> |  (NULL, ) | {b=1, a=2} | {x=2, b=2, a=3, k=4, c=5} |
--| |  3 | [(0, NULL)] | FALSE | FALSE |        [] | 2021-01-02 00:00:00.000 |     [] |     [] |        [] | <NULL> | (0, NULL) | {b=1, a=3} | {x=3, b=2, a=3, k=4, c=5} |
--| |  4 |      [NULL] | FALSE | FALSE |    <NULL> |                  <NULL> | <NULL> | <NULL> |    <NULL> | <NULL> |    <NULL> | {b=1, a=4} | {x=4, b=2, a=3, k=4, c=5} |
--| +----+-------------+-------+-------+-----------+-------------------------+--------+--------+-----------+--------+-----------+------------+---------------------------+
--| 4 rows in set

SELECT id,
  MAP[3, id, 1, 2, 2, 3] AS c0,
  MAP_KEYS(MAP['b', 1, 'a', 2, 'z', 3, 'c', 4]) AS c1,
  MAP_FROM_ARRAYS(ARRAY['z', 'a', 'q'], ARRAY[id, 2, 3]) AS c2,
  BITMAP_TO_BYTES(BITMAP_BUILD(ARRAY[1, 2, 3, 4, 5, 6, 7, 8, 9, id])) AS c3,
  CAST(OBJECT_OF('a.B', 'x', k) AS STRING) AS c4,
  ARRAY_SORT(ARRAY[d / 0, 1e0, -0e0 * id]) AS c5,
  ARRAY_APPEND(ARRAY[n], 1.234) AS c6,
  ARRAY_SLICE(ai, -5, -5) AS c7
FROM t;
--| +----+-----------------+--------------+-----------------+-----------------------------------+----------+-----------------------+---------------+--------+
--| | id |              c0 |           c1 |              c2 |                                c3 |       c4 |                    c5 |            c6 |     c7 |
--| +----+-----------------+--------------+-----------------+-----------------------------------+----------+-----------------------+---------------+--------+
--| |  1 | {3=1, 1=2, 2=3} | [b, a, z, c] | {z=1, a=2, q=3} | x'3b3000000100000800010001000800' |    (x=2) |  [0.0, 1.0, Infinity] | [12.50, 1.23] |    [3] |
--| |  2 | {3=2, 1=2, 2=3} | [b, a, z, c] | {z=2, a=2, q=3} | x'3b3000000100000800010001000800' |   (x=-1) | [-Infinity, 0.0, 1.0] | [-0.05, 1.23] |     [] |
--| |  3 | {3=3, 1=2, 2=3} | [b, a, z, c] | {z=3, a=2, q=3} | x'3b3000000100000800010001000800' |    (x=0) |       [0.0, 1.0, NaN] |  [0.00, 1.23] |     [] |
--| |  4 | {3=4, 1=2, 2=3} | [b, a, z, c] | {z=4, a=2, q=3} | x'3b3000000100000800010001000800' | (x=NULL) |      [NULL, 0.0, 1.0] |  [NULL, 1.23] | <NULL> |
--| +----+-----------------+--------------+-----------------+-----------------------------------+----------+-----------------------+---------------+--------+
--| 4 rows in set

SELECT ARRAY[NULL] FROM t;
--!

SELECT ROW(NULL, 1) FROM t;
--!

SELECT IF(b, ai, ai) FROM t;
--!

SELECT CAST(s AS BITMAP) FROM t;
--!

SELECT CAST(ai AS INTERVAL MONTH) FROM t;
--!

SELECT CAST(mp AS DECIMAL(8, 2)) FROM t;
--!

SELECT CAST(mp AS TIMESTAMP_LTZ(3)) FROM t;
--!

SELECT CAST(mp AS INTERVAL DAY) FROM t;
--!

SELECT CAST(r AS DECIMAL(8, 2)) FROM t;
--!

SELECT CAST(r AS BYTES) FROM t;
--!

SELECT CAST(r AS INTERVAL DAY) FROM t;
--!

SELECT CAST(r AS VARIANT) FROM t;
--!

SELECT CAST(r AS BITMAP) FROM t;
--!

SELECT CAST(BITMAP_BUILD(ai) AS DOUBLE) FROM t;
--!

SELECT CAST(BITMAP_BUILD(ai) AS DECIMAL(8, 2)) FROM t;
--!

SELECT CAST(BITMAP_BUILD(ai) AS TIME) FROM t;
--!

SELECT CAST(BITMAP_BUILD(ai) AS TIMESTAMP(3)) FROM t;
--!

SELECT ARRAY[dt, ts] FROM t;
--!

SELECT ARRAY[k, s] FROM t;
--!

SELECT mp[1] FROM t;
--!

SELECT ai[1.0] FROM t;
--!

SELECT IF(b, r, r) FROM t;
--!

SELECT ARRAY_REMOVE(ARRAY[1], l) FROM t;
--!

SELECT ARRAY_CONTAINS(ARRAY[1], l) FROM t;
--!

SELECT ARRAY_CONTAINS(ARRAY['a'], s) FROM t;
--!

SELECT ARRAY_APPEND(ARRAY[1], l) FROM t;
--!

SELECT ARRAY_PREPEND(ARRAY['a'], s) FROM t;
--!

SELECT ARRAY_JOIN(ai, ',') FROM t;
--!

SELECT BITMAP_BUILD(ARRAY[l]) FROM t;
--!

SELECT ARRAY_CONTAINS(ARRAY['ab', 'cd'], v) FROM t;
--!

SELECT ARRAY_MAX(ARRAY[ai]) FROM t;
--!

SELECT ARRAY_SORT(ARRAY[r]) FROM t;
--!

SELECT ARRAY_CONCAT(ai, NULL) FROM t;
--!
