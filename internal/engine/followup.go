package engine

import (
	"context"
	"encoding/json"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/sqltext"
)

func (n *node) LoadState(key string) (json.RawMessage, error) {
	if history := n.execution.run.options.History; history != nil {
		return history.LoadState(key)
	}
	return nil, errcode.ProjectNeeded.Errorf("it is remembered in a project; name one with --project")
}

// followUp is what a committed stage left to be done once the whole run has succeeded.
type followUp struct {
	Node       string
	Connection string          `json:",omitempty"`
	Statements []string        `json:",omitempty"`
	Key        string          `json:",omitempty"`
	Value      json.RawMessage `json:",omitempty"`
	tx         *transaction
}

func (n *node) SaveState(key string, value json.RawMessage) {
	n.followUp(followUp{Key: key, Value: value})
}

func (n *node) ExecOnSuccess(connection string, statements ...string) {
	n.followUp(followUp{Connection: connection, Statements: statements})
}

func (n *node) followUp(f followUp) {
	run := n.execution.run
	f.Node, f.tx = n.execution.path+n.ID, n.tx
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
			return errcode.Of(err).Errorf("every stage committed, but connection %s could not be told that the run succeeded: %w", f.Connection, err)
		}
	}
	if r.options.History == nil || len(values) == 0 {
		return nil
	}
	return r.options.History.SaveStates(values)
}

// exec runs statements in a transaction of their own.
func (r *Run) exec(ctx context.Context, connection string, statements []string) error {
	driver, url, err := r.database(ctx, connection)
	if err != nil {
		return err
	}
	session, err := r.takeSession(ctx, connection, driver, connectors.Endpoint{URL: url})
	if err != nil {
		return err
	}
	defer session.Close()
	return sqltext.Commit(ctx, session, statements...)
}
