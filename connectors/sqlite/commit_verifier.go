package sqlite

import (
	"context"
	"os"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const markerSchema = "stevedore_witness"

// TransactionID attaches the notebook and marks it. SQLite commits attached files as one, unless the database has a write-ahead log.
func (s *session) TransactionID(ctx context.Context, markerPath string) (string, error) {
	if err := os.WriteFile(markerPath, nil, 0o600); err != nil {
		return "", errcode.ProjectFailed.Errorf("cannot write beside the project: %w", err)
	}
	mode, err := s.list(ctx, "PRAGMA main.journal_mode")
	if err != nil {
		return "", err
	}
	s.hasMarker = true
	return mode[0] + " " + markerPath, s.run(ctx, "ATTACH "+literal(record.TextValue(markerPath))+" AS "+markerSchema+"; PRAGMA "+markerSchema+".user_version = 1")
}

func (*session) Committed(ctx context.Context, transactionID string) (bool, error) {
	mode, path, _ := strings.Cut(transactionID, " ")
	if _, err := os.Stat(path); err != nil {
		return false, errcode.CommitUnknown.Errorf("the run ended during a commit, and the file that tells how is gone: %s", path)
	}
	markerPath := &session{path: path, readOnly: true}
	if err := markerPath.connect(ctx, false); err != nil {
		return false, err
	}
	defer markerPath.Close()
	version, err := markerPath.list(ctx, "PRAGMA user_version")
	if err != nil {
		return false, err
	}
	if marked := version[0] == "1"; marked || mode != "wal" { // with a log, the database commits first
		return marked, nil
	}
	return false, errcode.CommitUnknown.Errorf("the run ended during a commit, and a SQLite database in WAL mode cannot tell whether it took effect")
}
