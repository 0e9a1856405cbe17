package commit_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/secret"
)

// events is what the databases and the project were asked to do, in order.
type events []string

func (e *events) add(text string) { *e = append(*e, text) }

// database is a session whose Commit returns a chosen error.
type database struct {
	connectors.Session
	name      string
	events    *events
	commitErr error
}

func (*database) Dialect() connectors.Dialect { return connectors.Dialect{} }
func (*database) Begin(context.Context) error { return nil }

func (d *database) Commit(context.Context) error {
	d.events.add("commit " + d.name)
	return d.commitErr
}

func (d *database) Close() error {
	d.events.add("close " + d.name)
	return nil
}

// fixture is the host and the project of a transaction.
type fixture struct {
	connect.Host
	history.Discard
	events     events
	commitErrs map[string]error // by connection
	pending    []byte

	counts account.Run
	tx     *commit.Transaction
}

func newFixture(commitErrs map[string]error) *fixture {
	f := &fixture{commitErrs: commitErrs}
	coordinator := &commit.Coordinator{
		Pool:         connect.NewPool(connect.NewOpener(f, connect.Options{})),
		Log:          f,
		BeforeCommit: func() error { return nil },
	}
	f.tx = coordinator.NewTransaction()
	return f
}

func (*fixture) IsProject(string) bool { return false }

func (f *fixture) Connection(_ context.Context, name string) (*connectors.Driver, string, error) {
	open := func(context.Context, connectors.Endpoint) (connectors.Session, error) {
		return &database{name: name, events: &f.events, commitErr: f.commitErrs[name]}, nil
	}
	return &connectors.Driver{Open: open}, "test://" + name, nil
}

func (f *fixture) BeginCommit(pending []byte, _ map[string][]byte, _ []runrecord.Write) (int64, error) {
	f.pending = pending
	f.events.add("pending")
	return 1, nil
}

func (f *fixture) EndCommit(_ int64, committed bool) error {
	f.events.add(fmt.Sprint("ended ", committed))
	return nil
}

func (f *fixture) SettleMark(_ int64, committed bool) error {
	f.events.add(fmt.Sprint("mark ", committed))
	return nil
}

// join adds a target that has written one row.
func (f *fixture) join(id string) *commit.Participant {
	p := &commit.Participant{NodeRef: runreport.NodeRef{ID: id}, Writes: true, IsInTransaction: true, OnRollBack: func() {}}
	p.Counts = f.counts.NewScript("").NewNode(id, account.Role{IsTarget: true, HasNoInlet: true})
	p.Counts.Count(components.Written, 1)
	f.tx.Join(p)
	return p
}

func (f *fixture) load(t *testing.T, connection string) *commit.Participant {
	p := f.join(connection)
	require.NoError(t, f.tx.UseSession(t.Context(), p, connection, func(connectors.Session) error { return nil }))
	return p
}

func (f *fixture) writeFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "out.csv")
	file, err := f.tx.CreateFile(f.join("file"), path)
	require.NoError(t, err)
	_, err = io.WriteString(file, "rows")
	require.NoError(t, err)
	return path
}

func TestEachWayThatACommitCanEnd(t *testing.T) {
	refused := errcode.CommitFailed.Errorf("refused")
	for name, test := range map[string]struct {
		commitErrs map[string]error
		status     runreport.Status
		counts     runreport.Counts
		events     events
	}{
		"all commit": {
			nil, runreport.Succeeded, runreport.Counts{Read: 3, Loaded: 3},
			events{"pending", "commit a", "mark true", "commit b", "ended true"},
		},
		"the first is refused": {
			map[string]error{"a": refused}, runreport.Failed, runreport.Counts{Read: 3, RolledBack: 3},
			events{"pending", "commit a", "mark false", "ended false", "close a", "close b"},
		},
		"the second is refused": {
			map[string]error{"b": refused}, runreport.Partial, runreport.Counts{Read: 3, Loaded: 1, RolledBack: 2},
			events{"pending", "commit a", "mark true", "commit b", "close b"},
		},
		"a reply is lost": {
			map[string]error{"a": io.ErrUnexpectedEOF}, runreport.Unknown, runreport.Counts{Read: 3, InDoubt: 1, RolledBack: 2},
			events{"pending", "commit a", "close a", "close b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(test.commitErrs)
			f.tx.AddMark(&commit.Mark{Writer: f.load(t, "a"), Store: func(history.PendingMark) (int64, error) { return 7, nil }})
			f.load(t, "b")
			path := f.writeFile(t)

			require.Equal(t, test.status, runreport.StatusAfter(f.tx.Commit(t.Context())))
			require.Equal(t, test.events, f.events)
			require.Equal(t, test.counts, f.counts.Summary(true).Counts)
			_, missing := os.Stat(path)
			require.Equal(t, test.status == runreport.Succeeded, missing == nil)
		})
	}
}

func TestACancelledCommitSendsNoCommitAndLeavesNoFile(t *testing.T) {
	f := newFixture(nil)
	f.load(t, "a")
	path := f.writeFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	require.ErrorIs(t, f.tx.Commit(ctx), runreport.ErrCancelled)
	require.Equal(t, events{"close a"}, f.events)
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestRecoveryAsksAPersonWhereTheDatabaseCannotTellAndThenFinishesTheFiles(t *testing.T) {
	f := newFixture(map[string]error{"a": io.ErrUnexpectedEOF})
	f.load(t, "a")
	path := f.writeFile(t)
	require.Error(t, f.tx.Commit(t.Context()))

	recovery := commit.Recovery{Host: f, Secrets: &secret.Redactor{}}
	_, err := recovery.Committed(t.Context(), f.pending)
	require.ErrorContains(t, err, "--assume committed")
	require.NoFileExists(t, path)

	recovery.Verdict = commit.AssumeCommitted
	committed, err := recovery.Committed(t.Context(), f.pending)
	require.NoError(t, err)
	require.True(t, committed)
	require.FileExists(t, path)
}
