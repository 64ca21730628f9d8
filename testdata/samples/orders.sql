CREATE TABLE Orders (
  `user` BIGINT NOT NULL,
  product VARCHAR(32),
  amount INT,
  ts TIMESTAMP(3),
  ptime AS PROCTIME(),
  PRIMARY KEY (`user`) NOT ENFORCED,
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'testdata/samples/data/orders.csv', 'format' = 'csv');

DESCRIBE Orders;

SELECT product, SUM(amount) AS sold FROM Orders GROUP BY product ORDER BY product;
