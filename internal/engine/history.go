package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
	"stevedore/internal/script"
)

// History is the project's memory of one run, over all its attempts. A stage's key is the same in each attempt.
type History interface {
	// Stage returns the record of a stage that ended for good, or nil.
	Stage(key string) ([]byte, error)
	// Hold keeps a batch of one of a stage's links for later stages, and Held passes them back in order.
	Hold(stage, link string, batch []byte) error
	Held(stage, link string, use func(batch []byte) error) error
	// Forget drops the held rows and rejects of a stage that is to run again.
	Forget(stage string) error

	// Intend makes the rejects so far durable, and notes a commit that is about to be tried, with the records that hold if it succeeds. With no intent, they hold at once.
	Intend(intent []byte, records map[string][]byte) (id int64, err error)
	Settle(id int64, committed bool) error
	// Notebook returns a new path for a connectors.Witness.
	Notebook() string

	// Scene keeps what a stage's rejects have in common, and Reject keeps one of them.
	Scene(stage string, scene []byte) (id int64, err error)
	Reject(reject record.Reject, scene int64) error

	// Claim notes that the run has the work of this key. It fails while a waiting run has it and, if again is set, when a later run has had it.
	Claim(key string, again bool) error
	Kept(key string) ([]byte, error)
	Keep(values map[string][]byte) error
	Wait(task []byte) (id int64, err error)
}

// journaling tells whether stages are recorded.
func (r *Run) journaling() bool { return r.options.History != nil && !r.options.Rehearse }

func (n *node) Place() string { return n.execution.prefix + n.ID }

func (n *node) Address(connection string) string {
	return n.execution.run.engine.Host.Address(connection)
}

func (n *node) Unrepeatable() { n.unrepeatable = true }

func (n *node) DataSource(name string) (script.Source, error) {
	sources := n.execution.plan.script.Sources
	if i := slices.IndexFunc(sources, func(s script.Source) bool { return s.Name == name }); i >= 0 {
		return sources[i], sources[i].Check()
	}
	return n.execution.run.engine.Host.DataSource(name)
}

// claim is work that only one run may have at a time.
type claim struct{ Key, Title string }

func (n *node) Claim(key, title string) error {
	return n.execution.run.claim(claim{fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))), title}, false)
}

func (r *Run) claim(c claim, again bool) error {
	if r.designing || r.options.Rehearse || slices.Contains(r.claims, c) {
		return nil
	}
	release, err := r.engine.Host.Lock(c.Key)
	if err == nil {
		if r.releases = append(r.releases, release); r.options.History != nil {
			err = r.options.History.Claim(c.Key, again)
		}
	}
	if err != nil {
		return message.Of(err).Errorf("%s: %w", c.Title, err)
	}
	r.claims = append(r.claims, c)
	return nil
}

func (n *node) Kept(key string) ([]byte, error) {
	if history := n.execution.run.options.History; history != nil {
		return history.Kept(key)
	}
	return nil, message.ProjectNeeded.Errorf("it is remembered in a project; name one with --project")
}

// followUp is what a committed stage left to be done once the whole run has succeeded.
type followUp struct {
	Connection string          `json:",omitempty"`
	Statements []string        `json:",omitempty"`
	Key        string          `json:",omitempty"`
	Value      json.RawMessage `json:",omitempty"`
	tx         *transaction
}

func (n *node) Keep(key string, value []byte) { n.followUp(followUp{Key: key, Value: value}) }

func (n *node) ExecOnSuccess(connection string, statements ...string) {
	n.followUp(followUp{Connection: connection, Statements: statements})
}

func (n *node) followUp(f followUp) {
	run := n.execution.run
	f.tx = n.tx
	run.locked(func() { run.followUps = append(run.followUps, f) })
}

// followUp finishes a run that has succeeded.
func (r *Run) followUp(ctx context.Context) error {
	if r.options.Rehearse {
		return nil
	}
	values := map[string][]byte{}
	for _, f := range r.followUps {
		if f.Key != "" {
			values[f.Key] = f.Value
		} else if err := r.retrying(ctx, func() error { return r.exec(ctx, f.Connection, f.Statements) }); err != nil {
			return message.Of(err).Errorf("every stage committed, but connection %s could not be told that the run succeeded: %w", f.Connection, err)
		}
	}
	if r.options.History == nil || len(values) == 0 {
		return nil
	}
	return r.options.History.Keep(values)
}

// exec runs statements in a transaction of their own.
func (r *Run) exec(ctx context.Context, connection string, statements []string) error {
	driver, url, err := r.database(ctx, connection)
	if err != nil {
		return err
	}
	session, err := r.sessions.take(ctx, driver, connectors.Endpoint{URL: url})
	if err != nil {
		return err
	}
	defer session.Close()
	err = session.Begin(ctx)
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = session.Exec(ctx, statements[i])
	}
	if err != nil {
		return err
	}
	return session.Commit(ctx)
}
