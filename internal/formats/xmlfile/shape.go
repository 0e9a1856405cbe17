package xmlfile

import (
	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Shape is all that it takes to split and check a record. Projects store it with their rejects, so its fields keep their names.
type Shape struct {
	Root     *Field
	Columns  int
	Bindings []Binding         `json:",omitempty"` // that the records have from the elements around them
	Entities map[string]string `json:",omitempty"`
	Decoded  bool              `json:",omitempty"` // as for formats.HasInvalidBytes
}

// Field says how to read the elements or attributes at one path of a record.
type Field struct {
	Name
	Spellings []string `json:",omitempty"` // its Local in other cases
	Key       string   `json:",omitempty"` // its name in a column's path, and in JSON
	Column    int      `json:",omitempty"` // from 1; 0 if it has none of its own
	IsJSON    bool     `json:",omitempty"` // its column holds all that is within it
	IsList    bool     `json:",omitempty"`
	IsMixed   bool     `json:",omitempty"` // it has text among its elements, so its value is its XML
	Children  []*Field `json:",omitempty"`
}

// SplitRow takes the text of one record.
func (s *Shape) SplitRow(raw []byte) *formats.Row { return s.newSplitter().split(raw, s.Bindings) }

// slot is a Field with what one splitter keeps about it.
type slot struct {
	*Field
	order    int // among its parent's
	children map[Name]*slot
	// seenIn is the visit of the parent in which it last occurred.
	seenIn int64
	items  []byte // of a list that has a column, in the present record
}

func newSlot(field *Field, order int) *slot {
	s := &slot{Field: field, order: order, children: make(map[Name]*slot, len(field.Children))}
	for i, child := range field.Children {
		name := child.Name
		s.children[name] = newSlot(child, i)
		for _, name.Local = range child.Spellings {
			s.children[name] = s.children[child.Name]
		}
	}
	return s
}

type splitter struct {
	*Shape
	root   *slot
	record tree
	visits int64
	row    formats.Row
}

func (s *Shape) newSplitter() *splitter {
	c := &splitter{Shape: s, root: newSlot(s.Root, 0), row: formats.Row{Cells: make([]formats.Cell, s.Columns)}}
	c.record.decoder.entities = s.Entities
	return c
}

func (c *splitter) split(raw []byte, inherited scope) *formats.Row {
	row := &c.row
	row.Raw = raw
	row.FaultCell = -1
	clear(row.Cells)
	row.Fault = c.record.parse(raw, inherited, c.Decoded)
	if row.Fault == nil {
		row.Fault = c.fill(0, c.root)
	}
	return row
}

// fill gives the cells the values of a node that is not within a json value.
func (c *splitter) fill(i int, s *slot) error {
	n := &c.record.nodes[i]
	switch {
	case s.Column > 0 && (s.IsMixed || !n.hasElements || n.hasText()):
		c.row.Cells[s.Column-1] = c.cellOf(n)
	case n.hasText():
		return errUnexpected("text in", n)
	}

	c.visits++
	visit := c.visits
	for j := range c.record.children(i) {
		if s.IsMixed && !c.record.nodes[j].isAttribute {
			break
		}
		if err := c.fillChild(j, n, s, visit); err != nil {
			return err
		}
	}

	if !n.hasElements && i > 0 {
		c.markNull(s.Field, n.end)
	}
	return nil
}

func (c *splitter) fillChild(i int, parent *node, of *slot, visit int64) error {
	n := &c.record.nodes[i]
	s := lookUp(of.children, n, parent)
	if s == nil {
		return errUnexpected("the element or attribute", n)
	}

	isRepeat := s.seenIn == visit
	s.seenIn = visit
	switch {
	case isRepeat && !s.IsList:
		return errRepeated(n)
	case s.IsJSON:
		return c.fillJSON(i, s, isRepeat)
	}
	return c.fill(i, s)
}

func (c *splitter) cellOf(n *node) formats.Cell {
	if n.isNil {
		return formats.Cell{Start: n.end, End: n.end}
	}
	text := c.record.contents(n)
	cell := formats.Cell{Text: text, Quoted: len(text) == 0, Start: n.start, End: n.end}
	if cell.Start == cell.End { // an empty attribute, which is marked with its quotes
		cell.Start--
		cell.End++
	}
	return cell
}

// markNull says that the parts of an empty element are NULL, and not missing.
func (c *splitter) markNull(parent *Field, at int) {
	for _, field := range parent.Children {
		if field.Column > 0 && c.row.Cells[field.Column-1].End == 0 {
			c.row.Cells[field.Column-1] = formats.Cell{Start: at, End: at}
		}
		c.markNull(field, at)
	}
}

func errUnexpected(what string, n *node) error {
	return errcode.InvalidRecord.Errorf("has %s %.80q, which is not among the columns; "+
		"a preview takes them from the first records, and a run from all", what, n.local)
}

func errRepeated(n *node) error {
	return errcode.InvalidRecord.Errorf("has the element %.80q more than once, and its column is for one value; "+
		"remove the others, or name it in lists to read it as a JSON array in every row", n.local)
}
