package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
)

// newRowFilter decides which of the rows that were read go on, and fingerprints them for the next mark.
// If a mark has fingerprints, the rows wait on disk until all have been compared, and then go on in the order read.
type newRowFilter struct {
	*incrementalRead
	schema  record.Schema
	basis   *watermark.Fingerprinter // of the next mark
	waiting *cellQueue               // nil if no cursor has a comparison

	mu         sync.Mutex // the ranges of a split read arrive together
	read, sent int64
	cells      [][]byte // the present row, spelled the same in every session
	value      []byte
	position   float64
	asStored   [][]byte // the present row as format 1 spelled it
	parsed     record.Column
}

func startFilter(in *incrementalRead, schema record.Schema) (n *newRowFilter, err error) {
	n = &newRowFilter{incrementalRead: in, schema: schema, parsed: record.Column{Type: in.order.field.Type}}
	n.basis, err = watermark.NewFingerprinter(in.reading.Next.Progress, schema)
	if err != nil {
		return nil, err
	}

	for _, c := range in.cursors {
		if c.Fingerprints == nil && c.ties == nil {
			continue
		}
		if n.waiting == nil {
			n.waiting = newCellQueue(len(schema)+standingsAt+len(in.cursors), cellsInMemory, true)
		}

		c.comparison = &watermark.Comparison{
			TakesChanged: c.TakesChanged, HasKey: len(c.Mark.Progress.Key) > 0, Partial: c.basis.Partial,
			IsDate: in.column.Type.Kind == record.Date,
		}
		if err := c.comparison.Start(c.Fingerprints); err != nil {
			return n, err
		}
	}

	return n, nil
}

func (n *newRowFilter) standingOf(row [][]byte, cursor int) watermark.RelativePosition {
	return watermark.RelativePosition(row[len(n.schema)+standingsAt+cursor][0])
}

// fingerprint returns that of the row, by a basis.
func (n *newRowFilter) fingerprint(basis *watermark.Fingerprinter, row [][]byte) watermark.Fingerprint {
	if len(n.cells) == 0 {
		n.normalize(row)
	}
	return basis.Of(n.cells, n.value, n.position)
}

func (n *newRowFilter) normalize(row [][]byte) {
	for i, field := range n.schema {
		n.cells = append(n.cells, normalizeValue(row[i], field))
	}
	value := row[len(n.schema)+valueAt]
	n.value = normalizeValue(value, n.order.field)
	n.position = math.NaN()
	n.parsed.Truncate(0)
	if value == nil {
		n.position = math.Inf(-1)
	} else if n.parsed.AppendText(value) == nil {
		n.position = positionOf(&n.parsed)
	}
}

// normalizeValue spells a value as it stays when its column gets a wider type: 5.00 as 5, and a midnight in UTC as its date.
func normalizeValue(cell []byte, field record.Field) []byte {
	switch field.Type.Kind {
	case record.Decimal, record.Float:
		if bytes.IndexByte(cell, '.') > 0 && !bytes.ContainsAny(cell, "eE") {
			return bytes.TrimSuffix(bytes.TrimRight(cell, "0"), []byte("."))
		}
	case record.TimestampTZ:
		if instant, isUTC := bytes.CutSuffix(inUTC(cell, field), []byte("Z")); isUTC {
			return bytes.TrimSuffix(bytes.Replace(instant, []byte("T"), []byte(" "), 1), []byte(" 00:00:00"))
		}
	case record.Timestamp:
		return bytes.TrimSuffix(cell, []byte(" 00:00:00"))
	}

	return cell
}

func (n *newRowFilter) isFormat1Tie(c *cursor, row [][]byte) bool {
	n.asStored = n.asStored[:0]
	for i, field := range n.schema {
		n.asStored = append(n.asStored, inUTC(row[i], field))
	}
	return c.ties.Take(n.asStored, inUTC(row[len(n.schema)+rawValueAt], n.column))
}

// inUTC rewrites an instant, which a server writes in its session's time zone.
func inUTC(cell []byte, field record.Field) []byte {
	if cell != nil && field.Type.Kind == record.TimestampTZ {
		if instant, err := record.ParseValue(string(cell), field.Type); err == nil {
			return []byte(instant.Text)
		}
	}
	return cell
}

// add takes a row with the columns that follow its own, and tells whether it goes on at once.
func (n *newRowFilter) add(row [][]byte) (goesOn bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.read++
	n.cells = n.cells[:0]
	if row[len(n.schema)+keptAt][0] == '1' {
		f := n.fingerprint(n.basis, row)
		if err := n.reading.Fingerprints.Add(f[:]); err != nil {
			return false, err
		}
	}

	if n.waiting == nil {
		return n.send(row, n.read)
	}

	for i, c := range n.cursors {
		position := n.standingOf(row, i)
		if c.comparison == nil || position == watermark.BelowFloor {
			continue
		}

		f := n.fingerprint(c.basis, row)
		mayTie := position == watermark.AtValue || position == watermark.NoValue
		if mayTie && c.ties != nil && n.isFormat1Tie(c, row) {
			continue
		}
		if position == watermark.AtValue && c.ties != nil {
			c.unknownTies = append(c.unknownTies, n.read)
		}
		if err := c.comparison.Add(f, n.read, position); err != nil {
			return false, err
		}
	}

	return false, n.waiting.push(row)
}

// send tells whether any cursor needs a row, and notes which do.
func (n *newRowFilter) send(row [][]byte, number int64) (needed bool, err error) {
	isNew := func(i int) bool {
		if comparison := n.cursors[i].comparison; comparison != nil {
			return comparison.New.Has(number)
		}
		return n.standingOf(row, i) != watermark.BelowFloor
	}
	for i, c := range n.cursors {
		c.wantsRow = isNew(i) || c.followsLateRow
		needed = needed || c.wantsRow
		if isNew(i) && n.reading.InOrder && c.Overwrites && n.standingOf(row, i) == watermark.BelowValue {
			c.followsLateRow = true
		}
	}

	if !needed {
		return false, nil
	}

	n.sent++
	for i, c := range n.cursors {
		if !c.wantsRow {
			c.AlreadyLoaded.Set(n.sent, true)
		} else if c.ListsNewRows && isNew(i) {
			takeErr := c.AddNewRow(n.fingerprint(c.basis, row), n.sent)
			err = cmp.Or(err, takeErr)
		}
	}

	return true, err
}

// finish passes on the new rows among those that waited, once the source has given them all.
func (n *newRowFilter) finish(ctx context.Context, use func([][]byte) error) error {
	if n.waiting == nil {
		return nil
	}

	for i, c := range n.cursors {
		if c.comparison == nil {
			continue
		}

		missed := func(watermark.Fingerprint) error { return nil }
		if i == 0 {
			missed = n.keepUnread()
		}
		if err := c.comparison.Finish(ctx, missed); err != nil {
			return n.explain(err)
		}
		if err := n.checkComparison(c, n.read); err != nil {
			return err
		}
		if err := n.resolveUnknownTies(c); err != nil {
			return err
		}
	}

	var number int64
	return n.waiting.each(func(row [][]byte) error {
		number++
		n.cells = n.cells[:0]
		needed, err := n.send(row, number)
		if err != nil || !needed {
			return cmp.Or(err, ctx.Err())
		}
		return use(row[:len(n.schema)])
	})
}

// keepUnread keeps the fingerprint of a row that was not read this time until the floor passes it, since the row may come back.
func (n *newRowFilter) keepUnread() func(watermark.Fingerprint) error {
	floorStays, floor := n.nextFloor == n.cursors[0].floor, math.NaN()
	if text := n.reading.Next.Progress.Floor; text != nil {
		parsed, _ := n.order.parse(*text) // it has been made a literal
		floor = positionOf(&parsed)
	}
	return func(f watermark.Fingerprint) error {
		if floorStays || f.Position() >= floor {
			return n.reading.Fingerprints.Add(f[:])
		}
		return nil
	}
}

func (n *newRowFilter) explain(err error) error {
	ambiguity, isAmbiguous := errors.AsType[watermark.AmbiguousRowsError](err)
	if !isAmbiguous {
		return err
	}

	value, number := "NULL", int64(0)
	_ = n.waiting.each(func(row [][]byte) error { // it only adds the value to the message
		number++
		if raw := row[len(n.schema)+rawValueAt]; number == ambiguity.Row && raw != nil {
			value = string(raw)
		}
		return nil
	})
	stop := errcode.MarkInDoubt.Errorf(
		"among the rows whose %s is %s, some that were loaded have changed or gone, "+
			"and no primary key tells the changed ones from new ones. "+
			"Load by upsert, or turn on take_changed_rows to load both", n.column.Name, value)
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("Load changed rows again", "take_changed_rows", "true"))
}

func (n *newRowFilter) close() {
	if n.waiting != nil {
		n.waiting.close()
	}
	for _, c := range n.cursors {
		if c.comparison != nil {
			c.comparison.Close()
		}
	}
}
