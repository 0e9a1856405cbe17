package file

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// replay is what Read file keeps from one reject that it reads again to the next.
type replay struct {
	columns    *columnSet
	parser     *rowParser
	node       components.Node
	then       record.Schema
	layoutText string
	layout     *rejectLayout
}

// ReplaySchema keeps a column's type unless the user or the table now gives it one.
func (r *reader) ReplaySchema(node components.Node, then record.Schema) (_ record.Schema, err error) {
	r.settings, err = r.check()
	if err != nil {
		return nil, err
	}

	if err := r.checkSameColumns(then); err != nil {
		return nil, err
	}

	r.columns.schema = slices.Clone(then)
	r.replay = &replay{columns: &r.columns, parser: &r.parser, node: node, then: then}
	if r.TidyNames {
		r.columns.naming = builtinapi.Of(node).Naming()
	}
	if _, err := r.columns.typeColumns(connectors.SchemaOf(node.RequestedColumns()), "the error data"); err != nil {
		return nil, err
	}

	return r.columns.schema, r.parser.makeConverters(node)
}

// checkSameColumns refuses rejects that have a column which is now left out or renamed.
func (r *reader) checkSameColumns(then record.Schema) error {
	for _, field := range then {
		isIt := func(name string) bool { return nameKey(name) == nameKey(field.Name) }
		isNewName := slices.ContainsFunc(r.Rename, func(pair renaming) bool { return isIt(pair.To) })
		isOldName := slices.ContainsFunc(r.Rename, func(pair renaming) bool { return isIt(pair.From) })
		if !isNewName && (isOldName || slices.Contains(r.LeaveOut, field.Name)) {
			return errcode.NotReplayable.Errorf("the rejects were read with the column %q, which is now renamed or left out", field.Name)
		}
	}
	return nil
}

// RawLayouts has what each file has told so far about its spellings.
func (r *reader) RawLayouts() map[string]string {
	layouts, previous := map[string]string{}, ""
	for _, s := range r.columns.sources {
		text := layoutIn(&s.rowLayout, s.group).String()
		if text != previous { // otherwise one copy will do, for there may be very many files
			previous = text
		}
		layouts[s.name] = previous
	}
	return layouts
}

// SplitRaw leaves every value as it is written, so that the present types and rules apply to it.
func (r *reader) SplitRaw(reject record.Reject, layoutText string) (record.Reject, error) {
	layout, err := r.replay.useLayout(layoutText)
	if err != nil {
		return reject, errOtherColumns(reject)
	}

	reject.Layout = layoutText
	row := layout.splitAgain(reject.Raw, r.settings)
	if row.Fault != nil {
		return reject, nil
	}

	reject.Row = make([]*string, len(r.columns.schema))
	for i := range reject.Row {
		if cell := layout.cell(row, i); cell.End > cell.Start || len(cell.Text) > 0 {
			reject.Row[i] = new(string(cell.Text))
			reject.AsWritten = append(reject.AsWritten, i)
		}
	}

	return reject, nil
}

func errOtherColumns(reject record.Reject) error {
	return errcode.InvalidRecord.Errorf(
		"the reject of %s, line %d, was not kept with these columns, so it cannot be read again; load its row from the file",
		reject.File, reject.Line)
}

// ParseReject takes the reject's Row or, if that is nil, splits its Raw into cells.
func (r *reader) ParseReject(node components.Node, batch *record.Batch, reject record.Reject) error {
	if r.replay == nil {
		if _, err := r.ReplaySchema(node, batch.Schema); err != nil {
			return err
		}
	}

	if reject.Code == errcode.FileSetAside.Name {
		return node.Reject(reject, errFileNotReplayable)
	}

	layout, err := r.replay.useLayout(reject.Layout)
	if err != nil || reject.Row != nil && len(reject.Row) != len(r.columns.schema) {
		return errOtherColumns(reject)
	}
	defer r.setVariables(node)

	row := layout.splitAgain(reject.Raw, r.settings)
	origin := record.Origin{File: reject.File, Line: reject.Line}
	if reject.Row != nil {
		return r.replay.parseValues(node, batch, reject, row)
	}

	column, fault := r.parser.appendRow(batch, &layout.rowLayout, row)
	if fault != nil {
		return node.Reject(r.parser.rejectOf(batch, &layout.rowLayout, origin, row, column), fault)
	}

	batch.EndRow(origin, row.Raw)
	return nil
}

// useLayout readies the converters for rejects of one layout, and brings that up to the present properties.
func (r *replay) useLayout(text string) (*rejectLayout, error) {
	if r.layout != nil && text == r.layoutText {
		return r.layout, nil
	}

	l := &rejectLayout{}
	if err := json.Unmarshal([]byte(text), l); err != nil {
		return nil, err
	} else if l.cutter() == nil || len(l.Cells)+len(l.Folders) != len(r.columns.schema) {
		return nil, fmt.Errorf("the layout has %d columns", len(l.Cells))
	}

	if shape := l.Delimited; shape != nil {
		shape.Delimiter = cmp.Or(r.columns.dialect.Delimiter, shape.Delimiter)
		shape.Quote = r.columns.dialect.Quote
		shape.Escape = r.columns.dialect.Escape
		shape.PadShort = r.columns.PadShortRows
	} else if l.Fixed != nil && len(r.columns.widths) == len(l.Fixed.Widths) {
		l.Fixed.Widths = r.columns.widths
		l.Fixed.Ragged = l.Fixed.Ragged || r.columns.PadShortRows
	}

	habits := make([]locale.Conventions, len(r.columns.schema))
	for i := range habits {
		habits[i] = l.Habits[i]
	}

	r.parser.startFile(context.Background(), &l.rowLayout, &fileGroup{commaLikely: l.CommaLikely, sample: habits, whole: habits})
	r.layout = l
	r.layoutText = text
	return l, nil
}

var errStillBroken = errcode.UnreadableCell.Errorf("stands for a cell that held no value; type one in its place")

// splitAgain makes cells of the raw text as error data shows it, perhaps corrected.
func (l *rejectLayout) splitAgain(shown string, present settings) *formats.Row {
	for _, b := range l.Escaped {
		shown = strings.ReplaceAll(shown, fmt.Sprintf(`\x%02x`, b), string([]byte{b}))
	}

	raw, garbled := []byte(shown), false
	// Corrected text is partly UTF-8 by now, so only the file's own bytes may be decoded.
	if present.encoding != nil && !utf8.Valid(raw) && crc32.ChecksumIEEE(raw) == l.Checksum {
		decoded, err := present.encoding.NewDecoder().Bytes(raw)
		garbled = err != nil || formats.HasInvalidBytes(decoded, true)
		if !garbled {
			raw = decoded
		}
	}

	row := l.cutter().SplitRow(raw)
	if garbled {
		row.Fail(-1, formats.ErrEncoding)
	}

	for i := range row.Cells {
		if text, broken := l.Broken[i]; broken && text == string(row.Cells[i].Text) {
			row.Cells[i].Form = formats.Broken
			row.Fail(i, errStillBroken)
		}
	}

	return row
}

// parseValues reads a reject's Row. The cells of its raw text, where they still apply, know more: what was quoted,
// and what was stored as a number.
func (r *replay) parseValues(node components.Node, batch *record.Batch, reject record.Reject, original *formats.Row) error {
	layout, before := r.layout, r.parser.changes
	isSplit := original.Fault == nil || errcode.UnreadableCell.Is(original.Fault)
	reject.Row = slices.Clone(reject.Row)
	reject.AsWritten = slices.Clone(reject.AsWritten)
	reject.Raw = string(original.Raw)
	var fault error
	for i := range r.columns.schema {
		cell := formats.Cell{Quoted: true} // it tells nothing, not even that the key was missing
		if isSplit {
			cell = *layout.cell(original, i)
		}

		hasNewType := r.columns.schema[i].Type != r.then[i].Type
		if isSplit && hasNewType && reject.Row[i] != nil && !slices.Contains(reject.AsWritten, i) {
			reject.Row[i] = new(string(cell.Text)) // 007 is no longer 7
			reject.AsWritten = append(reject.AsWritten, i)
		}

		if fault != nil {
			continue
		}

		fault = r.parseValue(&batch.Columns[i], i, reject, cell, original.Raw)
		if fault != nil {
			reject.Field = r.columns.schema[i].Name
			reject.Value = *reject.Row[i]
			reject.Mark = [2]int{cell.Start, cell.End}
		}
	}

	if fault == nil {
		batch.EndRow(record.Origin{File: reject.File, Line: reject.Line}, original.Raw)
		return nil
	}

	r.parser.changes = before
	batch.DropPartialRow()
	return node.Reject(reject, fault)
}

func (r *replay) parseValue(values *record.Column, i int, reject record.Reject, original formats.Cell, raw []byte) error {
	value := reject.Row[i]
	asWritten := slices.Contains(reject.AsWritten, i)
	if value == nil && !asWritten && r.parser.converters[i].marksUnset && original.End == 0 && !original.Quoted {
		values.AppendUnset()
		return nil
	}

	if value == nil {
		values.AppendNull()
		return nil
	}

	if layout := r.layout; i < len(layout.Cells) {
		if text, broken := layout.Broken[layout.Cells[i]]; broken && text == *value {
			return errStillBroken
		}
	}

	unchanged := original.End > original.Start && string(original.Text) == *value
	switch {
	case unchanged && (asWritten || values.Type.Kind == record.Text):
		return r.parser.converters[i].append(values, &original, raw)
	case asWritten:
		if err := r.parser.converters[i].append(values, &formats.Cell{Text: []byte(*value), Quoted: *value == ""}, nil); err != nil {
			return err
		}
		return checkTypedNumber(*value, values.Value(values.Len()-1))
	}

	return values.AppendText([]byte(*value))
}

// checkTypedNumber refuses a fix such as 2.375 in a file whose points mark thousands, since a person may mean either.
func checkTypedNumber(typed string, read record.Value) error {
	kind := read.Type.Kind
	typed = strings.TrimSpace(typed)
	_, fraction, _ := strings.Cut(typed, ".")
	digits, _, _ := strings.Cut(read.Text, ".")
	if kind.IsNumeric() && len(fraction) == 3 && digits == strings.Replace(typed, ".", "", 1) {
		return errcode.AmbiguousValue.Errorf("is %s as this file spells numbers; write %[1]s if that is meant, or else %s",
			digits, strings.Replace(typed, ".", ",", 1))
	}
	return nil
}
