-- SHOW CREATE VIEW prints a query with its names in full.
CREATE TABLE t (id INT, name STRING, r ROW<x INT>, xs ARRAY<INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
CREATE TABLE u (id INT, city STRING) WITH ('connector' = 'datagen');

CREATE VIEW joined AS SELECT name, city, r.x FROM t LEFT JOIN u ON t.id = u.id AND city <> name;
SHOW CREATE VIEW joined;
--| CREATE VIEW `default_catalog`.`default_database`.`joined` (
--|   `name`,
--|   `city`,
--|   `x`
--| )
--| AS SELECT `t`.`name`, `u`.`city`, `t`.`r`.`x`
--| FROM `default_catalog`.`default_database`.`t` AS `t`
--| LEFT JOIN `default_catalog`.`default_database`.`u` AS `u` ON `t`.`id` = `u`.`id` AND `u`.`city` <> `t`.`name`

CREATE VIEW twins AS SELECT * FROM u a, u b;
SHOW CREATE VIEW twins;
--| CREATE VIEW `default_catalog`.`default_database`.`twins` (
--|   `id`,
--|   `city`,
--|   `id0`,
--|   `city0`
--| )
--| AS SELECT `a`.`id`, `a`.`city`, `b`.`id` AS `id0`, `b`.`city` AS `city0`
--| FROM `default_catalog`.`default_database`.`u` AS `a`,
--| `default_catalog`.`default_database`.`u` AS `b`

CREATE VIEW nested AS SELECT DISTINCT n FROM (SELECT id + 1 AS n FROM t) AS x WHERE n IN (SELECT id FROM u) AND EXISTS (SELECT 1 FROM u WHERE id = n);
SHOW CREATE VIEW nested;
--| CREATE VIEW `default_catalog`.`default_database`.`nested` (
--|   `n`
--| )
--| AS SELECT DISTINCT `x`.`n`
--| FROM (SELECT `t`.`id` + 1 AS `n`
--| FROM `default_catalog`.`default_database`.`t` AS `t`) AS `x`
--| WHERE `x`.`n` IN (SELECT `u`.`id`
--| FROM `default_catalog`.`default_database`.`u` AS `u`) AND EXISTS (SELECT 1
--| FROM `default_catalog`.`default_database`.`u` AS `u`
--| WHERE `u`.`id` = `x`.`n`)

CREATE VIEW unnamed AS SELECT * FROM (SELECT id, id + 1 FROM u);
SHOW CREATE VIEW unnamed;
--| CREATE VIEW `default_catalog`.`default_database`.`unnamed` (
--|   `id`,
--|   `EXPR$1`
--| )
--| AS SELECT `EXPR$0`.`id`, `EXPR$0`.`EXPR$1`
--| FROM (SELECT `u`.`id`, `u`.`id` + 1
--| FROM `default_catalog`.`default_database`.`u` AS `u`) AS `EXPR$0`

CREATE VIEW united AS SELECT id FROM t UNION ALL SELECT id FROM u;
SHOW CREATE VIEW united;
--| CREATE VIEW `default_catalog`.`default_database`.`united` (
--|   `id`
--| )
--| AS SELECT `t`.`id`
--| FROM `default_catalog`.`default_database`.`t` AS `t`
--| UNION ALL
--| SELECT `u`.`id`
--| FROM `default_catalog`.`default_database`.`u` AS `u`

CREATE VIEW with_cte AS WITH c (k) AS (SELECT id FROM t), d AS (SELECT * FROM c) SELECT k FROM d;
SHOW CREATE VIEW with_cte;
--| CREATE VIEW `default_catalog`.`default_database`.`with_cte` (
--|   `k`
--| )
--| AS WITH `c` (`k`) AS (SELECT `t`.`id`
--| FROM `default_catalog`.`default_database`.`t` AS `t`), `d` AS (SELECT `c`.`k`
--| FROM `c` AS `c`) SELECT `d`.`k`
--| FROM `d` AS `d`

CREATE VIEW ordered AS SELECT id AS k, city FROM u ORDER BY k DESC, city LIMIT 3 OFFSET 1;
SHOW CREATE VIEW ordered;
--| CREATE VIEW `default_catalog`.`default_database`.`ordered` (
--|   `k`,
--|   `city`
--| )
--| AS SELECT `u`.`id` AS `k`, `u`.`city`
--| FROM `default_catalog`.`default_database`.`u` AS `u`
--| ORDER BY `k` DESC, `city`
--| OFFSET 1 ROWS
--| FETCH NEXT 3 ROWS ONLY

CREATE VIEW grouped AS SELECT city, count(DISTINCT id) AS n, SUM(id) FILTER (WHERE id > 0) AS s FROM u GROUP BY ROLLUP (city) HAVING MAX(id) > 1;
SHOW CREATE VIEW grouped;
--| CREATE VIEW `default_catalog`.`default_database`.`grouped` (
--|   `city`,
--|   `n`,
--|   `s`
--| )
--| AS SELECT `u`.`city`, COUNT(DISTINCT `u`.`id`) AS `n`, SUM(`u`.`id`) FILTER (WHERE `u`.`id` > 0) AS `s`
--| FROM `default_catalog`.`default_database`.`u` AS `u`
--| GROUP BY ROLLUP(`u`.`city`)
--| HAVING MAX(`u`.`id`) > 1

CREATE VIEW moving AS SELECT SUM(id) OVER (PARTITION BY name ORDER BY ts ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS s, ROW_NUMBER() OVER (ORDER BY ts) AS n FROM t;
SHOW CREATE VIEW moving;
--| CREATE VIEW `default_catalog`.`default_database`.`moving` (
--|   `s`,
--|   `n`
--| )
--| AS SELECT SUM(`t`.`id`) OVER (PARTITION BY `t`.`name` ORDER BY `t`.`ts` ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS `s`, ROW_NUMBER() OVER (ORDER BY `t`.`ts`) AS `n`
--| FROM `default_catalog`.`default_database`.`t` AS `t`

CREATE VIEW listed AS SELECT * FROM (VALUES (1, 'a'), (2, 'b')) AS v (k, s);
SHOW CREATE VIEW listed;
--| CREATE VIEW `default_catalog`.`default_database`.`listed` (
--|   `k`,
--|   `s`
--| )
--| AS SELECT `v`.`k`, `v`.`s`
--| FROM (VALUES ROW(1, 'a'),
--| ROW(2, 'b')) AS `v` (`k`, `s`)

CREATE VIEW unnested AS SELECT id, y FROM t, UNNEST(xs) AS e (y);
SHOW CREATE VIEW unnested;
--| CREATE VIEW `default_catalog`.`default_database`.`unnested` (
--|   `id`,
--|   `y`
--| )
--| AS SELECT `t`.`id`, `e`.`y`
--| FROM `default_catalog`.`default_database`.`t` AS `t`,
--| UNNEST(`t`.`xs`) AS `e` (`y`)

CREATE VIEW hinted AS SELECT u.* FROM u /*+ OPTIONS('number-of-rows' = '1') */;
SHOW CREATE VIEW hinted;
--| CREATE VIEW `default_catalog`.`default_database`.`hinted` (
--|   `id`,
--|   `city`
--| )
--| AS SELECT `u`.`id`, `u`.`city`
--| FROM `default_catalog`.`default_database`.`u`
--| /*+ `OPTIONS`('number-of-rows' = '1') */
