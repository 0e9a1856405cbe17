package projectstore

import (
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// plainCopy opens a copy of the one file, as cp or git would make it.
func plainCopy(t *testing.T, s *Store) *Store {
	t.Helper()
	// Another process reads it, since closing the file here would drop this one's locks on it.
	path := filepath.Join(t.TempDir(), "copy.stv")
	require.NoError(t, exec.CommandContext(t.Context(), "cp", s.Path(), path).Run())
	copied, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = copied.Close() })
	return copied
}

func contentsOf(t *testing.T, s *Store) []any {
	scripts, scriptsErr := s.Scripts.Names()
	connections, connectionsErr := s.Connections.All()
	sources, sourcesErr := s.Sources.All()
	environments, environmentsErr := s.Environments.All()
	days, daysErr := s.Runs.KeepDays()
	require.NoError(t, errors.Join(scriptsErr, connectionsErr, sourcesErr, environmentsErr, daysErr))
	return []any{scripts, connections, sources, environments, days}
}

func TestEverySaveIsInTheFileItselfWhileARunAndAListingGoOn(t *testing.T) {
	s := newStore(t)
	other, err := Open(s.Path())
	require.NoError(t, err)
	defer other.Close()
	run, err := other.Runs.Start(Run{Script: "a"})
	require.NoError(t, err)
	require.NoError(t, run.SaveReject(record.Reject{Line: 1}, 1))
	require.NoError(t, run.SaveReject(record.Reject{Line: 2}, 1))
	_, err = run.BeginCommit(nil, nil, nil)
	require.NoError(t, err)

	require.NoError(t, other.Rejects.Each(RejectQuery{Run: run.ID}, 0, -1, func(Reject) error {
		for _, save := range []func() error{
			func() error { _, err := s.Scripts.Save("a", []byte("{}")); return err },
			func() error { return s.Scripts.Rename("a", "b") },
			func() error { return s.Connections.Save(Connection{Name: "c", URL: "sqlite:c.db"}) },
			func() error { return s.Sources.Save("s", []byte("{}")) },
			func() error { return s.Environments.Save(Environment{Name: "e"}) },
			func() error { return s.Runs.SetKeepDays(30) },
			func() error { return s.Scripts.Delete("b") },
			func() error { return s.Connections.Delete("c") },
			func() error { return s.Sources.Delete("s") },
			func() error { return s.Environments.Delete("e") },
		} {
			require.NoError(t, run.Log(LogLine{Message: "at work"}))
			require.NoError(t, save())
			require.Equal(t, contentsOf(t, s), contentsOf(t, plainCopy(t, s)))
		}

		return nil
	}))
	require.NoError(t, run.Finish(succeeded, []byte("{}")))
	ended, err := plainCopy(t, s).Runs.Get(run.ID)
	require.NoError(t, err)
	require.Equal(t, succeeded, ended.Status)
}

func TestASaveThatAnotherProgramHoldsUpSaysSo(t *testing.T) {
	defer func(usual time.Duration) { checkpointWait = usual }(checkpointWait)
	checkpointWait = 0
	s := newStore(t)
	foreign, err := sql.Open("sqlite3", dataSourceName(s.Path(), 0, ""))
	require.NoError(t, err)
	defer foreign.Close()
	reading, err := foreign.Begin()
	require.NoError(t, err)
	require.NoError(t, reading.QueryRow("SELECT count(*) FROM scripts").Scan(new(int)))

	_, err = s.Scripts.Save("a", []byte("{}"))
	require.True(t, errcode.SaveIncomplete.Is(err), "%v", err)
	require.NoError(t, reading.Rollback())
	revision, err := s.Scripts.Save("a", []byte("{}"))
	require.NoError(t, err)
	require.Equal(t, 1, revision)
	_, err = plainCopy(t, s).Scripts.Latest("a")
	require.NoError(t, err)
}

func TestANewProjectAndItsFilesAreTheOwnersAlone(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"empty.stv", "old-backup.stv"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}

	for _, name := range []string{"new.stv", "empty.stv"} {
		s, err := OpenOrCreate(filepath.Join(dir, name))
		require.NoError(t, err)
		defer s.Close()
		_, err = s.Runs.Start(Run{Script: "a"})
		require.NoError(t, err)
		require.NoError(t, s.Backup(t.Context(), filepath.Join(dir, "old-backup.stv")))
		require.NoError(t, s.Backup(t.Context(), filepath.Join(dir, "copy.stv")))
	}

	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 2*4+2, "each project has a log, its index and a lock")
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm(), entry.Name())
	}
}

func TestAProjectThatWasSharedStaysShared(t *testing.T) {
	s := newStore(t)
	require.NoError(t, s.Close())
	require.NoError(t, os.Chmod(s.Path(), 0o660))
	again, err := OpenOrCreate(s.Path())
	require.NoError(t, err)
	defer again.Close()
	info, err := os.Stat(s.Path())
	require.NoError(t, err)
	require.EqualValues(t, 0o660, info.Mode().Perm())
}

func TestABackupReplacesOnlyAProjectThatIsNotOpen(t *testing.T) {
	s, other := newStore(t), newStore(t)
	_, err := s.Scripts.Save("a", []byte("{}"))
	require.NoError(t, err)
	_, err = other.Scripts.Names()
	require.NoError(t, err)
	text := filepath.Join(t.TempDir(), "orders.csv")
	require.NoError(t, os.WriteFile(text, []byte("id\n1\n"), 0o600))
	require.ErrorContains(t, s.Backup(t.Context(), s.Path()), "is the project itself")
	require.ErrorContains(t, s.Backup(t.Context(), text), "is not a Stevedore project")
	require.ErrorContains(t, s.Backup(t.Context(), other.Path()), "another program has it open")

	require.NoError(t, other.Close())
	require.NoError(t, s.Backup(t.Context(), other.Path()))
	require.Equal(t, contentsOf(t, s), contentsOf(t, plainCopy(t, other)))
}

func TestHeldRowsStayOnlyWithARunThatCanGoOn(t *testing.T) {
	s := newStore(t)
	for status, want := range map[string]int{succeeded: 0, incomplete: 0, "failed": 1} {
		run, err := s.Runs.Start(Run{Script: "a"})
		require.NoError(t, err)
		require.NoError(t, run.HoldRows("stage", "link", []byte("rows")))
		require.NoError(t, run.Finish(status, []byte("{}")))
		batches := 0
		require.NoError(t, run.HeldRows("stage", "link", func([]byte) error { batches++; return nil }))
		require.Equal(t, want, batches, status)
	}
}
