package file

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"slices"
	"unicode/utf8"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/fixedwidth"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/formats/locale"
	"stevedore/internal/formats/xmlfile"
)

// rowLayout is how the raw text of one file's rows falls into the columns. One of the shapes is set.
type rowLayout struct {
	Delimited *delimited.Shape  `json:",omitempty"`
	Fixed     *fixedwidth.Shape `json:",omitempty"`
	JSON      *jsonl.Shape      `json:",omitempty"`
	XML       *xmlfile.Shape    `json:",omitempty"`
	List      *jsonl.List       `json:",omitempty"`
	Cells     []int             // the cell that holds each column
	Folders   []*string         `json:",omitempty"` // the values of the further columns, which the file's folders give
}

// cell returns a column's cell in a row that has no Fault.
func (c *rowLayout) cell(row *formats.Row, column int) *formats.Cell {
	if column < len(c.Cells) {
		return &row.Cells[c.Cells[column]]
	}
	return cellOf(c.Folders[column-len(c.Cells)])
}

func cellOf(value *string) *formats.Cell {
	if value == nil {
		return &formats.Cell{}
	}
	return &formats.Cell{Text: []byte(*value)}
}

func (c *rowLayout) cutter() formats.RowSplitter {
	switch {
	case c.Delimited != nil:
		return c.Delimited
	case c.Fixed != nil:
		return c.Fixed
	case c.JSON != nil:
		return c.JSON
	case c.XML != nil:
		return c.XML
	case c.List != nil:
		return c.List
	}
	return nil
}

// rejectLayout is a reject's Layout, as JSON. Projects store it, so its fields keep their names.
type rejectLayout struct {
	rowLayout
	// What the file told about spellings, by column.
	Habits      map[int]locale.Conventions `json:",omitempty"`
	CommaLikely bool                       `json:",omitempty"`

	// Broken has the text of each cell that only stands for a missing value, such as #N/A.
	Broken map[int]string `json:",omitempty"`
	// Escaped has the bytes that error data shows as \xNN, and Checksum is of the raw text with them.
	Escaped  []byte `json:",omitempty"`
	Checksum uint32 `json:",omitempty"`
}

func (l rejectLayout) String() string {
	text, _ := json.Marshal(l) // it holds nothing that JSON cannot
	return string(text)
}

func layoutIn(c *rowLayout, group *fileGroup) rejectLayout {
	layout := rejectLayout{rowLayout: *c, Habits: map[int]locale.Conventions{}, CommaLikely: group.commaLikely}
	known := group.whole
	if known == nil {
		known = group.sample
	}
	for i, habits := range known {
		if habits != (locale.Conventions{}) {
			layout.Habits[i] = habits
		}
	}
	return layout
}

// sharedLayout is the layout that most rejects of one file share.
type sharedLayout struct {
	of *rowLayout
	rejectLayout
	text string
}

func (p *rowParser) layoutOf(c *rowLayout, row *formats.Row) string {
	if p.shared == nil || p.shared.of != c {
		layout := layoutIn(c, p.group)
		if p.group.whole == nil { // the rows past the sample may have decimal commas
			layout.CommaLikely = true
		}
		p.shared = &sharedLayout{c, layout, layout.String()}
	}

	layout := p.shared.rejectLayout
	for i, cell := range row.Cells {
		if cell.Form == formats.Broken {
			if layout.Broken == nil {
				layout.Broken = map[int]string{}
			}
			layout.Broken[i] = string(cell.Text)
		}
	}

	layout.Escaped = invalidBytes(row.Raw)
	if layout.Escaped == nil && layout.Broken == nil {
		return p.shared.text
	}

	layout.Checksum = crc32.ChecksumIEEE(row.Raw)
	return layout.String()
}

func invalidBytes(text []byte) (found []byte) {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if (r == 0 || r == utf8.RuneError && size == 1) && !slices.Contains(found, text[0]) {
			found = append(found, text[0])
		}
		text = text[size:]
	}
	return found
}

// rejectOf describes a row that appendRow refused. It uses the end of the batch, and leaves it as it was.
func (p *rowParser) rejectOf(batch *record.Batch, c *rowLayout, origin record.Origin, row *formats.Row, column int) record.Reject {
	reject := record.Reject{File: origin.File, Line: origin.Line, Raw: string(row.Raw)}
	if column >= 0 {
		cell := c.cell(row, column)
		reject.Field = p.columns.schema[column].Name
		reject.Value = string(cell.Text)
		reject.Mark = [2]int{cell.Start, cell.End}
	}
	if row.Fault == nil || errcode.UnreadableCell.Is(row.Fault) && utf8.Valid(row.Raw) {
		reject.Row, reject.AsWritten = p.valuesOf(batch, c, row)
	}
	reject.Layout = p.layoutOf(c, row) // last, since parsing may have learned the habits
	return reject
}

// valuesOf leaves a value that a rule changed as it is written too, so that the change is counted when the row loads.
func (p *rowParser) valuesOf(batch *record.Batch, c *rowLayout, row *formats.Row) (values []*string, asWritten []int) {
	before, last := p.changes, batch.Len()
	for i := range p.converters {
		cell, column := c.cell(row, i), &batch.Columns[i]
		if cell.Form == formats.Broken || p.converters[i].append(column, cell, row.Raw) != nil || p.changes != before {
			asWritten = append(asWritten, i)
			p.changes = before
			column.AppendNull() // in case nothing was added
		}
	}

	values = batch.Row(last)
	for _, i := range asWritten {
		values[i] = new(string(c.cell(row, i).Text))
	}

	batch.Truncate(last)
	return values, asWritten
}
