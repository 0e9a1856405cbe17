package xlsx

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

// Sheet collects the rows of one sheet. They wait in the temporary folder, since the columns' widths come before them in the file.
// Text is never a formula, and a number or a time that Excel would change is written as text.
type Sheet struct {
	rows   *sheetWriter
	styles styles
}

// NewSheet starts a sheet with its header. The caller must Close it.
func NewSheet(schema record.Schema) (*Sheet, error) {
	if len(schema) > excelize.MaxColumns {
		return nil, errcode.FileUnwritable.Errorf("a sheet holds at most %d columns; write CSV instead", excelize.MaxColumns)
	}

	styles, err := styleNumbers()
	if err != nil {
		return nil, err
	}

	rows, err := newSheetWriter(schema, styles)
	if err != nil {
		return nil, err
	}

	return &Sheet{rows: rows, styles: styles}, nil
}

// Close drops the rows.
func (s *Sheet) Close() { s.rows.close() }

// writer makes a workbook of one sheet.
type writer struct {
	*Sheet
	out  io.Writer
	name string
}

// NewWriter writes a workbook whose one sheet has this name.
func NewWriter(out io.Writer, schema record.Schema, name string) (formats.Writer, error) {
	sheet, err := NewSheet(schema)
	if err != nil {
		return nil, err
	}
	return &writer{Sheet: sheet, out: out, name: name}, nil
}

func (w *writer) Close() error {
	defer w.Sheet.Close()
	_, err := WriteWorkbook(w.out, []Tab{{Name: w.name}}, w.Sheet, nil)
	return err
}

// Write is that of a formats.Writer.
func (s *Sheet) Write(batch *record.Batch, refuse func(row, column int, reason error) error) error {
	cells := make([]any, len(batch.Columns))
	for row := range batch.Len() {
		var reason error
		column := 0
		for ; column < len(cells) && reason == nil; column++ {
			values := &batch.Columns[column]
			if serial, ok := serialOf(values, row); ok {
				cells[column] = styledNumber{value: serial, style: s.styles.byKind[values.Type.Kind]}
			} else {
				cells[column], reason = cellOf(values.Value(row))
			}
		}

		if reason != nil {
			reason = refuse(row, column-1, reason)
		} else {
			reason = s.rows.addRow(cells)
		}

		if reason != nil {
			return reason
		}
	}

	return nil
}

// serialOf returns the number that stands for a date or time, if Excel holds it exactly.
func serialOf(values *record.Column, row int) (serial float64, ok bool) {
	kind := values.Type.Kind
	if values.Nulls[row] || kind != record.Date && kind != record.Time && kind != record.Timestamp {
		return 0, false
	}

	micros := values.Ints[row]
	if kind == record.Date {
		micros *= millisPerDay * 1000
	}
	if kind != record.Time {
		micros -= epoch1900.UnixMicro()
	}

	serial = float64(micros/1000) / millisPerDay
	return serial, micros%1000 == 0 && (kind == record.Time || serial >= falseLeapDay+1)
}

func cellOf(value record.Value) (any, error) {
	const excelDigits = 15
	switch kind := value.Type.Kind; {
	case value.Null:
		return nil, nil
	case kind == record.Boolean:
		return value.Text == "true", nil
	case kind == record.Integer, kind == record.Decimal, kind == record.Float:
		number, err := strconv.ParseFloat(value.Text, 64)
		mantissa, _, _ := strings.Cut(value.Text, "e")
		digits := strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "-0")
		if strings.Contains(mantissa, ".") {
			digits = strings.TrimRight(digits, "0")
		}
		if err == nil && math.Abs(number) <= math.MaxFloat64 && len(digits) <= excelDigits && len(value.Text) < 100 {
			return number, nil
		}
	case len(value.Text) > excelize.TotalCellChars && len(utf16.Encode([]rune(value.Text))) > excelize.TotalCellChars:
		return nil, errcode.TooLong.Errorf("is longer than the %d characters that a cell holds", excelize.TotalCellChars)
	case strings.ContainsFunc(value.Text, isControl):
		return nil, errcode.InvalidValue.Errorf("holds a control character, which a cell cannot")
	case isUnstable(value.Text):
		return nil, errcode.InvalidValue.Errorf("holds %+q, which a cell would change", unstableText.FindString(value.Text))
	}

	return value.Text, nil
}

// unstableText is the text that would not be read back as it is: non-characters, and escapes that share an underscore.
var unstableText = regexp.MustCompile(`[\x{FFFE}\x{FFFF}]|_x[0-9A-Fa-f]{4}_x[0-9A-Fa-f]{4}_`)

func isUnstable(text string) bool {
	return (strings.Contains(text, "_x") || strings.Contains(text, "\xef\xbf")) && unstableText.MatchString(text)
}

func isControl(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

// Legible returns as much of a text as a cell can show, with a symbol for each control character and … where it is cut.
func Legible(text string) string {
	const controlPictures, longest = 0x2400, excelize.TotalCellChars/2 - 1
	if short := fmt.Sprintf("%.*s", longest, text); len(short) < len(text) {
		text = short + "…"
	}
	if isUnstable(text) {
		text = strings.NewReplacer("_x", "＿x", "\uFFFE", "\uFFFD", "\uFFFF", "\uFFFD").Replace(text)
	}

	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return controlPictures + r
		}
		return r
	}, text)
}
