// Package mapping is the visual editor for properties of the Mapping and FieldMap kinds: input fields on the left,
// output fields on the right, and lines between them.
//
// model.go, edits.go, rowcheck.go, draft.go and selection.go have no widgets. editor.go joins them to the parts of the dialog.
package mapping

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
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

// The fields of an item.
const (
	nameField       = "name"
	expressionField = "expr"
	typeField       = "type"
)

// item is one listed output. Its fields are replaced and never written into, so that versions of a mapping can share them.
type item struct {
	id     int // from 1, for as long as the editor is open
	fields form.Values
}

// mapping is all that the editor can change.
type mapping struct {
	items []item
	keep  bool
	drop  []string
}

func (m mapping) clone() mapping {
	return mapping{items: slices.Clone(m.items), keep: m.keep, drop: slices.Clone(m.drop)}
}

func (m mapping) equal(other mapping) bool {
	isSame := func(a, b item) bool {
		return maps.EqualFunc(a.fields, b.fields, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) })
	}
	return m.keep == other.keep && slices.Equal(m.drop, other.drop) && slices.EqualFunc(m.items, other.items, isSame)
}

// model is a mapping with the schemas on either side of it.
type model struct {
	mapping
	property components.Property
	lastID   int

	input, table columnIndex
	target       []connectors.Column // the columns of table
}

// columnIndex remembers where it has found names. A loose match folds every name of the schema, which is too slow for each keystroke.
type columnIndex struct {
	schema record.Schema
	found  map[string]int
}

func newColumnIndex(schema record.Schema) columnIndex {
	return columnIndex{schema: schema, found: map[string]int{}}
}

func (x columnIndex) find(name string) int {
	if len(x.schema) == 0 {
		return -1
	}
	if _, isKnown := x.found[name]; !isKnown {
		x.found[name] = x.schema.Index(name)
	}
	return x.found[name]
}

// row is one line on the right: an output, or a column of the target that no output fills.
type row struct {
	name, source, declaredType string

	item     int  // its id, or 0 if it has none
	kept     bool // it stands in the place of an input column
	unmapped bool
	before   int // of an unmapped row: the id of the item before which it would be listed, or 0 for the end
	target   *connectors.Column
}

// rowKey names a row from one edit to the next.
type rowKey struct {
	item int
	name string // of a row with no item
}

func (r row) key() rowKey {
	if r.item != 0 {
		return rowKey{item: r.item}
	}
	return rowKey{name: r.name}
}

func keysOf(rows []row) []rowKey {
	keys := make([]rowKey, len(rows))
	for i, r := range rows {
		keys[i] = r.key()
	}
	return keys
}

func (r row) expression() string {
	if r.source == "" {
		return expr.QuoteColumn(r.name)
	}
	return r.source
}

func readModel(property components.Property, value func(string) json.RawMessage) model {
	m := model{property: property}
	written := form.Items(value(property.Name))
	if m.pairsOnly() {
		written = fromPairs(written)
	} else {
		m.keep = form.Text(value(keepProperty)) == "true"
		_ = json.Unmarshal(value(dropProperty), &m.drop) // anything but a list of names drops nothing here
	}

	for _, fields := range written {
		m.items = append(m.items, m.newItem(fields))
	}
	return m
}

func (m *model) newItem(fields form.Values) item {
	m.lastID++
	return item{id: m.lastID, fields: fields}
}

func (m *model) setTarget(columns []connectors.Column) {
	m.target = columns
	m.table = newColumnIndex(connectors.SchemaOf(columns))
}

// values are the properties as the script holds them. A nil one is left out.
func (m *model) values() form.Values {
	if m.pairsOnly() {
		return form.Values{m.property.Name: form.FromItems(m.property.Fields, m.pairs())}
	}

	items := make([]form.Values, len(m.items))
	for i, listed := range m.items {
		items[i] = listed.fields
	}

	values := form.Values{m.property.Name: form.FromItems(m.property.Fields, items), keepProperty: nil, dropProperty: nil}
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
	isDropped := map[int]bool{}
	for _, name := range m.drop {
		isDropped[m.input.find(name)] = true
	}

	keptAt := map[string]int{}
	for i, field := range m.input.schema {
		if m.keep && !isDropped[i] {
			keptAt[strings.ToLower(field.Name)] = len(rows)
			rows = append(rows, row{name: field.Name, kept: true})
		}
	}

	for _, listed := range m.items {
		fields := listed.fields
		r := row{name: form.Text(fields[nameField]), item: listed.id}
		r.source = form.Text(fields[expressionField])
		r.declaredType = form.Text(fields[typeField])

		at, replaces := keptAt[strings.ToLower(r.name)]
		if !replaces {
			rows = append(rows, r)
			continue
		}
		r.kept = true
		rows[at] = r
		delete(keptAt, strings.ToLower(r.name))
	}

	return rows
}

// rows are the outputs, each with the target's column that it fills, and the columns that none does.
// Such a column stands where its output would be listed, so that it stays in its place when it is mapped.
func (m *model) rows() (rows []row) {
	outputs := m.outputs()
	isFilled := map[int]bool{}
	for _, r := range outputs {
		isFilled[m.table.find(r.name)] = true
	}

	next := 0
	addUnmapped := func(end, before int) {
		for ; next < end; next++ {
			if column := &m.target[next]; !isFilled[next] && !column.Generated {
				rows = append(rows, row{name: column.Name, unmapped: true, before: before, target: column})
			}
		}
	}

	for _, r := range outputs {
		at := m.table.find(r.name)
		if at >= 0 {
			r.target = &m.target[at]
		}
		if !r.kept {
			addUnmapped(at, r.item)
		}
		rows = append(rows, r)
	}

	addUnmapped(len(m.target), 0)
	return rows
}
