package delimited

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Shape is all that it takes to split and check a row, so any part of a file can be read on its own.
type Shape struct {
	Dialect
	Columns int
	Width   int  // the fields of a row; more than Columns if every line ends in a delimiter
	Padded  bool `json:",omitempty"` // a space follows each delimiter
	Decoded bool `json:",omitempty"` // as for formats.HasInvalidBytes
	// PadShort says that a row may leave out its last fields, which are then empty.
	PadShort bool `json:",omitempty"`
}

// SplitRow takes the text of exactly one row.
func (s *Shape) SplitRow(raw []byte) *formats.Row {
	scanner := scanBytes(raw, s.Dialect)
	row, err := scanner.next()
	switch {
	case errors.Is(err, io.EOF):
		row = &formats.Row{Cells: make([]formats.Cell, 1)}
	case err != nil:
		return &formats.Row{Raw: raw, Fault: err, FaultCell: -1}
	case row.Fault == nil && len(bytes.TrimSpace(scanner.unread)) > 0:
		fault := errcode.FieldCount.Errorf("is more than one row; quote values that hold a line break")
		return &formats.Row{Raw: raw, Fault: fault, FaultCell: -1}
	}

	row.Raw = raw
	if row.Fault == nil {
		if s.Padded {
			unpad(row)
		}
		s.checkWidth(row)
		row.CheckEncoding(s.Decoded)
	}

	return row
}

func (s *Shape) checkWidth(row *formats.Row) {
	if s.Width > s.Columns && len(row.Cells) == s.Width && isBlank(row.Cells[s.Columns:]) {
		row.Cells = row.Cells[:s.Columns]
	}

	for s.PadShort && len(row.Cells) < s.Columns {
		row.Cells = append(row.Cells, formats.Cell{Start: len(row.Raw), End: len(row.Raw)})
	}

	if len(row.Cells) == s.Columns {
		return
	}

	advice := "turn on pad_short_rows if its last fields are empty"
	if len(row.Cells) > s.Columns {
		advice = "quote values that hold " + strconv.Quote(s.Delimiter)
	}

	row.Fail(-1, errcode.FieldCount.Errorf("has %s where %d are expected; "+
		"%s, or set skip_lines or skip_footer if it is not data", english.Plural(len(row.Cells), "field", ""), s.Columns, advice))
}

func unpad(row *formats.Row) {
	for i := 1; i < len(row.Cells); i++ {
		if cell := &row.Cells[i]; !cell.Quoted {
			cell.Text = bytes.TrimPrefix(cell.Text, []byte(" "))
		}
	}
}

// isBlank is true for cells with no text. A lone "" is a value, since that is how a file of one column writes the empty text.
func isBlank(cells []formats.Cell) bool {
	if len(cells) == 1 {
		return !cells[0].Quoted && len(bytes.TrimSpace(cells[0].Text)) == 0
	}
	return !slices.ContainsFunc(cells, func(cell formats.Cell) bool { return len(cell.Text) > 0 })
}
