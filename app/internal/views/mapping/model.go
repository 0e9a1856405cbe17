// Package mapping is the visual editor for properties of the Mapping and FieldMap kinds: input fields on the left,
// output fields on the right, and lines between them.
package mapping

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"stevedore/app/internal/views/form"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

// The properties that go with a mapping, if the node has them.
const (
	keepProperty = "keep_input"
	dropProperty = "drop"
)

// model is a mapping with the schemas on either side of it.
type model struct {
	property components.Property
	items    []form.Values
	keep     bool
	drop     []string

	input  record.Schema
	target []connectors.Column
}

// row is one line on the right: an output, or a column of the target that no output fills.
type row struct {
	name, source, declaredType string

	item     int  // its index in the model's items, or -1
	kept     bool // it stands in the place of an input column
	unmapped bool
	target   *connectors.Column
}

func (r row) expression() string { return cmp.Or(r.source, expr.QuoteColumn(r.name)) }

func readModel(property components.Property, value func(string) json.RawMessage) model {
	m := model{property: property, items: form.Items(value(property.Name)), keep: form.Text(value(keepProperty)) == "true"}
	if m.pairsOnly() {
		return model{property: property, items: fromPairs(m.items)}
	}
	_ = json.Unmarshal(value(dropProperty), &m.drop) // anything but a list of names drops nothing here
	return m
}

// values are the properties as the script holds them. A nil one is left out.
func (m *model) values() form.Values {
	if m.pairsOnly() {
		return form.Values{m.property.Name: form.FromItems(m.property.Fields, m.pairs())}
	}
	values := form.Values{m.property.Name: form.FromItems(m.property.Fields, m.items), keepProperty: nil, dropProperty: nil}
	if m.keep {
		values[keepProperty] = json.RawMessage("true")
	}
	if m.keep && len(m.drop) > 0 {
		values[dropProperty], _ = json.Marshal(m.drop) // strings always can be
	}
	return values
}

// outputs are the columns that come out, in order.
func (m *model) outputs() (rows []row) {
	for i, field := range m.input {
		if m.keep && !slices.ContainsFunc(m.drop, func(name string) bool { return m.input.Index(name) == i }) {
			rows = append(rows, row{name: field.Name, item: -1, kept: true})
		}
	}

	for i, item := range m.items {
		r := row{name: form.Text(item["name"]), source: form.Text(item["expr"]), declaredType: form.Text(item["type"]), item: i}
		if at := slices.IndexFunc(rows, func(other row) bool { return other.item < 0 && strings.EqualFold(other.name, r.name) }); at >= 0 {
			rows[at] = r
			rows[at].kept = true
		} else {
			rows = append(rows, r)
		}
	}

	return rows
}

// rows are the outputs, each with the target's column that it fills, and then the columns that none does.
func (m *model) rows() []row {
	rows := m.outputs()
	table := connectors.SchemaOf(m.target)
	filled := map[int]bool{}
	for i := range rows {
		if at := table.Index(rows[i].name); at >= 0 {
			rows[i].target = &m.target[at]
			filled[at] = true
		}
	}

	for i, column := range m.target {
		if !filled[i] && !column.Generated {
			rows = append(rows, row{name: column.Name, item: -1, unmapped: true, target: &m.target[i]})
		}
	}

	return rows
}

// add adds an output, and returns its item.
func (m *model) add(name, source string) int {
	item := form.Values{}
	item.Set("name", form.FromText(name))
	if source != expr.QuoteColumn(name) {
		item.Set("expr", form.FromText(source))
	}
	m.items = append(m.items, item)
	return len(m.items) - 1
}

func (m *model) hasOutput(name string) bool {
	return slices.ContainsFunc(m.outputs(), func(r row) bool { return strings.EqualFold(r.name, name) })
}

func (m *model) freeName(base string) string {
	name := base
	for n := 2; m.hasOutput(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

// set changes one field of a row's item, which it makes if there is none. It returns the item.
func (m *model) set(r row, field, text string) int {
	if r.item < 0 {
		r.item = m.add(r.name, "")
	}
	m.items[r.item].Set(field, form.FromText(text))
	return r.item
}

// expandKept gives every output an item of its own, in order. Kept columns can then be renamed and moved.
func (m *model) expandKept() {
	var items []form.Values
	for _, r := range m.outputs() {
		if r.item < 0 {
			items = append(items, form.Values{"name": form.FromText(r.name)})
		} else {
			items = append(items, m.items[r.item])
		}
	}
	m.items = items
	m.keep = false
	m.drop = nil
}

// rename gives the row at an index another name, without changing where its value comes from. It returns the item.
func (m *model) rename(index int, name string) int {
	if m.rows()[index].kept {
		m.expandKept()
	}
	r := m.rows()[index]
	if r.source == "" && !r.unmapped && m.input.Index(r.name) >= 0 {
		r.item = m.set(r, "expr", r.expression())
	}
	return m.set(r, "name", name)
}

// move exchanges an output with its neighbour, and returns its item.
func (m *model) move(index, by int) int {
	outputs := m.outputs()
	neighbour := index + by
	if neighbour < 0 || neighbour >= len(outputs) {
		return outputs[index].item
	}
	if outputs[index].kept || outputs[neighbour].kept {
		m.expandKept()
	}
	outputs = m.outputs()
	from, to := outputs[index].item, outputs[neighbour].item
	m.items[from], m.items[to] = m.items[to], m.items[from]
	return to
}

func (m *model) remove(r row) {
	if r.item >= 0 {
		m.items = slices.Delete(m.items, r.item, r.item+1)
	}
	if r.kept {
		m.drop = append(m.drop, r.name)
	}
}

// matchByName fills the target's unmapped columns from the inputs of like names. Without a target,
// it passes on every input that no output has the name of. It returns how many it mapped.
func (m *model) matchByName() (matched int) {
	if len(m.target) == 0 {
		for _, field := range m.input {
			if !m.hasOutput(field.Name) {
				m.add(field.Name, "")
				matched++
			}
		}
	}

	for _, r := range m.rows() {
		if at := m.input.Index(r.name); r.unmapped && at >= 0 {
			m.add(r.name, expr.QuoteColumn(m.input[at].Name))
			matched++
		}
	}

	return matched
}
