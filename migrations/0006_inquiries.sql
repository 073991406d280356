-- Finds the jobs that have measured the capacity of another, without reading every job.
CREATE INDEX jobs_by_inquiry ON jobs (options ->> '$.inquiry.job') WHERE options ->> '$.inquiry.job' IS NOT NULL;
