-- Jobs that wait for the same workers share a lane, so that none is held up by a job that waits for others.
-- This machine's own lane is the empty one.
ALTER TABLE jobs ADD COLUMN lane TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_by_lane ON jobs (lane, position) WHERE status = 'queued';
