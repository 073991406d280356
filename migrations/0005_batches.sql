-- One request to run one batch of a batch file.
CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    file TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

-- In the order of the runs. A run that was done already is the job of an earlier batch.
CREATE TABLE batch_jobs (
    batch INTEGER NOT NULL REFERENCES batches (id) ON DELETE CASCADE,
    job INTEGER NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    role TEXT NOT NULL CHECK (role IN ('run', 'skipped', 'measurement'))
) STRICT;

CREATE INDEX batch_jobs_by_batch ON batch_jobs (batch);
CREATE INDEX batch_jobs_by_job ON batch_jobs (job);
CREATE INDEX batch_measurements ON batch_jobs (job) WHERE role = 'measurement';

-- The digest of all that a run asks for, by which a later batch finds it.
ALTER TABLE jobs ADD COLUMN fingerprint TEXT;
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint) WHERE fingerprint IS NOT NULL;

-- These are the figures that its job shows: the job took them, or its batch did.
ALTER TABLE subjects ADD COLUMN is_own INTEGER NOT NULL DEFAULT 0;
UPDATE subjects SET is_own = 1 WHERE job = (SELECT job FROM measurements WHERE id = measurement);
