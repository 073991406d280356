-- The job that took a measurement. Its subjects may be the models of other jobs.
ALTER TABLE measurements ADD COLUMN job INTEGER REFERENCES jobs (id) ON DELETE CASCADE;
UPDATE measurements SET job = (SELECT job FROM subjects WHERE measurement = measurements.id AND role = 'candidate');
CREATE INDEX measurements_by_job ON measurements (job);

-- It stays when the job that built the model is deleted.
ALTER TABLE subjects ADD COLUMN name TEXT NOT NULL DEFAULT 'original';
UPDATE subjects SET name = (SELECT name FROM jobs WHERE id = subjects.job) WHERE job IS NOT NULL;
