-- Functions made by CREATE FUNCTION, and the other things that SHOW and DESCRIBE report.
CREATE FUNCTION Shout AS 'com.example.Shout';
CREATE FUNCTION shout AS 'com.example.Other';
--!
CREATE FUNCTION IF NOT EXISTS shout AS 'com.example.Other';
CREATE FUNCTION packed AS 'com.example.Packed' LANGUAGE SCALA USING JAR 'file:///opt/a.jar', JAR 'file:///opt/b.jar';
CREATE FUNCTION tuned AS 'com.example.Tuned' WITH ('k' = 'v');
CREATE FUNCTION nowhere.f AS 'com.example.F';
--!
SHOW USER FUNCTIONS;
--| +---------------+
--| | function name |
--| +---------------+
--| |        packed |
--| |         shout |
--| |         tuned |
--| +---------------+
--| 3 rows in set
SHOW USER FUNCTIONS IN default_database ILIKE 'SH%';
--| +---------------+
--| | function name |
--| +---------------+
--| |         shout |
--| +---------------+
--| 1 row in set
ALTER FUNCTION shout AS 'com.example.Louder';
ALTER FUNCTION absent AS 'com.example.F';
--!
ALTER FUNCTION IF EXISTS absent AS 'com.example.F';
DESCRIBE FUNCTION IFNULL;
--| +--------------------+------------+
--| |          info name | info value |
--| +--------------------+------------+
--| | is system function |       true |
--| |       is temporary |      false |
--| +--------------------+------------+
--| 2 rows in set
DESCRIBE FUNCTION absent;
--!
DROP TEMPORARY FUNCTION shout;
--!
DROP FUNCTION shout;
DROP FUNCTION shout;
--!
DROP FUNCTION IF EXISTS shout;
DROP TEMPORARY SYSTEM FUNCTION IF EXISTS absent;
SHOW FUNCTIONS LIKE 'ARRAY_M%';
--| +---------------+
--| | function name |
--| +---------------+
--| |     ARRAY_MAX |
--| |     ARRAY_MIN |
--| +---------------+
--| 2 rows in set
SHOW MODULES;
--| +-------------+
--| | module name |
--| +-------------+
--| |        core |
--| +-------------+
--| 1 row in set
SHOW FULL MODULES;
--| +-------------+------+
--| | module name | used |
--| +-------------+------+
--| |        core | TRUE |
--| +-------------+------+
--| 1 row in set
SHOW JARS;
--| Empty set
