package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/formats/heading"
	"stevedore/internal/message"
)

// SampleBytes is how much of a file's start FindLayout should be given.
const SampleBytes = 1 << 20

// Layout is how one file is laid out.
type Layout struct {
	formats.Head
	Shape
	heading.Options
	// QuotesAll says that even the empty fields have quotes, so the file cannot tell NULL from the empty text.
	QuotesAll bool
	lastSkip  int64
}

// FindLayout finds the delimiter, the header and the width from a file's first bytes. Of the shape, the Dialect and Decoded are given; an empty Delimiter is to be found.
// The delimiter that the file's name suggests, if any, decides where the text leaves doubt.
func FindLayout(sample []byte, given Shape, suggested string, options heading.Options) (*Layout, error) {
	firstEnding := bytes.IndexAny(sample, "\r\n")
	given.CREndsLine = firstEnding >= 0 && bytes.Count(sample, []byte("\r"))-bytes.Count(sample, []byte("\r\n")) >= max(1, bytes.Count(sample, []byte("\n")))
	if firstLine := sample[:max(0, firstEnding)]; bytes.IndexByte(firstLine, 0) >= 0 || firstEnding < 0 && bytes.IndexByte(sample, 0) >= 0 {
		return nil, message.FileLayout.Errorf("it is not text in this encoding: its first line holds NUL bytes; if it is UTF-16, set encoding to utf-16le or utf-16be")
	}
	l := &Layout{Shape: given, Options: options}
	if options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}
	if hint := separatorHint.FindSubmatch(sample); hint != nil && options.SkipLines == nil {
		l.Delimiter, l.lastSkip = cmp.Or(l.Delimiter, string(hint[1])), 1
	}
	records, err := l.chooseDelimiter(sample, suggested)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, message.FileLayout.Errorf("it is empty, so its columns are not known")
	}
	width, _ := usualWidth(records)
	first := 0
	if l.Header {
		first, l.Warnings = heading.Find(records, width, options)
		err = l.takeHeader(records[first], records[first+1:])
	} else {
		l.Width, l.Names = width, make([]string, width)
	}
	l.Columns = len(l.Names)
	if l.Padded = given.Delimiter == "" && isPadded(records[first:], l.Width); l.Padded {
		l.Warnings = append(l.Warnings, fmt.Sprintf("a space follows every %q, and was taken as part of the delimiter; set delimiter to keep it", l.Delimiter))
	}
	l.QuotesAll = !slices.ContainsFunc(records[first:], func(o heading.Outline) bool { return o.Bare }) &&
		slices.ContainsFunc(records[first:], func(o heading.Outline) bool { return slices.Contains(o.Cells[:min(len(o.Cells), l.Columns)], "") })
	return l, err
}

// separatorHint is the first line with which a file tells Excel its delimiter.
var separatorHint = regexp.MustCompile(`^"?sep=([^"\r\n])"?[\r\n]`)

func isPadded(records []heading.Outline, width int) bool {
	return len(records) > 1 && records[0].Spaced && !slices.ContainsFunc(records, func(o heading.Outline) bool { return len(o.Cells) == width && o.Tight })
}

var delimiters = []string{",", ";", "\t", "|"}

// chooseDelimiter takes the one that splits the most records into the same number of fields.
func (l *Layout) chooseDelimiter(sample []byte, suggested string) ([]heading.Outline, error) {
	if l.Delimiter != "" {
		return l.outlines(sample)
	}
	type trial struct {
		delimiter    string
		width, agree int
		records      []heading.Outline
	}
	var trials []trial
	for _, l.Delimiter = range delimiters {
		if !bytes.Contains(sample, []byte(l.Delimiter)) {
			continue
		}
		records, _ := l.outlines(sample) // with an error there are none
		if width, agree := usualWidth(records); width > 1 && l.Delimiter == suggested {
			return records, nil
		} else if width > 1 && (suggested == "" || len(records[0].Cells) > 1) {
			trials = append(trials, trial{l.Delimiter, width, agree, records})
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Or(b.agree-a.agree, b.width-a.width) })
	if len(trials) == 0 {
		l.Delimiter = cmp.Or(suggested, ",")
		return l.outlines(sample)
	}
	l.Delimiter = trials[0].delimiter
	// Decimal commas between semicolons give the comma one field more.
	if len(trials) > 1 && trials[0].agree == trials[1].agree && (trials[0].width == trials[1].width || l.Delimiter == "," && trials[0].width == trials[1].width+1) {
		return nil, message.FileLayout.Errorf("both %q and %q split its lines evenly; set delimiter", trials[0].delimiter, trials[1].delimiter)
	}
	return trials[0].records, nil
}

// outlines returns the first records that are not blank.
func (l *Layout) outlines(sample []byte) (records []heading.Outline, err error) {
	s := scanBytes(sample, l.Dialect)
	_ = s.skipLines(l.lastSkip) // nothing is read, so nothing can fail
	for blank := false; len(s.unread) > 0 && len(records) < heading.Enough; {
		row, err := s.next()
		if err != nil {
			return nil, err
		}
		if cut := len(s.unread) == 0 && len(sample) >= SampleBytes; cut && len(records) > 0 {
			break
		}
		o := heading.OutlineOf(row, blank)
		for i, cell := range row.Cells {
			if o.Bare = o.Bare || !cell.Quoted; i > 0 && !cell.Quoted && len(cell.Text) > 0 {
				o.Spaced, o.Tight = o.Spaced || cell.Text[0] == ' ', o.Tight || cell.Text[0] != ' '
			}
		}
		if blank = o.Filled == 0; !blank {
			records = append(records, o)
		}
	}
	return records, nil
}

// usualWidth returns the commonest number of fields, and how many records have it. The wider wins a tie.
func usualWidth(records []heading.Outline) (width, agree int) {
	counts := map[int]int{}
	for _, record := range records {
		if n := len(record.Cells); !record.Faulty {
			if counts[n]++; counts[n] > agree || counts[n] == agree && n > width {
				width, agree = n, counts[n]
			}
		}
	}
	return max(1, width), agree
}

func (l *Layout) takeHeader(header heading.Outline, data []heading.Outline) error {
	switch {
	case header.Faulty:
		return message.FileLayout.Errorf("line %d, the header, %w", header.Line, errStrayQuote)
	case formats.IsGarbled([]byte(strings.Join(header.Cells, " ")), l.Decoded):
		return message.FileLayout.Errorf("line %d, the header, %w", header.Line, formats.ErrEncoding)
	}
	l.Names, l.Width, l.lastSkip = header.Cells, len(header.Cells), header.Line-1
	// A delimiter at the end of each line makes no column.
	reach := header.Span
	for _, record := range data {
		if len(record.Cells) == l.Width {
			reach = max(reach, record.Span)
		}
	}
	l.Names = l.Names[:reach]
	if width, _ := usualWidth(data); width == l.Width+1 && !slices.ContainsFunc(data, func(o heading.Outline) bool { return o.Span > reach || len(o.Cells) == l.Width }) {
		l.Width = width
	}
	return nil
}
