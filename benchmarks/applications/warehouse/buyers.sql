\set b random(0, 999)
SELECT h.postcode, count(*) FROM product p JOIN sale s ON s.product = p.id JOIN shopper h ON h.id = s.shopper
WHERE p.brand = :b AND p.colour < 20 GROUP BY 1;
