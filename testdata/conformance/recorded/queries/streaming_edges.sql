-- Edges of windows, patterns and temporal joins.
CREATE TABLE rides (
  id INT, zone STRING, driver STRING, fare DECIMAL(6, 2), km INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'data/queries/rides.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');

SELECT zone, window_start, window_end, COUNT(*) AS n FROM SESSION(TABLE rides PARTITION BY zone, DESCRIPTOR(ts), INTERVAL '5' MINUTE) WHERE km > 3 GROUP BY zone, window_start, window_end;
--| +-------+-------------------------+-------------------------+---+
--| |  zone |            window_start |              window_end | n |
--| +-------+-------------------------+-------------------------+---+
--| | north | 2024-05-06 08:00:00.000 | 2024-05-06 08:10:00.000 | 2 |
--| | north | 2024-05-06 08:13:00.000 | 2024-05-06 08:18:00.000 | 1 |
--| | north | 2024-05-06 08:41:00.000 | 2024-05-06 08:46:00.000 | 1 |
--| | north | 2024-05-06 08:46:00.001 | 2024-05-06 08:51:00.001 | 1 |
--| | north | 2024-05-06 09:00:00.000 | 2024-05-06 09:05:00.000 | 1 |
--| | south | 2024-05-06 08:09:59.999 | 2024-05-06 08:24:00.000 | 3 |
--| | south | 2024-05-06 08:59:59.000 | 2024-05-06 09:04:59.000 | 1 |
--| +-------+-------------------------+-------------------------+---+
--| 7 rows in set

SELECT window_start, window_end, COUNT(*) AS n FROM (SELECT * FROM SESSION(TABLE rides, DESCRIPTOR(ts), INTERVAL '4' MINUTE)) WHERE km > 4 GROUP BY window_start, window_end;
--| +-------------------------+-------------------------+---+
--| |            window_start |              window_end | n |
--| +-------------------------+-------------------------+---+
--| | 2024-05-06 08:05:00.000 | 2024-05-06 08:09:00.000 | 1 |
--| | 2024-05-06 08:09:59.999 | 2024-05-06 08:18:59.999 | 3 |
--| | 2024-05-06 08:19:00.000 | 2024-05-06 08:23:00.000 | 1 |
--| | 2024-05-06 08:41:00.000 | 2024-05-06 08:45:00.000 | 1 |
--| | 2024-05-06 08:59:59.000 | 2024-05-06 09:04:00.000 | 2 |
--| +-------------------------+-------------------------+---+
--| 5 rows in set

SELECT id, window_start, window_end FROM SESSION(TABLE rides, DESCRIPTOR(ts), INTERVAL '4' MINUTE) WHERE km > 4;
--| +----+-------------------------+-------------------------+
--| | id |            window_start |              window_end |
--| +----+-------------------------+-------------------------+
--| | 10 | 2024-05-06 08:19:00.000 | 2024-05-06 08:23:00.000 |
--| | 11 | 2024-05-06 08:41:00.000 | 2024-05-06 08:45:00.000 |
--| | 14 | 2024-05-06 08:59:59.000 | 2024-05-06 09:04:00.000 |
--| | 15 | 2024-05-06 08:59:59.000 | 2024-05-06 09:04:00.000 |
--| |  3 | 2024-05-06 08:00:00.000 | 2024-05-06 08:09:00.000 |
--| |  5 | 2024-05-06 08:09:59.999 | 2024-05-06 08:18:59.999 |
--| |  8 | 2024-05-06 08:09:59.999 | 2024-05-06 08:18:59.999 |
--| |  9 | 2024-05-06 08:09:59.999 | 2024-05-06 08:18:59.999 |
--| +----+-------------------------+-------------------------+
--| 8 rows in set

SELECT window_start, COUNT(*) AS n FROM CUMULATE(TABLE rides, DESCRIPTOR(ts), INTERVAL '20' MINUTE, INTERVAL '1' HOUR) GROUP BY window_start;
--| +-------------------------+----+
--| |            window_start |  n |
--| +-------------------------+----+
--| | 2024-05-06 08:00:00.000 | 34 |
--| | 2024-05-06 09:00:00.000 |  3 |
--| +-------------------------+----+
--| 2 rows in set

SELECT rides.id FROM TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '1' HOUR) WHERE id = 1;
--!

SELECT * FROM TUMBLE((SELECT id, ts, ts AS window_start FROM rides), DESCRIPTOR(ts), INTERVAL '1' HOUR) WHERE id = 1;
--!

SELECT TYPEOF(window_time) AS t, TYPEOF(ts) AS ts FROM TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '1' HOUR) WHERE id = 1;
--| +-----------------------+--------------+
--| |                     t |           ts |
--| +-----------------------+--------------+
--| | TIMESTAMP(3) NOT NULL | TIMESTAMP(3) |
--| +-----------------------+--------------+
--| 1 row in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, B.id AS b, C.id AS c PATTERN (A B? C) DEFINE B AS B.km > 3, C AS C.km > 5);
--| +----+--------+----+
--| |  a |      b |  c |
--| +----+--------+----+
--| | 10 | <NULL> | 11 |
--| | 12 |     13 | 14 |
--| | 13 | <NULL> | 14 |
--| | 14 | <NULL> | 15 |
--| |  3 | <NULL> |  5 |
--| |  4 | <NULL> |  3 |
--| |  7 | <NULL> |  9 |
--| |  8 |     10 | 11 |
--| |  9 | <NULL> |  8 |
--| +----+--------+----+
--| 9 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, COUNT(B.id) AS b, COUNT(C.id) AS c, D.id AS d AFTER MATCH SKIP PAST LAST ROW PATTERN (A B* C* D) DEFINE B AS B.km > 3, C AS C.zone = 'north', D AS D.km < 8);
--!

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES FIRST(B.id) AS b, COUNT(*) AS n, C.id AS c PATTERN (B* C) DEFINE B AS B.zone = 'north', C AS C.zone = 'south');
--| +--------+---+----+
--| |      b | n |  c |
--| +--------+---+----+
--| |      1 | 2 |  2 |
--| |     11 | 2 | 12 |
--| |     13 | 2 | 14 |
--| |      3 | 2 |  5 |
--| |      4 | 3 |  5 |
--| |      9 | 2 |  8 |
--| | <NULL> | 1 | 10 |
--| | <NULL> | 1 | 12 |
--| | <NULL> | 1 | 14 |
--| | <NULL> | 1 |  2 |
--| | <NULL> | 1 |  5 |
--| | <NULL> | 1 |  8 |
--| +--------+---+----+
--| 12 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, COUNT(B.id) AS n PATTERN (A B{2,}?) DEFINE B AS B.km > 2);
--| +----+---+
--| |  a | n |
--| +----+---+
--| | 12 | 2 |
--| | 13 | 2 |
--| |  3 | 2 |
--| |  4 | 2 |
--| |  7 | 2 |
--| |  8 | 2 |
--| |  9 | 2 |
--| +----+---+
--| 7 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, B.id AS b PATTERN (A B?) DEFINE A AS A.km > 8, B AS B.km > 0);
--| +----+--------+
--| |  a |      b |
--| +----+--------+
--| | 11 | <NULL> |
--| | 14 | <NULL> |
--| |  3 | <NULL> |
--| |  5 | <NULL> |
--| +----+--------+
--| 4 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (PARTITION BY zone ORDER BY ts MEASURES FIRST(A.id) AS a, MAX(A.fare) AS top_fare, AVG(A.fare) AS mean, LISTAGG(A.driver) AS who, B.id AS b AFTER MATCH SKIP PAST LAST ROW PATTERN (A+ B) DEFINE A AS MAX(A.fare) < 21);
--| +-------+----+----------+-----------+--------------------+----+
--| |  zone |  a | top_fare |      mean |                who |  b |
--| +-------+----+----------+-----------+--------------------+----+
--| | north |  1 |    20.25 | 13.600000 | ann,ann,cy,bob,ann | 11 |
--| | south | 10 |    14.00 | 10.150000 |            bob,ann | 14 |
--| | south |  2 |     8.00 |  8.000000 |                bob |  5 |
--| +-------+----+----------+-----------+--------------------+----+
--| 3 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, B.id AS b PATTERN (A B) DEFINE B AS B.km > PREV(B.km));
--!

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, B.id AS b PATTERN (A B) DEFINE B AS km > LAST(km, 1));
--| +----+----+
--| |  a |  b |
--| +----+----+
--| | 10 | 11 |
--| | 12 | 13 |
--| | 13 | 14 |
--| |  3 |  5 |
--| |  7 |  9 |
--| +----+----+
--| 5 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, SUM(B.km) AS s, COUNT(B.km) AS n, C.id AS c PATTERN (A B* C) DEFINE A AS A.km > 8, B AS B.km > 100);
--| +----+--------+---+----+
--| |  a |      s | n |  c |
--| +----+--------+---+----+
--| | 11 | <NULL> | 0 | 12 |
--| | 14 | <NULL> | 0 | 15 |
--| |  3 | <NULL> | 0 |  5 |
--| |  5 | <NULL> | 0 |  6 |
--| +----+--------+---+----+
--| 4 rows in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES FIRST(A.id) AS a PATTERN (A B A) DEFINE A AS A.km > 3);
--!

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a PATTERN (A) DEFINE A AS A.km > 8, Z AS Z.km > 1);
--| +----+
--| |  a |
--| +----+
--| | 11 |
--| | 14 |
--| |  3 |
--| |  5 |
--| +----+
--| 4 rows in set

SELECT TYPEOF(a) AS a, TYPEOF(n) AS n, TYPEOF(t) AS t, TYPEOF(s) AS s, TYPEOF(k) AS k, TYPEOF(f) AS f FROM (SELECT COALESCE(id, 0) AS id, ts FROM rides) MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS a, COUNT(A.id) AS n, MATCH_ROWTIME() AS t, SUM(A.id) AS s, 1 AS k, FIRST(A.id) AS f PATTERN (A) DEFINE A AS A.id = 1);
--| +--------------+-----------------+-----------------------+-----+--------------+--------------+
--| |            a |               n |                     t |   s |            k |            f |
--| +--------------+-----------------+-----------------------+-----+--------------+--------------+
--| | INT NOT NULL | BIGINT NOT NULL | TIMESTAMP(3) NOT NULL | INT | INT NOT NULL | INT NOT NULL |
--| +--------------+-----------------+-----------------------+-----+--------------+--------------+
--| 1 row in set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES FIRST(A.id) AS a, LAST(A.id) AS z, B.id AS b AFTER MATCH SKIP PAST LAST ROW PATTERN (A{1,3} B) DEFINE A AS A.km > 1, B AS B.km > 1);
--| Empty set

SELECT * FROM rides MATCH_RECOGNIZE (ORDER BY ts MEASURES FIRST(A.id) AS a, LAST(A.id) AS z, B.id AS b AFTER MATCH SKIP PAST LAST ROW PATTERN (A{,2} B) DEFINE A AS A.km > 3, B AS B.km > 1);
--!

SELECT id, SUM(DISTINCT km) OVER w AS kms, COLLECT(driver) OVER w AS who, STDDEV_POP(km) OVER w AS sd FROM rides WHERE driver = 'ann' WINDOW w AS (ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW);
--| +----+-----+---------+----+
--| | id | kms |     who | sd |
--| +----+-----+---------+----+
--| |  1 |   4 | {ann=1} |  0 |
--| | 12 |   9 | {ann=3} |  2 |
--| | 13 |  13 | {ann=3} |  2 |
--| |  4 |   4 | {ann=2} |  0 |
--| |  9 |  11 | {ann=3} |  1 |
--| +----+-----+---------+----+
--| 5 rows in set
