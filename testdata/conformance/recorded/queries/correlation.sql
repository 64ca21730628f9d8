-- Subqueries that refer to the outer query through aggregates, joins, unions and several levels.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE staff (
  id INT, name STRING, dept_id INT, title STRING, salary INT, bonus DECIMAL(8, 2), hired DATE, manager_id INT
) WITH ('connector' = 'filesystem', 'path' = 'data/queries/staff.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');
CREATE TABLE depts (dept_id INT, name STRING, city STRING, budget INT)
WITH ('connector' = 'filesystem', 'path' = 'data/queries/depts.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');

SELECT name, (SELECT COUNT(*) FROM staff p WHERE p.salary > s.salary) AS better_paid FROM staff s;
--| +--------+-------------+
--| |   name | better_paid |
--| +--------+-------------+
--| |    Ada |           0 |
--| |    Ben |           2 |
--| |   Cleo |           2 |
--| | Dmitri |           1 |
--| |   Elif |           6 |
--| |  Farid |           0 |
--| |  Greta |           4 |
--| |   Hugo |           9 |
--| |   Ines |           8 |
--| |    Jun |           5 |
--| |   Kofi |           6 |
--| |     bo |           0 |
--| +--------+-------------+
--| 12 rows in set

SELECT name, (SELECT COALESCE(SUM(salary), -1) + COUNT(*) FROM staff s WHERE s.dept_id = d.dept_id) AS n FROM depts d;
--| +------------+-------+
--| |       name |     n |
--| +------------+-------+
--| |       Data | 13303 |
--| |     Design |    -1 |
--| |    Finance |    -1 |
--| |      Legal |    -1 |
--| |   Platform | 28104 |
--| |   Research |    -1 |
--| |    Support | 10303 |
--| | Unassigned |    -1 |
--| +------------+-------+
--| 8 rows in set

SELECT name FROM staff s WHERE salary NOT IN (SELECT p.salary FROM staff p WHERE p.dept_id = s.dept_id AND p.id <> s.id);
--| +-------+
--| |  name |
--| +-------+
--| |   Ada |
--| | Greta |
--| |  Hugo |
--| |  Ines |
--| |   Jun |
--| |  Kofi |
--| |    bo |
--| +-------+
--| 7 rows in set

SELECT name FROM staff WHERE dept_id NOT IN (SELECT dept_id FROM depts WHERE city = 'Berlin') OR id = 9;
--| +--------+
--| |   name |
--| +--------+
--| | Dmitri |
--| |   Elif |
--| |  Farid |
--| |   Ines |
--| |    Jun |
--| +--------+
--| 5 rows in set

SELECT name, dept_id NOT IN (SELECT dept_id FROM depts WHERE budget < 0) AS absent FROM staff;
--| +--------+--------+
--| |   name | absent |
--| +--------+--------+
--| |    Ada |   TRUE |
--| |    Ben |   TRUE |
--| |   Cleo |   TRUE |
--| | Dmitri |   TRUE |
--| |   Elif |   TRUE |
--| |  Farid |   TRUE |
--| |  Greta |   TRUE |
--| |   Hugo |   TRUE |
--| |   Ines |   TRUE |
--| |    Jun |   TRUE |
--| |   Kofi |   TRUE |
--| |     bo |   TRUE |
--| +--------+--------+
--| 12 rows in set

SELECT name, EXISTS (SELECT 1 FROM staff p WHERE p.manager_id = s.id) AS manages FROM staff s;
--| +--------+---------+
--| |   name | manages |
--| +--------+---------+
--| |    Ada |    TRUE |
--| |    Ben |    TRUE |
--| |   Cleo |   FALSE |
--| | Dmitri |    TRUE |
--| |   Elif |   FALSE |
--| |  Farid |   FALSE |
--| |  Greta |    TRUE |
--| |   Hugo |   FALSE |
--| |   Ines |    TRUE |
--| |    Jun |   FALSE |
--| |   Kofi |   FALSE |
--| |     bo |   FALSE |
--| +--------+---------+
--| 12 rows in set

SELECT name FROM staff WHERE (dept_id, salary) NOT IN (SELECT dept_id, budget FROM depts WHERE dept_id IS NOT NULL);
--| +--------+
--| |   name |
--| +--------+
--| |    Ada |
--| |    Ben |
--| |   Cleo |
--| | Dmitri |
--| |   Elif |
--| |    Jun |
--| |   Kofi |
--| +--------+
--| 7 rows in set

SELECT name FROM depts d WHERE EXISTS (SELECT 1 FROM staff s WHERE s.dept_id = d.dept_id AND EXISTS (SELECT 1 FROM staff p WHERE p.manager_id = s.id AND p.salary < 5200));
--| +----------+
--| |     name |
--| +----------+
--| |     Data |
--| | Platform |
--| |  Support |
--| +----------+
--| 3 rows in set

SELECT name FROM depts d WHERE EXISTS (SELECT title FROM staff s WHERE s.dept_id = d.dept_id GROUP BY title HAVING COUNT(*) > 1);
--| +----------+
--| |     name |
--| +----------+
--| |     Data |
--| | Platform |
--| +----------+
--| 2 rows in set

SELECT name FROM depts d WHERE 2 = (SELECT COUNT(*) FROM staff s WHERE s.dept_id = d.dept_id) OR 0 = (SELECT COUNT(id) FROM staff s WHERE s.dept_id = d.dept_id);
--| +------------+
--| |       name |
--| +------------+
--| |     Design |
--| |    Finance |
--| |      Legal |
--| |   Research |
--| |    Support |
--| | Unassigned |
--| +------------+
--| 6 rows in set

SELECT name, salary < SOME (SELECT budget FROM depts) AS below_some, salary >= ALL (SELECT budget FROM depts WHERE budget < 7000) AS above_all FROM staff;
--| +--------+------------+-----------+
--| |   name | below_some | above_all |
--| +--------+------------+-----------+
--| |    Ada |       TRUE |      TRUE |
--| |    Ben |       TRUE |      TRUE |
--| |   Cleo |       TRUE |      TRUE |
--| | Dmitri |       TRUE |      TRUE |
--| |   Elif |       TRUE |     FALSE |
--| |  Farid |     <NULL> |    <NULL> |
--| |  Greta |       TRUE |      TRUE |
--| |   Hugo |       TRUE |     FALSE |
--| |   Ines |       TRUE |     FALSE |
--| |    Jun |       TRUE |      TRUE |
--| |   Kofi |       TRUE |     FALSE |
--| |     bo |     <NULL> |    <NULL> |
--| +--------+------------+-----------+
--| 12 rows in set

SELECT dept_id, SUM(salary) AS pay FROM staff GROUP BY dept_id HAVING SUM(salary) > (SELECT MAX(budget) FROM depts WHERE city = 'Lisbon');
--| +---------+-------+
--| | dept_id |   pay |
--| +---------+-------+
--| |      10 | 28100 |
--| |      20 | 13300 |
--| +---------+-------+
--| 2 rows in set

SELECT dept_id, COUNT(*) AS n FROM staff GROUP BY dept_id HAVING dept_id IN (SELECT dept_id FROM depts WHERE city = 'Berlin');
--| +---------+---+
--| | dept_id | n |
--| +---------+---+
--| |      10 | 4 |
--| |      30 | 2 |
--| +---------+---+
--| 2 rows in set

SELECT s.name, d.name FROM staff s LEFT JOIN depts d ON s.dept_id = d.dept_id AND d.budget > (SELECT MAX(salary) * 2 FROM staff);
--| +--------+----------+
--| |   name |    name0 |
--| +--------+----------+
--| |    Ada | Platform |
--| |    Ben | Platform |
--| |   Cleo | Platform |
--| | Dmitri |   <NULL> |
--| |   Elif |   <NULL> |
--| |  Farid |   <NULL> |
--| |  Greta |   <NULL> |
--| |   Hugo |   <NULL> |
--| |   Ines |   <NULL> |
--| |    Jun |   <NULL> |
--| |   Kofi | Platform |
--| |     bo |   <NULL> |
--| +--------+----------+
--| 12 rows in set

SELECT d.name, x.n FROM depts d, LATERAL (SELECT COUNT(*) AS n FROM staff s WHERE s.dept_id = d.dept_id) x WHERE d.dept_id < 40;
--| +----------+---+
--| |     name | n |
--| +----------+---+
--| |     Data | 3 |
--| | Platform | 4 |
--| |  Support | 2 |
--| +----------+---+
--| 3 rows in set

SELECT name, (SELECT MAX(p.name) FROM staff p WHERE p.dept_id = s.dept_id AND p.hired < s.hired) AS elder FROM staff s;
--| +--------+--------+
--| |   name |  elder |
--| +--------+--------+
--| |    Ada | <NULL> |
--| |    Ben |    Ada |
--| |   Cleo |    Ben |
--| | Dmitri | <NULL> |
--| |   Elif | Dmitri |
--| |  Farid |   Elif |
--| |  Greta | <NULL> |
--| |   Hugo |  Greta |
--| |   Ines | <NULL> |
--| |    Jun | <NULL> |
--| |   Kofi |   Cleo |
--| |     bo | <NULL> |
--| +--------+--------+
--| 12 rows in set

SELECT name, (SELECT name FROM depts WHERE budget < 0) AS nobody FROM staff WHERE id < 3;
--| +------+--------+
--| | name | nobody |
--| +------+--------+
--| |  Ada | <NULL> |
--| |  Ben | <NULL> |
--| +------+--------+
--| 2 rows in set

SELECT SUM((SELECT MIN(budget) FROM depts WHERE budget > 0)) AS total FROM staff;
--| +-------+
--| | total |
--| +-------+
--| | 48000 |
--| +-------+
--| 1 row in set
