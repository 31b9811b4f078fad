\set n random(0, 399999)
SELECT email, address FROM customer WHERE email > left(md5((:n)::text), 6) ORDER BY email LIMIT 50;
