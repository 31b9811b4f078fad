-- A star schema of about 700 MB: sales in the order of their days, and the dimensions that reports select them by.
CREATE FUNCTION spread(n bigint, salt int, size int) RETURNS int IMMUTABLE LANGUAGE sql
  AS 'SELECT ((hashint8(n * 31 + salt) & 2147483647) % size)::int';

CREATE TABLE day AS SELECT n AS id, date '2024-01-01' + n AS date, n / 7 AS week FROM generate_series(0, 999) AS n;
CREATE TABLE store AS SELECT n AS id, spread(n, 1, 500) AS town, 'store ' || n AS name FROM generate_series(0, 4999) AS n;
CREATE TABLE product AS
SELECT n AS id, spread(n, 2, 1000) AS brand, spread(n, 3, 40) AS colour, repeat('p', 60) AS name FROM generate_series(0, 39999) AS n;
CREATE TABLE shopper AS SELECT n AS id, spread(n, 4, 3000) AS postcode, repeat('s', 200) AS profile FROM generate_series(0, 499999) AS n;
CREATE TABLE sale AS
SELECT n / 3000 AS day, spread(n, 5, 5000) AS store, spread(n, 6, 40000) AS product, spread(n, 7, 500000) AS shopper,
       spread(n, 8, 9000) AS cents, repeat('x', 100) AS receipt
FROM generate_series(0, 2999999) AS n;

ALTER TABLE day ADD PRIMARY KEY (id);
ALTER TABLE store ADD PRIMARY KEY (id);
ALTER TABLE product ADD PRIMARY KEY (id);
ALTER TABLE shopper ADD PRIMARY KEY (id);
CREATE INDEX ON sale (day);
CREATE INDEX ON sale (store);
CREATE INDEX ON sale (product);
CREATE INDEX ON sale (shopper);

VACUUM ANALYZE;
