package transform

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

const referencePort = "reference"

var lookupSpec = components.Spec{
	Type: "lookup", Title: "Lookup", Summary: "Add columns from a reference", Icon: "lookup",
	Help: "Reads the `reference` input whole, then adds to each row the columns of the reference row with the same key. " +
		"Rows keep their order and are never multiplied. A NULL key matches nothing.",
	Category: components.Transform, Outputs: oneOutlet, KeepsColumns: true, HoldsRows: true,
	Inputs:   []components.Port{{Name: inPort, Label: "Rows"}, {Name: referencePort, Label: "Reference"}},
	Keywords: []string{"join", "left join", "vlookup", "xlookup", "stream lookup", "merge", "enrich", "match"},
	Properties: []components.Property{
		{
			Name: "keys", Label: "Match on", Kind: components.List, Required: true,
			Help: "Every pair must be equal.",
			Fields: []components.Property{
				{
					Name: "column", Label: "Column", Kind: components.InputColumn, Required: true, Variables: true,
					Help: "A column of the rows.",
				},
				{
					Name: "reference", Label: "Reference column", Kind: components.InputColumn, Port: referencePort, Variables: true,
					Help: "If empty, the one of the same name.",
				},
			},
		},
		{
			Name: "columns", Label: "Columns to add", Kind: components.List,
			Help: "If empty, all of the reference's but its keys.",
			Fields: []components.Property{
				{
					Name: "column", Label: "Reference column", Kind: components.InputColumn, Port: referencePort, Required: true,
					Variables: true,
					Help:      "The column to add.",
				},
				{Name: "as", Label: "Name", Kind: components.Text, Variables: true, Help: "Its name in the output, if that is to differ."},
			},
		},
		{
			Name: "on_missing", Label: "With no match", Kind: components.Choice, Choices: []string{"reject", "null", "filter"},
			Default: "reject", Variables: true,
			ChoiceLabels: map[string]string{"reject": "Reject the row", "null": "Pass it on with NULLs", "filter": "Drop the row"},
			Help:         "A rejected row becomes error data. A dropped one is counted as filtered.",
		},
		{
			Name: "on_multiple", Label: "With several matches", Kind: components.Choice,
			Choices: []string{"reject", "first", "last"}, Default: "reject", Variables: true,
			ChoiceLabels: map[string]string{"reject": "Reject the row", "first": "Take the first", "last": "Take the last"},
			Help:         "A rejected row becomes error data. First and last go by the order of the reference.",
		},
	},
	New: func() components.Step { return &lookup{} },
}

type lookup struct {
	Keys       []keyPair     `json:"keys"`
	Columns    []addedColumn `json:"columns"`
	OnMissing  string        `json:"on_missing"`
	OnMultiple string        `json:"on_multiple"`

	inputKey, referenceKey matchKey
	added                  []int // columns of the reference
	out                    *record.Batch

	budget   int
	spill    bool
	matches  *hashTable
	diskJoin *diskJoin // takes over once the matches outgrow the budget
}

type keyPair struct {
	Column    string `json:"column"`
	Reference string `json:"reference"`
}

type addedColumn struct {
	Column string `json:"column"`
	As     string `json:"as"`
}

// A match is empty if there is none. Otherwise it is one of these bytes, and for oneMatch the packed columns to add.
const oneMatch, severalMatches = 1, 2

func (l *lookup) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	input := node.Input(inPort).Schema()
	reference := node.Input(referencePort).Schema()
	for i, pair := range l.Keys {
		if err := l.addKey(input, reference, pair); err != nil {
			return nil, components.ErrorInItem("keys", i+1, err)
		}
	}

	schema := slices.Clone(input)
	for i, added := range l.Columns {
		column, err := findColumn(reference, added.Column)
		if err == nil {
			field := reference[column]
			field.Name = cmp.Or(added.As, field.Name)
			schema, err = addField(schema, field)
		}
		if err != nil {
			return nil, components.ErrorInItem("columns", i+1, err)
		}
		l.added = append(l.added, column)
	}

	for column, field := range reference {
		if len(l.Columns) > 0 || slices.Contains(l.referenceKey.columns, column) {
			continue
		}
		var err error
		schema, err = addField(schema, field)
		if err != nil {
			return nil, components.InvalidPropertyf("columns",
				"both inputs have a column %q; list the columns to add, and rename that one or leave it out", field.Name)
		}
		l.added = append(l.added, column)
	}

	l.out = record.NewBatch(schema)
	return schema, nil
}

func (l *lookup) addKey(input, reference record.Schema, pair keyPair) error {
	left, err := findColumn(input, pair.Column)
	if err != nil {
		return err
	}

	right, err := findColumn(reference, cmp.Or(pair.Reference, pair.Column))
	if err != nil {
		return err
	}

	a, b := input[left], reference[right]
	common, related := expr.CommonType(a.Type, b.Type)
	if !related || a.Type.ConversionTo(common) == record.Never || b.Type.ConversionTo(common) == record.Never {
		return errcode.IncompatibleTypes.Errorf("%s is %s, and the reference's %s is %s; convert one in a Mapper",
			a.Name, a.Type, b.Name, b.Type)
	}

	l.inputKey.add(left, common.Kind)
	l.referenceKey.add(right, common.Kind)
	return nil
}

// Lineage takes each added column to the reference. The keys only pick its row, so the rule names them.
func (l *lookup) Lineage(schemas components.Schemas) (derived []components.Derivation) {
	keys := make([]string, len(l.Keys))
	for i, pair := range l.Keys {
		keys[i] = pair.Column
		if pair.Reference != "" && pair.Reference != pair.Column {
			keys[i] += " = " + pair.Reference
		}
	}
	rule := "looked up by " + strings.Join(keys, " and ")

	added := schemas.Output[min(len(schemas.Input(inPort)), len(schemas.Output)):]
	for i, field := range added {
		from := components.InputRef{Port: referencePort, Column: field.Name}
		if i < len(l.Columns) {
			from.Column = l.Columns[i].Column
		}
		derived = append(derived, components.Derivation{Column: field.Name, From: []components.InputRef{from}, Rule: rule})
	}
	return derived
}

func (l *lookup) Run(ctx context.Context, node components.Node) error {
	l.matches = newHashTable()
	l.budget, l.spill = tableBudget(node)
	defer func() { l.diskJoin.close() }()
	if err := l.readReference(ctx, node); err != nil {
		return err
	}

	join := l.joinInMemory
	if l.diskJoin != nil {
		join = l.joinOnDisk
	}
	if err := join(ctx, node); err != nil {
		return err
	}

	return node.Emit(ctx, outPort, l.out)
}

func (l *lookup) readReference(ctx context.Context, node components.Node) error {
	var match []byte
	return node.Input(referencePort).Each(ctx, func(batch *record.Batch) error {
		node.Count(components.Consumed, batch.Len())
		for row := range batch.Len() {
			if key := l.referenceKey.of(batch, row); len(key) > 0 {
				match = rowpack.AppendColumns(append(match[:0], oneMatch), batch, row, l.added)
				if err := l.addMatch(ctx, node, key, match); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (l *lookup) addMatch(ctx context.Context, node components.Node, key, match []byte) (err error) {
	if l.diskJoin != nil {
		return l.diskJoin.addBuild(key, match)
	}
	l.matches.put(key, l.choose(l.matches.values[string(key)], match))
	switch {
	case l.matches.size <= l.budget:
	case l.spill:
		l.diskJoin, err = newDiskJoin(ctx, node, l.matches)
	default:
		err = errMemoryLimit(node)
	}
	return err
}

// choose returns a key's match once a later row of the reference is taken into account.
func (l *lookup) choose(earlier, later []byte) []byte {
	switch {
	case len(earlier) == 0 || l.OnMultiple == "last":
		return later
	case l.OnMultiple == "first":
		return earlier
	}
	return []byte{severalMatches}
}

func (l *lookup) joinInMemory(ctx context.Context, node components.Node) error {
	return node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		for row := range batch.Len() {
			if err := l.emitRow(ctx, node, batch, row, l.matches.values[string(l.inputKey.of(batch, row))]); err != nil {
				return err
			}
		}
		return node.Emit(ctx, outPort, l.out)
	})
}

func (l *lookup) joinOnDisk(ctx context.Context, node components.Node) error {
	err := node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		for row := range batch.Len() {
			if err := l.diskJoin.addProbe(l.inputKey.of(batch, row), nil); err != nil {
				return err
			}
		}
		return l.diskJoin.rows.Push(batch)
	})
	if err != nil {
		return err
	}

	var match []byte
	err = l.diskJoin.eachByKey(ctx, func(e joinEntry, newKey bool) error {
		if newKey {
			match = match[:0]
		}
		if !e.isBuild() {
			return l.diskJoin.setResult(e, match)
		}
		match = append(match[:0], l.choose(match, e.value)...)
		return nil
	})
	if err != nil {
		return err
	}

	return l.diskJoin.eachRow(ctx, func(batch *record.Batch, row int, match []byte) error {
		return l.emitRow(ctx, node, batch, row, match)
	})
}

func (l *lookup) emitRow(ctx context.Context, node components.Node, batch *record.Batch, row int, match rowpack.Reader) error {
	reject := func(kind *errcode.Kind, rows string) error {
		key := l.inputKey.columns
		reason := kind.Errorf("the reference has %s for %s", rows, describeValues(batch, row, key))
		return node.RejectRow(batch, row, batch.Schema[key[0]].Name, reason)
	}
	added := l.out.Columns[len(batch.Columns):]
	switch {
	case len(match) == 0 && l.OnMissing == "reject":
		return reject(errcode.LookupMissing, "no row")
	case len(match) == 0 && l.OnMissing == "filter":
		node.Count(components.Filtered, 1)
		return nil
	case len(match) == 0:
		for i := range added {
			added[i].AppendNull()
		}
	case match.Take(1)[0] == severalMatches:
		return reject(errcode.LookupAmbiguous, "several rows")
	default:
		match.RowInto(added)
	}

	for i := range batch.Columns {
		l.out.Columns[i].AppendFrom(&batch.Columns[i], row)
	}

	l.out.EndRow(batch.Origins[row], batch.Raw.Bytes(row))
	return emitIfFull(ctx, node, l.out)
}

// matchKey builds one side's keys, in the kinds that both sides share.
type matchKey struct {
	columns   []int
	converted []record.Column
	key       []byte
}

func (k *matchKey) add(column int, kind record.Kind) {
	k.columns = append(k.columns, column)
	k.converted = append(k.converted, record.Column{Type: record.Type{Kind: kind}})
}

// of returns a row's key, which is valid until the next call. It is empty if nothing can equal it.
func (k *matchKey) of(batch *record.Batch, row int) []byte {
	k.key = k.key[:0]
	for i, index := range k.columns {
		column, converted := &batch.Columns[index], &k.converted[i]
		converted.Truncate(0)
		switch {
		case column.Nulls[row]:
			return nil
		case column.Type.Kind == converted.Type.Kind:
			k.key = rowpack.AppendValueKey(k.key, column, row)
		case converted.AppendConverted(column, row) == nil:
			k.key = rowpack.AppendValueKey(k.key, converted, 0)
		default:
			return nil
		}
	}

	return k.key
}
