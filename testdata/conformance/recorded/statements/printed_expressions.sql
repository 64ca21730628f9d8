-- More computed columns, as Flink prints them back.
SET 'table.describe.style' = 'flink-2';

CREATE TABLE numbers (n INT, a AS 007, b AS .5, c AS 12.50e1, d AS 0.05E2, e AS +n, f AS - -n, g AS 5., h AS n - -1, i AS 0e0, j AS 100e0);
DESCRIBE numbers;
--| +------+---------------+-------+-----+--------------+-----------+
--| | name |          type |  null | key |       extras | watermark |
--| +------+---------------+-------+-----+--------------+-----------+
--| |    n |           INT |  TRUE |     |              |           |
--| |    a |           INT | FALSE |     |         AS 7 |           |
--| |    b | DECIMAL(2, 1) | FALSE |     |       AS 0.5 |           |
--| |    c |        DOUBLE | FALSE |     |   AS 1.250E2 |           |
--| |    d |        DOUBLE | FALSE |     |       AS 5E0 |           |
--| |    e |           INT |  TRUE |     |     AS + `n` |           |
--| |    f |           INT |  TRUE |     | AS - (- `n`) |           |
--| |    g |           INT | FALSE |     |         AS 5 |           |
--| |    h |           INT |  TRUE |     |  AS `n` - -1 |           |
--| |    i |        DOUBLE | FALSE |     |       AS 0E0 |           |
--| |    j |        DOUBLE | FALSE |     |       AS 1E2 |           |
--| +------+---------------+-------+-----+--------------+-----------+
--| 11 rows in set

CREATE TABLE texts (s STRING, b AS 'back\slash é', c AS '😀', d AS TRIM(TRAILING FROM s), e AS TRIM('x' FROM s), f AS s || (s || s), g AS SUBSTRING(s FROM 1 FOR 2), h AS character_length(s), i AS left(s, 1), j AS POSITION('a' IN s FROM 2));
DESCRIBE texts;
--| +------+----------+-------+-----+--------------------------------+-----------+
--| | name |     type |  null | key |                         extras | watermark |
--| +------+----------+-------+-----+--------------------------------+-----------+
--| |    s |   STRING |  TRUE |     |                                |           |
--| |    b | CHAR(12) | FALSE |     |       AS u&'back\\slash \00e9' |           |
--| |    c |  CHAR(2) | FALSE |     |              AS u&'\d83d\de00' |           |
--| |    d |   STRING |  TRUE |     | AS TRIM(TRAILING ' ' FROM `s`) |           |
--| |    e |   STRING |  TRUE |     |     AS TRIM(BOTH 'x' FROM `s`) |           |
--| |    f |   STRING |  TRUE |     |         AS `s` || (`s` || `s`) |           |
--| |    g |   STRING |  TRUE |     |        AS SUBSTRING(`s`, 1, 2) |           |
--| |    h |      INT |  TRUE |     |       AS CHARACTER_LENGTH(`s`) |           |
--| |    i |   STRING |  TRUE |     |                AS LEFT(`s`, 1) |           |
--| |    j |      INT |  TRUE |     | AS POSITION('a' IN `s` FROM 2) |           |
--| +------+----------+-------+-----+--------------------------------+-----------+
--| 10 rows in set

CREATE TABLE logic (x BOOLEAN, n INT, a AS NOT NOT x, b AS x AND (x AND x), c AS (n = 1) = x, d AS x = (n = 1), e AS (n IS NULL) = x, f AS (n BETWEEN 1 AND 2) AND x, g AS n BETWEEN SYMMETRIC 1 + 1 AND 2, h AS x IS UNKNOWN, i AS (NOT x) IS TRUE, j AS CASE n WHEN 1, 2 THEN 'a' END, k AS (n IN (1, 2)) = x, l AS CASE n + 1 WHEN 1 THEN 2 END);
DESCRIBE logic;
--| +------+---------+-------+-----+---------------------------------------------------+-----------+
--| | name |    type |  null | key |                                            extras | watermark |
--| +------+---------+-------+-----+---------------------------------------------------+-----------+
--| |    x | BOOLEAN |  TRUE |     |                                                   |           |
--| |    n |     INT |  TRUE |     |                                                   |           |
--| |    a | BOOLEAN |  TRUE |     |                                  AS NOT (NOT `x`) |           |
--| |    b | BOOLEAN |  TRUE |     |                          AS `x` AND (`x` AND `x`) |           |
--| |    c | BOOLEAN |  TRUE |     |                                  AS `n` = 1 = `x` |           |
--| |    d | BOOLEAN |  TRUE |     |                                AS `x` = (`n` = 1) |           |
--| |    e | BOOLEAN |  TRUE |     |                            AS (`n` IS NULL) = `x` |           |
--| |    f | BOOLEAN |  TRUE |     |         AS `n` BETWEEN ASYMMETRIC 1 AND 2 AND `x` |           |
--| |    g | BOOLEAN |  TRUE |     |              AS `n` BETWEEN SYMMETRIC 1 + 1 AND 2 |           |
--| |    h | BOOLEAN | FALSE |     |                                 AS `x` IS UNKNOWN |           |
--| |    i | BOOLEAN | FALSE |     |                              AS (NOT `x`) IS TRUE |           |
--| |    j | CHAR(1) |  TRUE |     | AS CASE WHEN `n` IN (1, 2) THEN 'a' ELSE NULL END |           |
--| |    k | BOOLEAN |  TRUE |     |                            AS `n` IN (1, 2) = `x` |           |
--| |    l |     INT |  TRUE |     |     AS CASE WHEN `n` + 1 = 1 THEN 2 ELSE NULL END |           |
--| +------+---------+-------+-----+---------------------------------------------------+-----------+
--| 14 rows in set

CREATE TABLE times (ts TIMESTAMP(3), d DATE, a AS ceiling(ts TO MONTH), b AS quarter(d), c AS week(d), e AS dayofyear(d), f AS dayofmonth(d), g AS ts + INTERVAL -'1' DAY, h AS ts + INTERVAL '1.5' SECOND(2, 1), j AS (ts, ts) OVERLAPS (ts, ts), k AS ts + INTERVAL '1' WEEK, l AS ceiling(1.5), m AS timestampadd(day, 1, ts));
DESCRIBE times;
--| +------+---------------+-------+-----+-----------------------------------------------------+-----------+
--| | name |          type |  null | key |                                              extras | watermark |
--| +------+---------------+-------+-----+-----------------------------------------------------+-----------+
--| |   ts |  TIMESTAMP(3) |  TRUE |     |                                                     |           |
--| |    d |          DATE |  TRUE |     |                                                     |           |
--| |    a |  TIMESTAMP(3) |  TRUE |     |                              AS CEIL(`ts` TO MONTH) |           |
--| |    b |        BIGINT |  TRUE |     |                        AS EXTRACT(QUARTER FROM `d`) |           |
--| |    c |        BIGINT |  TRUE |     |                           AS EXTRACT(WEEK FROM `d`) |           |
--| |    e |        BIGINT |  TRUE |     |                            AS EXTRACT(DOY FROM `d`) |           |
--| |    f |        BIGINT |  TRUE |     |                            AS EXTRACT(DAY FROM `d`) |           |
--| |    g |  TIMESTAMP(3) |  TRUE |     |                         AS `ts` + INTERVAL -'1' DAY |           |
--| |    h |  TIMESTAMP(3) |  TRUE |     |               AS `ts` + INTERVAL '1.5' SECOND(2, 1) |           |
--| |    j |       BOOLEAN |  TRUE |     | AS PERIOD (`ts`, `ts`) OVERLAPS PERIOD (`ts`, `ts`) |           |
--| |    k |  TIMESTAMP(3) |  TRUE |     |                         AS `ts` + INTERVAL '1' WEEK |           |
--| |    l | DECIMAL(2, 0) | FALSE |     |                                        AS CEIL(1.5) |           |
--| |    m |  TIMESTAMP(3) |  TRUE |     |                       AS TIMESTAMPADD(DAY, 1, `ts`) |           |
--| +------+---------------+-------+-----+-----------------------------------------------------+-----------+
--| 13 rows in set

CREATE TABLE literals (n INT, a AS DATE '2024-2-9', b AS TIME '8:30:00.50', c AS TIMESTAMP '2024-02-29 8:30:00.100', d AS pi, e AS PI(), f AS e());
DESCRIBE literals;
--| +------+--------------+-------+-----+---------------------------------------+-----------+
--| | name |         type |  null | key |                                extras | watermark |
--| +------+--------------+-------+-----+---------------------------------------+-----------+
--| |    n |          INT |  TRUE |     |                                       |           |
--| |    a |         DATE | FALSE |     |                    AS DATE '2024-2-9' |           |
--| |    b |      TIME(2) | FALSE |     |                  AS TIME '8:30:00.50' |           |
--| |    c | TIMESTAMP(3) | FALSE |     | AS TIMESTAMP '2024-02-29 8:30:00.100' |           |
--| |    d |       DOUBLE | FALSE |     |                                 AS PI |           |
--| |    e |       DOUBLE | FALSE |     |                               AS PI() |           |
--| |    f |       DOUBLE | FALSE |     |                                AS E() |           |
--| +------+--------------+-------+-----+---------------------------------------+-----------+
--| 7 rows in set

CREATE TABLE json_calls (s STRING, a AS json_query(s, '$.a'), b AS JSON_QUERY(s, '$.a' WITH CONDITIONAL WRAPPER EMPTY ARRAY ON EMPTY), c AS JSON_VALUE(s, '$.a' DEFAULT 'x' ON EMPTY ERROR ON ERROR), d AS JSON_EXISTS(s, '$.a' TRUE ON ERROR), e AS JSON_OBJECT('a' VALUE s, 'b' VALUE 1), f AS JSON_ARRAY(s, 1), g AS s IS NOT JSON ARRAY, h AS json_string(s));
DESCRIBE json_calls;
--| +------+---------+-------+-----+---------------------------------------------------------------------------------------------+-----------+
--| | name |    type |  null | key |                                                                                      extras | watermark |
--| +------+---------+-------+-----+---------------------------------------------------------------------------------------------+-----------+
--| |    s |  STRING |  TRUE |     |                                                                                             |           |
--| |    a |  STRING |  TRUE |     |                 AS JSON_QUERY(`s`, '$.a' WITHOUT ARRAY WRAPPER NULL ON EMPTY NULL ON ERROR) |           |
--| |    b |  STRING |  TRUE |     | AS JSON_QUERY(`s`, '$.a' WITH CONDITIONAL ARRAY WRAPPER EMPTY ARRAY ON EMPTY NULL ON ERROR) |           |
--| |    c |  STRING |  TRUE |     |                               AS JSON_VALUE(`s`, '$.a' DEFAULT 'x' ON EMPTY ERROR ON ERROR) |           |
--| |    d | BOOLEAN |  TRUE |     |                                                    AS JSON_EXISTS(`s`, '$.a' TRUE ON ERROR) |           |
--| |    e |  STRING | FALSE |     |                             AS JSON_OBJECT(KEY 'a' VALUE `s`, KEY 'b' VALUE 1 NULL ON NULL) |           |
--| |    f |  STRING | FALSE |     |                                                        AS JSON_ARRAY(`s`, 1 ABSENT ON NULL) |           |
--| |    g | BOOLEAN | FALSE |     |                                                                    AS `s` IS NOT JSON ARRAY |           |
--| |    h |  STRING |  TRUE |     |                                                                       AS `json_string`(`s`) |           |
--| +------+---------+-------+-----+---------------------------------------------------------------------------------------------+-----------+
--| 9 rows in set

CREATE TABLE coerced (i INT, l BIGINT, s STRING, v VARCHAR(5), d DECIMAL(6, 2), xs ARRAY<BIGINT>, a AS COALESCE(s, 'x'), b AS COALESCE(v, 'abcdefgh'), c AS COALESCE(d, 0), e AS IFNULL(l, 0), f AS GREATEST(i, l), g AS MAP['a', i, 'bc', l], h AS ARRAY['a', 'bc'], j AS ARRAY_CONTAINS(xs, 1), k AS ARRAY[1, 2.5], m AS IF(i > 0, i, l), n AS CASE WHEN i > 0 THEN i ELSE l END, o AS i = l, p AS COALESCE(l, NULL), q AS COALESCE(v, s), r AS ARRAY[s, 'a'], t AS ARRAY_APPEND(xs, i), u AS IFNULL(d, 0), w AS TO_TIMESTAMP_LTZ(i, 0), x AS COALESCE(d, 1e0), y AS l IN (1, i), z AS ARRAY[i, NULL]);
DESCRIBE coerced;
--| +------+----------------------------------+-------+-----+---------------------------------------------------------------------------------------------------------------------------------------+-----------+
--| | name |                             type |  null | key |                                                                                                                                extras | watermark |
--| +------+----------------------------------+-------+-----+---------------------------------------------------------------------------------------------------------------------------------------+-----------+
--| |    i |                              INT |  TRUE |     |                                                                                                                                       |           |
--| |    l |                           BIGINT |  TRUE |     |                                                                                                                                       |           |
--| |    s |                           STRING |  TRUE |     |                                                                                                                                       |           |
--| |    v |                       VARCHAR(5) |  TRUE |     |                                                                                                                                       |           |
--| |    d |                    DECIMAL(6, 2) |  TRUE |     |                                                                                                                                       |           |
--| |   xs |                    ARRAY<BIGINT> |  TRUE |     |                                                                                                                                       |           |
--| |    a |                           STRING | FALSE |     |                                                                                                                 AS COALESCE(`s`, 'x') |           |
--| |    b |                       VARCHAR(8) | FALSE |     |                                                                                                          AS COALESCE(`v`, 'abcdefgh') |           |
--| |    c |                   DECIMAL(12, 2) | FALSE |     |                                                                   AS COALESCE(CAST(`d` AS DECIMAL(12, 2)), CAST(0 AS DECIMAL(12, 2))) |           |
--| |    e |                           BIGINT | FALSE |     |                                                                                                   AS `IFNULL`(`l`, CAST(0 AS BIGINT)) |           |
--| |    f |                           BIGINT |  TRUE |     |                                                                                                               AS `GREATEST`(`i`, `l`) |           |
--| |    g | MAP<VARCHAR(2) NOT NULL, BIGINT> | FALSE |     | AS MAP[CAST('a' AS VARCHAR(2) CHARACTER SET `UTF-16LE`), CAST(`i` AS BIGINT), CAST('bc' AS VARCHAR(2) CHARACTER SET `UTF-16LE`), `l`] |           |
--| |    h |       ARRAY<VARCHAR(2) NOT NULL> | FALSE |     |                         AS ARRAY[CAST('a' AS VARCHAR(2) CHARACTER SET `UTF-16LE`), CAST('bc' AS VARCHAR(2) CHARACTER SET `UTF-16LE`)] |           |
--| |    j |                          BOOLEAN |  TRUE |     |                                                                                          AS `ARRAY_CONTAINS`(`xs`, CAST(1 AS BIGINT)) |           |
--| |    k |   ARRAY<DECIMAL(11, 1) NOT NULL> | FALSE |     |                                                                      AS ARRAY[CAST(1 AS DECIMAL(11, 1)), CAST(2.5 AS DECIMAL(11, 1))] |           |
--| |    m |                           BIGINT |  TRUE |     |                                                                                                              AS IF(`i` > 0, `i`, `l`) |           |
--| |    n |                           BIGINT |  TRUE |     |                                                                                            AS CASE WHEN `i` > 0 THEN `i` ELSE `l` END |           |
--| |    o |                          BOOLEAN |  TRUE |     |                                                                                                                          AS `i` = `l` |           |
--| |    p |                           BIGINT |  TRUE |     |                                                                                                AS COALESCE(`l`, CAST(NULL AS BIGINT)) |           |
--| |    q |                           STRING |  TRUE |     |                                                                                                                 AS COALESCE(`v`, `s`) |           |
--| |    r |                    ARRAY<STRING> | FALSE |     |                                                              AS ARRAY[`s`, CAST('a' AS VARCHAR(2147483647) CHARACTER SET `UTF-16LE`)] |           |
--| |    t |                    ARRAY<BIGINT> |  TRUE |     |                                                                                          AS `ARRAY_APPEND`(`xs`, CAST(`i` AS BIGINT)) |           |
--| |    u |                   DECIMAL(12, 2) | FALSE |     |                                                                   AS `IFNULL`(CAST(`d` AS DECIMAL(12, 2)), CAST(0 AS DECIMAL(12, 2))) |           |
--| |    w |                 TIMESTAMP_LTZ(3) |  TRUE |     |                                                                                                         AS `TO_TIMESTAMP_LTZ`(`i`, 0) |           |
--| |    x |                           DOUBLE | FALSE |     |                                                                                                 AS COALESCE(CAST(`d` AS DOUBLE), 1E0) |           |
--| |    y |                          BOOLEAN |  TRUE |     |                                                                                                                    AS `l` IN (1, `i`) |           |
--| |    z |                       ARRAY<INT> | FALSE |     |                                                                                                  AS ARRAY[`i`, CAST(NULL AS INTEGER)] |           |
--| +------+----------------------------------+-------+-----+---------------------------------------------------------------------------------------------------------------------------------------+-----------+
--| 27 rows in set

CREATE TABLE casts (r ROW<a INT, b STRING>, m MAP<STRING, INT>, a AS CAST(r AS ROW<x BIGINT, y STRING>), b AS CAST(r AS ROW(x BIGINT, y STRING)), c AS CAST(m AS MAP<STRING, BIGINT>), d AS CAST(r.a AS DOUBLE PRECISION), e AS CAST(r.b AS CHARACTER VARYING(3)), f AS CAST(r.a AS FLOAT), g AS CAST(r.a AS DEC), h AS CAST(r.b AS VARCHAR));
DESCRIBE casts;
--| +------+-----------------------------+------+-----+-----------------------------------------------+-----------+
--| | name |                        type | null | key |                                        extras | watermark |
--| +------+-----------------------------+------+-----+-----------------------------------------------+-----------+
--| |    r |    ROW<`a` INT, `b` STRING> | TRUE |     |                                               |           |
--| |    m |            MAP<STRING, INT> | TRUE |     |                                               |           |
--| |    a | ROW<`x` BIGINT, `y` STRING> | TRUE |     | AS CAST(`r` AS ROW< `x` BIGINT, `y` STRING >) |           |
--| |    b | ROW<`x` BIGINT, `y` STRING> | TRUE |     |   AS CAST(`r` AS ROW(`x` BIGINT, `y` STRING)) |           |
--| |    c |         MAP<STRING, BIGINT> | TRUE |     |         AS CAST(`m` AS MAP< STRING, BIGINT >) |           |
--| |    d |                      DOUBLE | TRUE |     |                    AS CAST(`r`.`a` AS DOUBLE) |           |
--| |    e |                  VARCHAR(3) | TRUE |     |                AS CAST(`r`.`b` AS VARCHAR(3)) |           |
--| |    f |                       FLOAT | TRUE |     |                     AS CAST(`r`.`a` AS FLOAT) |           |
--| |    g |              DECIMAL(10, 0) | TRUE |     |                   AS CAST(`r`.`a` AS DECIMAL) |           |
--| |    h |                      STRING | TRUE |     |                   AS CAST(`r`.`b` AS VARCHAR) |           |
--| +------+-----------------------------+------+-----+-----------------------------------------------+-----------+
--| 10 rows in set
