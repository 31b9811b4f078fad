-- A parcel service of about 1 GB, with the kinds of key and the wear that real schemas have.
CREATE FUNCTION spread(n bigint, salt int, size int) RETURNS int IMMUTABLE LANGUAGE sql
  AS 'SELECT ((hashint8(n * 31 + salt) & 2147483647) % size)::int';
CREATE FUNCTION customer_id(n int) RETURNS uuid IMMUTABLE LANGUAGE sql AS $$SELECT md5('customer' || n)::uuid$$;
CREATE FUNCTION tracking(n int) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'PX-' || upper(left(md5('parcel' || n), 14))$$;

CREATE TABLE customer (id uuid PRIMARY KEY, fax text, email text NOT NULL, phone text, address text);
INSERT INTO customer
SELECT customer_id(n), 'none', left(md5(n::text), 10) || '@example.com', CASE WHEN n % 3 = 0 THEN '+1 555 ' || n END, repeat('a', 280)
FROM generate_series(0, 399999) AS n;
ALTER TABLE customer DROP COLUMN fax;
CREATE UNIQUE INDEX ON customer (email);

CREATE TABLE parcel (
  carrier smallint, tracking text, sender uuid, recipient uuid, due timestamptz, state text, kilos numeric(6, 2), note text,
  PRIMARY KEY (carrier, tracking)) WITH (fillfactor = 95);
INSERT INTO parcel
SELECT n % 4, tracking(n), customer_id(spread(n, 1, 20000)), CASE WHEN n % 10 > 0 THEN customer_id(spread(n, 2, 400000)) END,
       timestamptz '2026-01-01 00:00+00' + spread(n, 3, 31000000) * interval '1 s',
       (ARRAY['booked', 'moving', 'held', 'delivered', 'delivered'])[1 + spread(n, 4, 5)], spread(n, 5, 3000) / 100.0, repeat('n', 220)
FROM generate_series(0, 699999) AS n;
CREATE INDEX ON parcel (due DESC);
CREATE INDEX ON parcel (sender);
ALTER TABLE parcel ADD COLUMN depot int;
UPDATE parcel SET depot = 7 WHERE kilos < 2;

CREATE TABLE checkpoint (tracking text, at date, place text) PARTITION BY RANGE (at);
CREATE TABLE checkpoint_spring PARTITION OF checkpoint FOR VALUES FROM (MINVALUE) TO ('2026-07-01');
CREATE TABLE checkpoint_autumn PARTITION OF checkpoint FOR VALUES FROM ('2026-07-01') TO (MAXVALUE);
INSERT INTO checkpoint
SELECT tracking(spread(n, 6, 700000)), date '2026-01-01' + n / 3300, repeat('c', 90) FROM generate_series(0, 1199999) AS n;
CREATE INDEX ON checkpoint (tracking);

CREATE TABLE charge (invoice bigint, carrier int, tracking text, cents int);
INSERT INTO charge SELECT n / 150, spread(n, 7, 700000) % 4, tracking(spread(n, 7, 700000)), n % 900 FROM generate_series(0, 449999) AS n;
CREATE INDEX ON charge (invoice);

CREATE TABLE customs_form (id bigint PRIMARY KEY, filed date, remark text, scan bytea, declaration text);
ALTER TABLE customs_form ALTER scan SET STORAGE EXTERNAL, ALTER declaration SET STORAGE EXTERNAL;
INSERT INTO customs_form
SELECT n, date '2026-01-01' + spread(n, 8, 365), repeat('r', 500), repeat(md5(n::text), 70)::bytea, repeat(md5((-n)::text), 90)
FROM generate_series(0, 29999) AS n;
CREATE INDEX ON customs_form (filed);

VACUUM ANALYZE;
