\set n random(0, 19999)
SELECT p.tracking, r.email FROM parcel p LEFT JOIN customer r ON r.id = p.recipient WHERE p.sender = customer_id(:n);
