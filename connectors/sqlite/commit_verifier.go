package sqlite

import (
	"context"
	"os"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const markerSchema = "stevedore_marker"

// TransactionID attaches an empty database as a marker file, and changes it in the open transaction. SQLite commits
// attached files as one, so the marker shows whether the commit took effect, unless the database has a write-ahead log.
func (s *session) TransactionID(ctx context.Context, markerPath string) (string, error) {
	if err := os.WriteFile(markerPath, nil, 0o600); err != nil {
		return "", errcode.ProjectFailed.Errorf("cannot write beside the project: %w", err)
	}
	mode, err := s.list(ctx, "PRAGMA main.journal_mode")
	if err != nil {
		return "", err
	}
	s.hasMarker = true
	attach := "ATTACH " + literal(record.TextValue(markerPath)) + " AS " + markerSchema
	err = s.run(ctx, attach+"; PRAGMA "+markerSchema+".user_version = 1")
	return mode[0] + " " + markerPath, err
}

func (*session) Committed(ctx context.Context, transactionID string) (bool, error) {
	mode, path, _ := strings.Cut(transactionID, " ")
	if _, err := os.Stat(path); err != nil {
		return false, errcode.CommitUnknown.Errorf("the run ended during a commit, and the file that tells how is gone: %s", path)
	}

	marker := &session{path: path, readOnly: true}
	if err := marker.connect(ctx, false); err != nil {
		return false, err
	}
	defer marker.Close()

	version, err := marker.list(ctx, "PRAGMA user_version")
	if err != nil {
		return false, err
	}
	if marked := version[0] == "1"; marked || mode != "wal" { // with a log, the database commits first
		return marked, nil
	}

	return false, errcode.CommitUnknown.Errorf(
		"the run ended during a commit, and a SQLite database in WAL mode cannot tell whether it took effect")
}
