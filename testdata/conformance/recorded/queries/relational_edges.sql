-- Edges of grouping, ordering, set operations and names.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE staff (
  id INT, name STRING, dept_id INT, title STRING, salary INT, bonus DECIMAL(8, 2), hired DATE, manager_id INT
) WITH ('connector' = 'filesystem', 'path' = 'data/queries/staff.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');
CREATE TABLE depts (dept_id INT, name STRING, city STRING, budget INT)
WITH ('connector' = 'filesystem', 'path' = 'data/queries/depts.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');

SELECT COUNT(*) AS n FROM staff GROUP BY ();
--| +----+
--| |  n |
--| +----+
--| | 12 |
--| +----+
--| 1 row in set

SELECT 1 AS a, COUNT(*) AS n FROM staff WHERE id < 0 GROUP BY 'x';
--| Empty set

SELECT dept_id, COUNT(*) AS n FROM staff WHERE id < 0 GROUP BY ROLLUP (dept_id);
--| Empty set

SELECT title, COUNT(*) AS n, GROUP_ID() AS copy FROM staff WHERE id < 4 GROUP BY GROUPING SETS ((title), (title), ());
--| +----------+---+------+
--| |    title | n | copy |
--| +----------+---+------+
--| |   <NULL> | 3 |    0 |
--| | engineer | 2 |    0 |
--| | engineer | 2 |    1 |
--| |     lead | 1 |    0 |
--| |     lead | 1 |    1 |
--| +----------+---+------+
--| 5 rows in set

SELECT COALESCE(title, 'all') AS t, TYPEOF(SUM(id)) AS ty, SUM(id) AS s FROM staff WHERE id < 4 GROUP BY ROLLUP (title) HAVING GROUPING(title) = 1 OR COUNT(*) > 1;
--| +----------+-----+---+
--| |        t |  ty | s |
--| +----------+-----+---+
--| |      all | INT | 6 |
--| | engineer | INT | 5 |
--| +----------+-----+---+
--| 2 rows in set

SELECT name FROM staff ORDER BY CHAR_LENGTH(name) DESC, salary + id, name LIMIT 5;
--| +--------+
--| |   name |
--| +--------+
--| | Dmitri |
--| |  Farid |
--| |  Greta |
--| |   Hugo |
--| |   Ines |
--| +--------+
--| 5 rows in set

SELECT name, salary AS pay FROM staff ORDER BY pay + 1 DESC, id LIMIT 3;
--| +--------+------+
--| |   name |  pay |
--| +--------+------+
--| |    Ada | 9000 |
--| | Dmitri | 8200 |
--| |    Ben | 7000 |
--| +--------+------+
--| 3 rows in set

SELECT DISTINCT dept_id FROM staff ORDER BY dept_id DESC;
--| +---------+
--| | dept_id |
--| +---------+
--| |      50 |
--| |      30 |
--| |      20 |
--| |      10 |
--| |  <NULL> |
--| +---------+
--| 5 rows in set

SELECT dept_id FROM staff EXCEPT ALL SELECT dept_id FROM depts EXCEPT ALL SELECT 10;
--| +---------+
--| | dept_id |
--| +---------+
--| |      10 |
--| |      10 |
--| |      20 |
--| |      20 |
--| |      30 |
--| |      50 |
--| |  <NULL> |
--| +---------+
--| 7 rows in set

SELECT title, dept_id FROM staff INTERSECT SELECT 'lead', dept_id FROM depts INTERSECT SELECT title, 10 FROM staff;
--| +-------+---------+
--| | title | dept_id |
--| +-------+---------+
--| |  lead |      10 |
--| +-------+---------+
--| 1 row in set

SELECT * FROM (SELECT * FROM staff s JOIN depts d ON s.dept_id = d.dept_id) WHERE name0 = 'Data';
--| +----+--------+---------+---------+--------+--------+------------+------------+----------+-------+--------+--------+
--| | id |   name | dept_id |   title | salary |  bonus |      hired | manager_id | dept_id0 | name0 |   city | budget |
--| +----+--------+---------+---------+--------+--------+------------+------------+----------+-------+--------+--------+
--| |  4 | Dmitri |      20 |    lead |   8200 | 900.00 | 2016-11-30 |          1 |       20 |  Data | Lisbon |  12000 |
--| |  5 |   Elif |      20 | analyst |   5100 | 150.10 | 2021-02-28 |          4 |       20 |  Data | Lisbon |  12000 |
--| |  6 |  Farid |      20 | analyst | <NULL> |  75.05 | 2022-06-01 |          4 |       20 |  Data | Lisbon |  12000 |
--| +----+--------+---------+---------+--------+--------+------------+------------+----------+-------+--------+--------+
--| 3 rows in set

SELECT s.*, d.* FROM (SELECT id, dept_id FROM staff) s JOIN depts d USING (dept_id) WHERE id = 1;
--| +----+---------+----------+----------+--------+--------+
--| | id | dept_id | dept_id0 |     name |   city | budget |
--| +----+---------+----------+----------+--------+--------+
--| |  1 |      10 |       10 | Platform | Berlin |  50000 |
--| +----+---------+----------+----------+--------+--------+
--| 1 row in set

SELECT * FROM (SELECT dept_id, id FROM staff) a JOIN depts b USING (dept_id) JOIN (SELECT dept_id, budget AS b2 FROM depts) c USING (dept_id) WHERE id = 4;
--| +---------+----+------+--------+--------+-------+
--| | dept_id | id | name |   city | budget |    b2 |
--| +---------+----+------+--------+--------+-------+
--| |      20 |  4 | Data | Lisbon |  12000 | 12000 |
--| +---------+----+------+--------+--------+-------+
--| 1 row in set

SELECT default_catalog.default_database.staff.name, default_database.staff.id FROM staff WHERE id = 2;
--| +------+----+
--| | name | id |
--| +------+----+
--| |  Ben |  2 |
--| +------+----+
--| 1 row in set

SELECT TYPEOF(LAG(id, 1, 0) OVER w) AS a, TYPEOF(SUM(id) OVER w) AS b, TYPEOF(MAX(id) OVER w) AS c, TYPEOF(AVG(id) OVER w) AS d, TYPEOF(FIRST_VALUE(id) OVER w) AS e, TYPEOF(COUNT(id) OVER w) AS f FROM (VALUES (1), (2)) t (id) WINDOW w AS (ORDER BY id);
--| +--------------+--------------+--------------+--------------+--------------+-----------------+
--| |            a |            b |            c |            d |            e |               f |
--| +--------------+--------------+--------------+--------------+--------------+-----------------+
--| | INT NOT NULL | INT NOT NULL | INT NOT NULL | INT NOT NULL | INT NOT NULL | BIGINT NOT NULL |
--| | INT NOT NULL | INT NOT NULL | INT NOT NULL | INT NOT NULL | INT NOT NULL | BIGINT NOT NULL |
--| +--------------+--------------+--------------+--------------+--------------+-----------------+
--| 2 rows in set

SELECT TYPEOF(STDDEV_SAMP(id)) AS a, TYPEOF(VAR_POP(id)) AS b, TYPEOF(JSON_ARRAYAGG(id)) AS c, TYPEOF(LISTAGG(s)) AS d, TYPEOF(MIN(s)) AS e, TYPEOF(PERCENTILE(id, ARRAY[0.5])) AS f FROM (VALUES (1, 'a'), (2, 'b')) t (id, s) GROUP BY s;
--| +--------------+--------------+------------------------+------------------+------------------+---------------+
--| |            a |            b |                      c |                d |                e |             f |
--| +--------------+--------------+------------------------+------------------+------------------+---------------+
--| | INT NOT NULL | INT NOT NULL | VARCHAR(2000) NOT NULL | CHAR(1) NOT NULL | CHAR(1) NOT NULL | ARRAY<DOUBLE> |
--| | INT NOT NULL | INT NOT NULL | VARCHAR(2000) NOT NULL | CHAR(1) NOT NULL | CHAR(1) NOT NULL | ARRAY<DOUBLE> |
--| +--------------+--------------+------------------------+------------------+------------------+---------------+
--| 2 rows in set

SELECT dept_id, STDDEV_POP(bonus) AS sd, VAR_SAMP(bonus) AS v, VAR_POP(salary) AS vi, STDDEV_SAMP(salary) AS si FROM staff GROUP BY dept_id;
--| +---------+------------+---------------+---------+--------+
--| | dept_id |         sd |             v |      vi |     si |
--| +---------+------------+---------------+---------+--------+
--| |      10 | 478.617963 | 343612.731700 | 1901875 |   1592 |
--| |      20 | 372.458054 | 208087.502500 | 2402500 |   2192 |
--| |      30 |     <NULL> |        <NULL> | 1561250 |   1767 |
--| |      50 |   0.000000 |        <NULL> |       0 | <NULL> |
--| |  <NULL> |   0.000000 |        <NULL> |       0 | <NULL> |
--| +---------+------------+---------------+---------+--------+
--| 5 rows in set

SELECT id, COUNT(*) OVER (ORDER BY hired RANGE BETWEEN INTERVAL '400' DAY(3) PRECEDING AND CURRENT ROW) AS recent FROM staff;
--| +----+--------+
--| | id | recent |
--| +----+--------+
--| |  1 |      1 |
--| | 10 |      2 |
--| | 11 |      2 |
--| | 12 |      3 |
--| |  2 |      2 |
--| |  3 |      2 |
--| |  4 |      1 |
--| |  5 |      3 |
--| |  6 |      1 |
--| |  7 |      2 |
--| |  8 |      1 |
--| |  9 |      2 |
--| +----+--------+
--| 12 rows in set

SELECT id, SUM(salary) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) AS behind, MIN(name) OVER (ORDER BY id DESC ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) AS ahead FROM staff;
--| +----+--------+--------+
--| | id | behind |  ahead |
--| +----+--------+--------+
--| |  1 | <NULL> | <NULL> |
--| | 10 |  10301 |   Hugo |
--| | 11 |   8401 |   Ines |
--| | 12 |  10600 |    Jun |
--| |  2 | <NULL> |    Ada |
--| |  3 |   9000 |    Ada |
--| |  4 |  16000 |    Ben |
--| |  5 |  14000 |   Cleo |
--| |  6 |  15200 | Dmitri |
--| |  7 |  13300 |   Elif |
--| |  8 |   5100 |  Farid |
--| |  9 |   6400 |  Greta |
--| +----+--------+--------+
--| 12 rows in set

SELECT id, COUNT(*) OVER (ORDER BY salary DESC RANGE BETWEEN 1000 PRECEDING AND CURRENT ROW) AS near FROM staff;
--| +----+------+
--| | id | near |
--| +----+------+
--| |  1 |    1 |
--| | 10 |    4 |
--| | 11 |    3 |
--| | 12 |    2 |
--| |  2 |    2 |
--| |  3 |    2 |
--| |  4 |    2 |
--| |  5 |    3 |
--| |  6 |    2 |
--| |  7 |    3 |
--| |  8 |    2 |
--| |  9 |    3 |
--| +----+------+
--| 12 rows in set

SELECT id, ROW_NUMBER() OVER () AS rn FROM staff WHERE id = 1;
--!

SELECT id, ROW_NUMBER() OVER (PARTITION BY dept_id) AS rn FROM staff WHERE id = 1;
--!

SELECT id, RANK() OVER (PARTITION BY dept_id) AS rn FROM staff WHERE id = 1;
--!

SELECT id, LAG(id) OVER (PARTITION BY dept_id) AS rn FROM staff WHERE id = 1;
--| +----+--------+
--| | id |     rn |
--| +----+--------+
--| |  1 | <NULL> |
--| +----+--------+
--| 1 row in set

SELECT dept_id AS d, COUNT(*) AS n FROM staff GROUP BY d;
--!

SELECT dept_id, COUNT(*) AS n FROM staff GROUP BY 1;
--!

SELECT dept_id, COUNT(*) AS n FROM staff GROUP BY dept_id HAVING n > 2;
--!

SELECT SUM(name) FROM staff;
--!

SELECT SUM(CAST(id AS STRING)) FROM staff;
--!

SELECT MAX(ARRAY[id]) FROM staff;
--!

SELECT MAX(ROW(id, name)) FROM staff;
--!

SELECT LISTAGG(id) FROM staff WHERE id < 3;
--!

SELECT ANY_VALUE(dept_id) FROM staff WHERE id < 3;
--!

SELECT EVERY(id > 0), SOME(id > 1) FROM staff WHERE id < 3;
--!

SELECT BIT_OR(id) FROM staff WHERE id < 3;
--!

SELECT SINGLE_VALUE(id) FROM staff WHERE id = 3;
--| +--------+
--| | EXPR$0 |
--| +--------+
--| |      3 |
--| +--------+
--| 1 row in set

SELECT SUM0(id) FROM staff WHERE id = 3;
--!

SELECT id, NTH_VALUE(id, 2) OVER (ORDER BY id) FROM staff WHERE id < 4;
--!

SELECT name, NULL AS nothing FROM staff WHERE id = 1;
--!

SELECT id FROM staff WHERE id = 1 UNION ALL SELECT NULL;
--!

SELECT * FROM (VALUES (1, NULL), (2, 'a'));
--!

SELECT * FROM UNNEST(MAP['a', 1]);
--| +-----+-------+
--| | KEY | VALUE |
--| +-----+-------+
--| |   a |     1 |
--| +-----+-------+
--| 1 row in set

SELECT * FROM UNNEST(ARRAY[ROW(1, 'a')]) WITH ORDINALITY;
--| +--------+--------+------------+
--| | EXPR$0 | EXPR$1 | ORDINALITY |
--| +--------+--------+------------+
--| |      1 |      a |          1 |
--| +--------+--------+------------+
--| 1 row in set

SELECT id, x FROM staff LEFT JOIN UNNEST(ARRAY[id, manager_id]) AS t (x) ON x > 1 WHERE id < 3;
--| +----+--------+
--| | id |      x |
--| +----+--------+
--| |  1 | <NULL> |
--| |  2 |      2 |
--| +----+--------+
--| 2 rows in set

SELECT m, COUNT(*) AS n FROM (SELECT MAP['k', dept_id] AS m FROM staff) GROUP BY m;
--!

SELECT DISTINCT ROW(dept_id, title) AS r FROM staff WHERE id < 5;
--| +----------------+
--| |              r |
--| +----------------+
--| | (10, engineer) |
--| |     (10, lead) |
--| |     (20, lead) |
--| +----------------+
--| 3 rows in set
