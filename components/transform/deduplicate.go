package transform

import (
	"context"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const duplicatesPort = "duplicates"

var deduplicateSpec = components.Spec{
	Type: "deduplicate", Title: "Deduplicate", Summary: "Keep one row for each key", Icon: "dedupe", NeedsAllRows: true,
	Help:     "Keeps the first or last row with each key. The input need not be sorted, and rows keep their order. NULLs count as equal.",
	Category: components.Quality, Inputs: oneInlet, KeepsColumns: true, HoldsRows: true,
	Outputs:  []components.Port{{Name: outPort, Label: "Kept"}, {Name: duplicatesPort, Label: "Duplicates", Optional: true}},
	Keywords: []string{"distinct", "unique rows", "remove duplicates", "dedupe", "tuniqrow"},
	Properties: []components.Property{
		{Name: "key", Label: "Key", Kind: components.InputColumns, Variables: true, Help: "The columns to compare. If empty, all of them."},
		{
			Name: "keep", Label: "Keep", Kind: components.Choice, Choices: []string{"first", "last"}, Default: "first", Variables: true,
			ChoiceLabels: map[string]string{"first": "The first", "last": "The last"},
			Help:         "Which of the rows with one key goes on.",
		},
		{
			Name: "on_duplicate", Label: "The others", Kind: components.Choice, Choices: []string{"filter", "reject"},
			Default: "filter", Variables: true,
			ChoiceLabels: map[string]string{"filter": "Set them aside", "reject": "Reject them"},
			Help:         "Rows that are set aside leave by `duplicates`, or are dropped if nothing is linked there.",
		},
	},
	New: func() components.Step { return &deduplicator{} },
}

type deduplicator struct {
	Key         []string `json:"key"`
	Keep        string   `json:"keep"`
	OnDuplicate string   `json:"on_duplicate"`

	columns         []int
	out, duplicates *record.Batch
	sources         rowpack.Origins

	kept     *hashTable // the packed origin of the row that is kept for each key
	diskJoin *diskJoin  // takes over once that outgrows the budget
}

func (d *deduplicator) Prepare(_ context.Context, node components.Node) (schema record.Schema, err error) {
	schema = node.Input(inPort).Schema()
	d.columns, err = components.FindColumns(schema, "key", d.Key)
	if err != nil {
		return nil, err
	}
	if len(d.columns) == 0 {
		d.columns = allColumns(schema)
	}
	d.out = record.NewBatch(schema)
	d.duplicates = record.NewBatch(schema)
	return schema, nil
}

func (d *deduplicator) Run(ctx context.Context, node components.Node) error {
	d.kept = newHashTable()
	defer func() { d.diskJoin.close() }()
	err := node.Input(inPort).Each(ctx, func(batch *record.Batch) error { return d.take(ctx, node, batch) })
	if err == nil && d.diskJoin != nil {
		err = d.finishOnDisk(ctx, node)
	}
	return err
}

func (d *deduplicator) take(ctx context.Context, node components.Node, batch *record.Batch) (err error) {
	budget, spill := tableBudget(node)
	full := d.kept.size > budget
	if full && !spill {
		return errMemoryLimit(node)
	}

	// No row is known to be the last of its key until the input ends.
	if d.diskJoin == nil && (full || d.Keep == "last") {
		d.diskJoin, err = newDiskJoin(ctx, node, d.kept)
		if err != nil {
			return err
		}
	}

	var key, origin []byte
	byKey := rowpack.Ascending(d.columns)
	for row := range batch.Len() {
		key = byKey.Append(key[:0], batch, row)
		origin = d.sources.Pack(origin[:0], batch.Origins[row])
		if d.diskJoin != nil {
			err = d.diskJoin.addProbe(key, origin)
		} else if earlier, seen := d.kept.values[string(key)]; seen {
			err = d.emitRow(ctx, node, batch, row, earlier)
		} else {
			d.kept.put(key, origin)
			err = d.emitRow(ctx, node, batch, row, nil)
		}

		if err != nil {
			return explainLimit(node, err)
		}
	}

	if d.diskJoin != nil {
		return explainLimit(node, d.diskJoin.rows.Push(batch))
	}

	return nil
}

// finishOnDisk gives each duplicate, as its result, the origin of the row that displaces it. Any other row's is empty.
func (d *deduplicator) finishOnDisk(ctx context.Context, node components.Node) error {
	setResults := d.keepFirst
	if d.Keep == "last" {
		setResults = d.keepLast
	}
	if err := setResults(ctx); err != nil {
		return explainLimit(node, err)
	}
	return d.diskJoin.eachRow(ctx, func(batch *record.Batch, row int, keptOrigin []byte) error {
		return d.emitRow(ctx, node, batch, row, keptOrigin)
	})
}

func (d *deduplicator) keepFirst(ctx context.Context) error {
	var first []byte
	return d.diskJoin.eachByKey(ctx, func(e joinEntry, newKey bool) error {
		if !newKey {
			return d.diskJoin.setResult(e, first)
		}
		first = append(first[:0], e.value...)
		if e.isBuild() {
			return nil
		}
		return d.diskJoin.setResult(e, nil)
	})
}

// keepLast sets each row's result once it has seen the next row.
func (d *deduplicator) keepLast(ctx context.Context) error {
	var previous joinEntry
	err := d.diskJoin.eachByKey(ctx, func(e joinEntry, newKey bool) (err error) {
		if newKey {
			e.value = nil
		}
		if previous.position != nil {
			err = d.diskJoin.setResult(previous, e.value)
		}
		previous.position = append(previous.position[:0], e.position...)
		return err
	})
	if err != nil {
		return err
	}

	return d.diskJoin.setResult(previous, nil)
}

// emitRow routes one row, and sends both outlets' rows on at the end of its batch.
func (d *deduplicator) emitRow(ctx context.Context, node components.Node, batch *record.Batch, row int, keptOrigin rowpack.Reader) error {
	switch {
	case len(keptOrigin) == 0:
		d.out.AppendRow(batch, row)
	case d.OnDuplicate == "filter":
		d.duplicates.AppendRow(batch, row)
	default:
		other := d.sources.Unpack(&keptOrigin)
		reason := errcode.DuplicateKey.Errorf("%s line %d also has %s", other.File, other.Line, describeValues(batch, row, d.columns))
		if err := node.RejectRow(batch, row, batch.Schema[d.columns[0]].Name, reason); err != nil {
			return err
		}
	}

	if row < batch.Len()-1 {
		return nil
	}
	if err := node.Emit(ctx, outPort, d.out); err != nil {
		return err
	}

	return node.Emit(ctx, duplicatesPort, d.duplicates)
}
