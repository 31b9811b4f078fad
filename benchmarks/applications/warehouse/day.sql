\set d random(0, 999)
SELECT h.postcode, sum(s.cents) FROM day d JOIN sale s ON s.day = d.id JOIN shopper h ON h.id = s.shopper WHERE d.id = :d GROUP BY 1;
