-- Kept by every clean-up, and refused by a delete.
ALTER TABLE jobs ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN time_limit_seconds INTEGER;
-- The running attempt is to end, and the job to go back to the head of the queue.
ALTER TABLE jobs ADD COLUMN stop_requested INTEGER NOT NULL DEFAULT 0;
-- A clean-up has taken its models. Its figures stay.
ALTER TABLE jobs ADD COLUMN output_removed INTEGER NOT NULL DEFAULT 0;

-- Rises only with changes that can alter a list of jobs, which a running job's progress cannot.
ALTER TABLE queue ADD COLUMN list_revision INTEGER NOT NULL DEFAULT 0;

-- A row is several kilobytes, so counting, claiming and listing are answered from this index alone.
DROP INDEX jobs_by_status;
CREATE INDEX jobs_by_status ON jobs (status, position, urgent, finished_at, pinned);

CREATE TRIGGER job_listed AFTER INSERT ON jobs BEGIN
    UPDATE queue SET list_revision = list_revision + 1;
END;

CREATE TRIGGER job_relisted AFTER UPDATE OF status, position, name, pinned ON jobs
WHEN (NEW.status, NEW.position, NEW.name, NEW.pinned) != (OLD.status, OLD.position, OLD.name, OLD.pinned) BEGIN
    UPDATE queue SET list_revision = list_revision + 1;
END;

CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
    UPDATE queue SET revision = revision + 1, list_revision = list_revision + 1;
END;
