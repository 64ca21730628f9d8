-- Values that DataFusion's own aggregates get wrong, and window keys that it refuses. The results follow from the input.
CREATE VIEW gauge AS SELECT id, CAST(txt AS DOUBLE) AS d
FROM (VALUES (1, '1e30'), (2, '1'), (3, '2'), (4, 'Infinity'), (5, 'NaN'), (6, '4'), (7, '8')) v (id, txt);

SELECT id, SUM(d) OVER w AS total, AVG(CAST(d AS FLOAT)) OVER w AS mean, VAR_POP(d) OVER w AS spread
FROM gauge WINDOW w AS (ORDER BY id ROWS 1 PRECEDING) ORDER BY id;
--| +----+----------+----------+-----------------------+
--| | id |    total |     mean |                spread |
--| +----+----------+----------+-----------------------+
--| |  1 |   1.0E30 |   1.0E30 |                   0.0 |
--| |  2 |   1.0E30 |   5.0E29 | 2.5000000000000003E59 |
--| |  3 |      3.0 |      1.5 |                  0.25 |
--| |  4 | Infinity | Infinity |                   NaN |
--| |  5 |      NaN |      NaN |                   NaN |
--| |  6 |      NaN |      NaN |                   NaN |
--| |  7 |     12.0 |      6.0 |                   4.0 |
--| +----+----------+----------+-----------------------+
--| 7 rows in set

SELECT id, SUM(d) OVER w AS total, STDDEV_SAMP(d) FILTER (WHERE id <> 5) OVER w AS spread
FROM gauge WINDOW w AS (PARTITION BY id > 1 ORDER BY id RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) ORDER BY id;
--| +----+--------+--------------------+
--| | id |  total |             spread |
--| +----+--------+--------------------+
--| |  1 | 1.0E30 |             <NULL> |
--| |  2 |    NaN |                NaN |
--| |  3 |    NaN |                NaN |
--| |  4 |    NaN |                NaN |
--| |  5 |    NaN | 2.8284271247461903 |
--| |  6 |   12.0 | 2.8284271247461903 |
--| |  7 |    8.0 |             <NULL> |
--| +----+--------+--------------------+
--| 7 rows in set

SELECT id IN (5, 6) AS has_nan, MIN(d) AS least_value, MAX(d) AS greatest_value, MAX(CAST(-d AS FLOAT)) AS negated
FROM gauge WHERE id BETWEEN 4 AND 6 GROUP BY id IN (5, 6);
--| +---------+-------------+----------------+-----------+
--| | has_nan | least_value | greatest_value |   negated |
--| +---------+-------------+----------------+-----------+
--| |    TRUE |         4.0 |            NaN |       NaN |
--| |   FALSE |    Infinity |       Infinity | -Infinity |
--| +---------+-------------+----------------+-----------+
--| 2 rows in set

SELECT MIN(d) AS least_value, COUNT(DISTINCT id) AS ids FROM gauge WHERE id = 4;
--| +-------------+-----+
--| | least_value | ids |
--| +-------------+-----+
--| |    Infinity |   1 |
--| +-------------+-----+
--| 1 row in set

SELECT id, COUNT(*) OVER (ORDER BY CAST(at_time AS TIME)) AS by_time, RANK() OVER (ORDER BY INTERVAL '1' MONTH * n) AS by_months,
  ROW_NUMBER() OVER (PARTITION BY id > 0 ORDER BY INTERVAL '1' DAY * n DESC) AS by_days,
  SUM(id) OVER (ORDER BY ENCODE(at_time, 'UTF-8')) AS by_bytes, COUNT(*) OVER (ORDER BY ROW(n, 1)) AS by_row
FROM (VALUES (1, '10:00:00', 2), (2, '09:00:00', 2), (3, '10:00:00', 1)) v (id, at_time, n) ORDER BY id;
--| +----+---------+-----------+---------+----------+--------+
--| | id | by_time | by_months | by_days | by_bytes | by_row |
--| +----+---------+-----------+---------+----------+--------+
--| |  1 |       3 |         2 |       1 |        6 |      3 |
--| |  2 |       1 |         2 |       2 |        2 |      3 |
--| |  3 |       3 |         1 |       3 |        6 |      1 |
--| +----+---------+-----------+---------+----------+--------+
--| 3 rows in set

SET 'datafusion.execution.batch_size' = '1';

SELECT id, SUM(id) OVER w AS total, LAST_VALUE(id) OVER w AS latest
FROM (SELECT id, CASE WHEN id > 3 THEN id END AS k FROM gauge)
WINDOW w AS (ORDER BY k NULLS LAST RANGE BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING) ORDER BY id;
--| +----+--------+--------+
--| | id |  total | latest |
--| +----+--------+--------+
--| |  1 |     28 |      3 |
--| |  2 |     28 |      3 |
--| |  3 |     28 |      3 |
--| |  4 | <NULL> | <NULL> |
--| |  5 | <NULL> | <NULL> |
--| |  6 |      4 |      4 |
--| |  7 |      9 |      5 |
--| +----+--------+--------+
--| 7 rows in set

SELECT id FROM gauge ORDER BY ARRAY[NULLIF(id, 1)] NULLS LAST LIMIT 1;
--| +----+
--| | id |
--| +----+
--| |  2 |
--| +----+
--| 1 row in set
