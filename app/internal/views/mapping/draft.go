package mapping

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"stevedore/app/internal/views/form"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// draft is a mapping while it is edited, with its history and what is wrong with each row. The script has none of it yet.
type draft struct {
	model
	original form.Values
	lookup   template.Lookup
	samples  *record.Batch

	lines   []line
	readers []int // for each input, how many outputs read it
	// checked has the checks of the present lines, since compiling them all is too slow for each keystroke.
	checked map[row]rowCheck

	undone, done []version
	// typing names the field whose keystrokes are joined into the last step of done, and typedInto has the rows before the first.
	typing    string
	typedInto []row
}

// line is a row with its check.
type line struct {
	row
	rowCheck
}

// version is a mapping to go back to, with the rows that were selected in it.
type version struct {
	mapping
	selected []rowKey
}

func newDraft(m model) *draft {
	d := &draft{model: m, original: m.values()}
	d.update()
	return d
}

// changes are the properties that differ from the script's.
func (d *draft) changes() form.Values {
	values := d.values()
	maps.DeleteFunc(values, func(name string, value json.RawMessage) bool { return bytes.Equal(value, d.original[name]) })
	return values
}

// setSchemas keeps the checks if nothing that they depend on has changed.
func (d *draft) setSchemas(input record.Schema, target []connectors.Column, lookup template.Lookup) {
	if !slices.Equal(input, d.input.schema) || d.lookup == nil || lookup == nil {
		d.input = newColumnIndex(input)
		d.checked = nil
	}
	if !reflect.DeepEqual(target, d.target) {
		d.setTarget(target)
		d.checked = nil
	}
	d.lookup = lookup
	d.update()
}

func (d *draft) setSamples(samples *record.Batch) {
	d.samples = samples
	d.checked = nil
	d.update()
}

// update works out the lines.
func (d *draft) update() {
	known := d.checked
	d.checked = map[row]rowCheck{}
	d.lines = nil
	d.readers = make([]int, len(d.input.schema))
	isTaken := map[string]bool{}

	for _, r := range d.rows() {
		contents := row{name: r.name, source: r.source, declaredType: r.declaredType, unmapped: r.unmapped, target: r.target}
		check, isKnown := known[contents]
		if !isKnown {
			check = d.check(r)
		}
		d.checked[contents] = check

		if name := strings.ToLower(r.name); isTaken[name] && name != "" && !r.unmapped {
			check = check.with("Named twice", false, "an earlier output is named %s too; give this one another name", r.name)
		}
		isTaken[strings.ToLower(r.name)] = true

		for _, source := range check.sources {
			d.readers[source]++
		}
		d.lines = append(d.lines, line{r, check})
	}
}

func (d *draft) check(r row) rowCheck {
	if r.unmapped {
		return checkUnmapped(r)
	}
	if d.lookup == nil || len(d.input.schema) == 0 {
		return rowCheck{}
	}

	samples := d.samples
	if samples != nil && !slices.Equal(samples.Schema, d.input.schema) {
		samples = nil
	}

	check := checkRow(r, d.input.schema, d.lookup, samples)
	if !check.isError() && r.target == nil && len(d.target) > 0 {
		check = check.with("Not in the table", true, "the target table has no column %s.", r.name)
	}
	return check
}

// apply makes an edit of some rows as one step of the history. The keystrokes of a field that typing names make one step together.
// Each takes the place of the one before, so a half-typed name that happens to be another column's leaves no trace.
func (d *draft) apply(typing string, rows []row, edit func([]row) []rowKey) []rowKey {
	if typing != "" && typing == d.typing {
		last := len(d.done) - 1
		d.mapping = d.done[last].mapping
		d.done = d.done[:last]
		rows = d.typedInto
	}

	before := version{d.clone(), keysOf(rows)}
	selected := edit(rows)
	d.update()
	d.endTyping()
	if !d.equal(before.mapping) {
		d.done = append(d.done, before)
		d.undone = nil
		d.typing = typing
		d.typedInto = rows
	}
	return selected
}

func (d *draft) endTyping() { d.typing = "" }

func (d *draft) undo(selected []rowKey) []rowKey { return d.step(&d.done, &d.undone, selected) }

func (d *draft) redo(selected []rowKey) []rowKey { return d.step(&d.undone, &d.done, selected) }

func (d *draft) step(from, back *[]version, selected []rowKey) []rowKey {
	if len(*from) == 0 {
		return selected
	}

	last := (*from)[len(*from)-1]
	*from = (*from)[:len(*from)-1]
	*back = append(*back, version{d.mapping, selected})
	d.mapping = last.mapping
	d.endTyping()
	d.update()
	return last.selected
}
