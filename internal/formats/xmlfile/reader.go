// Package xmlfile reads XML as rows: one for each of a repeating element, with its attributes and children as columns.
package xmlfile

import (
	"fmt"
	"io"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Options is what the user said about a file.
type Options struct {
	Records string // the name or the path of the element that is a row; empty has it found
	Sample  int    // how many records to take the columns from; 0 is all
	Decoded bool   // as for formats.HasInvalidBytes
	// Shared, if set, lets the layouts of like files share their memory, for there may be very many.
	Shared *Shared
}

// Layout is how one file is laid out. Its Names are those of its records' own attributes and children.
// Its Shape needs a Root and Columns, from the function Columns, before rows are read.
type Layout struct {
	formats.Head
	Shape

	selector selector
	usage    *usage
}

// FindLayout finds the records, and what they hold.
func FindLayout(text formats.Text, options Options) (*Layout, error) {
	l := &Layout{Shape: Shape{Decoded: options.Decoded}, selector: parseSelector(options.Records), usage: &usage{}}
	if options.Records == "" {
		if err := text(l.findSelector); err != nil {
			return nil, err
		}
	}

	if err := text(func(text io.Reader) error { return l.survey(text, options) }); err != nil {
		return nil, err
	}
	if l.usage.count == 0 && options.Records != "" {
		return l, text(func(text io.Reader) error { return l.checkHasNoRecords(text, options.Records) })
	}

	l.usage = options.Shared.firstLike(l.usage)
	for _, child := range l.usage.children {
		l.Names = append(l.Names, child.Local)
	}
	return l, nil
}

func (l *Layout) findSelector(text io.Reader) error {
	root, err := readOutline(text)
	if err != nil {
		return err
	}

	found, err := findRecords(root)
	if found != nil {
		l.selector = parseSelector(found.path())
		l.Notes = append(l.Notes, "the rows are taken from "+found.path())
	}
	return err
}

// checkHasNoRecords tells a list that is empty from a name that is misspelt, or a document of another kind.
func (l *Layout) checkHasNoRecords(text io.Reader, typed string) error {
	root, err := readOutline(text)
	if err != nil || hasEmptyListOf(root, l.selector) {
		return err
	}
	err = errcode.FileLayout.Errorf("<%s> has no element %q, and no empty list of them; check the file, or records", root.local, typed)
	return errcode.WithAnswers(err, recordAnswers(root)...)
}

// survey notes what the records hold. A broken one adds no column.
func (l *Layout) survey(text io.Reader, options Options) error {
	all := &records{document: newDocument(text), selector: l.selector}
	var record tree
	var place recordPlace
	var firstFault error
	paths := 0
	for count := 0; options.Sample == 0 || count < options.Sample; count++ {
		raw, line, err := all.next()
		if isEnd(err) {
			break
		}
		if err != nil {
			return err
		}

		if count == 0 {
			place = placeOf(all.stack)
			l.usage.Local = string(all.innermost().local())
			l.Entities = all.decoder.entities
			record.decoder.entities = l.Entities
		} else if !l.selector.takesAll && !place.is(all.stack) {
			return errTwoPlaces(options.Records, place, placeOf(all.stack))
		}

		l.addBindings(all.inherited())
		fault := record.parse(raw, all.inherited(), l.Decoded)
		if fault == nil {
			err = l.usage.add(&record, 0, &paths)
		} else if firstFault == nil {
			firstFault = errcode.FileLayout.Errorf("no record can be read: line %d %w", line, fault)
		}
		if err != nil {
			return err
		}
	}

	if len(l.usage.children) == 0 && !l.usage.hasText {
		return firstFault
	}
	return nil
}

// addBindings keeps the prefixes that a reject needs, away from its file.
func (l *Layout) addBindings(inherited scope) {
	for _, binding := range slices.Backward(inherited) {
		isKnown := slices.ContainsFunc(l.Bindings, func(known Binding) bool { return known.Prefix == binding.Prefix })
		if !isKnown && len(l.Bindings) < maxBindings {
			l.Bindings = append(l.Bindings, binding)
		}
	}
}

// recordPlace is the path of a record from the root.
type recordPlace []step

func placeOf(stack []openElement) (place recordPlace) {
	for i := range stack {
		place = append(place, step{local: string(stack[i].local()), space: stack[i].space, hasSpace: true})
	}
	return place
}

func (p recordPlace) is(stack []openElement) bool {
	return selector{paths: [][]step{p}, fromRoot: true}.matches(stack)
}

// pathBeside gives the namespaces that tell it from another place.
func (p recordPlace) pathBeside(other recordPlace) (path string) {
	for i, step := range p {
		path += "/"
		if i < len(other) && other[i].local == step.local && other[i].space != step.space {
			path += "{" + step.space + "}"
		}
		path += step.local
	}
	return path
}

func errTwoPlaces(typed string, a, b recordPlace) error {
	first, second, both := a.pathBeside(b), b.pathBeside(a), "//"+a[len(a)-1].local
	err := errcode.FileLayout.Errorf("%q is at both %s and %s; set records to one of them, or to %s for all", typed, first, second, both)
	return errcode.WithAnswers(err, recordAnswer(first), recordAnswer(second),
		errcode.PropertyAnswer(fmt.Sprintf("A row for each <%s>, wherever it is", a[len(a)-1].local), "records", both))
}

type reader struct {
	records  *records
	splitter *splitter
}

// NewReader returns the rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) {
	return &reader{records: &records{document: newDocument(text), selector: l.selector}, splitter: l.newSplitter()}, nil
}

func (r *reader) Omitted() *formats.Omissions { return &r.records.omitted }

func (r *reader) Next() (*formats.Row, error) {
	raw, line, err := r.records.next()
	if err != nil {
		return nil, err
	}
	row := r.splitter.split(raw, r.records.inherited())
	row.Line = line
	return row, nil
}

// RecordName returns the local name of its records, or nothing if it has none.
func (l *Layout) RecordName() string { return l.usage.Local }
