\set d random(0, 360)
SELECT sum(length(md5(declaration))) FROM (SELECT declaration FROM customs_form WHERE filed >= date '2026-01-01' + (:d)::int ORDER BY filed LIMIT 300) f;
