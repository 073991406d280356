-- The model's scores against its baseline. Null in older rows, whose scores are read from their metrics.
ALTER TABLE subjects ADD COLUMN scores TEXT;
