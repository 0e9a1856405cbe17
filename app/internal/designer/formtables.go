package designer

import (
	"cmp"
	"context"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/engine"
	"stevedore/internal/expr/template"
)

// formTables implements form.Tables: all that a node's editors ask of its database.
type formTables struct {
	*shared
	inspector *inspectorController
	node      formNode
}

// stillSelected reports whether the form that asked for something is still there to take the answer.
func (t formTables) stillSelected() bool {
	node := t.inspector.canvas.selectedNode()
	return node != nil && node.ID == t.node.id
}

func (t formTables) Browse(kind components.PropertyKind, listed func([]string)) {
	connection := t.node.resolved(components.Connection)
	if connection == "" {
		t.toast.Warn("Choose a connection first.")
		return
	}

	t.checks.SetOnline(true)

	done := func(names []string, err error) {
		if !t.failed("Cannot look in "+connection, err) && t.stillSelected() {
			listed(names)
		}
	}
	if kind == components.SchemaName {
		project.ListSchemas(t.docs.Project, &t.inspector.browsing, connection, done)
	} else {
		project.ListTables(t.docs.Project, &t.inspector.browsing, connection, t.node.resolved(components.SchemaName), done)
	}
}

// Columns asks what the node would want with no FieldMap, since with one it wants only the fields that are listed.
func (t formTables) Columns(p components.Property, found func(columns []connectors.Column, missing string)) {
	id := t.node.id
	s := t.docs.Script().Clone()
	s.Node(id).Set(p.Name, nil)
	s.Node(id).Set(p.EnabledBy, nil)

	project.RunEngine(t.docs.Project, &t.inspector.browsing, func(ctx context.Context, e *engine.Engine) (engine.NodeDesign, error) {
		return e.Describe(project.AllowPrompt(ctx, true), s, true).Nodes[id], nil
	}, func(design engine.NodeDesign, err error) {
		if !t.failed("Cannot look at the table", err) && t.stillSelected() {
			found(design.Wanted, kit.Sentence(cmp.Or(design.Unknown, "the table does not exist yet")))
		}
	})
}

// sampleValues gives each value as a property would hold it, so that none is taken for a variable.
func (t formTables) sampleValues(property string, found func(values []string)) {
	column, _ := t.checks.Design.Resolve(t.node.Value(property))
	if column == "" {
		t.toast.Warn("Choose the column first.")
		return
	}

	s := t.docs.Script()
	project.RunEngine(t.docs.Project, &t.inspector.browsing, func(ctx context.Context, e *engine.Engine) (engine.Values, error) {
		return e.ValuesOf(project.AllowPrompt(ctx, true), s, t.node.id, column, false)
	}, func(values engine.Values, err error) {
		switch {
		case t.failed("Cannot read a sample", err), !t.stillSelected():
			return
		case len(values.Texts) == 0:
			t.toast.Warn("No row has a value in " + column + ".")
		case values.Sampled:
			t.toast.Warn("These are the values of the first rows. Later rows may have others.")
		}

		for i, text := range values.Texts {
			values.Texts[i] = template.Escape(text)
		}
		found(values.Texts)
	})
}

// ShowSQL fetches the SQL that makes a target's table fit its input, for the user to review, edit and run.
func (t formTables) ShowSQL() {
	if !t.requireIdle() {
		return
	}

	t.checks.SetOnline(true)

	var job background.Job
	review := t.dialogs().ReviewSQL(t.title(t.node.id), func() {
		job.Cancel()
		t.checks.Schedule() // the table may have changed
	})
	review.OnRun = func(definition engine.Definition) {
		project.RunEngine(t.docs.Project, &job, func(ctx context.Context, e *engine.Engine) (struct{}, error) {
			return struct{}{}, e.Apply(project.AllowPrompt(ctx, true), definition)
		}, func(_ struct{}, err error) { review.Ran(err) })
	}

	s := t.docs.Script()
	project.RunEngine(t.docs.Project, &job, func(ctx context.Context, e *engine.Engine) (engine.Definition, error) {
		return e.Define(project.AllowPrompt(ctx, true), s, t.node.id)
	}, func(definition engine.Definition, err error) { review.Show(definition, t.reworded(err)) })
}

// EditMapping opens the mapping editor, and fetches the target table's columns and some input rows for it.
func (t formTables) EditMapping(p components.Property) { openMapping(t, p) }
