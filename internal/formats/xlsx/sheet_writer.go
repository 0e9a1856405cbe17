package xlsx

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// sheetWriter writes the XML of a worksheet. Its buffer keeps the first error, and every later write returns that.
type sheetWriter struct {
	out     *bufio.Writer
	letters []string // of each column
	rows    int
	// textStyle has the format Text, so that a cell stays text when a person edits it.
	textStyle string
}

// styledNumber is a cell that a number format shows as a date or a time.
type styledNumber struct {
	value float64
	style int
}

func newSheetWriter(out io.Writer, schema record.Schema, styles map[record.Kind]int) *sheetWriter {
	const bufferBytes = 64 << 10
	const fitsText, fitsTimestamp = 12, 20 // a date in too narrow a column shows as ####
	s := &sheetWriter{
		out: bufio.NewWriterSize(out, bufferBytes), letters: make([]string, len(schema)), textStyle: strconv.Itoa(styles[record.Text]),
	}
	var columns strings.Builder
	for i, field := range schema {
		s.letters[i], _ = excelize.ColumnNumberToName(i + 1) // NewWriter has counted the columns
		switch kind := field.Type.Kind; {
		case kind == record.Text: // the style is for its empty cells
			fmt.Fprintf(&columns, `<col min="%d" max="%[1]d" width="%d" style="%s"/>`, i+1, fitsText, s.textStyle)
		case styles[kind] != 0:
			fmt.Fprintf(&columns, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, fitsTimestamp)
		}
	}

	s.write(xml.Header, `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`,
		`<sheetViews><sheetView tabSelected="1" workbookViewId="0"/></sheetViews><sheetFormatPr defaultRowHeight="15"/>`)
	if columns.Len() > 0 {
		s.write("<cols>", columns.String(), "</cols>")
	}

	s.write("<sheetData>")
	return s
}

func (s *sheetWriter) write(texts ...string) {
	for _, text := range texts {
		_, _ = s.out.WriteString(text)
	}
}

// addRow takes cells that are nil, a bool, a float64, a styledNumber or a string.
func (s *sheetWriter) addRow(cells []any) error {
	s.rows++
	if s.rows > excelize.TotalRows {
		return errcode.FileUnwritable.Errorf("a sheet holds at most %d rows; write CSV instead", excelize.TotalRows)
	}

	row := strconv.Itoa(s.rows)
	s.write(`<row r="`, row, `">`)
	for i, cell := range cells {
		if cell != nil {
			s.write(`<c r="`, s.letters[i], row, `"`)
			s.writeValue(cell)
			s.write("</c>")
		}
	}

	_, err := s.out.WriteString("</row>")
	return err
}

// writeValue goes on from inside a cell's opening tag.
func (s *sheetWriter) writeValue(cell any) {
	switch cell := cell.(type) {
	case bool:
		digit := "0"
		if cell {
			digit = "1"
		}
		s.write(` t="b"><v>`, digit, "</v>")
	case float64:
		s.write("><v>", strconv.FormatFloat(cell, 'f', -1, 64), "</v>")
	case styledNumber:
		s.write(` s="`, strconv.Itoa(cell.style), `"`)
		s.writeValue(cell.value)
	case string:
		s.write(` s="`, s.textStyle, `" t="inlineStr"><is><t xml:space="preserve">`)
		s.writeText(cell)
		s.write("</t></is>")
	}
}

// characterEscape is how a workbook writes a character by its number. Text that looks like one has its underscore escaped.
var characterEscape = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func (s *sheetWriter) writeText(text string) {
	if strings.Contains(text, "_x") {
		text = characterEscape.ReplaceAllString(text, "_x005F$0")
	}
	// A line break stays as it is, as Excel writes it.
	for line := range strings.Lines(text) {
		line, hadBreak := strings.CutSuffix(line, "\n")
		_ = xml.EscapeText(s.out, []byte(line))
		if hadBreak {
			s.write("\n")
		}
	}
}

func (s *sheetWriter) close() error {
	s.write("</sheetData></worksheet>")
	return s.out.Flush()
}
