package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/builtinapi"
	"stevedore/internal/sqltext"
)

// A rehearsal is a run whose sessions never commit, and whose files stay in the temporary folder.

// Rehearsal is what a rehearsal adds to its report, whose counts are then those that a run would have.
type Rehearsal struct {
	SQL       []string `json:"sql"`       // that a run would send
	Unchecked []string `json:"unchecked"` // what could make a run end otherwise
}

const mostListed = 10_000

func (n *node) Rehearsing() bool { return n.execution.run.options.Rehearse }

func (n *node) Unchecked(what string) { n.execution.run.unchecked(n.NodePath() + ": " + what) }

func (r *Run) unchecked(what string) {
	what = fmt.Sprintf("%.300s", r.engine.Secrets.Redact(what))
	r.locked(func() {
		if list := &r.rehearsal.Unchecked; len(*list) < mostListed && !slices.Contains(*list, what) {
			*list = append(*list, what)
		}
	})
}

func (r *Run) wouldSend(statement string) {
	statement = r.engine.Secrets.Redact(statement)
	r.locked(func() {
		if len(r.rehearsal.SQL) < mostListed {
			r.rehearsal.SQL = append(r.rehearsal.SQL, statement)
		}
	})
}

var (
	// definedName finds the table or view that a statement creates, alters or renames another to.
	definedName = regexp.MustCompile(`(?is)(?:^\s*(?:create|alter)\b[\w\s]*?\b(?:table|view)\s+(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?|\brename\s+to\s+|^\s*select\b.*?\binto\s+(?:table\s+)?)` +
		`(?:(?:"[^"]+"|[\w$]+)\.)*("[^"]+"|[\w$]+)`)
	callsProgram = regexp.MustCompile(`(?i)^\s*(do|call|begin|declare|exec|execute)\b`)
	sqlComment   = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/`)
)

func (n *node) SkippedSQL(statement string) {
	run := n.execution.run
	statement = sqlComment.ReplaceAllString(statement, " ")
	run.locked(func() {
		if callsProgram.MatchString(statement) {
			run.undefined = append(run.undefined, "") // it could be any
		}
		for _, match := range definedName.FindAllStringSubmatch(statement, -1) {
			run.undefined = append(run.undefined, strings.ToLower(strings.Trim(match[1], `"`)))
		}
	})
}

func (n *node) MayDefine(table string) bool {
	return n.execution.run.isUndefined(func(name string) bool { return strings.EqualFold(name, table) })
}

func (r *Run) isUndefined(matches func(name string) bool) (is bool) {
	r.locked(func() {
		is = slices.ContainsFunc(r.undefined, func(name string) bool { return name == "" || matches(name) })
	})
	return is
}

var errRehearsalEnds = errors.New("the rehearsal can go no further")

// excuse ends a rehearsal, without a failure, at a table or column that SQL which it did not run may have made.
func (s *stage) excuse(err error) error {
	run := s.execution.run
	if !errcode.TableNotFound.Is(err) && !errcode.ColumnMismatch.Is(err) && !errcode.UnknownColumn.Is(err) {
		return err
	}
	isNamed := func(name string) bool {
		return regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(name) + `($|\W)`).MatchString(err.Error())
	}
	if !run.isUndefined(isNamed) {
		return err
	}
	run.unchecked(fmt.Sprintf("the stage of %s and all that follows it, which need what earlier SQL would make (%v)", s.nodes[0].NodePath(), err))
	return errRehearsalEnds
}

// rehearsalSession lasts from stage to stage in one open transaction, so that each sees what the earlier ones would have loaded.
type rehearsalSession struct {
	connectors.Session
	connectors.Reader
	run           *Run
	blind         bool // it is given no statement at all
	begun, closed bool
}

var _ builtinapi.RehearsalSession = (*rehearsalSession)(nil)

func (r *Run) rehearse(real connectors.Session) connectors.Session {
	s := &rehearsalSession{run: r}
	if rehearser, able := real.(connectors.Rehearser); able {
		s.Session = rehearser.Rehearse(r.unchecked)
	} else {
		s.Session = &blindSession{Session: real, run: r, created: map[connectors.TableName]*connectors.Table{}}
		s.blind = true
	}
	s.Reader = unreadable{}
	for _, session := range []connectors.Session{real, s.Session} {
		if reader, ok := session.(connectors.Reader); ok {
			s.Reader = reader
		}
	}
	return s
}

func (s *rehearsalSession) Begin(ctx context.Context) error {
	if s.begun {
		return nil
	}
	s.begun = true
	return s.Session.Begin(ctx)
}

func (*rehearsalSession) Commit(context.Context) error { return nil }

func (s *rehearsalSession) Close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	return s.Session.Close()
}

func (s *rehearsalSession) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	s.run.wouldSend(statement)
	if s.Runs(statement) {
		return s.Session.Exec(ctx, statement)
	}
	return connectors.Result{First: record.Value{Null: true}}, nil
}

func (s *rehearsalSession) Runs(statement string) bool {
	_, spared := s.Session.(connectors.DryRunSession)
	words := sqltext.Words(statement, s.Dialect())
	return !spared || !s.blind && len(words) > 0 && words[0] == "SELECT"
}

func (s *rehearsalSession) NewLoader(ctx context.Context, load connectors.Load) (connectors.Loader, error) {
	dialect := s.Dialect()
	statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES ... -- the rows", dialect.QuoteTable(load.Table.Name), dialect.QuoteAll(connectors.SchemaOf(load.Columns).Names()))
	if len(load.Key) > 0 {
		statement += ", and merged by " + strings.Join(load.Key, ", ")
	}
	s.run.wouldSend(statement)
	load.TransferStore = nil
	return s.Session.NewLoader(ctx, load)
}

func (s *rehearsalSession) TypeExists(ctx context.Context, name string) (bool, error) {
	if finder, ok := s.Session.(connectors.TypeFinder); ok {
		return finder.TypeExists(ctx, name)
	}
	return false, nil
}

func (s *rehearsalSession) PretendCreate(ctx context.Context, table connectors.Table, definition string) error {
	if understudy, ok := s.Session.(connectors.DryRunSession); ok {
		return understudy.PretendCreate(ctx, table, definition)
	}
	return nil
}

func (s *rehearsalSession) PretendEmpty(ctx context.Context, table *connectors.Table) error {
	if understudy, ok := s.Session.(connectors.DryRunSession); ok {
		return understudy.PretendEmpty(ctx, table)
	}
	return nil
}

type unreadable struct{}

func (unreadable) DescribeQuery(context.Context, string) (record.Schema, error) {
	return nil, errcode.ErrCannotRead
}

func (unreadable) Read(context.Context, string, record.Schema, func([][]byte) error) error {
	return errcode.ErrCannotRead
}

// blindSession is the understudy of a database that has none. It takes every row that has passed its columns' checks.
type blindSession struct {
	connectors.Session
	run     *Run
	created map[connectors.TableName]*connectors.Table
}

func (s *blindSession) Describe(ctx context.Context, name connectors.TableName) (*connectors.Table, error) {
	if table := s.created[name]; table != nil {
		return table, nil
	}
	return s.Session.Describe(ctx, name)
}

func (s *blindSession) PretendCreate(_ context.Context, table connectors.Table, _ string) error {
	s.created[table.Name] = &table
	s.run.unchecked(table.Name.String() + ": the limits of the types that it would be created with")
	return nil
}

func (*blindSession) PretendEmpty(context.Context, *connectors.Table) error { return nil }

func (s *blindSession) NewLoader(_ context.Context, load connectors.Load) (connectors.Loader, error) {
	s.run.unchecked(load.Table.Name.String() + ": its privileges, and any keys, constraints and triggers that this database enforces")
	return s, nil
}

func (*blindSession) Load(_ context.Context, batch *record.Batch, _ func(connectors.Refusal) error) (int64, error) {
	return int64(batch.Len()), nil
}

// rehearsedFile stands in for an output file. Later stages read it in that file's place.
type rehearsedFile struct {
	*atomicfile.File
	run  *Run
	path string
}

func (r *Run) rehearseFile(path string) (_ draftFile, err error) {
	if r.scratch == "" {
		r.scratch, err = os.MkdirTemp("", "stevedore-rehearsal-")
		if err != nil {
			return nil, errcode.SpillFailed.Errorf("cannot use the temporary folder (set TMPDIR to use another): %w", err)
		}
		r.rehearsed, r.releases = map[string]string{}, append(r.releases, func() { _ = os.RemoveAll(r.scratch) })
	}
	r.unchecked(path + ": whether it can be written")
	file, err := atomicfile.Create(filepath.Join(r.scratch, filepath.Base(path)))
	return &rehearsedFile{File: file, run: r, path: path}, err
}

func (f *rehearsedFile) Path() string { return f.path }

func (f *rehearsedFile) Commit() error {
	f.run.rehearsed[f.path] = f.TemporaryPath()
	return f.Flush()
}

func (f *rehearsedFile) Discard() { _ = f.Flush() } // closes it; the folder goes when the rehearsal ends
