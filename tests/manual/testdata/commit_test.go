package main

import (
	"os"
	"path/filepath"
	"testing"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// This test is copied beside the connector of docs/extending.md.

func TestACommitIsRefusedOrUnknown(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "test.db")
	must(os.WriteFile(path, nil, 0o600))
	session, err := liteDriver.Open(t.Context(), connectors.Endpoint{URL: "lite:" + path})
	must(err)

	for _, statement := range []string{
		"PRAGMA foreign_keys = ON",
		"CREATE TABLE t (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES t DEFERRABLE INITIALLY DEFERRED)",
	} {
		_, err = session.Exec(t.Context(), statement)
		must(err)
	}
	must(session.Begin(t.Context()))
	_, err = session.Exec(t.Context(), "INSERT INTO t VALUES (1, 2)")
	must(err)
	if err := session.Commit(t.Context()); !errcode.CommitFailed.Is(err) {
		t.Errorf("a commit that breaks a deferred key gave %v", err)
	}

	must(session.Close())
	if err := session.Commit(t.Context()); !errcode.CommitUnknown.Is(err) {
		t.Errorf("a commit on a connection that is gone gave %v", err)
	}
}
