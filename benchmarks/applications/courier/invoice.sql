\set i random(0, 2999)
SELECT sum(c.cents), sum(p.kilos) FROM charge c JOIN parcel p ON (p.carrier, p.tracking) = (c.carrier, c.tracking) WHERE c.invoice = :i;
