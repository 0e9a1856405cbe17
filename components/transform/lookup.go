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
)

const referencePort = "reference"

var lookupSpec = components.Spec{
	Type: "lookup", Title: "Lookup", Summary: "Add columns from a reference", Icon: "lookup",
	Help: "Adds to each row the columns of the `reference` row with the same key. " +
		"It can also match a range, such as the days on which a row was valid. Rows keep their order and are never multiplied. " +
		"A NULL key matches nothing.",
	Category: components.Transform, Outputs: oneOutlet, KeepsColumns: true, HoldsRows: true,
	Inputs: []components.Port{{Name: inPort, Label: "Rows"}, {Name: referencePort, Label: "Reference"}},
	Keywords: []string{
		"left join", "vlookup", "xlookup", "stream lookup", "database lookup", "dimension lookup", "merge", "enrich", "match", "as of",
	},
	Properties: []components.Property{
		{
			Name: "keys", Label: "Match on", Kind: components.List,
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
			Help: "If empty, all of the reference's but those that it is matched on.",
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
		{
			Name: "range_column", Label: "This column", Group: "Range", Kind: components.InputColumn, Variables: true,
			Help: "A column of the rows, such as a date, that must lie in the reference row's range.",
		},
		{
			Name: "range_from", Label: "Is at or after", Group: "Range", Kind: components.InputColumn, Port: referencePort, Variables: true,
			Help: "The reference column at which a range starts. NULL there is no limit.",
		},
		{
			Name: "range_to", Label: "And before", Group: "Range", Kind: components.InputColumn, Port: referencePort, Variables: true,
			Help: "The one at which it ends. If not set, each range ends where the next of its key begins.",
		},
		{
			Name: "range_includes_to", Label: "The range includes its end", Group: "Range", Kind: components.Boolean, Default: "false",
			Variables: true,
			Help:      "For a reference that gives the last day on which a row is valid.",
		},
		{
			Name: "fetch", Label: "Read from the reference", Group: "Advanced", Kind: components.Choice, Choices: []string{"all", "needed"},
			Default: "all", Variables: true,
			ChoiceLabels: map[string]string{"all": "All its rows", "needed": "Only the keys that are needed"},
			Help:         "For a large table, linked straight from Read table. Keys are fetched in batches, and kept in a cache.",
		},
		allowPartialInputProperty,
	},
	New: func() components.Step { return &lookup{} },
}

type lookup struct {
	Keys       []keyPair     `json:"keys"`
	Columns    []addedColumn `json:"columns"`
	OnMissing  string        `json:"on_missing"`
	OnMultiple string        `json:"on_multiple"`
	Fetch      string        `json:"fetch"`
	rangeProperties
	partialInput

	inputKey, referenceKey matchKey
	ranges                 *rangeKeys // nil without a range
	added                  []int      // columns of the reference
	out                    *record.Batch
	hasPassedNulls         bool
}

type keyPair struct {
	Column    string `json:"column"`
	Reference string `json:"reference"`
}

type addedColumn struct {
	Column string `json:"column"`
	As     string `json:"as"`
}

func (l *lookup) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	input := node.Input(inPort).Schema()
	reference := node.Input(referencePort).Schema()
	for i, pair := range l.Keys {
		if err := l.addKey(input, reference, pair); err != nil {
			return nil, components.ErrorInItem("keys", i+1, err)
		}
	}

	l.ranges, err = l.findRange(input, reference)
	if err != nil {
		return nil, err
	}
	if len(l.Keys) == 0 && l.ranges == nil {
		return nil, components.InvalidPropertyf("keys", "add the columns to match on, or set a range")
	}
	if l.OnMissing == "null" || l.hasOpenRanges() {
		if err := l.checkNoWatermark(node, referencePort); err != nil {
			return nil, err
		}
	}
	if err := l.checkCanFetch(node); err != nil {
		return nil, components.ErrorIn("fetch", err)
	}

	schema, err := l.addColumns(input, reference)
	l.out = record.NewBatch(schema)
	return schema, err
}

// hasOpenRanges tells whether each range lasts until the next, so that a missing one would stretch another.
func (l *lookup) hasOpenRanges() bool { return l.ranges != nil && l.RangeTo == "" }

func (l *lookup) addColumns(input, reference record.Schema) (record.Schema, error) {
	schema := slices.Clone(input)
	for i, added := range l.Columns {
		column, err := components.FindColumn(reference, added.Column)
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
		isMatchedOn := slices.Contains(l.referenceKey.columns, column) || l.ranges != nil && l.ranges.uses(referencePort, column)
		if len(l.Columns) > 0 || isMatchedOn {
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

	return schema, nil
}

func (l *lookup) addKey(input, reference record.Schema, pair keyPair) error {
	left, err := components.FindColumn(input, pair.Column)
	if err != nil {
		return err
	}

	right, err := components.FindColumn(reference, cmp.Or(pair.Reference, pair.Column))
	if err != nil {
		return err
	}

	return addKeyPair(&l.inputKey, &l.referenceKey, left, right, input[left], reference[right])
}

// Lineage takes each added column to the reference. The keys only pick its row, so the rule names them.
func (l *lookup) Lineage(schemas components.Schemas) (derived []components.Derivation) {
	keys := make([]string, len(l.Keys))
	for i, pair := range l.Keys {
		keys[i] = describePair(pair.Column, pair.Reference)
	}
	if l.RangeColumn != "" {
		keys = append(keys, "the range of "+l.RangeColumn)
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
	matches := newLookupMatches(ctx, l, node)
	defer matches.close()

	var err error
	if source := l.keyedSource(node); source != nil && source.IsFetchedByKey() {
		err = l.matchAsNeeded(ctx, node, source, matches)
	} else {
		err = l.matchWhole(ctx, node, matches)
	}
	if err != nil {
		return explainLimit(node, err)
	}

	if l.hasPassedNulls || l.hasOpenRanges() {
		if err := l.checkNoneRejected(node, referencePort, "a row may have missed its match"); err != nil {
			return err
		}
	}

	return node.Emit(ctx, outPort, l.out)
}

func (l *lookup) matchWhole(ctx context.Context, node components.Node, matches *lookupMatches) error {
	if err := node.Input(referencePort).Each(ctx, func(batch *record.Batch) error { return matches.add(ctx, batch) }); err != nil {
		return err
	}
	if err := matches.complete(ctx); err != nil {
		return err
	}

	if matches.diskJoin != nil {
		return matches.joinOnDisk(ctx)
	}
	return node.Input(inPort).Each(ctx, func(batch *record.Batch) error { return l.emitBatch(ctx, node, batch, matches) })
}

func (l *lookup) emitBatch(ctx context.Context, node components.Node, batch *record.Batch, matches *lookupMatches) error {
	for row := range batch.Len() {
		if err := l.emitRow(ctx, node, batch, row, matches.find(batch, row)); err != nil {
			return err
		}
	}
	return node.Emit(ctx, outPort, l.out)
}

func (l *lookup) emitRow(ctx context.Context, node components.Node, batch *record.Batch, row int, match rowpack.Reader) error {
	reject := func(kind *errcode.Kind, rows string) error {
		key := l.inputKey.columns
		if l.ranges != nil {
			key = slices.Concat(key, l.ranges.point.columns)
		}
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
		l.hasPassedNulls = true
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
