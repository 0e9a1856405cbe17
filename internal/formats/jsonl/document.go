package jsonl

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// document finds the records of a JSON text, and holds only one at a time.
type document struct {
	in   *bufio.Reader
	path string // of the array of records, as keys with dots between; empty is the top
	line int64

	inArray   bool
	enclosing int // the objects around that array
	value     []byte
	afterCR   bool
}

func newDocument(text io.Reader, path string) *document {
	return &document{in: bufio.NewReaderSize(text, 64<<10), path: path, line: 1}
}

func (d *document) syntaxError(what string) error {
	return errcode.FileLayout.Errorf("line %d is not valid JSON: %s", d.line, what)
}

// unexpectedEOF turns the end of the text, where more must come, into a failure.
func (d *document) unexpectedEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return d.syntaxError("the file ends before its brackets close, so it may have been cut short")
	}
	return err
}

func (d *document) countLine(b byte) {
	if b == '\r' || b == '\n' && !d.afterCR {
		d.line++
	}
	d.afterCR = b == '\r'
}

// peek returns the next byte that is neither a space nor a comma.
func (d *document) peek() (byte, error) {
	for {
		b, err := d.in.ReadByte()
		if err != nil {
			return 0, err
		}
		if b != ',' && !isSpace(b) {
			d.afterCR = false
			return b, d.in.UnreadByte()
		}
		d.countLine(b)
	}
}

func (d *document) skipByte() { _, _ = d.in.Discard(1) } // peek has buffered it

// scanValue reads until as many brackets as are open have closed or, with none, to the end of one value.
func (d *document) scanValue(open int, keep bool) error {
	n, first := nesting{depth: open}, d.line
	d.value = d.value[:0]
	for scalar, started := false, open > 0; ; {
		if _, err := d.in.Peek(1); scalar && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return d.unexpectedEOF(err)
		}

		chunk, _ := d.in.Peek(d.in.Buffered())
		if !started {
			if strings.IndexByte(`{["-0123456789tfnNI`, chunk[0]) < 0 {
				return d.syntaxError(fmt.Sprintf("no value starts with %.2q", chunk))
			}
			scalar = strings.IndexByte(`{["`, chunk[0]) < 0
			started = true
		}

		end, done := 0, false
		for ; end < len(chunk) && !done; end++ {
			b := chunk[end]
			done = scalar && endsScalar(b)
			if done {
				break
			}
			if n.inString && (b == '\n' || b == '\r') {
				return d.syntaxError("a quote is not closed")
			}
			d.countLine(b)
			done = !scalar && n.closes(b)
		}

		if keep {
			d.value = append(d.value, chunk[:end]...)
		}
		if len(d.value) > formats.MaxRowBytes {
			return formats.TooLong(first)
		}
		if _, err := d.in.Discard(end); done || err != nil {
			return err
		}
	}
}

// member reads the next key of an open object, and peeks at its value. At the object's end, which it passes, start is 0.
func (d *document) member() (key string, start byte, err error) {
	start, err = d.peek()
	if err != nil {
		return "", 0, d.unexpectedEOF(err)
	}

	if start == '}' {
		d.skipByte()
		return "", 0, nil
	}

	if start != '"' {
		return "", 0, d.syntaxError("a key in double quotes must come here")
	}

	err = d.scanValue(0, true)
	if err != nil {
		return "", 0, err
	}

	name, keyErr := readString(d.value, 0)
	colon, err := d.peek()
	if err != nil {
		return "", 0, d.unexpectedEOF(err)
	}
	if colon != ':' || keyErr != nil {
		return "", 0, d.syntaxError("a key and a colon must come here")
	}

	d.skipByte()
	start, err = d.peek()
	if err == nil && start == 0 {
		err = d.syntaxError("it has a NUL byte")
	}

	return string(name.Text), start, d.unexpectedEOF(err)
}

// seek goes from the start of an object to the start of the array at the path.
func (d *document) seek() error {
	d.skipByte()
	rest := d.path
	for d.enclosing = 1; ; {
		key, start, err := d.member()
		switch below, leads := strings.CutPrefix(rest, key+"."); {
		case err != nil:
			return err
		case start == 0:
			return errcode.FileLayout.Errorf("the object that ends on line %d has no array at %q; check records", d.line, d.path)
		case start == '[' && key == rest:
			return nil
		case start == '{' && leads:
			d.skipByte()
			rest = below
			d.enclosing++
		default:
			if err := d.scanValue(0, false); err != nil {
				return err
			}
		}
	}
}

// next returns a record's text and its first line, or io.EOF.
func (d *document) next() (raw []byte, line int64, err error) {
	for err == nil {
		var start byte
		start, err = d.peek()
		switch {
		case err != nil && d.inArray:
			err = d.unexpectedEOF(err)
		case err != nil:
		case d.inArray && start == ']':
			d.skipByte()
			d.inArray = false
			if d.enclosing > 0 {
				err = d.scanValue(d.enclosing, false)
			}
		case !d.inArray && d.path != "" && start != '{':
			err = errcode.FileLayout.Errorf("line %d is not in an object, so it has no array at %q; check records", d.line, d.path)
		case !d.inArray && d.path != "":
			err = d.seek()
			if err == nil {
				d.skipByte()
				d.inArray = true
			}
		case !d.inArray && start == '[':
			d.skipByte()
			d.inArray = true
		default:
			line = d.line
			err = d.scanValue(0, true)
			return d.value, line, err
		}
	}

	return nil, 0, err
}

// envelope lists, by path, the members of a JSON text that is one object, such as an API puts around its records.
type envelope struct {
	arrays []string // of objects
	empty  []string // arrays, which are among the others too
	others []formats.Omission
}

// takeEmptyPage takes an empty array for that of the records, if there is no other and nothing else in the object can be data.
func (w *envelope) takeEmptyPage() {
	data := slices.DeleteFunc(slices.Clone(w.others), func(member formats.Omission) bool { return envelopeKey.MatchString(member.Text) })
	if len(w.arrays) == 0 && len(data) == 1 && slices.Contains(w.empty, data[0].Text) {
		w.arrays = []string{data[0].Text}
		w.others = slices.DeleteFunc(w.others, func(member formats.Omission) bool { return member == data[0] })
	}
}

// readEnvelope is empty unless the text is one object.
func (d *document) readEnvelope() (w envelope, err error) {
	if start, err := d.peek(); err != nil || start != '{' {
		return w, nil //nolint:nilerr // Reading the records meets the same error.
	}
	if err := d.addMembers("", 1, &w); err != nil {
		return envelope{}, err
	}
	if _, err := d.peek(); !errors.Is(err, io.EOF) {
		return envelope{}, err // each object is a record
	}
	w.takeEmptyPage()
	return w, nil
}

func (d *document) addMembers(prefix string, depth int, w *envelope) error {
	const deepest, enough = 8, 10
	for d.skipByte(); ; {
		key, start, err := d.member()
		if err != nil || start == 0 {
			return err
		}

		line, holdsRecords := d.line, false
		switch {
		case start == '{' && depth < deepest:
			if err := d.addMembers(prefix+key+".", depth+1, w); err != nil {
				return err
			}
			continue
		case start == '[':
			d.skipByte()
			first, _ := d.peek()
			holdsRecords = first == '{'
			err = d.scanValue(1, false)
			if first == ']' && len(w.empty) < enough {
				w.empty = append(w.empty, prefix+key)
			}
		default:
			err = d.scanValue(0, false)
		}

		switch {
		case err != nil:
			return err
		case holdsRecords && len(w.arrays) < enough:
			w.arrays = append(w.arrays, prefix+key)
		case !holdsRecords && len(w.others) < formats.MaxOmissions:
			w.others = append(w.others, formats.Omission{Line: line, Text: formats.Excerpt([]byte(prefix+key), 200)})
		}
	}
}
