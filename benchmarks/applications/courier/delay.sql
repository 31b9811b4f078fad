\set s random(0, 30000000)
UPDATE parcel SET note = note || '.' WHERE due BETWEEN timestamptz '2026-01-01 00:00+00' + :s * interval '1 s'
AND timestamptz '2026-01-01 00:00+00' + (:s + 12000) * interval '1 s';
