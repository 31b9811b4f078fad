-- An index scan that a bitmap scan would beat when the pages are not cached.
\set sender random(0, :parcels / 300 - 1)
SELECT count(*), sum(weight_g) FROM parcels WHERE sender_id = :sender;
