-- Times are milliseconds since the Unix epoch. JSON columns hold the types of crates/records.

-- One row. `revision` rises with every change, so that a reader can ask for what is new.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    state TEXT NOT NULL CHECK (state IN ('idle', 'running', 'halted')),
    -- Counts the starts of the queue, so that `wait` can answer for jobs that ended before it was called.
    round INTEGER NOT NULL,
    settings TEXT NOT NULL,
    revision INTEGER NOT NULL
) STRICT;

INSERT INTO queue (id, state, round, settings, revision) VALUES (1, 'idle', 0, '{}', 0);

CREATE TABLE jobs (
    -- Never reused: it names the job's folder.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN (
        'queued', 'setting_up', 'running', 'measuring', 'completed', 'failed', 'cancelled', 'interrupted'
    )),
    position INTEGER NOT NULL,
    -- Runs even when the queue has not been started.
    urgent INTEGER NOT NULL,
    -- The start of the queue that last took it.
    round INTEGER,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    -- What was submitted.
    source TEXT NOT NULL,
    working_folder TEXT NOT NULL,
    recipe TEXT NOT NULL,
    options TEXT NOT NULL,
    variables TEXT NOT NULL,
    recipe_notes TEXT NOT NULL,
    machine TEXT NOT NULL,
    -- What the latest attempt has done.
    stages TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '{}',
    error TEXT,
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    revision INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX jobs_by_status ON jobs (status, position);
CREATE INDEX jobs_by_revision ON jobs (revision);
CREATE INDEX jobs_by_round ON jobs (round);

CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
    UPDATE queue SET revision = revision + 1;
    UPDATE jobs SET revision = (SELECT revision FROM queue) WHERE id = NEW.id;
END;

CREATE TRIGGER job_changed AFTER UPDATE ON jobs WHEN NEW.revision = OLD.revision BEGIN
    UPDATE queue SET revision = revision + 1;
    UPDATE jobs SET revision = (SELECT revision FROM queue) WHERE id = NEW.id;
END;

CREATE TRIGGER queue_changed AFTER UPDATE OF state, settings ON queue BEGIN
    UPDATE queue SET revision = revision + 1;
END;

CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    taken_at INTEGER NOT NULL,
    conditions TEXT NOT NULL,
    labels TEXT NOT NULL
) STRICT;

-- One model's part in a measurement.
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    measurement INTEGER NOT NULL REFERENCES measurements (id) ON DELETE CASCADE,
    role TEXT NOT NULL CHECK (role IN ('baseline', 'candidate')),
    job INTEGER REFERENCES jobs (id) ON DELETE SET NULL,
    metrics TEXT NOT NULL,
    model TEXT NOT NULL,
    samples TEXT NOT NULL
) STRICT;

CREATE INDEX subjects_by_measurement ON subjects (measurement, role);
CREATE INDEX subjects_by_job ON subjects (job, measurement);

-- What the latest attempt of a job used, about once a second.
CREATE TABLE usage (
    job INTEGER NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    sample TEXT NOT NULL
) STRICT;

CREATE INDEX usage_by_job ON usage (job);

-- Code that the user has agreed to run, by the digest of its content.
CREATE TABLE consents (
    digest TEXT PRIMARY KEY,
    code TEXT NOT NULL,
    given_at INTEGER NOT NULL
) STRICT;
