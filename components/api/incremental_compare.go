package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
)

// This file is the first pass over the records. It finds those that each mark lacks, and the next mark's value and floor.

// fetchedRecord is a row or a reject, as far as a watermark cares. It is valid until the next is read.
type fetchedRecord struct {
	line  int64
	value markValue
	cells [][]byte // the row's, of which only the keys' are set, and then the wholeRecord
}

func (r fetchedRecord) fingerprint(basis *watermark.Fingerprinter) watermark.Fingerprint {
	return basis.Of(r.cells, r.value.identity(), r.value.storedPosition())
}

// recordReader makes a fetchedRecord of each row and reject.
type recordReader struct {
	schema record.Schema
	column int
	keys   []int
	kind   record.Kind // Text until a value has been read
	cells  [][]byte
}

// newBasis takes a mark's Progress, which names the columns of its key.
func (r *recordReader) newBasis(progress watermark.Progress) (*watermark.Fingerprinter, error) {
	basis, err := watermark.NewFingerprinter(progress, append(slices.Clip(r.schema), record.Field{Name: wholeRecord}))
	if err != nil {
		return nil, components.ErrorIn("key", err)
	}
	for _, name := range progress.Key {
		r.keys = append(r.keys, r.schema.Index(name))
	}
	return basis, nil
}

func (r *recordReader) ofRow(batch *record.Batch, row int) (fetchedRecord, error) {
	textOf := func(column int) string { return batch.Columns[column].Value(row).Text }
	return r.read(batch.Origins[row].Line, batch.Raw.Bytes(row), textOf(r.column), textOf)
}

// ofReject takes a value that could not be parsed for NULL. The record is still known by its text.
func (r *recordReader) ofReject(reject record.Reject) (fetchedRecord, error) {
	textOf := func(column int) string {
		if reject.Row == nil || reject.Row[column] == nil {
			return ""
		}
		return *reject.Row[column]
	}

	value := textOf(r.column)
	if slices.Contains(reject.AsWritten, r.column) {
		value = ""
	}
	return r.read(reject.Line, []byte(reject.Raw), value, textOf)
}

func (r *recordReader) read(line int64, raw []byte, value string, textOf func(column int) string) (found fetchedRecord, err error) {
	for _, key := range r.keys {
		r.cells[key] = []byte(textOf(key))
	}
	r.cells[len(r.schema)] = withSortedKeys(raw)

	found = fetchedRecord{line: line, cells: r.cells}
	if value != "" {
		found.value, err = r.parse(value)
	}
	return found, err
}

// parse refuses other text, since no order of it is sure to be the API's.
func (r *recordReader) parse(text string) (markValue, error) {
	field := r.schema[r.column]
	if r.kind == record.Text {
		r.kind = comparedKind(field.Type.Kind, text)
	}

	value, err := parseMarkValue(text, r.kind)
	if err != nil {
		return value, markError("%s has the value %.60q, and must hold only times or only numbers; "+
			"give it a type, and any format, in columns", field.Name, text)
	}
	return value, nil
}

// withSortedKeys makes a JSON record the same text however a server orders and spaces it. Numbers keep their digits.
func withSortedKeys(raw []byte) []byte {
	if len(raw) == 0 || raw[0] != '{' {
		return raw
	}
	sorted := jsontext.Value(slices.Clone(raw))
	if sorted.Format(jsontext.ReorderRawObjects(true)) != nil {
		return raw
	}
	return sorted
}

func (c *cursor) positionOf(value markValue) watermark.RelativePosition {
	switch order := value.compare(c.value); {
	case value.isNull():
		return watermark.NoValue
	case value.compare(c.floor) < 0:
		return watermark.BelowFloor
	case order < 0:
		return watermark.BelowValue
	case order > 0:
		return watermark.AboveValue
	}
	return watermark.AtValue
}

// compare reads all the records through a parser of its own.
func (in *incremental) compare(ctx context.Context, firstPass *parser, column int) error {
	if err := in.startComparisons(firstPass.schema, column); err != nil {
		return err
	}

	top := &greatestValues{options: &in.options.watermarkOptions, now: time.Now()}
	add := func(r fetchedRecord, err error) error {
		if err != nil {
			return err
		}
		top.add(r.value)
		return in.addToComparisons(r)
	}
	err := firstPass.run(ctx, rowSink{
		reject: func(reject record.Reject, _ error) error { return add(in.records.ofReject(reject)) },
		rows: func(batch *record.Batch) error {
			for row := range batch.Len() {
				if err := add(in.records.ofRow(batch, row)); err != nil {
					return err
				}
			}
			return nil
		},
	})
	if err != nil {
		return err
	}

	in.setNextMark(top)
	return in.finishComparisons(ctx)
}

func (in *incremental) startComparisons(schema record.Schema, column int) (err error) {
	in.records = &recordReader{schema: schema, column: column, cells: make([][]byte, len(schema)+1)}
	in.basis, err = in.records.newBasis(in.scan.Next.Progress)
	if err != nil {
		return err
	}

	for _, c := range in.cursors {
		c.basis, err = in.records.newBasis(c.Mark.Progress)
		if err != nil {
			return err
		}
		if c.Fingerprints == nil {
			continue
		}

		c.comparison = &watermark.Comparison{
			TakesChanged: c.TakesChanged, HasKey: len(c.Mark.Progress.Key) > 0, IsDate: schema[column].Type.Kind == record.Date,
			MayReplaceRows: true,
		}
		if err := c.comparison.Start(c.Fingerprints); err != nil {
			return err
		}
	}
	return nil
}

func (in *incremental) addToComparisons(r fetchedRecord) error {
	for _, c := range in.cursors {
		if !r.value.isNull() && !c.value.isNull() && !watermark.KeepsOrder(c.value.kind, r.value.kind) {
			return markError("the mark is %s, and %s is now such as %s; start again with `stevedore watermarks reset`",
				c.value.text, in.options.Watermark, r.value.text)
		}

		position := c.positionOf(r.value)
		if c.comparison == nil || position == watermark.BelowFloor {
			continue
		}
		if err := c.comparison.Add(r.fingerprint(c.basis), r.line, position); err != nil {
			return err
		}
	}
	return nil
}

// setNextMark starts from the first cursor. Once every target has taken its records, any one's mark leads to the same.
func (in *incremental) setNextMark(top *greatestValues) {
	first, next := in.cursors[0], &in.scan.Next
	value := slices.MaxFunc([]markValue{first.value, top.value}, markValue.compare)
	in.nextFloor = slices.MaxFunc([]markValue{first.floor, top.floor(time.Since(in.started))}, markValue.compare)
	next.Value = value.stored()
	next.Progress.Floor = in.nextFloor.stored()
	if !value.isNull() {
		next.Progress.Types = []record.Type{{Kind: value.kind}}
	}
}

func (in *incremental) finishComparisons(ctx context.Context) error {
	for i, c := range in.cursors {
		if c.comparison == nil {
			continue
		}

		// A record that the API left out this time may come back.
		err := c.comparison.Finish(ctx, func(missed watermark.Fingerprint) error {
			if i > 0 {
				return nil
			}
			return in.keepFingerprint(missed)
		})
		if _, isAmbiguous := errors.AsType[watermark.AmbiguousRowsError](err); isAmbiguous {
			stop := errcode.MarkInDoubt.Errorf("some records that were loaded have changed or gone with no change in %s, "+
				"and cannot be told from new ones. Load by upsert, or turn on take_changed_rows to load both; "+
				"with key set, later runs can tell", c.Mark.Column)
			return errcode.WithAnswers(stop, errcode.PropertyAnswer("Load changed records again", "take_changed_rows", "true"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// logChanged accounts for the records that a target has had with other contents.
func (in *incremental) logChanged(node builtinapi.Node) {
	changed := 0
	for _, c := range in.cursors {
		if c.comparison != nil {
			changed = max(changed, c.comparison.Changed)
		}
	}
	if changed > 0 {
		node.LogAndReport(slog.LevelInfo, fmt.Sprintf("records left out since they have changed and kept their %s: %d; "+
			"take_changed_rows would load them", in.options.Watermark, changed))
	}
}

// keepFingerprint gives the next mark the fingerprint of a record that the next run may fetch again.
func (in *incremental) keepFingerprint(f watermark.Fingerprint) error {
	hasNoValue := f.Position() == markValue{}.storedPosition()
	if hasNoValue || f.Position() >= in.nextFloor.storedPosition() {
		return in.scan.Fingerprints.Add(f[:])
	}
	return nil
}

// greatestValues finds the next mark's value and floor. A time that is still to come counts for neither.
type greatestValues struct {
	options *watermarkOptions
	now     time.Time

	value   markValue
	past    markValue   // the greatest time that has passed in every zone
	numbers []markValue // the greatest, and some others
}

func (g *greatestValues) add(v markValue) {
	if v.compare(g.value) > 0 && !v.isAfter(g.now, furthestAhead) {
		g.value = v
	}
	if v.kind.HasDate() && v.compare(g.past) > 0 && !v.isAfter(g.now, furthestBehind) {
		g.past = v
	}

	if v.kind == record.Decimal {
		g.numbers = append(g.numbers, v)
	}
	if len(g.numbers) > 2*g.wanted() {
		g.keepGreatest()
	}
}

func (g *greatestValues) wanted() int { return max(1, g.options.LookBackRows) }

func (g *greatestValues) keepGreatest() {
	slices.SortFunc(g.numbers, func(a, b markValue) int { return b.compare(a) })
	g.numbers = g.numbers[:min(len(g.numbers), g.wanted())]
}

// floor is NULL if the margin takes in every record. It also reaches back over the fetch, in which a page that was done may have changed.
func (g *greatestValues) floor(fetchTime time.Duration) markValue {
	const mostMinutes = 100 * 365 * 24 * 60
	if !g.past.isNull() {
		return g.past.earlier(time.Duration(min(g.options.LookBackMinutes, mostMinutes))*time.Minute + fetchTime)
	}

	g.keepGreatest()
	if len(g.numbers) < g.wanted() {
		return markValue{}
	}
	return g.numbers[len(g.numbers)-1]
}
