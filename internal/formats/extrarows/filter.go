// Package extrarows keeps out of a table the rows that a person or a report put among its data:
// totals, the header again, and notes.
// It leaves out what is proved to be such, and stops at what only looks like it.
package extrarows

import (
	"slices"
	"strconv"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/headerline"
)

// The values of the property extra_rows.
const (
	Auto = "auto" // stop at a row that is in doubt
	Skip = "skip" // leave it out
	Keep = "keep" // read it as data, and totals too
)

// Options is what a Filter needs besides the rows.
type Options struct {
	formats.Head
	Policy  string
	Omitted *formats.Omissions
	// Reread gives a sink the same rows from the start, for the sums that a total in the first row is compared with.
	Reread func(to formats.Sink) error
}

// Filter is a sink that passes on the rows of data.
type Filter struct {
	Options
	next formats.Sink

	sample     *formats.RowQueue // the first rows, until there are enough to make the table from
	sampleSize int
	table      *table

	// held has the latest row of data, if holdsData, and then the rows below it that may be notes.
	// The rows that follow tell whether it was the last of the table.
	held      formats.RowQueue
	holdsData bool
	sparse    bool // some row that fills one cell has turned out to be data
}

const (
	sampleBytes = 1 << 20
	mostNotes   = 50
	longestNote = 4 << 10
)

// samples holds empty queues, whose memory is most of what a small file needs.
var samples = sync.Pool{New: func() any { return &formats.RowQueue{} }}

// NewFilter returns a filter in front of a sink.
func NewFilter(next formats.Sink, options Options) *Filter {
	return &Filter{Options: options, next: next, sample: samples.Get().(*formats.RowQueue)}
}

// Row takes the next row.
func (f *Filter) Row(row *formats.Row) error {
	if f.table != nil {
		return f.take(row)
	}
	f.sample.Push(row)
	f.sampleSize += len(row.Raw) + len(row.Cells)
	if f.sample.Len() < headerline.SampleSize && f.sampleSize < sampleBytes {
		return nil
	}
	return f.takeSample()
}

// Block passes on runs of plain rows as blocks.
func (f *Filter) Block(block *formats.Block) error {
	for row := 0; row < block.Len(); row++ {
		if f.holdsData && f.held.Len() == 1 && f.table.isPlain(block, row) {
			if err := f.flushHeld(); err != nil {
				return err
			}
			end := f.table.addPlainRows(block, row)
			if end > row {
				if err := f.next.Block(block.Slice(row, end)); err != nil {
					return err
				}
			}
			row = end
		}

		if err := f.Row(block.Row(row)); err != nil {
			return err
		}
	}

	return nil
}

// End decides about the held rows, which are the last.
func (f *Filter) End() error {
	if f.table == nil {
		if err := f.takeSample(); err != nil {
			return err
		}
	}
	if err := f.endTable(false); err != nil {
		return err
	}
	return f.next.End()
}

func (f *Filter) takeSample() (err error) {
	f.table = newTable(f.Head, f.sample)
	if f.Reread != nil && f.Policy != Keep && f.sample.Len() > 1 {
		err = f.dropLeadingTotals()
	}
	for f.sample.Len() > 0 && err == nil {
		err = f.take(f.sample.Pop())
	}
	if err == nil {
		samples.Put(f.sample)
	}
	f.sample = nil
	return err
}

func (f *Filter) take(row *formats.Row) error {
	t := f.table
	switch {
	case headerline.IsSeparatorLine(row):
		f.Omitted.Add(row.Line, formats.SeparatorLine, row.Raw)
		return nil
	case f.Policy != Keep && isRowCount(row):
		f.Omitted.Add(row.Line, formats.Note, row.Raw)
		return nil
	case t.repeatsHeader(row):
		return f.takeHeader(row)
	case f.mayBeNote(row):
		if f.held.Len() == mostNotes {
			if err := f.flushHeld(); err != nil {
				return err
			}
		}
		f.held.Push(row)
		return nil
	case row.Fault == nil && f.Policy != Keep && t.isOtherHeader(row, f.followsGap(row)):
		return errOtherTable(row)
	}

	if err := f.flushHeld(); err != nil {
		return err
	}

	f.held.Push(row)
	f.holdsData = true
	return nil
}

func (f *Filter) mayBeNote(row *formats.Row) bool {
	if len(row.Raw) > longestNote {
		return false
	}
	fillsOneCell := len(f.Names) > 1 && loneCell(row) >= 0
	return errcode.FieldCount.Is(row.Fault) || fillsOneCell || holdsAny(row, f.Titles) || f.followsGap(row) && isLabelledNote(row)
}

// followsGap tells whether a gap, with perhaps a title, stands between the data so far and this row.
func (f *Filter) followsGap(row *formats.Row) bool {
	last := f.held.Len() - 1
	belowTitle := last > 0 && f.held.At(last).AfterBlank
	return f.table.gapsAreRare && last >= 0 && (row.AfterBlank || belowTitle)
}

// takeHeader leaves out a repeated header. In a single column of text, a value may equal the header by chance.
func (f *Filter) takeHeader(row *formats.Row) error {
	if len(f.Names) == 1 && !f.table.columns[0].class.IsValue() && f.Policy != Skip {
		if f.Policy == Auto {
			return errAmbiguousRow(row, "could be the header again, or data", "")
		}
		if err := f.flushHeld(); err != nil {
			return err
		}
		return f.next.Row(row)
	}

	if err := f.endTable(true); err != nil {
		return err
	}
	if f.table.hasOpenSums() {
		f.table.close(0)
	}

	f.Omitted.Add(row.Line, formats.RepeatedHeader, row.Raw)
	return nil
}

func (g *groups) hasOpenSums() bool {
	return slices.ContainsFunc(g.open, func(s sum) bool { return s.terms > 0 })
}

// flushHeld passes on the held rows, since more data follows them.
func (f *Filter) flushHeld() (err error) {
	for f.held.Len() > 0 && err == nil {
		f.sparse = f.sparse || !f.holdsData && f.held.At(0).Fault == nil
		_, err = f.passUnlessTotals(f.held.Pop(), middle)
		f.holdsData = false
	}
	return err
}

// passUnlessTotals passes a row on, unless it holds totals.
func (f *Filter) passUnlessTotals(row *formats.Row, at rowPosition) (leftOut bool, err error) {
	t := f.table
	if row.Fault != nil || f.Policy == Keep {
		return false, f.next.Row(row)
	}

	t.readValues(row)
	if at != middle || t.hasLabelOrSum(row) {
		verdict, covered := t.classify(row, at)
		leftOut, err = f.leaveOutTotals(row, verdict)
		if leftOut {
			t.close(covered)
			t.totalFound = true
		}
		if leftOut || err != nil {
			return leftOut, err
		}
	}

	t.addValues()
	return false, f.next.Row(row)
}

func (f *Filter) leaveOutTotals(row *formats.Row, v verdict) (leftOut bool, err error) {
	switch {
	case v == isData:
		return false, nil
	case v == coversSubtotals:
		err := errcode.FileLayout.Errorf(
			"line %d, %s, is half of the sum above it, so some of those rows are subtotals; "+
				"save the table without them, or set extra_rows to keep to read every row", row.Line, quoted(row))
		return false, errcode.WithAnswers(err, keepAnswer)
	case v == isAmbiguous && f.Policy == Auto:
		return false, errAmbiguousRow(row, "looks like a row of totals, but its sums differ or could match by chance",
			" (or skip_footer, if it is at the end)")
	}

	f.Omitted.Add(row.Line, formats.Totals, row.Raw)
	return true, nil
}

var errNote = errcode.NotData.Errorf("looks like a note below the table; " +
	"set skip_footer, or extra_rows to skip, to leave it out, or extra_rows to keep if it is data")

// endTable decides about the held rows, at the file's end or above a repeated header.
func (f *Filter) endTable(aboveHeader bool) (err error) {
	afterGap := aboveHeader && len(f.Titles) > 0
	if f.holdsData {
		f.holdsData = false
		leftOut, err := f.passUnlessTotals(f.held.Pop(), lastRow)
		if err != nil {
			return err
		}
		afterGap = afterGap || leftOut
	}

	for f.held.Len() > 0 && err == nil {
		row := f.held.Pop()
		afterGap = afterGap || row.AfterBlank && f.table.gapsAreRare
		isNote := f.Policy != Keep && (afterGap || !f.sparse) && f.table.readsAsNote(row, afterGap)
		afterGap = afterGap || isNote
		switch {
		case aboveHeader && holdsAny(row, f.Titles):
			f.Omitted.Add(row.Line, formats.RepeatedTitle, row.Raw)
		case f.Policy == Skip && (isNote || afterGap && row.Fault != nil):
			f.Omitted.Add(row.Line, formats.Note, row.Raw)
		case isNote && aboveHeader && row.Fault == nil:
			err = errAmbiguousRow(row, "looks like the title of another table with the same header", "")
		case isNote:
			row.Fail(-1, errNote)
			err = f.next.Row(row)
		default:
			_, err = f.passUnlessTotals(row, lastRow)
		}
	}

	return err
}

func quoted(row *formats.Row) string { return strconv.Quote(formats.Excerpt(row.Raw, 60)) }

var keepAnswer = errcode.PropertyAnswer("Read such rows as data", "extra_rows", Keep)

func errAmbiguousRow(row *formats.Row, what, otherWay string) error {
	err := errcode.FileLayout.Errorf("line %d, %s, %s; to leave it out set extra_rows to skip%s, "+
		"and to read it as data set extra_rows to keep", row.Line, quoted(row), what, otherWay)
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Leave such rows out", "extra_rows", Skip), keepAnswer)
}

func errOtherTable(row *formats.Row) error {
	above := strconv.FormatInt(row.Line-1, 10)
	err := errcode.FileLayout.Errorf("line %d, %s, looks like the header of a second table; "+
		"set skip_lines to %s to read that one, skip_footer to read the one above it, or extra_rows to keep if it is data",
		row.Line, quoted(row), above)
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("Read the table from line "+strconv.FormatInt(row.Line, 10), "skip_lines", above),
		keepAnswer)
}
