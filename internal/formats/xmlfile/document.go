package xmlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// The limits of XML, besides those of every format.
const (
	maxAttributes = formats.MaxColumns // of one element
	maxBindings   = 1000
	maxNodes      = 1_000_000              // the elements and attributes of one record
	maxPaths      = 4 * formats.MaxColumns // the different paths of elements and attributes
)

func errSyntax(line int64, what string) error {
	return errcode.FileLayout.Errorf("line %d is not valid XML: %s", line, what)
}

// openElement is one whose end tag is still to come.
type openElement struct {
	written  []byte // its name, with its prefix
	space    string // known only outside the records
	line     int64
	bindings int // the length of the scope before it
}

func (e *openElement) local() []byte {
	_, local := splitName(e.written)
	return local
}

// document checks that the tags of a stream nest, and keeps the elements that are open.
type document struct {
	opener
	tokens  *scanner
	stack   []openElement
	hasRoot bool
	// mustPop says that the latest token was the last of the innermost element, which stays on the stack until the next.
	mustPop bool
}

func newDocument(text io.Reader) *document { return &document{tokens: newScanner(text)} }

// next returns a tag, text or a comment within the root, or io.EOF.
func (d *document) next() (token []byte, kind tokenKind, err error) {
	if d.mustPop {
		d.scope = d.scope[:d.innermost().bindings]
		d.stack = d.stack[:len(d.stack)-1]
		d.mustPop = false
	}

	for {
		token, err = d.tokens.next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
			return nil, 0, d.end()
		}
		if err != nil {
			return nil, 0, err
		}

		kind = kindOf(token)
		if len(d.stack) > 0 || kind == startToken {
			return token, kind, d.follow(token, kind)
		}
		if err := d.passOutsideRoot(token, kind); err != nil {
			return nil, 0, err
		}
	}
}

func (d *document) innermost() *openElement { return &d.stack[len(d.stack)-1] }

func (d *document) end() error {
	switch {
	case len(d.stack) > 0:
		open := d.innermost()
		return errSyntax(d.tokens.line,
			fmt.Sprintf("the file ends before <%s> of line %d is closed, so it may have been cut short", open.written, open.line))
	case !d.hasRoot:
		return errcode.FileLayout.Errorf("it is empty, or has no XML element")
	}
	return io.EOF
}

func (d *document) passOutsideRoot(token []byte, kind tokenKind) error {
	const padding = spaces + "\x00\x1a" // what DOS and tape formats end a file with
	switch {
	case kind == commentToken, isBlank(token), d.hasRoot && len(bytes.Trim(token, padding)) == 0:
		return nil
	case kind == doctypeToken && !d.hasRoot:
		if err := d.decoder.readDoctype(token); err != nil {
			return errcode.FileLayout.Errorf("%w", err)
		}
		return nil
	}
	line := d.tokens.line + countLineEnds(token[:skipSpaces(token, 0)])
	return errSyntax(line, fmt.Sprintf("%.40q is outside the root element", bytes.Trim(token, spaces)))
}

func (d *document) follow(token []byte, kind tokenKind) error {
	switch kind {
	case startToken:
		return d.push(token)
	case doctypeToken:
		return errSyntax(d.tokens.line, "a DOCTYPE must come before the root element")
	case endToken:
		open := d.innermost()
		if !closes(token, open.written) {
			return errSyntax(d.tokens.line, fmt.Sprintf("%.80s does not close <%s> of line %d", token, open.written, open.line))
		}
		d.mustPop = true
	default:
	}
	return nil
}

func (d *document) push(token []byte) error {
	name, isEmpty, err := startName(token)
	switch {
	case err != nil:
		return errSyntax(d.tokens.line, err.Error())
	case len(d.stack) == 0 && d.hasRoot:
		return errSyntax(d.tokens.line, fmt.Sprintf("<%s> is a second root; put one element around them all, or split the file", name))
	case len(d.stack) == formats.MaxNesting:
		return errcode.FileLayout.Errorf("line %d is nested more than %d levels deep", d.tokens.line, formats.MaxNesting)
	}

	var spare []byte
	if len(d.stack) < cap(d.stack) {
		spare = d.stack[:len(d.stack)+1][len(d.stack)].written[:0]
	}

	d.stack = append(d.stack, openElement{written: append(spare, name...), line: d.tokens.line, bindings: len(d.scope)})
	d.hasRoot = true
	d.mustPop = isEmpty
	return nil
}

// openTag reads the latest start tag in full. After a fault, the element still has its namespace if that can be told.
func (d *document) openTag(token []byte) error {
	d.decoder.expanded = 0
	err := d.open(token)
	name, _ := d.scope.resolve(d.innermost().written) // open has reported a prefix that is not declared
	d.innermost().space = name.space
	return err
}

// path returns the local names of the open elements.
func (d *document) path() string {
	var path strings.Builder
	for i := range d.stack {
		path.WriteString("/")
		path.Write(d.stack[i].local())
	}
	return path.String()
}

// records finds the records of a document, and holds only one at a time.
type records struct {
	*document
	selector selector
	omitted  formats.Omissions
	raw      []byte
}

// next returns a record's text and its first line, or io.EOF. The record is then the innermost open element.
func (r *records) next() (raw []byte, line int64, err error) {
	for {
		token, kind, err := r.document.next()
		if err != nil {
			return nil, 0, err
		}

		switch kind {
		case startToken:
			fault := r.openTag(token)
			if r.selector.matches(r.stack) { // its row will have the fault
				return r.readRecord(token)
			}
			if fault != nil {
				return nil, 0, errSyntax(r.tokens.line, fault.Error())
			}
			for _, value := range r.values {
				r.omit(r.tokens.line, "/@"+string(value.local))
			}
		case textToken, cdataToken:
			if !isBlank(token) {
				r.omit(r.tokens.line+countLineEnds(token[:skipSpaces(token, 0)]), "")
			}
		default:
		}
	}
}

func (r *records) omit(line int64, suffix string) {
	r.omitted.Add(line, formats.OutsideRecords, []byte(r.path()+suffix))
}

func (r *records) readRecord(startTag []byte) (raw []byte, line int64, err error) {
	depth, line := len(r.stack), r.tokens.line
	r.raw = append(r.raw[:0], startTag...)
	for !r.mustPop || len(r.stack) > depth {
		token, _, err := r.document.next()
		if err != nil {
			return nil, 0, err
		}
		if len(r.raw)+len(token) > formats.MaxRowBytes {
			return nil, 0, formats.TooLong(line)
		}
		r.raw = append(r.raw, token...)
	}
	return r.raw, line, nil
}

// inherited returns the bindings that the latest record has from the elements around it.
func (r *records) inherited() scope { return r.scope[:r.innermost().bindings] }

func isEnd(err error) bool { return errors.Is(err, io.EOF) }
