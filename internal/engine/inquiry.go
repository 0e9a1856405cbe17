package engine

import (
	"context"
	"fmt"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
	"stevedore/internal/sqltext"
)

// This file is what a user can ask of one node, outside any run.

// Definition is the SQL that would make a target's table fit its input.
type Definition struct {
	Connection string `json:"connection"`
	SQL        string `json:"sql"`
}

// Define returns a target's Definition. It changes nothing.
func (e *Engine) Define(ctx context.Context, s *script.Script, id string) (definition Definition, err error) {
	d := e.newDraft(s, true)
	defer d.close()
	d.prepareAll(ctx)
	n, definer, err := stepAs[components.DDLProvider](d, id, "has no table to define")
	if err != nil {
		return definition, err
	}
	for _, in := range n.inlets {
		if in.overflow == nil {
			return definition, fmt.Errorf("the columns of %s are not known: %s", in.sender.ID, d.unknown[in.sender])
		}
	}
	if n.Input(script.In) == nil {
		return definition, fmt.Errorf("nothing is linked to %s, so it has no columns", id)
	}
	definition.Connection, err = (Design{Lookup: d.scope.lookup}).Resolve(n.Properties["connection"])
	if err == nil {
		definition.SQL, err = definer.DDL(ctx, n)
	}
	return definition, e.Secrets.Error(err)
}

// Apply runs a Definition, perhaps as the user has edited it, in one transaction where the database allows.
func (e *Engine) Apply(ctx context.Context, definition Definition) error {
	driver, url, err := e.NewRun(nil, RunOptions{}).database(ctx, definition.Connection)
	if err != nil {
		return e.Secrets.Error(err)
	}
	session, err := driver.Open(ctx, connectors.Endpoint{URL: url})
	if err != nil {
		return e.Secrets.Error(err)
	}
	defer session.Close()
	statements, err := sqltext.Statements(template.Escape(definition.SQL), session.Dialect(), nil)
	if err == nil {
		err = sqltext.Commit(ctx, session, statements...)
	}
	return e.Secrets.Error(err)
}

// Explain fetches what a server knows about one reject of a script's run.
func (e *Engine) Explain(ctx context.Context, s *script.Script, reject record.Reject) (*record.Batch, error) {
	d := e.newDraft(s, true)
	defer d.close()
	if n := d.nodes[d.plan.byID[reject.Node]]; n != nil && n.spec != nil {
		delete(d.unknown, n)
		d.attempt(ctx, n, (*node).configure)
	}
	n, explainer, err := stepAs[components.RejectExplainer](d, reject.Node, "has no more to tell about its rejects")
	if err != nil {
		return nil, err
	}
	details, err := explainer.ExplainReject(ctx, n, reject)
	return details, e.Secrets.Error(err)
}

func stepAs[T any](d *draft, id, otherwise string) (n *node, step T, err error) {
	n = d.nodes[d.plan.byID[id]]
	if n == nil {
		return nil, step, fmt.Errorf("the script has no node %q", id)
	}
	if n.step == nil {
		return nil, step, fmt.Errorf("%s is not ready: %s", id, d.unknown[n])
	}
	step, ok := n.step.(T)
	if !ok {
		err = fmt.Errorf("%s %s", id, otherwise)
	}
	return n, step, err
}
