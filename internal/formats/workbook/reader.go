// Package workbook reads and writes Excel files.
package workbook

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/formats/heading"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/message"
)

// Options is what the user said about a workbook.
type Options struct {
	heading.Options
	Sheet      string // a name, or a number from 1; empty is the first that shows and has values
	FillMerged bool
}

// Layout is where the table stands in one workbook.
type Layout struct {
	formats.Head
	options  Options
	sheet    sheetEntry
	left     int // the table's first column
	lastSkip int64
	merges   []merge
}

// FindLayout finds the sheet, the header and the columns.
func FindLayout(file io.ReaderAt, size int64, options Options) (*Layout, error) {
	b, err := openBook(file, size)
	if err != nil {
		return nil, err
	}
	l := &Layout{options: options}
	if options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}
	if err := l.chooseSheet(b); err != nil {
		return nil, err
	}
	rows, err := b.outlines(l.sheet, l.lastSkip, heading.Enough)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, message.FileLayout.Errorf("the sheet %q is empty, so its columns are not known", l.sheet.Name)
	}
	l.findTable(rows)
	if l.merges, err = b.merges(l.sheet); err != nil || options.FillMerged {
		return l, err
	}
	if i := slices.IndexFunc(l.merges, func(block merge) bool { return int64(block.bottom) > l.lastSkip }); i >= 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("merged cells, such as %s, give their value once and then NULL; turn on fill_merged to repeat it", l.merges[i].name))
	}
	l.merges = nil
	return l, nil
}

func (l *Layout) chooseSheet(b *book) error {
	var names, filled []string
	for _, entry := range b.sheets {
		names = append(names, entry.Name)
	}
	if wanted := l.options.Sheet; wanted != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted)) })
		if number, err := strconv.Atoi(wanted); i < 0 && err == nil && number <= len(names) {
			i = number - 1
		}
		if i < 0 {
			return message.FileLayout.Errorf("it has no sheet %q; set sheet to one of %q", wanted, names)
		}
		l.sheet = b.sheets[i]
		return nil
	}
	for _, entry := range b.sheets {
		if entry.State != "" && entry.State != "visible" {
			continue
		}
		if rows, err := b.outlines(entry, 0, 1); err != nil {
			return err
		} else if len(rows) > 0 {
			if filled = append(filled, entry.Name); len(filled) == 1 {
				l.sheet = entry
			}
		}
	}
	if len(filled) == 0 {
		return message.FileLayout.Errorf("no sheet that shows has any value, so its columns are not known; its sheets are %q", names)
	} else if len(filled) > 1 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("only the sheet %q is read, and not %q; set sheet to choose", filled[0], filled[1:]))
	}
	return nil
}

// outlines returns the first rows that are not blank.
func (b *book) outlines(entry sheetEntry, lastSkip int64, count int) (rows []heading.Outline, err error) {
	s, err := b.openSheet(entry)
	if err != nil {
		return nil, err
	}
	defer s.contents.Close()
	for previous := lastSkip; len(rows) < count; {
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if o := heading.OutlineOf(row, row.Line > previous+1); o.Filled > 0 && row.Line > lastSkip {
			rows, previous = append(rows, o), row.Line
		}
	}
	return rows, nil
}

// extent returns the first column that any of the rows fills, and the one after the last.
func extent(rows []heading.Outline) (left, right int) {
	left = formats.MaxColumns
	for _, row := range rows {
		left, right = min(left, slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })), max(right, row.Span)
	}
	return left, right
}

func within[T any](cells []T, left, right int) []T {
	return append(cells, make([]T, max(0, right-len(cells)))...)[left:right]
}

func (l *Layout) findTable(rows []heading.Outline) {
	left, right := extent(rows)
	if !l.options.Header {
		l.left, l.Names = left, make([]string, right-left)
		return
	}
	aligned := slices.Clone(rows)
	for i := range aligned {
		aligned[i].Cells = within(aligned[i].Cells, left, right)
	}
	first, warnings := heading.Find(aligned, right-left, l.options.Options)
	l.left, right = extent(rows[first:])
	l.Names, l.lastSkip, l.Warnings = within(rows[first].Cells, l.left, right), rows[first].Line, append(l.Warnings, warnings...)
}

type reader struct {
	*Layout
	sheet   *sheet
	filler  filler
	row     formats.Row
	remarks formats.Remarks
}

// NewReader returns the data rows of the workbook whose layout this is. A row's Line is its number on the sheet.
func (l *Layout) NewReader(file io.ReaderAt, size int64) (formats.Reader, error) {
	b, err := openBook(file, size)
	if err != nil {
		return nil, err
	}
	s, err := b.openSheet(l.sheet)
	return &reader{Layout: l, sheet: s, filler: filler{waiting: l.merges}}, err
}

func (r *reader) Remarks() formats.Remarks { return r.remarks }

func hasValue(cell formats.Cell) bool { return len(cell.Text) > 0 || cell.Quoted }

func (r *reader) Next() (*formats.Row, error) {
	for {
		stored, err := r.sheet.next()
		if err != nil {
			return nil, err
		}
		r.filler.fill(stored, r.left+len(r.Names))
		if stored.Line <= r.lastSkip {
			continue
		}
		if r.options.KeepBlankRows || slices.ContainsFunc(stored.Cells, hasValue) {
			return r.cut(stored), nil
		}
		r.remarks.Blank++
	}
}

// cut takes the table's columns from a row of the sheet.
func (r *reader) cut(stored *formats.Row) *formats.Row {
	row, left, right := &r.row, r.left, r.left+len(r.Names)
	row.Line, row.Fault, row.FaultCell = stored.Line, nil, -1
	for column, cell := range stored.Cells {
		if (column < r.left || column >= r.left+len(r.Names)) && len(strings.TrimSpace(string(cell.Text))) > 0 {
			row.Fail(-1, message.FieldCount.Errorf("has a value in %s, outside the table; name that column in the header, or clear the cell", r.sheet.address(column)))
			left, right = min(left, column), max(right, column+1)
		}
	}
	row.Cells = within(stored.Cells, left, right)
	for i, cell := range row.Cells {
		if cell.Form != formats.Broken {
			continue
		}
		fault := r.sheet.faults[left+i]
		if fault == nil {
			fault = message.UnreadableCell.Errorf("in %s is merged with a cell that holds no value", r.sheet.address(left+i))
		}
		row.Fail(i, fault)
	}
	jsonl.Render(row)
	return row
}
