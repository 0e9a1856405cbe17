package designer

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/app/internal/form"
	"stevedore/app/internal/mapping"
	"stevedore/components"
	"stevedore/internal/edit"
	"stevedore/internal/engine"
	"stevedore/internal/script"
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
		d.onDesign = nil
		d.showSelection()
	})
	d.onDesign = func() { editor.SetDesign(d.design.Nodes[a.id], d.design.Lookup) }
	d.onDesign()
	d.goOnline(func() {})
	s := d.document.Script()
	withEngine(d, sampling, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		return e.Preview(ctx, s, a.id, engine.PreviewOptions{Limit: mapping.SampleRows, Input: true})
	}, func(preview engine.Preview, err error) { editor.SetSamples(preview.Rows, err) })
}
