package table

import (
	"bytes"
	"encoding/json"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// A row's raw text is its values with | between them. NULL is nothing. A value that is empty, holds a | or starts with a
// quote stands in quotes, as in CSV. So the row can be made again from it.

func appendRaw(out []byte, cells [][]byte) []byte {
	start := len(out)
	isPlain := true
	for _, cell := range cells {
		isPlain = isPlain && (cell == nil || len(cell) > 0 && cell[0] != '"')
		out = append(append(out, cell...), '|')
	}

	// One search of the whole row is much faster than one of each value.
	if !isPlain || bytes.Count(out[start:], []byte("|")) != len(cells) {
		out = out[:start]
		for _, cell := range cells {
			out = append(appendRawCell(out, cell), '|')
		}
	}

	return out[:len(out)-1]
}

func appendRawCell(out, cell []byte) []byte {
	if cell == nil || len(cell) > 0 && cell[0] != '"' && bytes.IndexByte(cell, '|') < 0 {
		return append(out, cell...)
	}
	out = append(out, '"')
	out = append(out, bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...)
	return append(out, '"')
}

// markOf returns where one of a row's values stands in its raw text.
func markOf(cells [][]byte, column int) [2]int {
	end := len(appendRaw(nil, cells[:column+1]))
	return [2]int{end - len(appendRawCell(nil, cells[column])), end}
}

// splitRaw is the reverse of appendRaw.
func splitRaw(raw string) (values []*string) {
	for more := true; more; {
		var text string
		isQuoted := strings.HasPrefix(raw, `"`)
		if isQuoted {
			text, raw = cutQuoted(raw)
			raw, more = strings.CutPrefix(raw, "|")
		} else {
			text, raw, more = strings.Cut(raw, "|")
		}

		if isQuoted || text != "" {
			values = append(values, &text)
		} else {
			values = append(values, nil)
		}
	}

	return values
}

func cutQuoted(raw string) (text, rest string) {
	var parts []string
	for isOpen := true; isOpen; isOpen = strings.HasPrefix(raw, `"`) {
		text, raw, _ = strings.Cut(raw[1:], `"`)
		parts = append(parts, text)
	}
	return strings.Join(parts, `"`), raw
}

// rawLayout is what is known about the raw text of a selection's rows. Projects store its JSON.
type rawLayout struct {
	Columns int         `json:"columns"`
	Key     []keyColumn `json:"key,omitempty"`
}

type keyColumn struct {
	Name string `json:"name"`
	At   int    `json:"at"`
}

// RawLayouts names the table's primary key, if all its columns are read.
func (s *selection) RawLayouts() map[string]string {
	layout := rawLayout{Columns: len(s.schema), Key: s.keyColumns()}
	text, _ := json.Marshal(layout) // it holds only names and numbers
	return map[string]string{s.origin: string(text)}
}

func (s *selection) keyColumns() (key []keyColumn) {
	if s.table == nil {
		return nil
	}
	for _, name := range s.table.Key {
		at := s.schema.Index(name)
		if at < 0 || s.schema[at].Name != name {
			return nil
		}
		key = append(key, keyColumn{Name: name, At: at})
	}
	return key
}

func splitIn(raw, layoutText string) (layout rawLayout, values []*string, ok bool) {
	err := json.Unmarshal([]byte(layoutText), &layout)
	values = splitRaw(raw)
	return layout, values, err == nil && len(values) == layout.Columns
}

// SplitRaw gives the values as the database sent them.
func (*selection) SplitRaw(reject record.Reject, layout string) (record.Reject, error) {
	_, values, ok := splitIn(reject.Raw, layout)
	if !ok {
		return reject, errcode.InvalidRecord.Errorf("the reject of %s was not kept whole, so it cannot be read again", reject.Place())
	}
	reject.Row = values
	return reject, nil
}

// RowKey returns a text such as "shop = north, id = 17".
func (*selection) RowKey(raw, layoutText string) string {
	layout, values, ok := splitIn(raw, layoutText)
	if !ok {
		return ""
	}

	parts := make([]string, len(layout.Key))
	for i, column := range layout.Key {
		parts[i] = column.Name + " = NULL"
		if value := values[column.At]; value != nil {
			parts[i] = column.Name + " = " + *value
		}
	}

	return strings.Join(parts, ", ")
}
