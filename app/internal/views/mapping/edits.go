package mapping

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/app/internal/views/form"
	"stevedore/internal/expr"
)

// This file has the edits of a model. Each returns the keys that its rows have afterwards, for the editor to select.

func (m *model) indexOf(id int) int {
	return slices.IndexFunc(m.items, func(listed item) bool { return listed.id == id })
}

// insert lists an output before the item with some id, or last if there is none.
func (m *model) insert(name, source string, before int) rowKey {
	fields := form.Values{}
	fields.Set(nameField, form.FromText(name))
	if source != expr.QuoteColumn(name) {
		fields.Set(expressionField, form.FromText(source))
	}

	at := m.indexOf(before)
	if at < 0 {
		at = len(m.items)
	}
	added := m.newItem(fields)
	m.items = slices.Insert(m.items, at, added)
	return rowKey{item: added.id}
}

// outputNames has the name of each output in lower case.
type outputNames map[string]bool

func (m *model) outputNames() outputNames {
	names := outputNames{}
	for _, r := range m.outputs() {
		names[strings.ToLower(r.name)] = true
	}
	return names
}

// take returns a name that no output has yet.
func (names outputNames) take(base string) string {
	name := base
	for n := 2; names[strings.ToLower(name)]; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	names[strings.ToLower(name)] = true
	return name
}

func (m *model) addColumn() []rowKey {
	return []rowKey{m.insert(m.outputNames().take("column"), "", 0)}
}

// addInputs gives each input an output of its own: the table's unmapped column of that name, or else a new one.
func (m *model) addInputs(inputs []int) (keys []rowKey) {
	names := m.outputNames()
	unmapped := map[int]row{}
	for _, r := range m.rows() {
		if r.unmapped {
			unmapped[m.input.find(r.name)] = r
		}
	}

	for _, input := range inputs {
		name := m.input.schema[input].Name
		r, fillsTable := unmapped[input]
		if !fillsTable {
			r.name = name
		}
		keys = append(keys, m.insert(names.take(r.name), expr.QuoteColumn(name), r.before))
	}
	return keys
}

// set changes one field of a row's item, which it makes if there is none.
func (m *model) set(r row, field, text string) rowKey {
	if r.item == 0 {
		r.item = m.insert(r.name, "", r.before).item
	}
	changed := &m.items[m.indexOf(r.item)]
	changed.fields = maps.Clone(changed.fields)
	changed.fields.Set(field, form.FromText(text))
	return r.key()
}

// mapInputs fills each row from the input at the same place in its list. A single input fills them all.
func (m *model) mapInputs(inputs []int, rows []row) (keys []rowKey) {
	for i, r := range rows {
		input := inputs[min(i, len(inputs)-1)]
		keys = append(keys, m.set(r, expressionField, expr.QuoteColumn(m.input.schema[input].Name)))
	}
	return keys
}

// setType passes over the unmapped among several rows, which have no value to convert.
func (m *model) setType(rows []row, dataType string) (keys []rowKey) {
	for _, r := range rows {
		if r.declaredType == dataType || r.unmapped && len(rows) > 1 {
			keys = append(keys, r.key())
		} else {
			keys = append(keys, m.set(r, typeField, dataType))
		}
	}
	return keys
}

// placeholder stands for each row's present expression in a pattern.
const placeholder = "@"

var quotedOrPlaceholder = regexp.MustCompile(`'[^']*'|"[^"]*"|--.*|[(,]\s*@\s*[),]|@`)

// fillPattern brackets an expression wherever an operator beside it could take a part of it.
func fillPattern(pattern, expression string) string {
	if strings.Contains(expression, "--") { // its comment must not swallow the rest of the pattern
		expression += "\n"
	}
	_, isColumn := expr.PlainColumn(expression)

	return quotedOrPlaceholder.ReplaceAllStringFunc(pattern, func(match string) string {
		switch {
		case match[0] == '(' || match[0] == ',':
			return strings.Replace(match, placeholder, expression, 1)
		case match != placeholder:
			return match
		case isColumn:
			return expression
		}
		return "(" + expression + ")"
	})
}

// applyPattern gives each row an expression made from its own. An unmapped row has none, so it takes only a pattern that needs none.
func (m *model) applyPattern(rows []row, pattern string) (keys []rowKey) {
	needsExpression := fillPattern(pattern, "a") != pattern
	for _, r := range rows {
		if r.unmapped && needsExpression {
			keys = append(keys, r.key())
		} else {
			keys = append(keys, m.set(r, expressionField, fillPattern(pattern, r.expression())))
		}
	}
	return keys
}

// expandKept gives every output an item of its own, in order, so that kept columns can be renamed and moved.
// It changes the keys in the given lists to those that their rows then have.
func (m *model) expandKept(lists ...[]rowKey) {
	var items []item
	newKeys := map[rowKey]rowKey{}
	for _, r := range m.outputs() {
		if r.item != 0 {
			items = append(items, m.items[m.indexOf(r.item)])
			continue
		}
		added := m.newItem(form.Values{nameField: form.FromText(r.name)})
		items = append(items, added)
		newKeys[r.key()] = rowKey{item: added.id}
	}
	m.mapping = mapping{items: items}

	for _, keys := range lists {
		for i, key := range keys {
			keys[i] = cmp.Or(newKeys[key], key)
		}
	}
}

// rename gives a row another name, without changing where its value comes from.
func (m *model) rename(r row, name string) []rowKey {
	if r.kept {
		keys := []rowKey{r.key()}
		m.expandKept(keys)
		r.item = keys[0].item
	}
	if r.source == "" && !r.unmapped && m.input.find(r.name) >= 0 {
		m.set(r, expressionField, r.expression())
	}
	return []rowKey{m.set(r, nameField, name)}
}

// reorder has arrange put the keys of all the outputs in another order. The input's columns stay kept if that order allows.
func (m *model) reorder(rows []row, arrange func(order []rowKey, isMoved map[rowKey]bool) []rowKey) []rowKey {
	outputs := m.outputs()
	isMoved := map[rowKey]bool{}
	for _, r := range rows {
		isMoved[r.key()] = true
	}

	order := arrange(keysOf(outputs), isMoved)
	keys := keysOf(rows)
	for i, r := range outputs {
		if r.kept && order[i] != r.key() {
			m.expandKept(keys, order)
			break
		}
	}

	if !slices.Equal(order, keysOf(m.outputs())) {
		place := map[int]int{}
		for i, key := range order {
			place[key.item] = i
		}
		slices.SortFunc(m.items, func(a, b item) int { return place[a.id] - place[b.id] })
	}
	return keys
}

// move takes each output past its neighbour, up or down.
func (m *model) move(rows []row, up bool) []rowKey {
	return m.reorder(rows, func(order []rowKey, isMoved map[rowKey]bool) []rowKey {
		if !up {
			slices.Reverse(order)
			defer slices.Reverse(order)
		}
		for i := 1; i < len(order); i++ {
			if isMoved[order[i]] && !isMoved[order[i-1]] {
				order[i], order[i-1] = order[i-1], order[i]
			}
		}
		return order
	})
}

// moveTo gathers outputs before the one that has some place among the outputs now.
func (m *model) moveTo(rows []row, place int) []rowKey {
	return m.reorder(rows, func(order []rowKey, isMoved map[rowKey]bool) []rowKey {
		var above, moved, below []rowKey
		for i, key := range order {
			switch {
			case isMoved[key]:
				moved = append(moved, key)
			case i < place:
				above = append(above, key)
			default:
				below = append(below, key)
			}
		}
		return slices.Concat(above, moved, below)
	})
}

// remove returns the keys of the table's columns that are left unmapped.
func (m *model) remove(rows []row) (keys []rowKey) {
	for _, r := range rows {
		m.items = slices.DeleteFunc(m.items, func(listed item) bool { return listed.id == r.item })
		if r.kept {
			m.drop = append(m.drop, r.name)
		}
		if r.target != nil {
			keys = append(keys, rowKey{name: r.target.Name})
		}
	}
	return keys
}

// matchByName fills the target's unmapped columns from the inputs of like names. Without a target,
// it passes on every input that no output has the name of.
func (m *model) matchByName() (keys []rowKey) {
	if len(m.target) == 0 {
		names := m.outputNames()
		for _, field := range m.input.schema {
			if !names[strings.ToLower(field.Name)] {
				keys = append(keys, m.insert(names.take(field.Name), "", 0))
			}
		}
	}

	for _, r := range m.rows() {
		if at := m.input.find(r.name); r.unmapped && at >= 0 {
			keys = append(keys, m.insert(r.name, expr.QuoteColumn(m.input.schema[at].Name), r.before))
		}
	}

	return keys
}
