// Package jsonl reads and writes JSON and JSON Lines: one object for each row.
package jsonl

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// topLevel is the value of Records that takes each top-level object as a row.
const topLevel = "."

// Options is what the user said about a file.
type Options struct {
	Lines   bool   // it is named as JSON Lines
	Records string // the path of the array of records; empty has it found
	Sample  int    // how many records to take the keys from; 0 is all
}

// Layout is how one file is laid out. Its Keys may be added to before rows are read.
type Layout struct {
	formats.Head
	Shape
	// DistinctByCase has, in lower case, the keys that one record has in several cases.
	DistinctByCase []string
	// NullKeys are those that are null in every record that has them. With Flatten, each may stand for an object.
	NullKeys []string

	lines   bool
	path    string
	outside []formats.Omission // the members around an array that was found
}

// FindLayout finds the records and their keys. Of the shape, all but the Keys is given.
func FindLayout(text formats.Text, given Shape, options Options) (*Layout, error) {
	l := &Layout{Shape: given}
	if options.Records != topLevel {
		l.path = options.Records
	}

	err := text(func(text io.Reader) error {
		const sampleBytes = 64 << 10
		sample, err := io.ReadAll(io.LimitReader(text, sampleBytes))
		l.lines = l.path == "" && holdsLines(sample, options.Lines)
		if err != nil || l.lines || options.Records != "" {
			return err
		}
		return l.findRecords(io.MultiReader(bytes.NewReader(sample), text))
	})
	if err == nil {
		err = text(func(text io.Reader) error { return l.findKeys(text, options.Sample) })
	}

	l.Names = l.Keys
	return l, err
}

// holdsLines tells whether each line is a record, so that a broken one harms no other. Files are often misnamed.
func holdsLines(sample []byte, named bool) bool {
	first, rest := bytes.TrimSpace(sample), []byte(nil)
	if end := bytes.IndexAny(first, "\r\n"); end >= 0 {
		rest = bytes.TrimSpace(first[end:])
		first = bytes.TrimSpace(first[:end])
	}

	if len(first) == 0 {
		return true
	}

	last := first[len(first)-1]
	if first[0] == '[' || last == '[' || last == '{' || last == ',' && bytes.HasPrefix(rest, []byte(`"`)) {
		return false
	}

	return named || last == '}' && bytes.HasPrefix(rest, []byte("{"))
}

// envelopeKey is what an API or an export puts around its records. Any other member may be data.
var envelopeKey = regexp.MustCompile(`(?i)count|total|page|paging|pagination|next|prev|offset|limit|cursor|more|last$|size|` +
	`status|^ok$|^done$|success|error|warning|message|^code$|version|meta|link|href|url|type$|^kind$|^object$|` +
	`generated|exported|updated|timestamp|source|query|request|schema|took|^@|^crs|^bbox`)

func (l *Layout) findRecords(text io.Reader) error {
	w, err := newDocument(text, "").readEnvelope()
	if err != nil || len(w.arrays) == 0 {
		return err
	}

	var answers []errcode.Answer
	for _, path := range w.arrays {
		answers = append(answers, errcode.PropertyAnswer("The rows are in "+path, "records", path))
	}

	answers = append(answers, errcode.PropertyAnswer("The object is one row", "records", topLevel))
	if len(w.arrays) > 1 || w.arrays[0] == "" {
		err := errcode.FileLayout.Errorf(
			"it is one object with the arrays %q; set records to one of them, or to %s for the object itself", w.arrays, topLevel)
		return errcode.WithAnswers(err, answers...)
	}

	mayBeData := func(member formats.Omission) bool { return !envelopeKey.MatchString(member.Text) }
	if i := slices.IndexFunc(w.others, mayBeData); i >= 0 {
		err := errcode.FileLayout.Errorf("it is one object with the array %q and also %q, which would be left out; "+
			"set records to %[1]q for the array's rows, or to %[3]s for the object itself",
			w.arrays[0], w.others[i].Text, topLevel)
		return errcode.WithAnswers(err, answers...)
	}

	l.path, l.outside = w.arrays[0], w.others
	l.Notes = append(l.Notes, fmt.Sprintf("the rows are taken from %q", l.path))
	return nil
}

type reader struct {
	splitter *splitter
	lines    *formats.Lines
	document *document
	omitted  formats.Omissions
}

// NewReader returns the rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) { return l.newReader(text), nil }

func (l *Layout) newReader(text io.Reader) *reader {
	if l.lines {
		return &reader{splitter: l.newSplitter(), lines: formats.NewLines(text)}
	}
	r := &reader{splitter: l.newSplitter(), document: newDocument(text, l.path)}
	for _, member := range l.outside {
		r.omitted.Add(member.Line, formats.OutsideRecords, []byte(member.Text))
	}
	return r
}

func (r *reader) record() (raw []byte, line int64, err error) {
	if r.lines == nil {
		return r.document.next()
	}
	for {
		raw, err = r.lines.Next()
		if err != nil || skipSpace(raw, 0) < len(raw) {
			return raw, r.lines.Number, err
		}
		r.omitted.Blank++
	}
}

func (r *reader) Omitted() *formats.Omissions { return &r.omitted }

func (r *reader) Next() (*formats.Row, error) {
	raw, line, err := r.record()
	if err != nil {
		return nil, err
	}
	row := r.splitter.split(raw)
	row.Line = line
	return row, nil
}
