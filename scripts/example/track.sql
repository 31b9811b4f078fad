-- A look-up that a standby can answer too.
\set id random(1, :parcels)
SELECT tracking_code, scans FROM parcels WHERE id = :id;
