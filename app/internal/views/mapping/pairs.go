package mapping

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/expr"
)

// This file lets the editor work on a FieldMap, whose outputs are a table's columns and whose expressions are bare input columns.

func (m *model) pairsOnly() bool { return m.property.Kind == components.FieldMap }

func fromPairs(pairs []form.Values) []form.Values {
	items := make([]form.Values, len(pairs))
	for i, pair := range pairs {
		items[i] = form.Values{}
		items[i].Set("name", pair[form.TableField])
		if stream := form.StreamFieldOf(pair); stream != "" {
			items[i].Set("expr", form.FromText(expr.QuoteColumn(stream)))
		}
	}
	return items
}

func (m *model) pairs() (pairs []form.Values) {
	for _, r := range m.outputs() {
		pair := form.Values{}
		pair.Set(form.TableField, form.FromText(r.name))
		for _, column := range expr.Columns(r.expression()) {
			pair.Set(form.StreamField, form.FromText(column))
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// SetTable gives the editor of a FieldMap the table's columns, or the reason why there are none.
func (e *Editor) SetTable(columns []connectors.Column, missing string) {
	e.target = columns
	e.noTable = missing
	e.show(e.selectedItem())
}

func (e *Editor) newPairDetail() *fyne.Container {
	unmap := kit.NewButton("Unmap", "trash", kit.Secondary, func() {
		e.remove(e.lines[e.selected])
		e.selected = -1
		e.applyChange(-1)
	})
	return kit.Column(8, kit.Rule(), e.notes.Container, kit.Row(10, kit.Grow(e.results), unmap))
}
