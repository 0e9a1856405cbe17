package designer

import (
	"cmp"
	"context"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/mapping"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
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
	}, review.Show)
}

// EditMapping opens the mapping editor, and fetches the target table's columns and some input rows for it.
func (t formTables) EditMapping(p components.Property) {
	id := t.node.id
	var sampling background.Job
	changed := func(values form.Values) {
		t.docs.Do(edit.ChangeNode(id, "mapping", func(n *script.Node) {
			for name, value := range values {
				n.Set(name, value)
			}
		}))
	}
	closed := func() {
		sampling.Cancel()
		t.inspector.browsing.Cancel()
		t.inspector.onDesign = nil
		t.inspector.canvas.showSelection()
	}
	editor := mapping.Open(t.window.Canvas(), t.title(id), p, newFormContext(t.inspector, id), changed, closed)

	sampled := t.node.Input("")
	t.inspector.onDesign = func() {
		editor.SetDesign(t.checks.Design.Nodes[id], t.checks.Design.TypedLookup)
		// A file's types follow the table's columns that it is mapped to.
		if input := t.node.Input(""); !slices.Equal(input, sampled) {
			sampled = input
			t.sampleInput(&sampling, editor)
		}
	}
	t.inspector.onDesign()
	t.sampleInput(&sampling, editor)

	if p.Kind != components.FieldMap {
		t.checks.Validate(func() {})
		return
	}

	t.Columns(p, func(columns []connectors.Column, missing string) {
		editor.SetTable(columns, missing)
		t.checks.SetOnline(true)
		t.checks.Schedule() // only now, or both might ask for a password
	})
}

func (t formTables) sampleInput(job *background.Job, editor *mapping.Editor) {
	s := t.docs.Script()
	project.RunEngine(t.docs.Project, job, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		return e.Preview(ctx, s, t.node.id, engine.PreviewOptions{Limit: mapping.SampleRows, Input: true})
	}, func(preview engine.Preview, err error) { editor.SetSamples(preview.Rows, err) })
}
