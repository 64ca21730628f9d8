-- A production job: orders come from Kafka, and totals for each minute go to a database.
SET 'pipeline.name' = 'revenue-per-minute';

CREATE TABLE orders (
  product STRING,
  price DECIMAL(8, 2),
  amount INT,
  revenue AS price * amount,
  sent TIMESTAMP(3) METADATA FROM 'timestamp',
  WATERMARK FOR sent AS sent - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = 'kafka.example:9092',
  'format' = 'json'
);

CREATE TABLE revenue (
  minute_start TIMESTAMP(3),
  product STRING,
  revenue DECIMAL(12, 2),
  PRIMARY KEY (minute_start, product) NOT ENFORCED
) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://db.example/shop', 'table-name' = 'revenue');

INSERT INTO revenue
SELECT window_start, product, SUM(revenue)
FROM TUMBLE(TABLE orders, DESCRIPTOR(sent), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, product;
