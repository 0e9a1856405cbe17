package designer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/mapping"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// mappingController feeds an open mapping editor. The script changes only when that is closed with Done.
type mappingController struct {
	formTables
	editor *mapping.Editor
	// drafted is the properties that the user has changed so far.
	drafted form.Values
	// sampled is the input's schema for which rows were last asked.
	sampled              record.Schema
	describing, sampling background.Job
}

func openMapping(t formTables, p components.Property) {
	id := t.node.id
	c := &mappingController{formTables: t, sampled: t.node.Input("")}
	events := mapping.Events{Drafted: c.draft, Closed: c.close}
	c.editor = mapping.Open(t.window.Canvas(), t.title(id), p, newFormContext(t.inspector, id), events)

	t.inspector.onDesign = c.describe
	c.describe()
	c.sampleInput()

	if p.Kind != components.FieldMap {
		t.checks.Validate(func() {})
		return
	}

	t.Columns(p, func(columns []connectors.Column, missing string) {
		c.editor.SetTable(columns, missing)
		t.checks.SetOnline(true)
		t.checks.Schedule() // only now, or both might ask for a password
	})
}

func (c *mappingController) draft(changes form.Values) {
	c.drafted = changes
	c.describing.After(documents.TypingDelay, c.describe)
}

// asEdit is one step for Undo, however soon it follows another.
func (c *mappingController) asEdit(changes form.Values) edit.Command {
	return edit.All("change mapping", edit.ChangeNode(c.node.id, "mapping", func(n *script.Node) {
		for name, value := range changes {
			n.Set(name, value)
		}
	}))
}

func (c *mappingController) draftScript() *script.Script {
	return edit.Applied(c.asEdit(c.drafted), c.docs.Script())
}

// describe looks at the script as the draft would leave it, since a file's types follow the table's columns that it is mapped to.
func (c *mappingController) describe() {
	if len(c.drafted) == 0 {
		c.describing.Cancel()
		c.showDesign(c.checks.Design)
		return
	}

	s := c.draftScript()
	project.RunEngine(c.docs.Project, &c.describing, func(ctx context.Context, e *engine.Engine) (engine.Design, error) {
		return e.Describe(project.AllowPrompt(ctx, false), s, true), nil
	}, func(design engine.Design, err error) {
		if err == nil { // the script's own check reports it
			c.showDesign(design)
		}
	})
}

func (c *mappingController) showDesign(design engine.Design) {
	node := design.Nodes[c.node.id]
	c.editor.SetDesign(node, design.TypedLookup)
	if input := node.Inputs[script.In]; !slices.Equal(input, c.sampled) {
		c.sampled = input
		c.sampleInput()
	}
}

func (c *mappingController) sampleInput() {
	s := c.draftScript()
	project.RunEngine(c.docs.Project, &c.sampling, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		return e.Preview(ctx, s, c.node.id, engine.PreviewOptions{Limit: mapping.SampleRows, Input: true, Automatic: true})
	}, func(preview engine.Preview, err error) {
		if err == nil && len(preview.Rejects) > 0 && (preview.Rows == nil || preview.Rows.Len() == 0) {
			first := preview.Rejects[0]
			err = fmt.Errorf("the first rows are rejected before they get here: %s %s", cmp.Or(first.Field, "a row"), first.Reason)
		}
		c.editor.SetSamples(preview.Rows, c.reworded(err))
	})
}

func (c *mappingController) close(changes form.Values) {
	c.describing.Cancel()
	c.sampling.Cancel()
	c.inspector.browsing.Cancel()
	c.inspector.onDesign = nil

	if len(changes) > 0 {
		c.docs.Do(c.asEdit(changes))
	}
	c.inspector.canvas.showSelection()
}
