-- A look-up, where there is nothing to read ahead.
\set id random(1, :parcels)
UPDATE parcels SET scans = scans + 1 WHERE id = :id;
