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
func (st *s3Loader) copy(ctx context.Context, refuse func(connectors.Refusal)) (int64, error) {
	if st.staged == 0 {
		return 0, nil
	}
	manifest, err := st.finishUploads(ctx)
	if err != nil {
		return 0, err
	}
	st.log(slog.LevelInfo, fmt.Sprintf("staged in %s for one COPY; compressed parts: %d", st.folder, len(st.parts)))
	options := "MANIFEST GZIP"
	if st.into.hasIdentity() {
		options += " EXPLICIT_IDS"
	}
	run, err := st.run(ctx, st.into, manifest, options)
	if err != nil {
		return 0, err
	}
	if warning := run.QueryIDWarning(); warning != "" {
		st.log(slog.LevelWarn, warning)
	}
	if run.failure == nil && run.Accepted == st.staged {
		return run.Accepted, nil
	}
	errorRows, err := st.errorRowsOf(ctx, run)
	if err == nil {
		err = st.refuseErrorRows(ctx, errorRows, refuse)
	}
	err = cmp.Or(adviseOnExpiry(run.failure), err, run.Unlisted)
	if err == nil && st.session.tx.isRolledBack {
		err = errcode.ErrorsUnlisted.Errorf("Redshift listed the refused rows only after a rollback, so nothing was committed; mend or remove them, and run again")
	}
	return run.Accepted, err
}

func (st *s3Loader) finishUploads(ctx context.Context) (manifestPath string, err error) {
	if st.parts[len(st.parts)-1].hasLines {
		err = st.endPart()
	}
	err = cmp.Or(st.uploads.Wait(), err)
	if err != nil {
		return "", err
	}
	type entry struct {
		URL       string `json:"url"`
		Mandatory bool   `json:"mandatory"` // or a missing file would be skipped
	}
	var entries []entry
	st.parts = st.parts[:len(st.parts)-1]
	for _, p := range st.parts {
		entries = append(entries, entry{p.path, true})
	}
	manifest, _ := json.Marshal(map[string][]entry{"entries": entries})
	return st.put(ctx, "manifest.json", manifest)
}

func (st *s3Loader) run(ctx context.Context, into destination, path, options string) (*copyRun, error) {
	access, err := st.source.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	quote := st.session.quoting.quote
	return st.session.runCopy(ctx, fmt.Sprintf("COPY %s FROM %s %s %s FORMAT AS CSV NULL AS %s MAXERROR %d COMPUPDATE OFF",
		into, quote(path), st.session.quoting.access(access), options, quote(st.null), mostErrors))
}

// errorRowsOf reads a COPY's error rows. If they do not show, the load is lost anyway, so it rolls back and looks again.
func (st *s3Loader) errorRowsOf(ctx context.Context, run *copyRun) (errorRows []errorRow, err error) {
	keep := func(row copyreport.Row) error {
		// The view cuts a long path, and then no part matches.
		at := slices.IndexFunc(st.parts, func(p part) bool { return p.path == row.Text(copyreport.File) })
		errorRows = append(errorRows, errorRow{part: at, line: int(row.Int(copyreport.Line)), column: row.Text(copyreport.ColumnName), reason: row.Err()})
		return nil
	}
	if run.failure == nil {
		run.HasErrors, run.Errors = true, max(run.Errors, st.staged-run.Accepted)
		if err := st.session.listErrors(ctx, run, keep); err != nil || run.Unlisted == nil {
			return errorRows, err
		}
	}
	if err := st.session.rollBack(ctx); err != nil || !run.HasErrors {
		return nil, err
	}
	errorRows = nil
	run.Listed = 0
	run.Unlisted = nil
	err = st.session.listErrors(ctx, run, keep)
	return errorRows, err
}
