// Package xlsx reads and writes Excel files.
package xlsx

import (
	"errors"
	"io"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/headerline"
	"stevedore/internal/formats/jsonl"
)

// Options is what the user said about a workbook.
type Options struct {
	headerline.Options
	Sheet string // a name, or a number from 1; empty is the first that shows and has values
	// What the other cells of a merged block hold. With neither, a block that joins rows of data is an error.
	FillMerged, MergedAsNull bool
	// AnySheet takes the first sheet even if others hold tables too.
	AnySheet bool
	// Stopped, if set, is asked before each stored row, and an error from it ends the reading.
	Stopped func() error
}

// Layout is where the table stands in one workbook.
type Layout struct {
	formats.Head
	options   Options
	sheet     sheetEntry
	left      int   // the table's first column
	lastSkip  int64 // the last row above the header
	headerEnd int64 // the header's last row, or 0
	merges    []merge
}

// FindLayout finds the sheet, the header and the columns.
func FindLayout(file io.ReaderAt, size int64, options Options) (*Layout, error) {
	b, err := openWorkbook(file, size)
	if err != nil {
		return nil, err
	}

	b.stopped = options.Stopped
	l := &Layout{options: options}
	if options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}

	others, err := l.chooseSheet(b)
	if err != nil {
		return nil, err
	}

	rows, err := b.sampleRows(l.sheet, l.lastSkip, headerline.SampleSize)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, errcode.FileLayout.Errorf("the sheet %q is empty, so its columns are not known", l.sheet.Name)
	}

	tableErr := l.findTable(rows)
	if err := l.checkOtherSheets(others); err != nil { // another sheet may explain that error
		return nil, err
	}
	if tableErr != nil {
		return nil, tableErr
	}

	l.Sheet = l.sheet.Name
	l.Sheets = b.sheetNames()
	l.merges, err = b.merges(l.sheet)
	if err != nil || options.FillMerged {
		return l, err
	}

	err = l.checkMerges()
	l.merges = nil
	return l, err
}

// checkMerges stops at a block that joins rows of data, whose value may be meant for each of them or only once.
func (l *Layout) checkMerges() error {
	i := slices.IndexFunc(l.merges, func(block merge) bool {
		return block.bottom > block.top && int64(block.top) > max(l.lastSkip, l.headerEnd)
	})
	if i < 0 || l.options.MergedAsNull {
		return nil
	}
	err := errcode.FileLayout.Errorf("merged cells, such as %s, show one value for several rows; "+
		"turn on fill_merged to repeat it, or merged_as_null to give it to the first row only", l.merges[i].name)
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Repeat the value", "fill_merged", "true"),
		errcode.PropertyAnswer("Give it to the first row only", "merged_as_null", "true"))
}

// sampleRows returns the first rows that are not blank.
func (b *workbook) sampleRows(entry sheetEntry, lastSkip int64, count int) ([]headerline.SampleRow, error) {
	s, err := b.openSheet(entry)
	if err != nil {
		return nil, err
	}
	defer s.contents.Close()

	var sample headerline.Sample
	for previous := lastSkip; len(sample.Rows) < count; {
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if row.Line > lastSkip {
			row.AfterBlank = row.Line > previous+1
			previous = row.Line
			sample.Add(row)
		}
	}

	return sample.Rows, nil
}

// extent returns the first column that any of the rows fills, and the one after the last.
func extent(rows []headerline.SampleRow) (left, right int) {
	left = formats.MaxColumns
	for _, row := range rows {
		left = min(left, slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" }))
		right = max(right, row.Span)
	}
	return left, right
}

func padAndSlice[T any](cells []T, left, right int) []T {
	return append(cells, make([]T, max(0, right-len(cells)))...)[left:right]
}

func (l *Layout) findTable(rows []headerline.SampleRow) error {
	left, right := extent(rows)
	aligned := slices.Clone(rows)
	for i := range aligned {
		aligned[i].Cells = padAndSlice(aligned[i].Cells, left, right)
		aligned[i].Span -= left
	}

	found, err := headerline.Find(aligned, right-left, l.options.Options)
	if err != nil {
		return err
	}

	l.Head = found.Head
	if l.options.Header {
		l.lastSkip = rows[found.Header].Line - 1
		l.headerEnd = rows[found.Data-1].Line
	}

	l.left, right = extent(rows[found.Header:]) // a title may stand beside the table
	l.Names = l.Names[l.left-left : right-left]
	for _, lines := range [][][]string{l.Titles, l.HeaderRows} {
		for i := range lines {
			lines[i] = lines[i][l.left-left : right-left]
		}
	}

	return nil
}

type reader struct {
	*Layout
	sheet    *sheet
	filler   mergeFiller
	row      formats.Row
	previous int64 // the last row that was given
	omitted  formats.Omissions
}

// NewReader returns the data rows of the workbook whose layout this is. A row's Line is its number on the sheet.
func (l *Layout) NewReader(file io.ReaderAt, size int64) (formats.Reader, error) {
	b, err := openWorkbook(file, size)
	if err != nil {
		return nil, err
	}
	b.stopped = l.options.Stopped
	s, err := b.openSheet(l.sheet)
	return &reader{Layout: l, sheet: s, filler: mergeFiller{waiting: l.merges}, previous: max(l.lastSkip, l.headerEnd)}, err
}

func (r *reader) Omitted() *formats.Omissions { return &r.omitted }

// hasValue counts the empty text only in a table of one column, as delimited text does.
func (r *reader) hasValue(cell formats.Cell) bool {
	return len(cell.Text) > 0 || cell.Quoted && len(r.Names) == 1
}

func (r *reader) Next() (*formats.Row, error) {
	for {
		stored, err := r.sheet.next()
		if err != nil {
			return nil, err
		}

		r.filler.fill(stored, r.left+len(r.Names))
		switch isFilled := slices.ContainsFunc(stored.Cells, r.hasValue); {
		case stored.Line <= r.lastSkip && isFilled:
			jsonl.Render(stored)
			r.omitted.Add(stored.Line, formats.AboveHeader, stored.Raw)
		case stored.Line <= max(r.lastSkip, r.headerEnd):
		case isFilled || r.options.KeepBlankRows:
			return r.cut(stored), nil
		default:
			r.omitted.Blank++
		}
	}
}

// cut takes the table's columns from a row of the sheet.
func (r *reader) cut(stored *formats.Row) *formats.Row {
	row := &r.row
	left := r.left
	right := r.left + len(r.Names)
	row.Line = stored.Line
	row.Fault = nil
	row.FaultCell = -1
	row.AfterBlank = stored.Line > r.previous+1
	r.previous = stored.Line
	for column, cell := range stored.Cells {
		if (column < r.left || column >= r.left+len(r.Names)) && len(strings.TrimSpace(string(cell.Text))) > 0 {
			row.Fail(-1, errcode.FieldCount.Errorf(
				"has a value in %s, outside the table; name that column in the header, or clear the cell", r.sheet.address(column)))
			left = min(left, column)
			right = max(right, column+1)
		}
	}

	row.Cells = padAndSlice(stored.Cells, left, right)
	for i, cell := range row.Cells {
		if cell.Form != formats.Broken {
			continue
		}
		fault := r.sheet.faults[left+i]
		if fault == nil {
			fault = errcode.UnreadableCell.Errorf("in %s is merged with a cell that holds no value", r.sheet.address(left+i))
		}
		row.Fail(i, fault)
	}

	jsonl.Render(row)
	return row
}
