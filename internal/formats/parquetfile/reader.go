// Package parquetfile reads and writes Parquet.
package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/jsonl"
)

// Reader gives a file's rows. A row's Line is its number.
type Reader struct {
	formats.Head
	fields []*field
	groups []parquet.RowGroup
	total  int64

	cursors   []cursor // for each stored column
	isOpen    bool     // a group
	assembler rowAssembler
	row       formats.Row
	text      []byte
}

// recoverAsError is deferred. The library trusts what a file says about itself, and may panic on a damaged one.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF && errcode.Of(*err) == errcode.Unexpected { //nolint:errorlint // A wrapped EOF is a file cut short.
		*err = errcode.FileUnreadable.Errorf("it is not a whole Parquet file, or not one that can be read: %s", (*err).Error())
	}
}

// NewReader reads the file's schema.
func NewReader(contents io.ReaderAt, size int64) (r *Reader, err error) {
	defer recoverAsError(&err)
	const headerBytes = 512 // each column has such a buffer; a page's body is read past it
	file, err := parquet.OpenFile(contents, size,
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(headerBytes))
	if err != nil {
		return nil, fmt.Errorf("%w", err)
	}

	durations, err := findDurations(file)
	if err != nil {
		return nil, err
	}

	walk := schemaWalk{elements: file.Metadata().Schema, durations: durations}
	root, err := walk.field(file.Root(), 0)
	switch {
	case err != nil:
		return nil, err
	case walk.leaves > formats.MaxColumns:
		return nil, errcode.FileLayout.Errorf("it has more than %d columns", formats.MaxColumns)
	case len(durations.places) > 0 && durations.count != walk.leaves:
		return nil, errArrowSchema
	}

	r = &Reader{fields: root.children}
	r.addCursors(root)
	for _, group := range file.RowGroups() {
		if group.NumRows() > 0 { // an empty one may point to no page
			r.groups = append(r.groups, group)
			r.total += group.NumRows()
		}
	}

	r.total = max(r.total, file.NumRows()) // some writers leave the file's own count at 0
	r.assembler.values = make([][]parquet.Value, walk.leaves)
	r.row.Cells = make([]formats.Cell, len(r.fields))
	for _, f := range r.fields {
		as := f.as
		if f.isNested() {
			as = record.Type{Kind: record.JSON}
		}
		r.Names = append(r.Names, f.name)
		r.Types = append(r.Types, as)
	}

	return r, nil
}

// Omitted is empty, since no row is skipped.
func (*Reader) Omitted() *formats.Omissions { return &formats.Omissions{} }

// Next returns io.EOF after the last row.
func (r *Reader) Next() (row *formats.Row, err error) {
	defer recoverAsError(&err)
	if err := r.fetch(); err != nil {
		return nil, err
	}

	r.text = r.text[:0]
	r.row.Line++
	r.row.Fault = nil
	r.row.FaultCell = -1
	for i, f := range r.fields {
		r.readCell(i, f)
	}

	if len(r.text) > formats.MaxRowBytes {
		return nil, formats.TooLong(r.row.Line)
	}

	jsonl.Render(&r.row)
	return &r.row, nil
}

func (r *Reader) addCursors(f *field) {
	if f.children == nil {
		r.cursors = append(r.cursors, cursor{repeated: f.repetition > 0})
	}
	for _, child := range f.children {
		r.addCursors(child)
	}
}

// fetch gives the assembler the next row's values.
func (r *Reader) fetch() error {
	for r.isOpen || len(r.groups) > 0 {
		if !r.isOpen {
			r.openGroup()
		}

		ended, err := r.takeRow()
		switch {
		case errors.Is(err, errRowTooLong):
			return formats.TooLong(r.row.Line + 1)
		case err != nil, ended == 0:
			return err
		case ended < len(r.cursors):
			return errors.New("its columns have different numbers of rows")
		}

		r.closeGroup()
	}

	if r.row.Line != r.total {
		return fmt.Errorf("it declares %d rows, and holds %d", r.total, r.row.Line)
	}

	return io.EOF
}

// takeRow returns the number of columns that have no more rows in this group.
func (r *Reader) takeRow() (ended int, err error) {
	for i := range r.cursors {
		r.assembler.values[i], err = r.cursors[i].row()
		if err != nil {
			return 0, err
		}
		if len(r.assembler.values[i]) == 0 {
			ended++
		}
	}
	return ended, nil
}

func (r *Reader) openGroup() {
	for i, chunk := range r.groups[0].ColumnChunks() {
		r.cursors[i].pages = chunk.Pages()
	}
	r.groups, r.isOpen = r.groups[1:], true
}

func (r *Reader) closeGroup() {
	for i := range r.cursors {
		_ = r.cursors[i].pages.Close() // it has only read
	}
	r.isOpen = false
}

var errNotText = errcode.UnreadableCell.Errorf("is stored as text, but is not UTF-8")

func (r *Reader) readCell(i int, f *field) {
	cell, start := &r.row.Cells[i], len(r.text)
	switch {
	case f.optional && r.assembler.skipAbsent(f):
		*cell = formats.Cell{}
		return
	case f.repeated:
		r.text = r.assembler.appendJSON(r.text, f)
		cell.Form = formats.Nested
	case f.isNested():
		r.text = r.assembler.appendOne(r.text, f)
		cell.Form = formats.Nested
	default:
		r.text = f.append(r.text, r.assembler.values[f.first][0])
		cell.Form = f.form
	}

	cell.Text = r.text[start:]
	cell.Quoted = len(r.text) == start
	if cell.Form != formats.Number && !utf8.Valid(cell.Text) {
		r.row.Fail(i, errNotText)
	}
}
