\set b random(0, 999)
SELECT p.colour, sum(s.cents) FROM product p JOIN sale s ON s.product = p.id WHERE p.brand = :b GROUP BY 1;
