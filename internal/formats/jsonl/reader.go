// Package jsonl reads and writes JSON and JSON Lines: one object for each row.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/message"
)

// TopLevel is the Records that takes each top-level object as a row.
const TopLevel = "."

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
	lines bool
	path  string
}

// FindLayout finds the records and their keys. Of the shape, all but the Keys is given.
func FindLayout(text formats.Text, given Shape, options Options) (*Layout, error) {
	l := &Layout{Shape: given}
	if options.Records != TopLevel {
		l.path = options.Records
	}
	err := text(func(text io.Reader) error {
		const sampleBytes = 64 << 10
		sample, err := io.ReadAll(io.LimitReader(text, sampleBytes))
		if l.lines = l.path == "" && holdsLines(sample, options.Lines); err != nil || l.lines || options.Records != "" {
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
		first, rest = bytes.TrimSpace(first[:end]), bytes.TrimSpace(first[end:])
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

func (l *Layout) findRecords(text io.Reader) error {
	paths, err := newDocument(text, "").wrappedArrays()
	switch {
	case err != nil, len(paths) == 0:
		return err
	case len(paths) > 1 || paths[0] == "":
		return message.FileLayout.Errorf("it is one object with the arrays %q; set records to one of them, or to %s for the object itself", paths, TopLevel)
	}
	l.path = paths[0]
	l.Warnings = append(l.Warnings, fmt.Sprintf("the rows are taken from %q, and the rest of the object is left out; set records to that, or to %s for the object itself", l.path, TopLevel))
	return nil
}

var errTooManyKeys = message.FileLayout.Errorf("its records have more than %d different keys; set records to the array that holds the rows, or turn flatten off", formats.MaxColumns)

func (l *Layout) findKeys(text io.Reader, limit int) error {
	r, filled := l.newReader(text), map[string]bool{}
	var firstFault error
	for count := 0; limit == 0 || count < limit; count++ {
		raw, line, err := r.record()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		known := len(l.Keys)
		err = l.eachField(raw, func(name []byte, value formats.Cell) error {
			hasValue, seen := filled[string(name)]
			if !seen && formats.IsGarbled(name, l.Decoded) {
				return formats.ErrEncoding
			} else if !seen {
				l.Keys = append(l.Keys, string(name))
			}
			if !seen || !hasValue && !isNull(value) {
				filled[string(name)] = !isNull(value)
			}
			if len(l.Keys) > formats.MaxColumns {
				return errTooManyKeys
			}
			return nil
		})
		if errors.Is(err, errTooManyKeys) {
			return err
		} else if err != nil { // a broken record adds no column
			for _, key := range l.Keys[known:] {
				delete(filled, key)
			}
			if l.Keys = l.Keys[:known]; firstFault == nil {
				firstFault = message.FileLayout.Errorf("no record can be read: line %d %w", line, err)
			}
		}
	}
	if len(l.Keys) == 0 {
		return firstFault
	}
	// An object that is null in some records needs no column besides those of its members.
	l.Keys = slices.DeleteFunc(slices.Clone(l.Keys), func(key string) bool {
		return l.Flatten && !filled[key] && slices.ContainsFunc(l.Keys, func(other string) bool { return strings.HasPrefix(other, key+".") })
	})
	return nil
}

type reader struct {
	cutter   *cutter
	lines    *formats.Lines
	document *document
	remarks  formats.Remarks
}

// NewReader returns the rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) { return l.newReader(text), nil }

func (l *Layout) newReader(text io.Reader) *reader {
	if l.lines {
		return &reader{cutter: l.newCutter(), lines: formats.NewLines(text)}
	}
	return &reader{cutter: l.newCutter(), document: newDocument(text, l.path)}
}

func (r *reader) record() (raw []byte, line int64, err error) {
	if r.lines == nil {
		return r.document.next()
	}
	for {
		if raw, err = r.lines.Next(); err != nil || skipSpace(raw, 0) < len(raw) {
			return raw, r.lines.Number, err
		}
		r.remarks.Blank++
	}
}

func (r *reader) Remarks() formats.Remarks { return r.remarks }

func (r *reader) Next() (*formats.Row, error) {
	raw, line, err := r.record()
	if err != nil {
		return nil, err
	}
	row := r.cutter.cut(raw)
	row.Line = line
	return row, nil
}
