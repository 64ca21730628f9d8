-- Ties go by the order of arrival, and groups arrive in the order of their keys.
SET 'parallelism.default' = '8';

SET 'datafusion.execution.batch_size' = '2';

CREATE VIEW sales AS SELECT * FROM (VALUES ('d', 1), ('b', 2), ('c', 1), ('a', 2), ('d', 1), ('c', 1), ('e', 1)) v (shop, n);

CREATE VIEW totals AS SELECT shop, SUM(n) AS total FROM sales GROUP BY shop;

SELECT shop FROM (SELECT shop, ROW_NUMBER() OVER (ORDER BY total DESC) AS place FROM totals) WHERE place = 1;
--| +------+
--| | shop |
--| +------+
--| |    a |
--| +------+
--| 1 row in set

SELECT shop, LAG(shop) OVER (ORDER BY SUM(n)) AS earlier FROM sales GROUP BY shop ORDER BY SUM(n);
--| +------+---------+
--| | shop | earlier |
--| +------+---------+
--| |    e |  <NULL> |
--| |    a |       e |
--| |    b |       a |
--| |    c |       b |
--| |    d |       c |
--| +------+---------+
--| 5 rows in set

SELECT FIRST_VALUE(shop) AS head, LAST_VALUE(shop) AS tail, LISTAGG(shop) AS shops FROM totals;
--| +------+------+-----------+
--| | head | tail |     shops |
--| +------+------+-----------+
--| |    a |    e | a,b,c,d,e |
--| +------+------+-----------+
--| 1 row in set

SELECT shop FROM totals ORDER BY total DESC LIMIT 2;
--| +------+
--| | shop |
--| +------+
--| |    a |
--| |    b |
--| +------+
--| 2 rows in set

SELECT shop FROM sales ORDER BY n LIMIT 3;
--| +------+
--| | shop |
--| +------+
--| |    d |
--| |    c |
--| |    d |
--| +------+
--| 3 rows in set

SELECT LISTAGG(shop) AS shops FROM (SELECT DISTINCT shop FROM sales LIMIT 2 OFFSET 1);
--| +-------+
--| | shops |
--| +-------+
--| |   b,c |
--| +-------+
--| 1 row in set

SELECT LISTAGG(shop) AS shops FROM (SELECT shop FROM totals UNION ALL SELECT shop FROM sales);
--| +-------------------------+
--| |                   shops |
--| +-------------------------+
--| | a,b,c,d,e,d,b,c,a,d,c,e |
--| +-------------------------+
--| 1 row in set

SELECT LISTAGG(shop) AS shops FROM (SELECT shop FROM sales EXCEPT ALL SELECT 'b');
--| +-------------+
--| |       shops |
--| +-------------+
--| | a,c,c,d,d,e |
--| +-------------+
--| 1 row in set

SELECT LISTAGG(shop) AS shops FROM (SELECT shop FROM totals JOIN sales USING (shop) LIMIT 4);
--| +---------+
--| |   shops |
--| +---------+
--| | a,b,c,c |
--| +---------+
--| 1 row in set

-- Rows that were sorted for a LIMIT go on in that order.
SELECT LISTAGG(shop) AS shops FROM (SELECT shop FROM sales ORDER BY shop DESC LIMIT 4);
--| +---------+
--| |   shops |
--| +---------+
--| | e,d,d,c |
--| +---------+
--| 1 row in set

-- Peers in a RANGE frame.
SELECT shop, FIRST_VALUE(shop) OVER w AS head, LAST_VALUE(shop) OVER w AS tail, LISTAGG(shop) OVER w AS shops
FROM sales WINDOW w AS (ORDER BY n) ORDER BY n;
--| +------+------+------+---------------+
--| | shop | head | tail |         shops |
--| +------+------+------+---------------+
--| |    d |    d |    e |     d,c,d,c,e |
--| |    c |    d |    e |     d,c,d,c,e |
--| |    d |    d |    e |     d,c,d,c,e |
--| |    c |    d |    e |     d,c,d,c,e |
--| |    e |    d |    e |     d,c,d,c,e |
--| |    b |    d |    a | d,c,d,c,e,b,a |
--| |    a |    d |    a | d,c,d,c,e,b,a |
--| +------+------+------+---------------+
--| 7 rows in set

SELECT shop, LAST_VALUE(shop) OVER w AS tail, RANK() OVER w AS place, COUNT(*) OVER w AS seen
FROM totals WINDOW w AS (PARTITION BY shop < 'c' ORDER BY total) ORDER BY shop;
--| +------+------+-------+------+
--| | shop | tail | place | seen |
--| +------+------+-------+------+
--| |    a |    b |     1 |    2 |
--| |    b |    b |     1 |    2 |
--| |    c |    d |     2 |    3 |
--| |    d |    d |     2 |    3 |
--| |    e |    e |     1 |    1 |
--| +------+------+-------+------+
--| 5 rows in set

SELECT DISTINCT n, LISTAGG(shop) OVER (PARTITION BY n) AS shops FROM sales;
--| +---+-----------+
--| | n |     shops |
--| +---+-----------+
--| | 1 | d,c,d,c,e |
--| | 2 |       b,a |
--| +---+-----------+
--| 2 rows in set
