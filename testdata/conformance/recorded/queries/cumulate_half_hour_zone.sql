-- Batch mode counts the row that streaming mode leaves out of one window in cases/queries/window_time_zones.sql.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE pings (id INT, epoch_ms BIGINT, n INT, ts AS TO_TIMESTAMP_LTZ(epoch_ms, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND) WITH ('connector' = 'filesystem', 'path' = 'data/queries/pings.csv', 'format' = 'csv');
SET 'table.local-time-zone' = 'Asia/Kolkata';
SELECT window_start, window_end, SUM(n) AS total FROM CUMULATE(TABLE pings, DESCRIPTOR(ts), INTERVAL '6' HOUR, INTERVAL '1' DAY) GROUP BY window_start, window_end;
--| +-------------------------+-------------------------+-------+
--| |            window_start |              window_end | total |
--| +-------------------------+-------------------------+-------+
--| | 2024-03-30 00:00:00.000 | 2024-03-30 06:00:00.000 |    23 |
--| | 2024-03-30 00:00:00.000 | 2024-03-30 12:00:00.000 |    23 |
--| | 2024-03-30 00:00:00.000 | 2024-03-30 18:00:00.000 |    23 |
--| | 2024-03-30 00:00:00.000 | 2024-03-31 00:00:00.000 |    23 |
--| | 2024-03-31 00:00:00.000 | 2024-03-31 06:00:00.000 |    30 |
--| | 2024-03-31 00:00:00.000 | 2024-03-31 12:00:00.000 |   101 |
--| | 2024-03-31 00:00:00.000 | 2024-03-31 18:00:00.000 |   101 |
--| | 2024-03-31 00:00:00.000 | 2024-04-01 00:00:00.000 |   101 |
--| | 2024-04-01 00:00:00.000 | 2024-04-01 06:00:00.000 |    68 |
--| | 2024-04-01 00:00:00.000 | 2024-04-01 12:00:00.000 |    68 |
--| | 2024-04-01 00:00:00.000 | 2024-04-01 18:00:00.000 |    68 |
--| | 2024-04-01 00:00:00.000 | 2024-04-02 00:00:00.000 |    68 |
--| +-------------------------+-------------------------+-------+
--| 12 rows in set
