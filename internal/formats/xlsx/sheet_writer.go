package xlsx

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/xuri/excelize/v2"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/tempfile"
)

// sheetWriter writes the XML of a worksheet. Its buffer keeps the first error, and every later write returns that.
type sheetWriter struct {
	// The rows go through out and compressor to file.
	out        *bufio.Writer
	compressor *s2.Writer
	file       *tempfile.File

	columns []sheetColumn
	rows    int
	// textStyle has the format Text, so that a cell stays text when a person edits it.
	textStyle string
}

type sheetColumn struct {
	letters string
	isText  bool
	width   columnWidth
}

// styledNumber is a cell that a number format shows as a date or a time.
type styledNumber struct {
	value float64
	style int
}

const bufferBytes = 64 << 10

// newSheetWriter writes the header.
func newSheetWriter(schema record.Schema, styles styles) (*sheetWriter, error) {
	file, err := tempfile.New("sheet")
	if err != nil {
		return nil, errTemporary(err)
	}

	s := &sheetWriter{file: file, columns: make([]sheetColumn, len(schema))}
	s.compressor = s2.NewWriter(file, s2.WriterConcurrency(1), s2.WriterBlockSize(bufferBytes))
	s.out = bufio.NewWriterSize(s.compressor, bufferBytes)

	names := make([]any, len(schema))
	for i, field := range schema {
		names[i] = field.Name
		column := &s.columns[i]
		column.letters, _ = excelize.ColumnNumberToName(i + 1) // NewSheet has counted the columns
		column.isText = field.Type.Kind == record.Text
		column.width.fitText(timeFormats[field.Type.Kind]) // a value is as long as its format
	}

	s.textStyle = strconv.Itoa(styles.header)
	if err := s.addRow(names); err != nil {
		s.close()
		return nil, err
	}

	s.textStyle = strconv.Itoa(styles.byKind[record.Text])
	return s, nil
}

func errTemporary(cause error) error {
	return errcode.FileUnwritable.Errorf("cannot keep a sheet in the temporary folder (set TMPDIR to use another): %w", cause)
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
			s.write(`<c r="`, s.columns[i].letters, row, `"`)
			s.writeValue(cell, &s.columns[i].width)
			s.write("</c>")
		}
	}

	if _, err := s.out.WriteString("</row>"); err != nil {
		return errTemporary(err)
	}
	return nil
}

// writeValue goes on from inside a cell's opening tag.
func (s *sheetWriter) writeValue(cell any, width *columnWidth) {
	switch cell := cell.(type) {
	case bool:
		digit := "0"
		if cell {
			digit = "1"
		}
		s.write(` t="b"><v>`, digit, "</v>")
	case float64:
		digits := strconv.FormatFloat(cell, 'f', -1, 64)
		width.fitText(digits)
		s.write("><v>", digits, "</v>")
	case styledNumber:
		s.write(` s="`, strconv.Itoa(cell.style), `"><v>`, strconv.FormatFloat(cell.value, 'f', -1, 64), "</v>")
	case string:
		width.fitText(cell)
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

// frozenHeader keeps the first row in view.
const frozenHeader = `<sheetViews><sheetView workbookViewId="0">` +
	`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>` +
	`<selection pane="bottomLeft" activeCell="A2" sqref="A2"/></sheetView></sheetViews>`

// contents ends the rows, and returns the whole worksheet.
func (s *sheetWriter) contents() (io.Reader, error) {
	s.write("</sheetData></worksheet>")
	if err := s.out.Flush(); err != nil {
		return nil, errTemporary(err)
	}
	if err := s.compressor.Close(); err != nil {
		return nil, errTemporary(err)
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return nil, errTemporary(err)
	}

	start := xml.Header + `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">` +
		frozenHeader + `<sheetFormatPr defaultRowHeight="15"/>` + s.columnsXML() + "<sheetData>"
	return io.MultiReader(strings.NewReader(start), s2.NewReader(s.file, s2.ReaderMaxBlockSize(bufferBytes))), nil
}

func (s *sheetWriter) columnsXML() string {
	if len(s.columns) == 0 {
		return ""
	}

	var all strings.Builder
	for i, column := range s.columns {
		style := ""
		if column.isText { // for its empty cells
			style = ` style="` + s.textStyle + `"`
		}
		fmt.Fprintf(&all, `<col min="%d" max="%[1]d" width="%d" customWidth="1"%s/>`, i+1, column.width.padded(), style)
	}

	return "<cols>" + all.String() + "</cols>"
}

func (s *sheetWriter) close() { _ = s.file.Close() }
