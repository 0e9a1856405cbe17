package jsonl

import (
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Shape is all that it takes to split and check a record.
type Shape struct {
	Keys []string
	// Aliases gives, for a key in another case, the one among Keys that it stands for.
	Aliases map[string]string `json:",omitempty"`
	Flatten bool              `json:",omitempty"` // the members of a nested object are columns, such as address.city
	Decoded bool              `json:",omitempty"` // as for formats.HasInvalidBytes
}

// eachField passes on a record's values under the names of their columns.
func (s *Shape) eachField(raw []byte, use func(name []byte, value formats.Cell) error) error {
	if !s.Flatten {
		return eachOfRecord(raw, '{', use)
	}

	var path []byte
	var visit func(key []byte, value formats.Cell) error
	visit = func(key []byte, value formats.Cell) (err error) {
		parent := len(path)
		path = append(path, key...)
		if value.Form == formats.Nested && value.Text[0] == '{' && skipSpace(value.Text, 1) < len(value.Text)-1 {
			path = append(path, '.')
			_, err = eachItem(raw, value.Start, visit)
		} else {
			err = use(path, value)
		}
		path = path[:parent]
		return err
	}
	return eachOfRecord(raw, '{', visit)
}

func isNull(cell formats.Cell) bool { return len(cell.Text) == 0 && !cell.Quoted }

// SplitRow takes the text of one record.
func (s *Shape) SplitRow(raw []byte) *formats.Row { return s.newSplitter().split(raw) }

type splitter struct {
	*Shape
	columns map[string]int
	members map[string][]int // the columns that are flattened from each object
	row     formats.Row
}

func (s *Shape) newSplitter() *splitter {
	c := &splitter{Shape: s, columns: make(map[string]int, len(s.Keys)), row: formats.Row{Cells: make([]formats.Cell, len(s.Keys))}}
	for i, key := range s.Keys {
		c.columns[key] = i
	}
	if s.Flatten {
		c.members = membersOf(s.Keys)
	}
	for alias, key := range s.Aliases {
		c.columns[alias] = c.columns[key]
	}
	return c
}

func membersOf(keys []string) map[string][]int {
	members := map[string][]int{}
	for column, key := range keys {
		for end := range key {
			if key[end] == '.' {
				members[key[:end]] = append(members[key[:end]], column)
			}
		}
	}
	return members
}

func (c *splitter) split(raw []byte) *formats.Row {
	row := &c.row
	row.Raw = raw
	row.Fault = nil
	row.FaultCell = -1
	clear(row.Cells)
	next := 0
	err := c.eachField(raw, func(name []byte, value formats.Cell) error {
		at := next
		known := next < len(c.Keys) && c.Keys[next] == string(name) // most records keep one order
		if !known {
			at, known = c.columns[string(name)]
		}

		if isNull(value) { // the members of a null object are null too, and not missing
			for _, member := range c.members[string(name)] {
				if row.Cells[member].End == 0 {
					row.Cells[member] = formats.Cell{Start: value.End, End: value.End}
				}
			}
		}

		switch {
		case !known && isNull(value):
		case !known:
			return errcode.InvalidRecord.Errorf("has the key %.80q, which is not among the columns; "+
				"a preview takes them from the first records, and a run from all", name)
		case row.Cells[at].End > 0:
			return errcode.InvalidRecord.Errorf("has the key %.80q twice; remove one", name)
		default:
			row.Cells[at] = value
			next = at + 1
		}

		return nil
	})
	row.CheckEncoding(c.Decoded)
	if err != nil {
		row.Fail(-1, err)
	}

	return row
}

// List is the shape of a row as a JSON array, which stands for the raw text in formats that have none.
type List struct{ Columns int }

// SplitRow takes the text that Render made.
func (l *List) SplitRow(raw []byte) *formats.Row {
	row := &formats.Row{Raw: raw, FaultCell: -1}
	row.Fault = eachOfRecord(raw, '[', func(_ []byte, value formats.Cell) error {
		row.Cells = append(row.Cells, value)
		return nil
	})
	if len(row.Cells) != l.Columns {
		row.Fail(-1, errcode.FieldCount.Errorf("has %d values where %d are expected", len(row.Cells), l.Columns))
	}
	row.CheckEncoding(false)
	return row
}

// Render sets a row's Raw, and its cells' places in it.
func Render(row *formats.Row) {
	raw := row.Raw[:0]
	raw = append(raw, '[')
	for i := range row.Cells {
		if i > 0 {
			raw = append(raw, ',')
		}

		cell := &row.Cells[i]
		cell.Start = len(raw)
		switch {
		case isNull(*cell):
			raw = append(raw, "null"...)
		case cell.Form == formats.Number:
			raw = append(raw, cell.Text...)
		default:
			raw = AppendString(raw, cell.Text)
		}

		cell.End = len(raw)
	}

	raw = append(raw, ']')
	row.Raw = raw
}

// AppendString adds text in quotes. Unlike encoding/json it allocates nothing, and hides no bad byte.
func AppendString(out, text []byte) []byte {
	const hex = "0123456789abcdef"
	out = append(slices.Grow(out, len(text)+2), '"')
	for _, b := range text {
		switch {
		case b == '"', b == '\\':
			out = append(out, '\\', b)
		case b >= ' ':
			out = append(out, b)
		case b == '\n':
			out = append(out, `\n`...)
		case b == '\r':
			out = append(out, `\r`...)
		case b == '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		}
	}

	return append(out, '"')
}
