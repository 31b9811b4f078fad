\set c random(0, 2999)
SELECT p.brand, sum(s.cents) FROM shopper h JOIN sale s ON s.shopper = h.id JOIN product p ON p.id = s.product WHERE h.postcode = :c GROUP BY 1;
