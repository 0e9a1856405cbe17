package mapping

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/connectors/record"
	_ "stevedore/internal/testkit/testseed"
)

func noVariables(name string) (record.Value, error) { return record.Value{}, fmt.Errorf("no %s", name) }

func tableOf(names ...string) (columns []connectors.Column) {
	for _, name := range names {
		columns = append(columns, connectors.Column{Field: record.Field{Name: name}})
	}
	return columns
}

func namesOf(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}

func TestAPatternKeepsTheMeaningOfEachExpression(t *testing.T) {
	for _, c := range [][3]string{
		{"trim(@)", "a || b", "trim(a || b)"},
		{"@ * 2", "a + b", "(a + b) * 2"},
		{"@ * 2", `"a b"`, `"a b" * 2`},
		{"greatest(@, @, @)", "a + b", "greatest(a + b, (a + b), a + b)"},
		{`@ || '@' || "@" -- @`, "a", `a || '@' || "@" -- @`},
		{"abs(@)", "a -- why", "abs(a -- why\n)"},
	} {
		require.Equal(t, c[2], fillPattern(c[0], c[1]))
	}
}

func TestEditsOfSeveralPassOverUnmappedColumnsThatTheyCannotFill(t *testing.T) {
	m := modelOf(t, `{"columns": [{"name": "qty"}]}`)
	m.setTarget(tableOf("qty", "region"))
	m.setType(m.rows(), "integer")
	m.applyPattern(m.rows(), "trim(@)")
	requireProperties(t, `{"columns": [{"name": "qty", "expr": "trim(qty)", "type": "integer"}]}`, m)

	m.applyPattern(m.rows(), "NULL")
	requireProperties(t, `{"columns": [{"name": "qty", "expr": "NULL", "type": "integer"}, {"name": "region", "expr": "NULL"}]}`, m)
}

func TestATablesColumnStaysInItsPlaceWhenItIsMappedOrUnmapped(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	rapid.Check(t, func(r *rapid.T) {
		m := modelOf(t, `{}`)
		m.setTarget(tableOf(names...))
		for _, place := range rapid.SliceOf(rapid.IntRange(0, len(names)-1)).Draw(r, "places") {
			if chosen := m.rows()[place : place+1]; chosen[0].unmapped {
				m.mapInputs([]int{1}, chosen)
			} else {
				m.remove(chosen)
			}
			require.Equal(r, names, namesOf(m.rows()))
		}
	})
}

func TestMovedOutputsEndUpTogetherAndTheRestKeepTheirOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := modelOf(t, `{"keep_input": true, "columns": [{"name": "x", "expr": "1"}, {"name": "qty", "expr": "2"}, {"name": "y"}]}`)
		var moved, others []row
		for _, output := range m.rows() {
			if rapid.Bool().Draw(r, "moved") {
				moved = append(moved, output)
			} else {
				others = append(others, output)
			}
		}

		keys := m.moveTo(moved, 5)
		require.Equal(r, namesOf(slices.Concat(others, moved)), namesOf(m.rows()))
		require.Equal(r, keysOf(m.rows()[len(others):]), keys)
	})
}

func TestUndoAndRedoPassThroughEveryVersion(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		d := newDraft(*modelOf(t, `{"keep_input": true, "columns": [{"name": "n", "expr": "1", "later": 2}]}`))
		d.setSchemas(input, tableOf("note", "region"), noVariables)
		versions := []mapping{d.clone()}

		for range rapid.IntRange(1, 12).Draw(r, "edits") {
			all := d.rows()
			one := rapid.SampledFrom(all).Draw(r, "row")
			some := slices.DeleteFunc(all, func(other row) bool { return other != one && rapid.Bool().Draw(r, "leave") })
			edit := rapid.SampledFrom([]func() []rowKey{
				d.addColumn, d.matchByName,
				func() []rowKey { return d.addInputs([]int{0, 2}) },
				func() []rowKey { return d.rename(one, fmt.Sprint("renamed_", len(versions))) },
				func() []rowKey { return d.setType(some, "text") },
				func() []rowKey { return d.applyPattern(some, "upper(@)") },
				func() []rowKey { return d.move(some, rapid.Bool().Draw(r, "up")) },
				func() []rowKey { return d.moveTo(some, rapid.IntRange(0, 5).Draw(r, "place")) },
				func() []rowKey { return d.remove(some) },
			}).Draw(r, "edit")
			keys := d.apply("", nil, func([]row) []rowKey { return edit() })

			if !d.equal(versions[len(versions)-1]) {
				versions = append(versions, d.clone())
			}
			for _, key := range keys {
				require.True(r, key.item == 0 || d.indexOf(key.item) >= 0, "an edit selects only rows that exist")
			}
		}

		for _, version := range slices.Backward(versions) {
			require.True(r, d.equal(version))
			d.undo(nil)
		}
		require.Empty(r, d.changes())
		for _, version := range versions {
			require.True(r, d.equal(version))
			d.redo(nil)
		}
	})
}

func TestTheKeystrokesOfOneFieldAreOneStep(t *testing.T) {
	d := newDraft(*modelOf(t, `{"columns": [{"name": "qty"}]}`))
	typeIn := func(texts ...string) {
		for _, text := range texts {
			d.apply(expressionField, d.rows(), func(rows []row) []rowKey { return []rowKey{d.set(rows[0], expressionField, text)} })
		}
	}

	typeIn("1", "")
	require.Empty(t, d.done, "it was taken back by hand")
	typeIn("1", "12")
	d.endTyping()
	typeIn("123")
	d.undo(nil)
	require.Equal(t, "12", d.lines[0].source)
	d.undo(nil)
	require.Empty(t, d.changes())
}

func TestAHalfTypedNameLeavesTheColumnOfThatNameAlone(t *testing.T) {
	d := newDraft(*modelOf(t, `{"keep_input": true, "columns": [{"name": "column"}]}`))
	d.setSchemas(input, nil, noVariables)
	for _, name := range []string{"not", "note", "notes"} {
		isTyped := func(r row) bool { return r.item != 0 }
		typed := d.rows()[slices.IndexFunc(d.rows(), isTyped)]
		d.apply(nameField, []row{typed}, func(rows []row) []rowKey { return d.rename(rows[0], name) })
	}
	requireProperties(t, `{"keep_input": true, "columns": [{"name": "notes"}]}`, &d.model)
	require.Equal(t, "No value", d.lines[3].label)
}

func TestTheMarksFollowATableThatIsFoundLater(t *testing.T) {
	d := newDraft(*modelOf(t, `{"columns": [{"name": "qty"}]}`))
	d.setSchemas(input, nil, noVariables)
	d.setSchemas(input, tableOf("note"), noVariables)
	require.Equal(t, "Not in the table", d.lines[0].label)
	d.setSchemas(input, nil, noVariables)
	require.Empty(t, d.lines[0].label)
}

func TestTwoOutputsOfOneNameAreMarked(t *testing.T) {
	d := newDraft(*modelOf(t, `{"columns": [{"name": "qty"}, {"name": "QTY", "expr": "1"}]}`))
	d.setSchemas(input, nil, noVariables)
	require.Empty(t, d.lines[0].label)
	require.Equal(t, "Named twice", d.lines[1].label)
}
