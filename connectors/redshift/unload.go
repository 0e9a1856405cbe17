package redshift

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/sqlscan"
)

const readsDirectly = "reading directly and not through S3, because "

// Unload has the server write Parquet, since its text formats cut the digits of floats.
func (s *session) Unload(ctx context.Context, unload connectors.Unload, use func([][]byte) error) error {
	scanned := sqlscan.Scan(unload.Query, s.Dialect())
	fields, err := s.Fields(ctx, unload.Query)
	if err != nil {
		return err
	}

	reason, err := s.whyCannotUnload(ctx, scanned, fields)
	if err != nil {
		return err
	}

	if reason != "" {
		unload.Log(slog.LevelInfo, readsDirectly+reason)
		return s.Read(ctx, unload.Query, unload.Schema, use)
	}

	transferStore, folder, err := newFolder(unload.Store)
	if err != nil {
		return err
	}
	defer deleteFolder(ctx, unload, folder)

	access, err := transferStore.Credentials(ctx)
	if err != nil {
		return err
	}

	expected, err := s.runUnload(ctx, s.unloadCommand(unload.Query, folder, access, scanned.Has("ORDER")))
	if err != nil {
		return err
	}

	files, err := unload.Store.List(ctx, folder)
	if err != nil {
		return err
	}

	unload.Log(slog.LevelInfo, fmt.Sprintf("unloaded to %s; rows: %d, files: %d", folder, expected, len(files)))

	// The names end in a number, which may outgrow its zeros.
	slices.SortStableFunc(files, func(a, b connectors.Object) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	var found int64
	for _, file := range files {
		rows, err := readUnloaded(ctx, unload.Store, file, fields, use)
		if err != nil {
			return err
		}
		found += rows
	}

	if found != expected {
		return errcode.Unbalanced.Errorf("Redshift unloaded %d rows, and the files in %s held %d; "+
			"does anything else move or delete files there?", expected, folder, found)
	}

	return nil
}

// whyCannotUnload returns why UNLOAD could not give a query's rows exactly, or nothing.
func (c *conn) whyCannotUnload(ctx context.Context, query sqlscan.Statement, fields []pgconn.FieldDescription) (string, error) {
	if query.Has("LIMIT") || query.Has("TOP") {
		return "UNLOAD takes no LIMIT", nil
	}

	hasInstants := false
	for _, field := range fields {
		if decoderOf(field) == nil {
			return fmt.Sprintf("UNLOAD cannot write the type of the column %q to Parquet", field.Name), nil
		}
		hasInstants = hasInstants || field.DataTypeOID == pgtype.TimestamptzOID
	}

	if !hasInstants {
		return "", nil
	}

	zone, err := c.Exec(ctx, "SELECT current_setting('timezone')")
	if err != nil || strings.EqualFold(zone.First.Text, "UTC") {
		return "", err
	}

	return "UNLOAD leaves out the offset of a TIMESTAMPTZ, and the session's time zone is not UTC", nil
}

func (c *conn) unloadCommand(query, folder string, access connectors.StoreCredentials, isOrdered bool) string {
	quote := c.quoting.quote
	command := fmt.Sprintf("UNLOAD (%s) TO %s %s FORMAT AS PARQUET MAXFILESIZE 256 MB",
		quote(query+"\n"), quote(folder), c.quoting.access(access))
	switch {
	case access.KMSKey != "":
		command += " KMS_KEY_ID " + quote(access.KMSKey) + " ENCRYPTED"
	case access.UsesKMS:
		command += " ENCRYPTED AUTO"
	}

	if isOrdered {
		command += " PARALLEL OFF"
	}

	return command
}

// runUnload returns the rows that the server wrote.
func (c *conn) runUnload(ctx context.Context, command string) (int64, error) {
	if err := c.Exposure.CheckStatement(command); err != nil {
		return 0, err
	}
	if err := c.sendWithKeys(ctx, command); err != nil {
		return 0, adviseOnExpiry(pgwire.Classify(ctx, err))
	}
	return c.rowsMoved(ctx, unloadedCount, "pg_last_unload_count()")
}

// deleteFolder lists the files again, since an UNLOAD that failed may have written some.
func deleteFolder(ctx context.Context, unload connectors.Unload, folder string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	files, err := unload.Store.List(ctx, folder)
	if err == nil {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = file.Path
		}
		err = unload.Store.Delete(ctx, paths)
	}

	if err != nil {
		warnOfLeftFiles(unload.Log, folder, err)
	}
}
