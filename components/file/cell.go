package file

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"slices"
	"sort"
	"unicode/utf8"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/fastparse"
	"stevedore/internal/formats/locale"
)

// This file turns one cell into one value.

// changes counts the values that the user's rules have changed.
type changes struct{ trimmed, rounded, cut, stripped int64 }

// nullRules says which of a column's cells have no value.
type nullRules struct {
	marker, ownMarker string
	emptyIsNull       bool
	stripNUL          bool
}

func (cs *columnSet) nullRulesOf(i int) nullRules {
	own := cs.columnOptions(i)
	return nullRules{cs.Null, own.Null, cs.EmptyIsNull, cs.StripNUL || own.StripNUL}
}

func (b *nullRules) isMarker(text []byte) bool {
	return string(text) == b.marker || string(text) == b.ownMarker
}

// isNull tells NULL from the empty text. No type but text has an empty value, so there "" and spaces are NULL too.
func (b *nullRules) isNull(text []byte, quoted, isText bool) bool {
	if !isText {
		text = bytes.TrimSpace(text)
	}
	if len(text) == 0 && b.emptyIsNull {
		return true
	}
	isQuotedText := quoted && isText
	return !isQuotedText && (len(text) == 0 || b.isMarker(text))
}

func withoutNUL(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte{0}, nil)
}

func mayHaveSpaceAround(text []byte) bool {
	isVisibleASCII := func(b byte) bool { return ' ' < b && b <= '~' }
	return len(text) > 0 && (!isVisibleASCII(text[0]) || !isVisibleASCII(text[len(text)-1]))
}

// addTo adds a cell to a profile. storesNumbers says that its format, such as JSON, keeps numbers apart from text.
func (b *nullRules) addTo(profile *locale.Profile, cell *formats.Cell, line int64, storesNumbers bool) {
	text := cell.Text
	if b.stripNUL {
		text = withoutNUL(text)
	}

	trimmed := text
	if mayHaveSpaceAround(text) { // most values have none, and this check is cheaper than the call
		trimmed = bytes.TrimSpace(text)
	}

	switch {
	case len(trimmed) == 0 || b.isMarker(trimmed): // it is NULL in any type but text
	case cell.Form == formats.Number:
		profile.AddExact(text)
	case cell.Form == formats.Nested:
		profile.AddNested()
	case storesNumbers:
		profile.AddText(trimmed, line)
	default:
		profile.Add(trimmed, line)
	}
}

// converter reads the cells of one column. It is for one goroutine.
type converter struct {
	nullRules
	rules
	parser    locale.Parser
	normalize normalizer
	check     connectors.Check // of the table's column, which may count its length in bytes
	changes   *changes
	// fastPath says that no rule gives another meaning to the spellings that fastparse.Append takes.
	fastPath bool
	// jsonAsIs says that the raw text is JSON, which a json column takes as it stands.
	jsonAsIs bool
	// marksUnset says that a JSON or XML record which lacks the key gives a NULL that an upsert does not store.
	marksUnset bool
}

func (cs *columnSet) newConverter(i int, as record.Type, counts *changes) (c converter, err error) {
	own := cs.columnOptions(i)
	options := cs.localeOf(i, &fileGroup{})
	c = converter{nullRules: cs.nullRulesOf(i), rules: cs.or(own.rules), parser: locale.Parser{Options: options}, changes: counts}
	if c.Round {
		c.parser.Rounded = &counts.rounded
	}

	c.normalize, err = normalizerOf(own.Format, as)
	if err != nil {
		return c, components.ErrorInItem("columns", cs.listed[i], errcode.InvalidProperty.Errorf("%w", err))
	}

	onlyParses := !c.Cut && !c.StripNUL && c.normalize == nil && as.Kind != record.JSON
	mayBeThousands := as.Kind == record.Decimal && (options.DecimalMark == ',' || as.Scale == 3)
	markerIsValue := slices.ContainsFunc([]string{c.marker, c.ownMarker}, func(marker string) bool {
		return marker != "" && fastparse.Append(&record.Column{Type: as}, []byte(marker))
	})
	trimsText := as.Kind == record.Text && c.Trim
	c.fastPath = onlyParses && !mayBeThousands && !markerIsValue && !trimsText
	return c, nil
}

// useLocaleOf has the converter read a column as one group of files writes it.
func (c *converter) useLocaleOf(f *fileGroup, column int, whole func() locale.Conventions) {
	c.parser.CommaLikely = f.commaLikely
	c.parser.Sample = f.sample[column]
	c.parser.WholeColumn = whole
}

// startFile readies the converter for one column of a file. Fixed-width text and the names of folders pad their numbers.
func (c *converter) startFile(file *rowLayout, column int, marksUnset bool) {
	isInFolder := column >= len(file.Cells)
	c.jsonAsIs = file.JSON != nil && !isInFolder
	c.marksUnset = marksUnset && (file.JSON != nil || file.XML != nil) && !isInFolder
	c.parser.Padded = file.Fixed != nil || isInFolder
}

// localeOf returns what is known about how one column's numbers and dates are written.
func (cs *columnSet) localeOf(i int, f *fileGroup) locale.Options {
	own, options := cs.columnOptions(i), cs.localeOptions
	options.DecimalMark = cmp.Or(markByFormat[own.Format], options.DecimalMark)
	options.IsNumber = own.Type != nil || markByFormat[own.Format] != 0
	options.CommaLikely = f.commaLikely
	return options
}

func (c *converter) append(values *record.Column, cell *formats.Cell, raw []byte) error {
	text, kind := cell.Text, values.Type.Kind
	if c.marksUnset && cell.End == 0 && len(text) == 0 && !cell.Quoted {
		values.AppendUnset()
		return nil
	}

	if kind == record.JSON && c.jsonAsIs && cell.End > cell.Start && !c.isMarker(raw[cell.Start:cell.End]) {
		return values.AppendText(raw[cell.Start:cell.End])
	}

	if cell.Form == formats.Hex && kind != record.Binary {
		text, _ = hex.AppendDecode(nil, text[len(`\x`):])
		if !utf8.Valid(text) {
			return errcode.InvalidEncoding.Errorf("is stored as bytes that are not UTF-8; read it as binary")
		}
	}

	if c.StripNUL {
		text = counted(text, withoutNUL(text), &c.changes.stripped)
	}
	if c.Trim && kind == record.Text && !cell.Quoted {
		text = counted(text, bytes.TrimSpace(text), &c.changes.trimmed)
	}

	switch {
	case c.isNull(text, cell.Quoted || cell.Form == formats.Hex, kind == record.Text):
		values.AppendNull()
		return nil
	case kind == record.Text && c.Cut:
		return values.AppendText(counted(text, c.longestFit(values, text), &c.changes.cut))
	case kind == record.Text, kind == record.JSON:
		return values.AppendText(text)
	case cell.Form == formats.Number && kind.IsNumeric():
		return c.parser.AppendExact(values, text)
	}

	text = bytes.TrimSpace(text)
	if c.normalize != nil && cell.Form != formats.DateTime {
		var err error
		text, err = c.normalize(text)
		if err != nil {
			return err
		}
	}

	return c.parser.Append(values, text)
}

// appendQuickly is append, but most cells go no further than its fast path.
func (c *converter) appendQuickly(values *record.Column, cell *formats.Cell, raw []byte) error {
	if c.fastPath && cell.Form == formats.Written && len(cell.Text) > 0 && fastparse.Append(values, cell.Text) {
		return nil
	}
	return c.append(values, cell, raw)
}

// appendColumn appends one cell of each of a block's rows from first up to end, or up to a bad one, and returns where it stopped.
func (c *converter) appendColumn(values *record.Column, block *formats.Block, cell, first, end int) int {
	triesFastPath := c.fastPath // false once the fast path has taken nothing, since it costs more to try than it saves
	for row := first; row < end; row++ {
		if triesFastPath {
			cells := block.Column(cell, row, end)
			if c.emptyIsNull {
				cells.Quote = 0
			}
			taken := fastparse.AppendCells(values, cells)
			row += taken
			triesFastPath = taken > 0
			if row == end {
				break
			}
		}

		if unusual := block.Cell(row, cell); c.appendQuickly(values, &unusual, nil) != nil {
			return row
		}
	}

	return end
}

// appendRepeated appends one cell so many times, unless it is bad.
func (c *converter) appendRepeated(values *record.Column, cell *formats.Cell, rows int) (ok bool) {
	for range rows {
		if c.appendQuickly(values, cell, nil) != nil {
			return false
		}
	}
	return true
}

func counted(before, after []byte, count *int64) []byte {
	if len(after) < len(before) {
		*count++
	}
	return after
}

// longestFit returns as many whole characters of a text as the column takes.
func (c *converter) longestFit(values *record.Column, text []byte) []byte {
	upTo := func(end int) []byte {
		for end < len(text) && end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		return text[:end]
	}
	tooLong := func(end int) bool {
		row := values.Len()
		defer values.Truncate(row)
		err := values.AppendText(upTo(end))
		if err == nil && c.check != nil {
			err = c.check(values, row)
		}
		return errcode.TooLong.Is(err)
	}
	if !tooLong(len(text)) {
		return text
	}

	return upTo(max(0, sort.Search(len(text), tooLong)-1))
}
