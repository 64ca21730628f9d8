-- The text of computed columns and watermarks that ALTER TABLE, LIKE and CREATE TABLE AS add.
SET 'table.describe.style' = 'flink-2';

CREATE TABLE t (n INT, l BIGINT, s STRING, ts TIMESTAMP(3), kept AS concat(s, 'x'), widened AS COALESCE(l, 0));
ALTER TABLE t ADD (a AS proctime(), b AS concat(s, lower(s)), c AS nullif(n, 0), d AS year(ts), e AS CASE n WHEN 1 THEN 2 END, f AS coalesce(l, 0), g AS ARRAY[n, l], h AS TO_TIMESTAMP(s), i AS substring(s, 1), j AS dayofweek(ts), k AS current_date, m AS abs(n), o AS if(n > 0, 1, 2), p AS ifnull(l, 0), q AS left(s, 1), r AS floor(n), u AS trim(s), v AS replace(s, 'a', 'b'));
DESCRIBE t;
--| +---------+-----------------------------+-------+-----+-------------------------------------------+-----------+
--| |    name |                        type |  null | key |                                    extras | watermark |
--| +---------+-----------------------------+-------+-----+-------------------------------------------+-----------+
--| |       n |                         INT |  TRUE |     |                                           |           |
--| |       l |                      BIGINT |  TRUE |     |                                           |           |
--| |       s |                      STRING |  TRUE |     |                                           |           |
--| |      ts |                TIMESTAMP(3) |  TRUE |     |                                           |           |
--| |    kept |                      STRING |  TRUE |     |                       AS CONCAT(`s`, 'x') |           |
--| | widened |                      BIGINT | FALSE |     |       AS COALESCE(`l`, CAST(0 AS BIGINT)) |           |
--| |       a | TIMESTAMP_LTZ(3) *PROCTIME* | FALSE |     |                           AS `proctime`() |           |
--| |       b |                      STRING |  TRUE |     |              AS `concat`(`s`, LOWER(`s`)) |           |
--| |       c |                         INT |  TRUE |     |                         AS NULLIF(`n`, 0) |           |
--| |       d |                      BIGINT |  TRUE |     |                             AS YEAR(`ts`) |           |
--| |       e |                         INT |  TRUE |     | AS CASE WHEN `n` = 1 THEN 2 ELSE NULL END |           |
--| |       f |                      BIGINT | FALSE |     |                       AS COALESCE(`l`, 0) |           |
--| |       g |               ARRAY<BIGINT> | FALSE |     |                        AS ARRAY[`n`, `l`] |           |
--| |       h |                TIMESTAMP(3) |  TRUE |     |                    AS `TO_TIMESTAMP`(`s`) |           |
--| |       i |                      STRING |  TRUE |     |                      AS SUBSTRING(`s`, 1) |           |
--| |       j |                      BIGINT |  TRUE |     |                        AS DAYOFWEEK(`ts`) |           |
--| |       k |                        DATE | FALSE |     |                           AS CURRENT_DATE |           |
--| |       m |                         INT |  TRUE |     |                               AS ABS(`n`) |           |
--| |       o |                         INT |  TRUE |     |                    AS `if`(`n` > 0, 1, 2) |           |
--| |       p |                      BIGINT | FALSE |     |                       AS `ifnull`(`l`, 0) |           |
--| |       q |                      STRING |  TRUE |     |                         AS `left`(`s`, 1) |           |
--| |       r |                         INT |  TRUE |     |                             AS FLOOR(`n`) |           |
--| |       u |                      STRING |  TRUE |     |                AS TRIM(BOTH ' ' FROM `s`) |           |
--| |       v |                      STRING |  TRUE |     |                 AS REPLACE(`s`, 'a', 'b') |           |
--| +---------+-----------------------------+-------+-----+-------------------------------------------+-----------+
--| 24 rows in set

CREATE TABLE changed (s STRING, ts TIMESTAMP(3), a AS 1);
ALTER TABLE changed MODIFY a AS concat(s, 'x');
ALTER TABLE changed ADD WATERMARK FOR ts AS to_timestamp(concat(s, ':00'));
DESCRIBE changed;
--| +------+------------------------+------+-----+-----------------------+--------------------------------------+
--| | name |                   type | null | key |                extras |                            watermark |
--| +------+------------------------+------+-----+-----------------------+--------------------------------------+
--| |    s |                 STRING | TRUE |     |                       |                                      |
--| |   ts | TIMESTAMP(3) *ROWTIME* | TRUE |     |                       | `to_timestamp`(`concat`(`s`, ':00')) |
--| |    a |                 STRING | TRUE |     | AS `concat`(`s`, 'x') |                                      |
--| +------+------------------------+------+-----+-----------------------+--------------------------------------+
--| 3 rows in set

CREATE TABLE copied (b AS concat(s, 'y'), c AS proctime()) LIKE changed;
DESCRIBE copied;
--| +------+-----------------------------+-------+-----+-----------------------+--------------------------------------+
--| | name |                        type |  null | key |                extras |                            watermark |
--| +------+-----------------------------+-------+-----+-----------------------+--------------------------------------+
--| |    s |                      STRING |  TRUE |     |                       |                                      |
--| |   ts |      TIMESTAMP(3) *ROWTIME* |  TRUE |     |                       | `to_timestamp`(`concat`(`s`, ':00')) |
--| |    a |                      STRING |  TRUE |     | AS `concat`(`s`, 'x') |                                      |
--| |    b |                      STRING |  TRUE |     |   AS CONCAT(`s`, 'y') |                                      |
--| |    c | TIMESTAMP_LTZ(3) *PROCTIME* | FALSE |     |         AS PROCTIME() |                                      |
--| +------+-----------------------------+-------+-----+-----------------------+--------------------------------------+
--| 5 rows in set

CREATE TABLE filled (a AS concat(s, 'x'), b AS proctime(), c AS nullif(s, 'a'), WATERMARK FOR ts AS to_timestamp(s)) WITH ('connector' = 'blackhole') AS SELECT 'text' AS s, CAST(NULL AS TIMESTAMP(3)) AS ts;
DESCRIBE filled;
--| +------+-----------------------------+-------+-----+-----------------------------------------------+-------------------+
--| | name |                        type |  null | key |                                        extras |         watermark |
--| +------+-----------------------------+-------+-----+-----------------------------------------------+-------------------+
--| |    a |                      STRING | FALSE |     |                           AS CONCAT(`s`, 'x') |                   |
--| |    b | TIMESTAMP_LTZ(3) *PROCTIME* | FALSE |     |                                 AS PROCTIME() |                   |
--| |    c |                     CHAR(4) |  TRUE |     | AS CASE WHEN `s` = 'a' THEN NULL ELSE `s` END |                   |
--| |    s |                     CHAR(4) | FALSE |     |                                               |                   |
--| |   ts |      TIMESTAMP(3) *ROWTIME* |  TRUE |     |                                               | TO_TIMESTAMP(`s`) |
--| +------+-----------------------------+-------+-----+-----------------------------------------------+-------------------+
--| 5 rows in set

CREATE VIEW noted COMMENT 'note' AS SELECT 2 AS n;
ALTER VIEW noted AS SELECT 1 AS n;
SHOW CREATE VIEW noted;
--| CREATE VIEW `default_catalog`.`default_database`.`noted` (
--|   `n`
--| )
--| COMMENT 'note'
--| AS SELECT 1 AS `n`

CREATE TABLE k (a INT, b STRING) WITH ('connector' = 'datagen');
CREATE VIEW sorted AS SELECT a FROM k ORDER BY b, a + 1 LIMIT 2;
SHOW CREATE VIEW sorted;
--| CREATE VIEW `default_catalog`.`default_database`.`sorted` (
--|   `a`
--| )
--| AS SELECT `k`.`a`
--| FROM `default_catalog`.`default_database`.`k` AS `k`
--| ORDER BY `k`.`b`, `a` + 1
--| FETCH NEXT 2 ROWS ONLY
