\set s random(2000000, 31000000)
SELECT p.tracking, r.phone FROM parcel p JOIN customer r ON r.id = p.recipient
WHERE p.due < timestamptz '2026-01-01 00:00+00' + :s * interval '1 s' AND p.state = 'held' ORDER BY p.due DESC LIMIT 100;
