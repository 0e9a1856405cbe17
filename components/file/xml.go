package file

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/xmlfile"
)

// This file finds the records of XML files, and makes one set of columns for them all.

func (s *source) findXML(ctx context.Context, options xmlfile.Options) error {
	if s.markedEncoding == "" && s.encoding == nil {
		if err := s.useDeclaredEncoding(ctx); err != nil {
			return err
		}
		options.Decoded = s.encoding != nil
	}

	withText := func(use func(io.Reader) error) error { return s.withText(&pass{stopped: ctx.Err}, use) }
	layout, err := xmlfile.FindLayout(withText, options)
	if err != nil {
		return err
	}

	s.Head = layout.Head
	s.hasNames = true
	s.xml = layout
	s.rowLayout.XML = &layout.Shape
	s.readAsText(layout.NewReader)
	return nil
}

func (s *source) useDeclaredEncoding(ctx context.Context) error {
	const enough = 1000
	return s.withBytes(&pass{stopped: ctx.Err}, func(contents *bufio.Reader) (err error) {
		start, _ := contents.Peek(enough) // reading it meets any error again
		s.encoding, err = xmlfile.Encoding(start)
		return err
	})
}

// shareElements gives every XML file the columns of them all, since a record leaves out the elements for which it has no value.
func (cs *columnSet) shareElements(node components.Node, requested record.Schema) error {
	files := slices.DeleteFunc(slices.Clone(cs.sources), func(s *source) bool { return s.xml == nil })
	if len(files) == 0 {
		return nil
	}

	if _, _, err := cs.commonKeys(node, files, requested); err != nil {
		return err
	}
	if err := cs.checkSameRecords(files); err != nil {
		return err
	}

	layouts := make([]*xmlfile.Layout, len(files))
	for i, s := range files {
		layouts[i] = s.xml
	}

	root, names, err := xmlfile.Columns(layouts, cs.xmlOptions(requested))
	if err != nil {
		return files[0].explain(err)
	}

	names, err = cs.completeKeys(node, files[0], names, requested)
	for _, s := range files {
		s.Names = names
		s.xml.Root = root
		s.xml.Columns = len(names)
	}
	return err
}

// checkSameRecords keeps such as orders and refunds, which were found in different files, from becoming one table.
func (cs *columnSet) checkSameRecords(files []*source) error {
	var first *source
	for _, s := range files {
		switch name := s.xml.RecordName(); {
		case name == "" || cs.Records != "":
		case first == nil:
			first = s
		case !strings.EqualFold(name, first.xml.RecordName()):
			return errcode.FileLayout.Errorf("the records of %s are <%s>, and those of %s are <%s>; "+
				"read each kind with a path of its own", first.name, first.xml.RecordName(), s.name, name)
		}
	}
	return nil
}

// xmlOptions has the expected columns under the names that the file would give them.
func (cs *columnSet) xmlOptions(requested record.Schema) xmlfile.ColumnOptions {
	options := xmlfile.ColumnOptions{Flatten: cs.Flatten, Lists: strings.Fields(strings.ReplaceAll(cs.Lists, ",", " "))}
	for _, c := range cs.Columns {
		if c.Type != nil {
			options.Typed = append(options.Typed, record.Field{Name: c.Name, Type: *c.Type})
		} else {
			options.Untyped = append(options.Untyped, record.Field{Name: c.Name})
		}
	}

	options.Typed = append(options.Typed, requested...)
	for _, pair := range cs.Rename {
		options.Untyped = append(options.Untyped, record.Field{Name: pair.From})
		if at := options.Typed.Index(pair.To); at >= 0 {
			options.Typed[at].Name = pair.From
		}
	}
	return options
}
