package projectstore

// callsSchema is the part of format 4 that has the calls of loops, and the batches that were sent to workers.
const callsSchema = `
ALTER TABLE rejects ADD COLUMN item TEXT NOT NULL DEFAULT '';
`
