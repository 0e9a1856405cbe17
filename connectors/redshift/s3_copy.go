package redshift

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi/copyreport"
)

// mostErrors is the highest MAXERROR. The node's own error policy decides what is too many.
const mostErrors = 100_000

// copy loads the parts, and returns the rows that the server took.
func (l *s3Loader) copy(ctx context.Context, refuse func(connectors.Refusal)) (int64, error) {
	if l.staged == 0 {
		return 0, nil
	}

	manifest, err := l.finishUploads(ctx)
	if err != nil {
		return 0, err
	}

	l.log(slog.LevelInfo, fmt.Sprintf("staged in %s for one COPY; compressed parts: %d", l.folder, len(l.parts)))
	options := "MANIFEST GZIP"
	if l.into.hasIdentity() {
		options += " EXPLICIT_IDS"
	}

	run, err := l.run(ctx, l.into, manifest, options)
	if err != nil {
		return 0, err
	}
	if warning := run.QueryIDWarning(); warning != "" {
		l.log(slog.LevelWarn, warning)
	}
	if run.failure == nil && run.Accepted == l.staged {
		return run.Accepted, nil
	}

	errorRows, err := l.errorRowsOf(ctx, run)
	if err == nil {
		err = l.refuseErrorRows(ctx, errorRows, refuse)
	}

	err = cmp.Or(adviseOnExpiry(run.failure), err, run.Unlisted)
	if err == nil && l.session.tx.isRolledBack {
		err = errcode.ErrorsUnlisted.Errorf(
			"Redshift listed the refused rows only after a rollback, so nothing was committed; mend or remove them, and run again")
	}

	return run.Accepted, err
}

func (l *s3Loader) finishUploads(ctx context.Context) (manifestPath string, err error) {
	if l.parts[len(l.parts)-1].hasLines {
		err = l.endPart()
	}
	if uploadErr := l.uploads.Wait(); uploadErr != nil {
		return "", uploadErr
	}
	if err != nil {
		return "", err
	}

	type entry struct {
		URL       string `json:"url"`
		Mandatory bool   `json:"mandatory"` // or a missing file would be skipped
	}
	var entries []entry
	l.parts = l.parts[:len(l.parts)-1]
	for _, p := range l.parts {
		entries = append(entries, entry{p.path, true})
	}

	manifest, _ := json.Marshal(map[string][]entry{"entries": entries})
	return l.put(ctx, "manifest.json", manifest)
}

func (l *s3Loader) run(ctx context.Context, into destination, path, options string) (*copyRun, error) {
	access, err := l.source.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	quote := l.session.quoting.quote
	return l.session.runCopy(ctx, fmt.Sprintf("COPY %s FROM %s %s %s FORMAT AS CSV NULL AS %s MAXERROR %d COMPUPDATE OFF",
		into, quote(path), l.session.quoting.access(access), options, quote(l.null), mostErrors))
}

// errorRowsOf reads a COPY's error rows. If they do not show, the load is lost anyway, so it rolls back and looks again.
func (l *s3Loader) errorRowsOf(ctx context.Context, run *copyRun) (errorRows []errorRow, err error) {
	keep := func(row copyreport.Row) error {
		// The view cuts a long path, and then no part matches.
		at := slices.IndexFunc(l.parts, func(p part) bool { return p.path == row.Text(copyreport.File) })
		errorRows = append(errorRows, errorRow{
			part: at, line: int(row.Int(copyreport.Line)), column: row.Text(copyreport.ColumnName), reason: row.Err(),
		})
		return nil
	}
	if run.failure == nil {
		run.HasErrors = true
		run.Errors = max(run.Errors, l.staged-run.Accepted)
		if err := l.session.listErrors(ctx, run, keep); err != nil || run.Unlisted == nil {
			return errorRows, err
		}
	}

	if err := l.session.rollBack(ctx); err != nil || !run.HasErrors {
		return nil, err
	}

	errorRows = nil
	run.Listed = 0
	run.Unlisted = nil
	err = l.session.listErrors(ctx, run, keep)
	return errorRows, err
}
