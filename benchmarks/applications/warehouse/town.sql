\set t random(0, 499)
SELECT d.week, sum(s.cents) FROM store t JOIN sale s ON s.store = t.id JOIN day d ON d.id = s.day WHERE t.town = :t GROUP BY 1;
