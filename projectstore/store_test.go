package projectstore

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

func newStore(t *testing.T) *Store {
	s, err := OpenOrCreate(filepath.Join(t.TempDir(), "odd ?#% name.stv"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestAForeignOrNewerFileIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	text := filepath.Join(dir, "text.stv")
	database := filepath.Join(dir, "other.stv")
	require.NoError(t, os.WriteFile(text, []byte("id,name\n1,this is no database at all\n"), 0o600))
	db, err := sql.Open("sqlite3", database)
	require.NoError(t, err)
	_, err = db.Exec("CREATE TABLE scripts (x)")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	newer := newStore(t)
	require.NoError(t, newer.db.exec("PRAGMA user_version = 99"))
	require.NoError(t, newer.Close())

	for path, kind := range map[string]*errcode.Kind{
		text:         errcode.NotAProject,
		database:     errcode.NotAProject,
		newer.Path(): errcode.NewerFormat,
	} {
		before, err := os.ReadFile(path)
		require.NoError(t, err)
		_, err = OpenOrCreate(path)
		require.True(t, kind.Is(err), "%v", err)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, before, after)
	}
}

func TestAMigrationAppliesWholeOrNotAtAll(t *testing.T) {
	s := newStore(t)
	_, err := s.Scripts.Save("kept", []byte("{}"))
	require.NoError(t, err)
	next := append(slices.Clone(migrations), "ALTER TABLE scripts ADD COLUMN colour")
	require.Error(t, s.db.migrate(append(slices.Clone(next), "NOT SQL")))
	require.Error(t, s.db.exec("SELECT colour FROM scripts"))
	require.NoError(t, s.db.migrate(next))
	require.NoError(t, s.db.exec("SELECT colour FROM scripts"))
	_, err = s.Scripts.Latest("kept")
	require.NoError(t, err)
}

func TestOnlyAChangeMakesARevision(t *testing.T) {
	s := newStore(t)
	for i, document := range []string{"one", "one", "two"} {
		revision, err := s.Scripts.Save("a", []byte(document))
		require.NoError(t, err)
		require.Equal(t, max(1, i), revision)
	}
	require.NoError(t, s.Scripts.Rename("a", "b"))
	revisions, err := s.Scripts.Revisions("b", -1)
	require.NoError(t, err)
	require.Equal(t, []string{"two", "one"}, []string{string(revisions[0].Document), string(revisions[1].Document)})
}

func TestACopyHoldsRunsWithTheirErrorData(t *testing.T) {
	s := newStore(t)
	recording, err := s.Runs.Start(Run{Script: "a"})
	require.NoError(t, err)
	rejects := []record.Reject{
		{File: "a.csv", Line: 9, Row: []*string{nil, new("")}},
		{File: "a.csv", Line: 2, Raw: "1,x", Mark: [2]int{2, 3}},
	}
	for _, reject := range rejects {
		require.NoError(t, recording.SaveReject(reject, 1))
	}

	require.NoError(t, recording.Finish("succeeded", []byte("{}")))

	path := filepath.Join(t.TempDir(), "copy.stv")
	require.NoError(t, s.Backup(t.Context(), path))
	copied, err := Open(path)
	require.NoError(t, err)
	defer copied.Close()
	var found []record.Reject
	require.NoError(t, copied.Rejects.Each(RejectQuery{Run: recording.ID}, 0, -1, func(r Reject) error {
		found = append(found, r.Reject)
		return nil
	}))
	require.Equal(t, []record.Reject{rejects[1], rejects[0]}, found)
}

func TestARunIsInterruptedOnlyOnceItsProcessIsGone(t *testing.T) {
	s := newStore(t)
	recording, err := s.Runs.Start(Run{Script: "a"})
	require.NoError(t, err)
	link := filepath.Join(t.TempDir(), "link.stv")
	require.NoError(t, os.Symlink(s.Path(), link))
	linked, err := Open(link)
	require.NoError(t, err)
	defer linked.Close()
	for _, want := range []string{running, interrupted} {
		run, err := linked.Runs.Get(recording.ID)
		require.NoError(t, err)
		require.Equal(t, want, run.Status)
		require.NoError(t, recording.lock.Unlock())
	}
}

func TestAProjectKilledWhileItWasCreatedIsCreatedAgain(t *testing.T) {
	live := filepath.Join(t.TempDir(), "p.stv")
	killed := filepath.Join(t.TempDir(), "p.stv")
	db, err := sql.Open("sqlite3", live)
	require.NoError(t, err)
	defer db.Close()
	// More than the cache holds, so that the file is half written and its journal is needed.
	_, err = db.Exec("PRAGMA cache_size = 1; BEGIN; CREATE TABLE half AS SELECT zeroblob(200000)")
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(filepath.Dir(killed), os.DirFS(filepath.Dir(live))))

	s, err := OpenOrCreate(killed)
	require.NoError(t, err)
	defer s.Close()
	_, err = s.Runs.Start(Run{Script: "a"})
	require.NoError(t, err)
}
