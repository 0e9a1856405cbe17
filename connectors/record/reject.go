package record

import (
	"fmt"
	"slices"
)

// Reject is a row that could not go on, with all that is needed to find and mend it.
type Reject struct {
	Node string `json:"node"`
	// Item names the call of a loop in which the row failed.
	Item string `json:"item,omitempty"`
	File string `json:"file"`
	Line int64  `json:"line"`
	// Key names a row of a table that has a primary key, such as "id = 17". Its Line is only its place in the order read.
	Key    string `json:"key,omitempty"`
	Field  string `json:"field"`
	Value  string `json:"value"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
	Raw    string `json:"raw"`
	// Row is the row as it entered the node, in canonical text. It is nil if a source could not split Raw into fields.
	Row []*string `json:"row,omitempty"`
	// AsWritten lists the values of Row that are not canonical: they are as the source, or a user's fix, spells them.
	AsWritten []int `json:"-"`
	// Unset lists the NULLs of Row for which the source had no key.
	Unset []int `json:"-"`
	// Layout is what the source needs to split Raw into fields again, in a form of its own.
	Layout string `json:"-"`
	// Mark is the range of bytes in Raw that holds the bad field, where that is known.
	Mark [2]int `json:"mark,omitzero"`
	// Fixes are all that a user has made to the row's fields, oldest first. They outlast a replay in which it fails again.
	Fixes []FieldFix `json:"-"`
}

// FieldFix is a user's change to one field of a reject. Its JSON is a part of the project format.
type FieldFix struct {
	Node  string `json:"node"` // that had rejected the row
	Field string `json:"field"`
	Text  string `json:"text"` // empty is NULL
	// Was is the value before, with the flags that it had.
	Was          *string `json:"was"`
	WasAsWritten bool    `json:"was_as_written,omitempty"`
	WasUnset     bool    `json:"was_unset,omitempty"`
}

// Place says where the row came from, such as "orders.csv line 3" or "orders (id = 17)".
func (r Reject) Place() string {
	if r.Key != "" {
		return fmt.Sprintf("%s (%s)", r.File, r.Key)
	}
	if r.Line == 0 { // it stands for the whole file
		return r.File
	}
	return fmt.Sprintf("%s line %d", r.File, r.Line)
}

// SetWritten puts a text that a person has written in a column of Row. An empty one is NULL.
func (r *Reject) SetWritten(column int, text string) {
	r.Row[column] = &text
	if text == "" {
		r.Row[column] = nil
	}

	r.Unset = slices.DeleteFunc(r.Unset, func(other int) bool { return other == column })
	if !slices.Contains(r.AsWritten, column) {
		r.AsWritten = append(r.AsWritten, column)
	}
}
