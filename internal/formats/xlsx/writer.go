package xlsx

import (
	"archive/zip"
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

// writer packs each row straight into the output. excelize supplies only the workbook's other parts,
// because its own stream writer keeps a large sheet in a temporary file, which outlives a killed process.
type writer struct {
	archive *zip.Writer
	file    *excelize.File
	sheet   *sheetWriter
	styles  map[record.Kind]int
}

const sheetPart = "xl/worksheets/sheet1.xml"

// NewWriter writes one sheet. Text is never a formula, and a number or a time that Excel would change is written as text.
func NewWriter(out io.Writer, schema record.Schema) (formats.Writer, error) {
	if len(schema) > excelize.MaxColumns {
		return nil, errcode.FileUnwritable.Errorf("a sheet holds at most %d columns; write CSV instead", excelize.MaxColumns)
	}

	w := &writer{archive: zip.NewWriter(out), file: excelize.NewFile(), styles: map[record.Kind]int{}}
	var err error
	for kind, code := range []string{record.Date: "yyyy-mm-dd", record.Time: "hh:mm:ss", record.Timestamp: "yyyy-mm-dd hh:mm:ss"} {
		if code == "" {
			continue
		}
		w.styles[record.Kind(kind)], err = w.file.NewStyle(&excelize.Style{CustomNumFmt: &code})
		if err != nil {
			return nil, err
		}
	}

	const textFormat = 49 // Excel's own number for "@"
	w.styles[record.Text], err = w.file.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return nil, err
	}

	part, err := w.archive.Create(sheetPart)
	if err != nil {
		return nil, err
	}

	names := make([]any, len(schema))
	for i, field := range schema {
		names[i] = field.Name
	}

	w.sheet = newSheetWriter(part, schema, w.styles)
	return w, w.sheet.addRow(names)
}

func (w *writer) Write(batch *record.Batch, refuse func(row, column int, reason error) error) error {
	cells := make([]any, len(batch.Columns))
	for row := range batch.Len() {
		var reason error
		column := 0
		for ; column < len(cells) && reason == nil; column++ {
			values := &batch.Columns[column]
			if serial, ok := serialOf(values, row); ok {
				cells[column] = styledNumber{value: serial, style: w.styles[values.Type.Kind]}
			} else {
				cells[column], reason = cellOf(values.Value(row))
			}
		}

		if reason != nil {
			reason = refuse(row, column-1, reason)
		} else {
			reason = w.sheet.addRow(cells)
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

func (w *writer) Close() error {
	defer w.file.Close()
	if err := w.sheet.close(); err != nil {
		return err
	}
	_, err := w.file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return otherParts{w.archive} }).WriteToBuffer()
	return err
}

// otherParts takes all of excelize's workbook but its empty sheet.
type otherParts struct{ *zip.Writer }

func (p otherParts) Create(name string) (io.Writer, error) {
	if name == sheetPart {
		return io.Discard, nil
	}
	return p.Writer.Create(name)
}
