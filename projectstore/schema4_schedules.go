package projectstore

// schedulesSchema is the part of format 4 that has the schedules. Its times are seconds since 1970.
//
// An occurrence names its schedule and its run with no foreign key. It must outlast both, or its slot or file could run again.
//
// The triggers work in the transaction that ends a run, so they miss none, whichever program ran it and however soon it is pruned.
const schedulesSchema = `
CREATE TABLE schedules (
	name     TEXT PRIMARY KEY,
	document TEXT NOT NULL,
	paused   BOOLEAN NOT NULL DEFAULT false,
	planned  INTEGER NOT NULL,
	listed   BOOLEAN NOT NULL DEFAULT false,
	since    INTEGER NOT NULL,
	problem  TEXT NOT NULL DEFAULT ''
);
CREATE TABLE occurrences (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	schedule   TEXT NOT NULL,
	key        TEXT NOT NULL,
	due        INTEGER NOT NULL,
	day        TEXT NOT NULL,
	file       TEXT NOT NULL DEFAULT '',
	after_run  INTEGER NOT NULL DEFAULT 0,
	backfill   BOOLEAN NOT NULL DEFAULT false,
	outcome    TEXT NOT NULL,
	reason     TEXT NOT NULL DEFAULT '',
	run        INTEGER NOT NULL DEFAULT 0,
	resumed    BOOLEAN NOT NULL DEFAULT false,
	server     INTEGER NOT NULL DEFAULT 0,
	not_before INTEGER NOT NULL DEFAULT 0,
	reviewed   BOOLEAN NOT NULL DEFAULT true,
	late       BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX occurrences_by_key ON occurrences (schedule, key);
CREATE INDEX occurrences_by_time ON occurrences (schedule, due);
CREATE INDEX occurrences_by_outcome ON occurrences (schedule, outcome, due);
CREATE INDEX occurrences_by_file ON occurrences (schedule, file) WHERE file <> '';
CREATE INDEX occurrences_by_run ON occurrences (run) WHERE run <> 0;
CREATE INDEX occurrences_claimed ON occurrences (server) WHERE outcome = 'starting';
CREATE INDEX occurrences_to_review ON occurrences (id) WHERE NOT reviewed;
CREATE INDEX occurrences_maybe_late ON occurrences (schedule, due) WHERE ` + mayBeLate + `;
CREATE TABLE notifications (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	key        TEXT NOT NULL UNIQUE,
	schedule   TEXT NOT NULL,
	message    TEXT NOT NULL,
	settled    BOOLEAN NOT NULL DEFAULT false,
	attempts   INTEGER NOT NULL DEFAULT 0,
	server     INTEGER NOT NULL DEFAULT 0,
	not_before INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX notifications_to_send ON notifications (id) WHERE NOT settled;
CREATE TABLE servers (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	host    TEXT NOT NULL,
	pid     INTEGER NOT NULL,
	started INTEGER NOT NULL,
	serving BOOLEAN NOT NULL
);
CREATE TRIGGER occurrence_follows_its_run AFTER UPDATE OF status ON runs BEGIN
	UPDATE occurrences SET outcome = new.status, reviewed = new.status = 'running',
		reason = CASE WHEN json_valid(new.report) THEN coalesce(new.report ->> '$.error.message', '') ELSE '' END
	WHERE run = new.id AND run <> 0;
END;
CREATE TRIGGER success_queues_followers AFTER UPDATE OF status ON runs
WHEN new.status = 'succeeded' AND old.status <> 'succeeded' AND new.kind = 'run' BEGIN
	INSERT INTO occurrences (schedule, key, due, day, after_run, outcome)
	SELECT name, 'run ' || new.id, unixepoch(), coalesce(new.report ->> '$.variables.today', ''), new.id, 'queued' FROM schedules
	WHERE CASE WHEN document ->> 'after_script' = new.script AND coalesce(document ->> 'environment', '') = new.environment
		THEN new.setup ->> 'OneOff' IS NOT true END;
END;
`
