\set n random(0, 699999)
SELECT p.state, c.at, c.place FROM parcel p LEFT JOIN checkpoint c USING (tracking) WHERE p.carrier = :n % 4 AND p.tracking = tracking(:n);
