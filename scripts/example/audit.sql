-- A batch job, which sorts the whole table.
SET max_parallel_workers_per_gather = 0;
SELECT sender_id, count(DISTINCT address) FROM parcels GROUP BY sender_id;
