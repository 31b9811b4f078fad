-- A courier's database, for the manual's transcripts and the stored samples. :parcels is the number of rows.
CREATE EXTENSION pg_stat_statements;
CREATE EXTENSION pg_buffercache;

-- A sender has about 300 parcels, each on another page.
CREATE TABLE parcels WITH (fillfactor = 90) AS
SELECT id,
       abs(hashint4(id)) % (:parcels / 300) AS sender_id,
       md5(id::text) AS tracking_code,
       100 + abs(hashint4(-id)) % 20000 AS weight_g,
       0 AS scans,
       repeat(md5((-id)::text), 10) AS address
FROM generate_series(1, :parcels) AS id;

ALTER TABLE parcels ADD PRIMARY KEY (id);
CREATE INDEX ON parcels (sender_id);
CREATE INDEX ON parcels (tracking_code);
VACUUM (FREEZE, ANALYZE) parcels;
CHECKPOINT;
