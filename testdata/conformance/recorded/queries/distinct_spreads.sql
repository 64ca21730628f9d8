-- Spreads of the distinct values in a frame, with the parallelism left to Flink.
SET 'parallelism.default' = '-1';

CREATE TABLE rides (
  id INT, zone STRING, driver STRING, fare DECIMAL(6, 2), km INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' DAY
) WITH ('connector' = 'filesystem', 'path' = 'data/queries/rides.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');

SELECT id, km / 3 AS third, CAST(VAR_POP(DISTINCT CAST(km / 3 AS DOUBLE)) OVER w AS DECIMAL(8, 3)) AS whole,
  CAST(STDDEV_SAMP(DISTINCT CAST(km / 3 AS DOUBLE)) OVER w AS DECIMAL(8, 3)) AS part
FROM rides WINDOW w AS (PARTITION BY zone ORDER BY ts ROWS BETWEEN 3 PRECEDING AND CURRENT ROW);
--| +----+--------+-------+--------+
--| | id |  third | whole |   part |
--| +----+--------+-------+--------+
--| |  1 |      1 | 0.000 | <NULL> |
--| | 10 |      1 | 3.500 |  2.160 |
--| | 11 |      3 | 0.667 |  1.000 |
--| | 12 |      0 | 3.500 |  2.160 |
--| | 13 |      1 | 0.667 |  1.000 |
--| | 14 |      4 | 2.188 |  1.708 |
--| | 15 |      2 | 0.667 |  1.000 |
--| |  2 |      0 | 0.000 | <NULL> |
--| |  3 |      3 | 1.000 |  1.414 |
--| |  4 | <NULL> | 0.000 | <NULL> |
--| |  5 |      5 | 6.250 |  3.536 |
--| |  6 |      1 | 1.000 |  1.414 |
--| |  7 |      0 | 0.000 | <NULL> |
--| |  8 |      2 | 4.222 |  2.517 |
--| |  9 |      2 | 0.667 |  1.000 |
--| +----+--------+-------+--------+
--| 15 rows in set

SELECT id, CAST(VAR_SAMP(DISTINCT CAST(km / 3 AS DOUBLE)) OVER w AS DECIMAL(8, 3)) AS part
FROM rides WINDOW w AS (ORDER BY ts RANGE BETWEEN INTERVAL '15' MINUTE PRECEDING AND CURRENT ROW);
--| +----+--------+
--| | id |   part |
--| +----+--------+
--| |  1 | <NULL> |
--| | 10 |  3.700 |
--| | 11 |  4.500 |
--| | 12 |  4.500 |
--| | 13 |  2.333 |
--| | 14 |  4.500 |
--| | 15 |  2.333 |
--| |  2 |  0.500 |
--| |  3 |  2.333 |
--| |  4 |  0.500 |
--| |  5 |  4.917 |
--| |  6 |  4.917 |
--| |  7 |  4.917 |
--| |  8 |  3.700 |
--| |  9 |  3.700 |
--| +----+--------+
--| 15 rows in set
