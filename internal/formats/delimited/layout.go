package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/internal/formats"
	"stevedore/internal/formats/spelling"
	"stevedore/internal/message"
)

// SampleBytes is how much of a file's start FindLayout should be given.
const SampleBytes = 1 << 20

// Options is what the user said about a file. An empty Delimiter is to be proposed.
type Options struct {
	Dialect
	Header        bool
	SkipLines     *int // nil has titles found
	SkipFooter    int
	KeepBlankRows bool
	Decoded       bool // the text came through a decoder, which puts U+FFFD in place of bad bytes
}

// Layout is how one file is laid out.
type Layout struct {
	Options
	Names    []string // as the header has them; blank without one
	Warnings []string
	width    int // the fields of a row; more than Names if every line ends in a delimiter
	lastSkip int64
}

// outline is what matters about one record of the sample.
type outline struct {
	line         int64
	cells        []string
	filled, span int // the cells that hold text, and how far they reach
	faulty       bool
	afterBlank   bool
}

// FindLayout finds the delimiter, the header and the width from a file's first bytes.
func FindLayout(sample []byte, options Options) (*Layout, error) {
	firstEnding := bytes.IndexAny(sample, "\r\n")
	options.CREndsLine = firstEnding >= 0 && bytes.Count(sample, []byte("\r"))-bytes.Count(sample, []byte("\r\n")) >= max(1, bytes.Count(sample, []byte("\n")))
	if firstLine := sample[:max(0, firstEnding)]; bytes.IndexByte(firstLine, 0) >= 0 || firstEnding < 0 && bytes.IndexByte(sample, 0) >= 0 {
		return nil, message.FileLayout.Errorf("it is not text in this encoding: its first line holds NUL bytes; if it is UTF-16, set encoding to utf-16le or utf-16be")
	}
	l := &Layout{Options: options}
	if options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}
	records, err := l.chooseDelimiter(sample)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, message.FileLayout.Errorf("it is empty, so its columns are not known")
	}
	width, _ := usualWidth(records)
	if !l.Header {
		l.width, l.Names = width, make([]string, width)
		return l, nil
	}
	first := 0
	if l.SkipLines == nil {
		first = findHeader(records, width)
	}
	if first > 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("the header is on line %d, and what stands above it was skipped as a title; set skip_lines if that is wrong", records[first].line))
	}
	return l, l.takeHeader(records[first], records[first+1:])
}

var delimiters = []string{",", ";", "\t", "|"}

// chooseDelimiter takes the one that splits the most records into the same number of fields.
func (l *Layout) chooseDelimiter(sample []byte) ([]outline, error) {
	if l.Delimiter != "" {
		return l.outlines(sample)
	}
	type trial struct {
		delimiter    string
		width, agree int
	}
	var trials []trial
	for _, l.Delimiter = range delimiters {
		records, _ := l.outlines(sample) // the chosen one's error comes below
		if width, agree := usualWidth(records); width > 1 {
			trials = append(trials, trial{l.Delimiter, width, agree})
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Or(b.agree-a.agree, b.width-a.width) })
	l.Delimiter = ","
	if len(trials) > 0 {
		l.Delimiter = trials[0].delimiter
	}
	// Decimal commas between semicolons give the comma one field more.
	if len(trials) > 1 && trials[0].agree == trials[1].agree && (trials[0].width == trials[1].width || l.Delimiter == "," && trials[0].width == trials[1].width+1) {
		return nil, message.FileLayout.Errorf("both %q and %q split its lines evenly; set delimiter", trials[0].delimiter, trials[1].delimiter)
	}
	return l.outlines(sample)
}

// outlines returns the first records that are not blank.
func (l *Layout) outlines(sample []byte) (records []outline, err error) {
	const enough = 200
	s := scanBytes(sample, l.Dialect)
	_ = s.skipLines(l.lastSkip) // nothing is read, so nothing can fail
	for blank := false; len(s.unread) > 0 && len(records) < enough; {
		row, err := s.next()
		if err != nil {
			return nil, err
		}
		if cut := len(s.unread) == 0 && len(sample) >= SampleBytes; cut && len(records) > 0 {
			break
		}
		o := outline{line: row.Line, faulty: row.Fault != nil, afterBlank: blank}
		for i, cell := range row.Cells {
			if o.cells = append(o.cells, strings.TrimSpace(string(cell.Text))); o.cells[i] != "" {
				o.filled, o.span = o.filled+1, i+1
			}
		}
		if blank = o.filled == 0; !blank {
			records = append(records, o)
		}
	}
	return records, nil
}

// usualWidth returns the commonest number of fields, and how many records have it. The wider wins a tie.
func usualWidth(records []outline) (width, agree int) {
	counts := map[int]int{}
	for _, record := range records {
		if n := len(record.cells); !record.faulty {
			if counts[n]++; counts[n] > agree || counts[n] == agree && n > width {
				width, agree = n, counts[n]
			}
		}
	}
	return max(1, width), agree
}

var yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)

func looksLikeData(cell string) bool {
	return spelling.IsValue([]byte(cell)) && !yearPattern.MatchString(cell)
}

// findHeader passes over titles, but only to a row that fills the width with names.
func findHeader(records []outline, width int) int {
	for i, record := range records {
		if len(record.cells) == width && record.filled > 1 && record.filled*2 > width {
			if slices.ContainsFunc(record.cells, looksLikeData) {
				break
			}
			return i
		}
		gapBelow := slices.ContainsFunc(records[i+1:min(len(records), i+10)], func(later outline) bool { return later.afterBlank })
		isTitle := record.cells[0] != "" && (record.filled*2 <= width || gapBelow || record.cells[0][0] == '#')
		if !isTitle {
			break
		}
	}
	return 0
}

func (l *Layout) takeHeader(header outline, data []outline) error {
	text := strings.Join(header.cells, " ")
	switch {
	case header.faulty:
		return message.FileLayout.Errorf("line %d, the header, %w", header.line, errStrayQuote)
	case !utf8.ValidString(text), l.Decoded && strings.ContainsRune(text, utf8.RuneError):
		return message.FileLayout.Errorf("line %d, the header, %w", header.line, errEncoding)
	case slices.ContainsFunc(header.cells, looksLikeData):
		l.Warnings = append(l.Warnings, fmt.Sprintf("line %d was taken as the header, but it looks like data; turn header off if it is", header.line))
	}
	l.Names, l.width, l.lastSkip = header.cells, len(header.cells), header.line-1
	// A delimiter at the end of each line makes no column.
	reach := header.span
	for _, record := range data {
		if len(record.cells) == l.width {
			reach = max(reach, record.span)
		}
	}
	l.Names = l.Names[:reach]
	if width, _ := usualWidth(data); width == l.width+1 && !slices.ContainsFunc(data, func(o outline) bool { return o.span > reach || len(o.cells) == l.width }) {
		l.width = width
	}
	return nil
}

// Locate returns where a column's field stands in a row's raw text.
func (l *Layout) Locate(raw string, column int) (mark [2]int, ok bool) {
	row, err := scanBytes([]byte(raw), l.Dialect).next()
	if err != nil || column < 0 || column >= len(row.Cells) {
		return mark, false
	}
	return [2]int{row.Cells[column].Start, row.Cells[column].End}, true
}

func isBlank(row *formats.Row) bool {
	for i := range row.Cells {
		if cell := &row.Cells[i]; cell.Quoted || len(cell.Text) > 0 && (len(row.Cells) > 1 || len(bytes.TrimSpace(cell.Text)) > 0) {
			return false
		}
	}
	return true
}
