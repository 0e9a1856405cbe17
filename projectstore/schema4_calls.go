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
	PRIMARY KEY (run, key)
);
`
