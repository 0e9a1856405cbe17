package designer

import (
	"cmp"
	"context"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/mapping"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// EditMapping opens the mapping editor, and fetches the target table's columns and some input rows for it.
func (a surroundings) EditMapping(p components.Property) {
	d, sampling := a.d, new(background.Job)
	change := func(values form.Values) {
		d.do(edit.ChangeNode(a.id, "mapping", func(n *script.Node) {
			for name, value := range values {
				n.Set(name, value)
			}
		}))
	}
	editor := mapping.Open(d.window.Canvas(), d.title(a.id), p, a, change, func() {
		sampling.Cancel()
		d.browsing.Cancel()
		d.onDesign = nil
		d.showSelection()
	})
	var sampled record.Schema
	sample := func() {
		s := d.document.Script()
		withEngine(d, sampling, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
			return e.Preview(ctx, s, a.id, engine.PreviewOptions{Limit: mapping.SampleRows, Input: true})
		}, func(preview engine.Preview, err error) { editor.SetSamples(preview.Rows, err) })
	}
	d.onDesign = func() {
		editor.SetDesign(d.design.Nodes[a.id], d.design.TypedLookup)
		if input := a.Input(""); !slices.Equal(input, sampled) { // a file's types follow the table's columns that it is mapped to
			sampled = input
			sample()
		}
	}
	sampled = a.Input("")
	d.onDesign()
	sample()
	if p.Kind != components.FieldMap {
		d.goOnline(func() {})
		return
	}
	a.TableColumns(p, func(columns []connectors.Column, missing string) {
		editor.SetTable(columns, missing)
		d.online = true
		d.checkSoon() // only now, or both might ask for a password
	})
}

// TableColumns asks what the node would want with no FieldMap, since with one it wants only the fields that are listed.
func (a surroundings) TableColumns(p components.Property, found func(columns []connectors.Column, missing string)) {
	d, s := a.d, a.d.document.Script().Clone()
	s.Node(a.id).Set(p.Name, nil)
	s.Node(a.id).Set(p.EnabledBy, nil)
	withEngine(d, &d.browsing, func(ctx context.Context, e *engine.Engine) (engine.NodeDesign, error) {
		return e.Describe(mayAsk(ctx, true), s, true).Nodes[a.id], nil
	}, func(design engine.NodeDesign, err error) {
		missing := kit.Sentence(cmp.Or(design.Unknown, "the table does not exist yet"))
		if node := d.selectedNode(); !d.failed("Cannot look at the table", err) && node != nil && node.ID == a.id {
			found(design.Wanted, missing)
		}
	})
}
