package xmlfile

import (
	"bytes"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// This file is for a reader that needs what stands around the records too, as Read API does to find the next page.

// Envelope is a document without its records.
type Envelope struct {
	Root string // its local name
	// Records is the path that was found, if none was given and there are any.
	Records string
	Values  []Value

	selector selector
	isCut    bool
}

// Value is an attribute or an element's text. The href of <link rel="next"> has the path link.next.
type Value struct {
	Path string // of local names below the root, with dots between
	Text string
}

// ReadEnvelope finds the records as FindLayout does. If isCut, the text may end anywhere. With an error, it still has the Root.
func ReadEnvelope(text formats.Text, records string, isCut bool) (*Envelope, error) {
	e := &Envelope{selector: parseSelector(records), isCut: isCut}
	if isCut {
		text = closedAtLastElement(text)
	}

	if err := text(e.readRoot); err != nil {
		return e, err
	}

	layout, err := FindLayout(text, Options{Records: records, Sample: 1})
	if err != nil {
		return e, err
	}

	e.selector = layout.selector
	if records == "" && len(e.selector.paths) > 0 {
		for _, step := range e.selector.paths[0] {
			e.Records += "/" + step.local
		}
	}
	return e, text(e.readValues)
}

func (e *Envelope) readRoot(text io.Reader) error {
	d := newDocument(text)
	if _, _, err := d.next(); err != nil {
		return err
	}
	e.Root = string(d.innermost().local())
	return nil
}

// closedAtLastElement ends a text that is cut with the tags that are open where an element last ended at the least depth.
func closedAtLastElement(text formats.Text) formats.Text {
	return func(use func(io.Reader) error) error {
		return text(func(cut io.Reader) error {
			var whole, closing []byte
			d, keep, leastDepth := newDocument(cut), 0, formats.MaxNesting
			for {
				token, _, err := d.next()
				if err != nil {
					return use(bytes.NewReader(append(whole[:keep], closing...)))
				}

				whole = append(whole, token...)
				const settled = 1 << 20 // by then the envelope has given way to the records
				if !d.mustPop || len(d.stack) > leastDepth {
					continue
				}
				if len(whole) > settled {
					leastDepth = len(d.stack)
				}
				keep, closing = len(whole), closing[:0]
				for _, open := range slices.Backward(d.stack[:len(d.stack)-1]) {
					closing = slices.Concat(closing, []byte("</"), open.written, []byte(">"))
				}
			}
		})
	}
}

func (e *Envelope) readValues(text io.Reader) error {
	all := &records{document: newDocument(text), selector: e.selector}
	for {
		token, kind, err := all.document.next()
		if isEnd(err) {
			return nil
		}
		if err != nil {
			return err
		}

		switch kind {
		case startToken:
			_ = all.openTag(token) // reading the records reports a fault
			if e.selector.matches(all.stack) {
				_, _, err = all.readRecord(token)
			} else {
				e.addAttributes(all.document)
			}
		case textToken, cdataToken:
			if decoded, fault := all.decoder.decode(token); fault == nil && !isBlank(decoded) {
				e.add(all.document, "", bytes.Trim(decoded, spaces))
			}
		default:
		}
		if err != nil {
			return err
		}
	}
}

func (e *Envelope) addAttributes(d *document) {
	rel := slices.IndexFunc(d.values, func(value attributeValue) bool { return string(value.local) == "rel" })
	for i, value := range d.values {
		switch {
		case i == rel:
		case rel >= 0 && string(value.local) == "href":
			e.add(d, "/"+string(d.values[rel].text), value.text)
		default:
			e.add(d, "/"+string(value.local), value.text)
		}
	}
}

func (e *Envelope) add(d *document, suffix string, text []byte) {
	_, belowRoot, _ := strings.Cut(d.path()[1:]+suffix, "/")
	if len(e.Values) < formats.MaxColumns {
		e.Values = append(e.Values, Value{Path: strings.ReplaceAll(belowRoot, "/", "."), Text: string(text)})
	}
}

// EachRecord passes on the text of each record, with the namespaces that it inherits, so that it can stand in another document.
func (e *Envelope) EachRecord(text io.Reader, use func(raw []byte) error) error {
	all := &records{document: newDocument(text), selector: e.selector}
	var first recordPlace
	for {
		raw, _, err := all.next()
		switch {
		case isEnd(err), err != nil && e.isCut:
			return nil
		case err != nil:
			return err
		case len(all.decoder.entities) > 0:
			return errcode.FileLayout.Errorf("its DOCTYPE declares entities, which only Read file reads")
		case first == nil:
			first = placeOf(all.stack)
		case !e.selector.takesAll && !first.is(all.stack):
			return errTwoPlaces(first[len(first)-1].local, first, placeOf(all.stack))
		}

		if err := use(all.withInherited(raw)); err != nil {
			return err
		}
	}
}

func (r *records) withInherited(raw []byte) []byte {
	inherited := r.inherited()
	var declarations bytes.Buffer
	for i, binding := range inherited {
		isHidden := slices.ContainsFunc(r.scope[i+1:], func(inner Binding) bool { return inner.Prefix == binding.Prefix })
		if isHidden {
			continue
		}
		declarations.WriteString(strings.TrimSuffix(" xmlns:"+binding.Prefix, ":") + `="`)
		_ = xml.EscapeText(&declarations, []byte(binding.URI)) // a buffer takes anything
		declarations.WriteByte('"')
	}

	afterName := len("<") + len(r.innermost().written)
	return slices.Concat(raw[:afterName], declarations.Bytes(), raw[afterName:])
}
