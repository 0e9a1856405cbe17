package projectstore

// runListSchema is the part of format 4 that lists runs quickly.
//
// A row of runs holds a script and a report, so a list reads the narrow run_summaries instead, which triggers keep in step.
// The view report_figures picks a summary's figures out of a report. One that is missing or damaged gives zeros.
const runListSchema = `
CREATE TABLE run_summaries (
	run             INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
	kind            TEXT NOT NULL,
	parent          INTEGER NOT NULL,
	script          TEXT NOT NULL,
	environment     TEXT NOT NULL,
	started         TIMESTAMP NOT NULL,
	status          TEXT NOT NULL,
	attempt         INTEGER NOT NULL DEFAULT 1,
	attempt_started TIMESTAMP NOT NULL,
	cancelled_from  TEXT NOT NULL DEFAULT '',
	progress        REAL NOT NULL DEFAULT 0,
	has_report      BOOLEAN NOT NULL DEFAULT false,
	seconds         REAL NOT NULL DEFAULT 0,
	read            INTEGER NOT NULL DEFAULT 0,
	copied          INTEGER NOT NULL DEFAULT 0,
	loaded          INTEGER NOT NULL DEFAULT 0,
	rejected        INTEGER NOT NULL DEFAULT 0,
	filtered        INTEGER NOT NULL DEFAULT 0,
	consumed        INTEGER NOT NULL DEFAULT 0,
	rolled_back     INTEGER NOT NULL DEFAULT 0,
	unattempted     INTEGER NOT NULL DEFAULT 0,
	in_doubt        INTEGER NOT NULL DEFAULT 0,
	error           TEXT NOT NULL DEFAULT '',
	failed_node     TEXT NOT NULL DEFAULT ''
);
CREATE INDEX run_summaries_by_script ON run_summaries (script);
CREATE INDEX run_summaries_by_start ON run_summaries (started);
CREATE INDEX open_rejects_by_run ON rejects (run) WHERE state = 'open';

CREATE VIEW report_figures AS SELECT id, has_report,
	coalesce(report ->> 'seconds', 0) AS seconds,
	coalesce(report ->> 'read', 0) AS read,
	coalesce(report ->> 'copied', 0) AS copied,
	coalesce(report ->> 'loaded', 0) AS loaded,
	coalesce(report ->> 'rejected', 0) AS rejected,
	coalesce(report ->> 'filtered', 0) AS filtered,
	coalesce(report ->> 'consumed', 0) AS consumed,
	coalesce(report ->> 'rolled_back', 0) AS rolled_back,
	coalesce(report ->> 'unattempted', 0) AS unattempted,
	coalesce(report ->> 'in_doubt', 0) AS in_doubt,
	coalesce(report ->> '$.error.message', '') AS error,
	coalesce(
		(SELECT min(key) FROM json_each(report, '$.nodes') WHERE value ->> 'status' = 'failed'),
		(SELECT min(key) FROM json_each(report, '$.called') WHERE value ->> 'status' = 'failed'),
		'') AS failed_node
FROM (SELECT id, report <> '' AS has_report, iif(json_valid(report), report, '{}') AS report FROM runs);

INSERT INTO run_summaries (run, kind, parent, script, environment, started, status, attempt_started, ` + reportFigures + `)
SELECT id, kind, coalesce(parent, 0), script, environment, started, status, started, ` + reportFigures + `
FROM runs JOIN report_figures USING (id);

CREATE TRIGGER summarise_new_run AFTER INSERT ON runs BEGIN
	INSERT INTO run_summaries (run, kind, parent, script, environment, started, status, attempt_started)
	VALUES (new.id, new.kind, coalesce(new.parent, 0), new.script, new.environment, new.started, new.status, new.started);
END;
CREATE TRIGGER summarise_changed_run AFTER UPDATE OF script, started, status ON runs BEGIN
	UPDATE run_summaries SET script = new.script, started = new.started, status = new.status WHERE run = new.id;
END;
CREATE TRIGGER summarise_report AFTER UPDATE OF report ON runs BEGIN
	UPDATE run_summaries SET progress = 0, cancelled_from = '',
		(` + reportFigures + `) = (SELECT ` + reportFigures + ` FROM report_figures WHERE id = new.id)
	WHERE run = new.id;
END;
`

// reportFigures is a part of format 4, and so never changes.
const reportFigures = "has_report, seconds, read, copied, loaded, rejected, filtered, consumed, rolled_back, unattempted, in_doubt, " +
	"error, failed_node"
