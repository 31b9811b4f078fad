\set s random(0, 29000000)
SELECT sum(length(r.address)), sum(length(c.place))
FROM (SELECT * FROM parcel WHERE due > timestamptz '2026-01-01 00:00+00' + :s * interval '1 s' ORDER BY due LIMIT 600) p
LEFT JOIN customer r ON r.id = p.recipient LEFT JOIN checkpoint c ON c.tracking = p.tracking;
