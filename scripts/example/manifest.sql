-- An index scan that must keep its order.
\set start random(1, :parcels)
SELECT tracking_code, address FROM parcels WHERE tracking_code > md5(:start::text) ORDER BY tracking_code LIMIT 500;
