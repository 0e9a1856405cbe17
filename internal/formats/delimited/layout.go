package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/headerline"
)

// SampleBytes is how much of a file's start FindLayout should be given.
const SampleBytes = 1 << 20

// Layout is how one file is laid out.
type Layout struct {
	formats.Head
	Shape
	headerline.Options
	// QuotesAll says that even the empty fields have quotes, so the file cannot tell NULL from the empty text.
	QuotesAll bool
	lastSkip  int64 // the last line above the header
	headerEnd int64 // the line on which the header's last record starts, or 0
}

// FindLayout finds the delimiter, the header and the width from a file's first bytes.
// Of the shape, the Dialect and Decoded are given; an empty Delimiter is to be found.
// The delimiter that the file's name suggests, if any, decides where the text leaves doubt.
func FindLayout(sample []byte, given Shape, suggested string, options headerline.Options) (*Layout, error) {
	firstEnding := bytes.IndexAny(sample, "\r\n")
	bareReturns := bytes.Count(sample, []byte("\r")) - bytes.Count(sample, []byte("\r\n"))
	given.CREndsLine = bareReturns >= max(1, bytes.Count(sample, []byte("\n")))
	firstLine := sample
	if firstEnding >= 0 {
		firstLine = sample[:firstEnding]
	}

	if bytes.IndexByte(firstLine, 0) >= 0 {
		return nil, errHoldsNUL(firstLine)
	}

	l := &Layout{Shape: given, Options: options}
	l.PadShort = options.PadShortRows
	if options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}

	if hint := separatorHint.FindSubmatch(sample); hint != nil && options.SkipLines == nil {
		l.Delimiter = cmp.Or(l.Delimiter, string(hint[1]))
		l.lastSkip = 1
	}

	fewestFields, err := l.chooseDelimiter(sample, suggested)
	if err != nil {
		return nil, err
	}

	records, err := l.sampleRows(sample)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errcode.FileLayout.Errorf("it is empty, so its columns are not known")
	}

	if given.Delimiter == "" && commonestWidth(records, fewestFields) == 1 {
		if err := checkIsOneColumn(sample, records); err != nil {
			return nil, err
		}
	}

	first, err := l.findHeader(records, fewestFields)
	if err != nil {
		return nil, err
	}

	records = records[first:]
	l.Padded = given.Delimiter == "" && isPadded(records, l.Width)
	if l.Padded {
		l.Notes = append(l.Notes, fmt.Sprintf(
			"a space follows every %q, and is taken as part of the delimiter; set delimiter to keep it", l.Delimiter))
	}

	hasUnquoted := func(o headerline.SampleRow) bool { return o.HasUnquoted }
	hasEmpty := func(o headerline.SampleRow) bool { return slices.Contains(o.Cells[:min(len(o.Cells), l.Columns)], "") }
	l.QuotesAll = !slices.ContainsFunc(records, hasUnquoted) && slices.ContainsFunc(records, hasEmpty)
	return l, nil
}

func errHoldsNUL(firstLine []byte) error {
	err := errcode.FileLayout.Errorf(
		"it is not text in this encoding: its first line holds NUL bytes; if it is UTF-16, set encoding to utf-16le or utf-16be")
	encoding := "utf-16le"
	if bytes.IndexByte(firstLine, 0)%2 == 0 { // the high byte of an ASCII character comes first
		encoding = "utf-16be"
	}
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Read it as "+formats.EncodingLabel(encoding), "encoding", encoding))
}

// separatorHint is the first line with which a file tells Excel its delimiter.
var separatorHint = regexp.MustCompile(`^"?sep=([^"\r\n])"?[\r\n]`)

func isPadded(records []headerline.SampleRow, width int) bool {
	isUnpadded := func(o headerline.SampleRow) bool { return len(o.Cells) == width && o.LacksLeadingSpace }
	return len(records) > 1 && records[0].HasLeadingSpace && !slices.ContainsFunc(records, isUnpadded)
}

// chooseDelimiter returns the fewest fields that a row of the table can have: two if the delimiter was found in the text.
func (l *Layout) chooseDelimiter(sample []byte, suggested string) (fewestFields int, err error) {
	if l.Delimiter != "" {
		return 1, nil
	}

	l.Delimiter = cmp.Or(suggested, ",")
	s := scanBytes(sample, l.Dialect)
	_ = s.skipLines(l.lastSkip, &formats.Omissions{}) // nothing is read, so nothing can fail
	text := s.unread
	if end := bytes.LastIndexAny(text, "\r\n"); len(sample) >= SampleBytes && end > 0 { // the last line is cut
		text = text[:end]
	}

	found, err := findDelimiter(text, l.Dialect, suggested, l.SkipLines != nil)
	if found == "" {
		return 1, err
	}

	l.Delimiter = found
	return 2, nil
}

// sampleRows returns the first records that are not blank.
func (l *Layout) sampleRows(sample []byte) ([]headerline.SampleRow, error) {
	s := scanBytes(sample, l.Dialect)
	_ = s.skipLines(l.lastSkip, &formats.Omissions{})
	records := headerline.Sample{Rows: make([]headerline.SampleRow, 0, min(headerline.SampleSize, bytes.Count(sample, []byte("\n"))+1))}
	for len(s.unread) > 0 && len(records.Rows) < headerline.SampleSize {
		row, err := s.next()
		if err != nil {
			return nil, err
		}
		isCutShort := len(s.unread) == 0 && len(sample) >= SampleBytes
		if isCutShort && len(records.Rows) > 0 {
			break
		}
		if o := records.Add(row); o != nil {
			noteSpacing(o, row)
		}
	}

	return records.Rows, nil
}

func noteSpacing(o *headerline.SampleRow, row *formats.Row) {
	for i, cell := range row.Cells {
		o.HasUnquoted = o.HasUnquoted || !cell.Quoted
		if i > 0 && !cell.Quoted && len(cell.Text) > 0 {
			o.HasLeadingSpace = o.HasLeadingSpace || cell.Text[0] == ' '
			o.LacksLeadingSpace = o.LacksLeadingSpace || cell.Text[0] != ' '
		}
	}
}

// commonestWidth returns the commonest number of fields, of at least so many. The wider wins a tie.
func commonestWidth(records []headerline.SampleRow, fewest int) (width int) {
	counts := map[int]int{}
	for _, record := range records {
		if n := len(record.Cells); !record.Faulty && n >= fewest {
			counts[n]++
			if counts[n] > counts[width] || counts[n] == counts[width] && n > width {
				width = n
			}
		}
	}
	return max(1, width)
}

// findHeader sets the names and the width, and returns the first record of the table.
func (l *Layout) findHeader(records []headerline.SampleRow, fewestFields int) (first int, err error) {
	width := commonestWidth(records, fewestFields)
	if l.PadShort {
		width = len(slices.MaxFunc(records, func(a, b headerline.SampleRow) int { return len(a.Cells) - len(b.Cells) }).Cells)
	}

	isQuoted := func(o headerline.SampleRow) bool { return len(o.Cells) > 1 && !o.HasUnquoted }
	l.DelimiterIsCertain = l.Delimiter == "\t" || slices.ContainsFunc(records, isQuoted)
	found, err := headerline.Find(records, width, l.Options)
	if err != nil {
		return 0, err
	}

	for _, line := range records[found.Header:found.Data] {
		if err := l.checkHeader(line); err != nil {
			return 0, err
		}
	}

	l.Head = found.Head
	l.Width = len(found.Names)
	if l.Header {
		l.lastSkip = records[found.Header].Line - 1
		l.headerEnd = records[found.Data-1].Line
		l.dropLastDelimiter(records[found.Header:], records[found.Data:])
	}

	l.Columns = len(l.Names)
	return found.Header, nil
}

func (l *Layout) checkHeader(header headerline.SampleRow) error {
	switch {
	case header.Faulty:
		return errcode.FileLayout.Errorf("line %d, the header, %w", header.Line, errStrayQuote)
	case formats.HasInvalidBytes([]byte(strings.Join(header.Cells, " ")), l.Decoded):
		return errcode.FileLayout.Errorf("line %d, the header, %w", header.Line, formats.ErrEncoding)
	}
	return nil
}

// dropLastDelimiter makes no column of a delimiter at the end of each line.
func (l *Layout) dropLastDelimiter(table, data []headerline.SampleRow) {
	reach := 0
	for _, record := range table {
		if len(record.Cells) == l.Width {
			reach = max(reach, record.Span)
		}
	}
	l.Names = l.Names[:reach]
	usesLastField := func(o headerline.SampleRow) bool { return o.Span > reach || len(o.Cells) == l.Width }
	width := commonestWidth(data, 1)
	if width == l.Width+1 && !slices.ContainsFunc(data, usesLastField) {
		l.Width = width
	}
}
