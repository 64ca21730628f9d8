-- Forms of CREATE TABLE and ALTER TABLE at the edge of what Flink takes.
SET 'table.describe.style' = 'flink-2';
CREATE TABLE a1 (x REAL);
--!
CREATE TABLE a2 (x DECIMAL(39, 2));
DESCRIBE a2;
--| +------+----------------+------+-----+--------+-----------+
--| | name |           type | null | key | extras | watermark |
--| +------+----------------+------+-----+--------+-----------+
--| |    x | DECIMAL(38, 2) | TRUE |     |        |           |
--| +------+----------------+------+-----+--------+-----------+
--| 1 row in set
CREATE TABLE a3 (x TIMESTAMP(10));
DESCRIBE a3;
--| +------+--------------+------+-----+--------+-----------+
--| | name |         type | null | key | extras | watermark |
--| +------+--------------+------+-----+--------+-----------+
--| |    x | TIMESTAMP(9) | TRUE |     |        |           |
--| +------+--------------+------+-----+--------+-----------+
--| 1 row in set
CREATE TABLE a4 (x VARCHAR(0));
DESCRIBE a4;
--| +------+------------+------+-----+--------+-----------+
--| | name |       type | null | key | extras | watermark |
--| +------+------------+------+-----+--------+-----------+
--| |    x | VARCHAR(0) | TRUE |     |        |           |
--| +------+------------+------+-----+--------+-----------+
--| 1 row in set
CREATE TABLE a5 (x INTERVAL DAY TO SECOND, y INTERVAL YEAR);
--!
CREATE TABLE a6 (x ROW<>);
DESCRIBE a6;
--| +------+-------+------+-----+--------+-----------+
--| | name |  type | null | key | extras | watermark |
--| +------+-------+------+-----+--------+-----------+
--| |    x | ROW<> | TRUE |     |        |           |
--| +------+-------+------+-----+--------+-----------+
--| 1 row in set
CREATE TABLE a7 (x STRUCTURED<'com.example.P', a INT>, y ROW<a INT 'note'>);
SHOW CREATE TABLE a7;
--| CREATE TABLE `default_catalog`.`default_database`.`a7` (
--|   `x` STRUCTURED<'com.example.P', `a` INT>,
--|   `y` ROW<`a` INT>
--| )
CREATE TABLE a8 WITH ('connector' = 'datagen');
DESCRIBE a8;
--| Empty set
CREATE TABLE a10 (x INT, y AS x + 1) PARTITIONED BY (y);
--!
CREATE TABLE a11 (x INT, y AS x + 1) DISTRIBUTED BY (y);
--!
CREATE TABLE a12 (x INT, ts TIMESTAMP(3), WATERMARK FOR ts AS CAST(ts AS TIMESTAMP_LTZ(3)));
--!
CREATE TABLE a14 (x INT) COMMENT '' WITH ();
SHOW CREATE TABLE a14;
--| CREATE TABLE `default_catalog`.`default_database`.`a14` (
--|   `x` INT
--| )
CREATE TABLE a15 (x INT, pt AS PROCTIME(), PRIMARY KEY (x) NOT ENFORCED, y AS INTERVAL '1' DAY);
DESCRIBE a15;
--| +------+-----------------------------+-------+--------+---------------------+-----------+
--| | name |                        type |  null |    key |              extras | watermark |
--| +------+-----------------------------+-------+--------+---------------------+-----------+
--| |    x |                         INT | FALSE | PRI(x) |                     |           |
--| |   pt | TIMESTAMP_LTZ(3) *PROCTIME* | FALSE |        |       AS PROCTIME() |           |
--| |    y |          INTERVAL SECOND(3) | FALSE |        | AS INTERVAL '1' DAY |           |
--| +------+-----------------------------+-------+--------+---------------------+-----------+
--| 3 rows in set
CREATE TABLE a16 (x INT) PARTITIONED BY (x, x);
CREATE TABLE a17 (x INT, topic STRING METADATA, y STRING METADATA FROM 'topic' VIRTUAL);
--!
CREATE TABLE a18 (x INT) WITH ('password' = 'hush', ' padded ' = ' v ', 'Upper' = 'V');
SHOW CREATE TABLE a18;
--| CREATE TABLE `default_catalog`.`default_database`.`a18` (
--|   `x` INT
--| )
--| WITH (
--|   ' padded ' = ' v ',
--|   'Upper' = 'V',
--|   'password' = 'hush'
--| )
CREATE TEMPORARY TABLE a19 WITH ('connector' = 'blackhole') AS SELECT 1 AS x;
--!
CREATE TABLE a20 (x INT NOT NULL ARRAY);
CREATE TABLE a21 (x TIME(10));
CREATE TABLE p (v INT, dt STRING, hr INT) DISTRIBUTED BY (v) PARTITIONED BY (dt, hr) WITH ('connector' = 'kafka');
ALTER TABLE p ADD PARTITION (dt = 'b', hr = 1) WITH ('k' = 'v') PARTITION (dt = 'a', hr = 2);
ALTER TABLE p ADD PARTITION (dt = 'b', hr = 1);
--!
ALTER TABLE p ADD IF NOT EXISTS PARTITION (dt = 'b', hr = 1);
ALTER TABLE p ADD PARTITION (dt = 'c');
--!
SHOW PARTITIONS p;
--| +----------------+
--| | partition name |
--| +----------------+
--| |      dt=b/hr=1 |
--| |      dt=a/hr=2 |
--| +----------------+
--| 2 rows in set
SHOW PARTITIONS p PARTITION (dt = 'a');
--| +----------------+
--| | partition name |
--| +----------------+
--| |      dt=a/hr=2 |
--| +----------------+
--| 1 row in set
ALTER TABLE p DROP PARTITION (dt = 'a', hr = 2);
ALTER TABLE p DROP PARTITION (dt = 'a', hr = 2);
--!
ALTER TABLE p DROP IF EXISTS PARTITION (dt = 'a', hr = 2);
SHOW PARTITIONS p;
--| +----------------+
--| | partition name |
--| +----------------+
--| |      dt=b/hr=1 |
--| +----------------+
--| 1 row in set
SHOW PARTITIONS a14;
--!
ALTER TABLE p RENAME v TO w;
--!
ALTER TABLE p RENAME dt TO w2;
--!
ALTER TABLE p DROP v;
--!
ALTER TABLE p ADD DISTRIBUTION INTO 2 BUCKETS;
--!
ALTER TABLE a14 MODIFY DISTRIBUTION INTO 2 BUCKETS;
--!
ALTER TABLE a14 DROP DISTRIBUTION;
--!
ALTER TABLE a14 ADD (y INT AFTER z, z INT);
--!
ALTER TABLE a14 MODIFY x INT AFTER x;
DESCRIBE a14;
--| +------+------+------+-----+--------+-----------+
--| | name | type | null | key | extras | watermark |
--| +------+------+------+-----+--------+-----------+
--| |    x |  INT | TRUE |     |        |           |
--| +------+------+------+-----+--------+-----------+
--| 1 row in set
ALTER TABLE a18 DROP x;
ALTER TABLE p DROP (hr, hr);
--!
CREATE TEMPORARY TABLE tmp (x INT);
ALTER TABLE tmp ADD y INT;
--!
ALTER TABLE IF EXISTS tmp ADD y INT;
CREATE VIEW v AS SELECT 1 AS x;
CREATE OR REPLACE VIEW v AS SELECT 2 AS y;
--!
CREATE TABLE like_view LIKE v;
--!
DROP TABLE IF EXISTS v;
SHOW TABLES ILIKE 'V';
--!
SHOW VIEWS ILIKE 'V';
--!
SHOW COLUMNS FROM v ILIKE 'X';
--!
CREATE VIEW nulls AS SELECT NULL AS x;
--!
CREATE VIEW twins (a, b) AS SELECT 1 AS x, 2 AS x;
DESCRIBE twins;
--| +------+------+-------+-----+--------+-----------+
--| | name | type |  null | key | extras | watermark |
--| +------+------+-------+-----+--------+-----------+
--| |    a |  INT | FALSE |     |        |           |
--| |    b |  INT | FALSE |     |        |           |
--| +------+------+-------+-----+--------+-----------+
--| 2 rows in set
CREATE TABLE l1 (v INT) PARTITIONED BY (v) WITH ('a' = 'b') LIKE a14 (OVERWRITING ALL);
--!
CREATE TABLE l2 DISTRIBUTED INTO 2 BUCKETS LIKE p;
--!
CREATE TABLE l3 PARTITIONED BY (hr) LIKE p;
--!
CREATE TABLE l4 LIKE p (EXCLUDING ALL);
SHOW CREATE TABLE l4;
--| CREATE TABLE `default_catalog`.`default_database`.`l4` (
--|   `v` INT,
--|   `dt` VARCHAR(2147483647),
--|   `hr` INT
--| )
--| DISTRIBUTED BY (`v`)
--| PARTITIONED BY (`dt`, `hr`)
CREATE TABLE l5 (x AS 1) LIKE tmp (OVERWRITING GENERATED);
--!
CREATE TABLE l6 LIKE tmp ();
--!
