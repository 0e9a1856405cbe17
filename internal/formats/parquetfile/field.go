package parquetfile

import (
	"encoding/json"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/jsonl"
)

// field is a node of a file's schema. Lists, maps and groups are put together again as JSON.
type field struct {
	leaf
	name               string
	optional, repeated bool
	isList, isMap      bool
	// A value of a lower definition level lacks this field, and one of this repetition level continues it.
	definition, repetition int
	first, end             int // its stored columns
	children               []*field
}

// schemaWalk pairs the library's columns with the file's own entries, which say more about groups and half floats.
type schemaWalk struct {
	elements  []format.SchemaElement
	durations durationColumns
	leaves    int
}

func (w *schemaWalk) field(column *parquet.Column, depth int) (f *field, err error) {
	if depth > formats.MaxNesting {
		return nil, fmt.Errorf("it is nested more than %d levels deep", formats.MaxNesting)
	}

	element := w.elements[0]
	w.elements = w.elements[1:]
	f = &field{
		name: column.Name(), optional: column.Optional(), repeated: column.Repeated(), first: w.leaves,
		definition: column.MaxDefinitionLevel(), repetition: column.MaxRepetitionLevel(),
	}
	if column.Leaf() {
		f.leaf, err = w.leaf(column, element)
		if err != nil {
			return nil, fmt.Errorf("the column %q: %w", f.name, err)
		}
		allowEmptyPages(column)
		w.leaves++
	}

	for _, child := range column.Columns() {
		below, err := w.field(child, depth+1)
		if err != nil {
			return nil, err
		}
		f.children = append(f.children, below)
	}

	f.end = w.leaves
	if f.end == f.first {
		return nil, fmt.Errorf("the group %q has no columns", f.name)
	}

	if len(f.children) == 1 && f.children[0].repeated {
		converted, annotated := element.ConvertedType.Get()
		_, isList := element.LogicalType.Value.(*format.ListType)
		_, isMap := element.LogicalType.Value.(*format.MapType)
		isMap = isMap || annotated && (converted == deprecated.Map || converted == deprecated.MapKeyValue)
		f.isMap = isMap && len(f.children[0].children) == 2
		f.isList = isList || annotated && converted == deprecated.List || isMap && !f.isMap // a map may have keys alone
	}

	return f, nil
}

func (w *schemaWalk) leaf(column *parquet.Column, element format.SchemaElement) (leaf, error) {
	_, isHalf := element.LogicalType.Value.(*format.Float16Type)
	converted, annotated := element.ConvertedType.Get()
	places, isDuration := w.durations.places[w.leaves]
	switch {
	case isHalf:
		return halfLeaf, nil
	case annotated && converted == deprecated.Interval:
		return intervalLeaf, nil
	case isDuration && column.Type().Kind() == parquet.Int64:
		return durationLeaf(places), nil
	}
	return leafOf(column.Type())
}

func (f *field) isNested() bool { return f.repeated || f.children != nil }

// rowAssembler holds the values of one row that are yet to be used, for each stored column.
type rowAssembler struct {
	values  [][]parquet.Value
	scratch []byte
}

// skipAbsent passes over a field that this row lacks, for which each of its columns has one placeholder.
func (a *rowAssembler) skipAbsent(f *field) bool {
	if a.values[f.first][0].DefinitionLevel() >= f.definition {
		return false
	}
	for column := f.first; column < f.end; column++ {
		a.values[column] = a.values[column][1:]
	}
	return true
}

func (a *rowAssembler) appendJSON(out []byte, f *field) []byte {
	switch {
	case f.repeated:
		return append(a.appendEach(append(out, '['), f, a.appendOne), ']')
	case f.optional && a.skipAbsent(f):
		return append(out, "null"...)
	}
	return a.appendOne(out, f)
}

func (a *rowAssembler) appendEach(out []byte, f *field, appendItem func([]byte, *field) []byte) []byte {
	if a.skipAbsent(f) {
		return out
	}
	out = appendItem(out, f)
	for len(a.values[f.first]) > 0 && a.values[f.first][0].RepetitionLevel() == f.repetition {
		out = appendItem(append(out, ','), f)
	}
	return out
}

func (a *rowAssembler) appendOne(out []byte, f *field) []byte {
	switch {
	case f.children == nil:
		return a.appendLeaf(out, f)
	case f.isMap:
		return append(a.appendEach(append(out, '{'), f.children[0], a.appendPair), '}')
	case f.isList:
		items := f.children[0]
		// The older form has no wrapper round an element.
		if len(items.children) != 1 || items.name == "array" || items.name == f.name+"_tuple" {
			return a.appendJSON(out, items)
		}
		appendElement := func(out []byte, wrapper *field) []byte { return a.appendJSON(out, wrapper.children[0]) }
		out = append(out, '[')
		out = a.appendEach(out, items, appendElement)
		return append(out, ']')
	}

	separator := byte('{')
	for _, child := range f.children {
		out = append(out, separator)
		out = jsonl.AppendString(out, []byte(child.name))
		out = append(out, ':')
		out = a.appendJSON(out, child)
		separator = ','
	}

	return append(out, '}')
}

func (a *rowAssembler) appendPair(out []byte, pair *field) []byte {
	key := a.appendJSON(nil, pair.children[0])
	if key[0] != '"' {
		key = jsonl.AppendString(nil, key)
	}
	return a.appendJSON(append(append(out, key...), ':'), pair.children[1])
}

func (a *rowAssembler) appendLeaf(out []byte, f *field) []byte {
	a.scratch = f.append(a.scratch[:0], a.values[f.first][0])
	a.values[f.first] = a.values[f.first][1:]
	if kind := f.as.Kind; (f.form == formats.Number || kind == record.Boolean || kind == record.JSON) && json.Valid(a.scratch) {
		return append(out, a.scratch...)
	}
	return jsonl.AppendString(out, a.scratch)
}
