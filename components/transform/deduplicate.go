package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const duplicatesPort = "duplicates"

var deduplicateSpec = components.Spec{
	Type: "deduplicate", Title: "Deduplicate", Summary: "Keep one row for each key", Icon: "dedupe", NeedsAllRows: true,
	Help:     "Keeps the first or last row with each key. The input need not be sorted, and rows keep their order. NULLs count as equal.",
	Category: components.Quality, Inputs: oneInlet, KeepsColumns: true, HoldsRows: true,
	Outputs: []components.Port{{Name: outPort, Label: "Kept"}, {Name: duplicatesPort, Label: "Duplicates", Optional: true}},
	Properties: []components.Property{
		{Name: "key", Label: "Key", Kind: components.InputColumns, Variables: true, Help: "The columns to compare. If empty, all of them."},
		{
			Name: "keep", Label: "Keep", Kind: components.Choice, Choices: []string{"first", "last"}, Default: "first", Variables: true,
			Help: "Which of the rows with one key goes on.",
		},
		{
			Name: "on_duplicate", Label: "The others", Kind: components.Choice, Choices: []string{"filter", "reject"}, Default: "filter", Variables: true,
			Help: "filter sends them out by `duplicates`, or drops them if nothing is linked there. reject makes them error data.",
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
	sources         origins

	kept    *table   // the packed origin of the row that is kept for each key
	backlog *backlog // takes over once that outgrows the budget
}

func (d *deduplicator) Prepare(_ context.Context, node components.Node) (schema record.Schema, err error) {
	schema = node.Input(inPort).Schema()
	d.columns, err = findColumns(schema, "key", d.Key)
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
	d.kept = newTable()
	defer func() { d.backlog.close() }()
	err := node.Input(inPort).Each(ctx, func(batch *record.Batch) error { return d.take(ctx, node, batch) })
	if err == nil && d.backlog != nil {
		err = d.settleBacklog(ctx, node)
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
	if d.backlog == nil && (full || d.Keep == "last") {
		d.backlog, err = newBacklog(ctx, node, d.kept)
		if err != nil {
			return err
		}
	}
	var key, origin []byte
	rowKey := ascending(d.columns)
	for row := range batch.Len() {
		key = rowKey.append(key[:0], batch, row)
		origin = d.sources.pack(origin[:0], batch.Origins[row])
		if d.backlog != nil {
			err = d.backlog.ask(key, origin)
		} else if earlier, seen := d.kept.values[string(key)]; seen {
			err = d.deliver(ctx, node, batch, row, earlier)
		} else {
			d.kept.put(key, origin)
			err = d.deliver(ctx, node, batch, row, nil)
		}
		if err != nil {
			return explainLimit(node, err)
		}
	}
	if d.backlog != nil {
		return explainLimit(node, d.backlog.rows.Push(batch))
	}
	return nil
}

// settleBacklog answers each duplicate with the origin of the row that displaces it, and each other row with nothing.
func (d *deduplicator) settleBacklog(ctx context.Context, node components.Node) error {
	answerAll := d.keepFirst
	if d.Keep == "last" {
		answerAll = d.keepLast
	}
	if err := answerAll(ctx); err != nil {
		return explainLimit(node, err)
	}
	return d.backlog.replay(ctx, func(batch *record.Batch, row int, rival []byte) error {
		return d.deliver(ctx, node, batch, row, rival)
	})
}

func (d *deduplicator) keepFirst(ctx context.Context) error {
	var first []byte
	return d.backlog.walk(ctx, func(e entry, newKey bool) error {
		if !newKey {
			return d.backlog.answer(e, first)
		}
		first = append(first[:0], e.value...)
		if e.isFact() {
			return nil
		}
		return d.backlog.answer(e, nil)
	})
}

// keepLast answers each row once it has seen the next.
func (d *deduplicator) keepLast(ctx context.Context) error {
	var previous entry
	err := d.backlog.walk(ctx, func(e entry, newKey bool) (err error) {
		if newKey {
			e.value = nil
		}
		if previous.position != nil {
			err = d.backlog.answer(previous, e.value)
		}
		previous.position = append(previous.position[:0], e.position...)
		return err
	})
	if err != nil {
		return err
	}
	return d.backlog.answer(previous, nil)
}

// deliver routes one row, and sends both outlets' rows on at the end of its batch.
func (d *deduplicator) deliver(ctx context.Context, node components.Node, batch *record.Batch, row int, rival packed) error {
	switch {
	case len(rival) == 0:
		d.out.AppendRow(batch, row)
	case d.OnDuplicate == "filter":
		d.duplicates.AppendRow(batch, row)
	default:
		other := d.sources.unpack(&rival)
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
