package projectstore

// callsSchema is the part of format 4 that has the calls of loops, and the batches that were sent to workers.
const callsSchema = `
ALTER TABLE rejects ADD COLUMN item TEXT NOT NULL DEFAULT '';
CREATE INDEX rejects_with_items ON rejects (run) WHERE item <> '';
CREATE TABLE calls (
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	key      TEXT NOT NULL,
	status   TEXT NOT NULL,
	document TEXT NOT NULL,
	result   TEXT,
	given    TEXT,
	reported TEXT NOT NULL DEFAULT '[]',
	PRIMARY KEY (run, key)
);
CREATE TABLE batches (
	id       TEXT PRIMARY KEY,
	run      INTEGER NOT NULL REFERENCES runs,
	document TEXT NOT NULL
);
CREATE TABLE collected_calls (
	batch  TEXT NOT NULL REFERENCES batches ON DELETE CASCADE,
	number INTEGER NOT NULL,
	PRIMARY KEY (batch, number)
);
-- Workers may have moved watermarks that only this run can collect, so it outlasts keep_days.
CREATE TRIGGER keep_run_with_batch BEFORE DELETE ON runs WHEN EXISTS (SELECT 1 FROM batches WHERE run = old.id) BEGIN
	SELECT RAISE(IGNORE);
END;
`
