-- Where the data folder lay when it was last opened. The stored paths within it are rewritten when it has moved.
ALTER TABLE queue ADD COLUMN folder TEXT;
