--@ mock rates=../data/beyond/rate_changes.json
--@ mock payments=../data/beyond/payments.csv
--@ mock messages=../data/beyond/messages.log
--@ mock clicks=../data/beyond/clicks.json
--@ run ../data/beyond/quits.txt

-- A script that a case runs ends at QUIT.
TABLE before_quit;
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      1 |
--| +--------+
--| 1 row in set

-- With mocks, a catalog that we lack holds what the script declares in it, in any database.
CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = 'out/lake');

USE lake.sales;

CREATE TABLE payments (id INT, paid TIMESTAMP(3), WATERMARK FOR paid AS paid);

CREATE TABLE unmocked (id INT);

TABLE unmocked;
--! stored by its catalog

TABLE undeclared;
--! Only what the script declares

-- Metadata of the format comes from the envelope of each change.
SET 'table.local-time-zone' = 'GMT+01:00';

CREATE TABLE rates (
  id INT PRIMARY KEY NOT ENFORCED,
  rate INT,
  changed TIMESTAMP(3) METADATA FROM 'value.source.timestamp' VIRTUAL,
  origin STRING METADATA FROM 'value.source.table' VIRTUAL,
  WATERMARK FOR changed AS changed
) WITH ('connector' = 'kafka', 'value.format' = 'debezium-json');

TABLE rates;
--| +----+------+-------------------------+---------+
--| | id | rate |                 changed |  origin |
--| +----+------+-------------------------+---------+
--| |  1 |   20 | 1970-01-01 01:00:05.250 |   rates |
--| |  2 |   30 | 1970-01-01 01:00:06.000 | by hand |
--| +----+------+-------------------------+---------+
--| 2 rows in set

SELECT paid, rate FROM payments JOIN rates FOR SYSTEM_TIME AS OF paid ON payments.id = rates.id;
--| +-------------------------+------+
--| |                    paid | rate |
--| +-------------------------+------+
--| | 1970-01-01 01:00:03.000 |   10 |
--| | 1970-01-01 01:00:07.000 |   20 |
--| +-------------------------+------+
--| 2 rows in set

-- A text file holds one message a line.
CREATE TABLE messages (body STRING, `offset` BIGINT METADATA VIRTUAL) WITH ('connector' = 'kafka', 'format' = 'raw');

SELECT JSON_VALUE(body, '$.level') AS level, `offset` FROM messages;
--| +-------+--------+
--| | level | offset |
--| +-------+--------+
--| |  info | <NULL> |
--| |  warn | <NULL> |
--| +-------+--------+
--| 2 rows in set

-- Metadata is no field of a message, so it may be missing where fields may not.
CREATE TABLE clicks (id INT, page STRING, `offset` BIGINT METADATA VIRTUAL)
WITH ('connector' = 'kafka', 'format' = 'json', 'json.fail-on-missing-field' = 'true');

SELECT id, `offset` FROM clicks;
--| +----+--------+
--| | id | offset |
--| +----+--------+
--| |  1 |      7 |
--| |  2 | <NULL> |
--| +----+--------+
--| 2 rows in set

SELECT page FROM clicks;
--! the field 'page' is missing
