package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// Interpretation is one way to read a column.
type Interpretation struct {
	Type    record.Type
	Options locale.Options
}

// Profiler makes a column's profile in two passes. The first observes each cell. Plan then chooses the ways to read
// the column that are worth trying, and the second pass tries them on each cell.
type Profiler struct {
	Values locale.Profile

	column       Column
	values       int64
	spaced, nuls int64
	trials       []*trial
}

// NewProfiler starts on a column as it is read now.
func NewProfiler(field record.Field) *Profiler {
	return &Profiler{Values: locale.Profile{Thorough: true}, column: Column{Field: field, Fixes: []Fix{}}}
}

// Observe takes a cell of the first pass. The caller also adds it to the locale.Profile.
func (s *Profiler) Observe(cell *formats.Cell, isNull bool) {
	if isNull {
		s.column.Nulls++
		return
	}

	length := utf8.RuneCount(cell.Text)
	s.values++
	if s.values == 1 || length < s.column.Shortest {
		s.column.Shortest = length
	}

	s.column.Longest = max(s.column.Longest, length)
	if !cell.Quoted && len(bytes.TrimSpace(cell.Text)) < len(cell.Text) {
		s.spaced++
	}
	if bytes.IndexByte(cell.Text, 0) >= 0 {
		s.nuls++
	}
}

// Appender adds a cell to a column, as Read file would.
type Appender func(values *record.Column, cell *formats.Cell, raw []byte) error

// Plan chooses the readings to try: the present one, and those that would give the column a better type.
func (s *Profiler) Plan(options locale.Options, appender func(Interpretation) Appender) {
	add := func(reading Interpretation, setting map[string]string, how string) {
		s.trials = append(s.trials, &trial{
			append:  appender(reading),
			values:  record.Column{Type: reading.Type},
			bounds:  [2]record.Column{{Type: reading.Type}, {Type: reading.Type}},
			setting: setting,
			how:     how,
		})
	}
	add(Interpretation{s.column.Type, options}, nil, "")
	if as, _, _ := s.Values.Likeliest(options); as.Kind != record.Text {
		if s.column.Type.Kind == record.Text {
			add(Interpretation{as, options}, nil, "")
		}
		return
	}

	for _, choice := range []struct{ property, value, how string }{
		{"date_order", "dmy", " with the day first"}, {"date_order", "mdy", " with the month first"},
		{"decimal_mark", ".", " with a decimal point"}, {"decimal_mark", ",", " with a decimal comma"},
	} {
		settled := options
		if choice.property == "date_order" {
			settled.DateOrder = locale.DateOrder(choice.value)
		} else {
			settled.DecimalMark = choice.value[0]
		}
		if as, _, _ := s.Values.Likeliest(settled); as.Kind != record.Text {
			add(Interpretation{as, settled}, map[string]string{choice.property: choice.value}, choice.how)
		}
	}
}

// Try takes a cell of the second pass.
func (s *Profiler) Try(cell *formats.Cell, file string, row *formats.Row) {
	for _, t := range s.trials {
		t.try(cell, file, row)
	}
}

// Column returns the result. The text rules that are on already are not suggested.
func (s *Profiler) Column(trims, stripsNUL bool) Column {
	c, present := s.column, s.trials[0]
	c.Seen = ranked(s.Values.Seen())
	c.Misfits = present.rejects
	ranged := present
	if c.Type.Kind == record.Text && len(s.trials) == 2 {
		ranged = s.trials[1]
	}

	if ranged.fits > 0 {
		c.Min = excerpt(ranged.bounds[0].Value(0).Text)
		c.Max = excerpt(ranged.bounds[1].Value(0).Text)
	}

	for _, t := range s.trials[1:] {
		c.Fixes = append(c.Fixes, t.fixes()...)
	}

	suggest := func(count int64, rule, text string) {
		if count > 0 {
			c.Fixes = append(c.Fixes, Fix{Text: fmt.Sprintf("%d of %d %s", count, s.values, text), Column: map[string]string{rule: "true"}})
		}
	}
	suggest(present.inexact, "round", fmt.Sprintf("have more digits than %s keeps: round them", c.Type))
	suggest(present.tooLong, "cut", fmt.Sprintf("are longer than %s: cut them", c.Type))
	if c.Type.Kind == record.Text && !trims {
		suggest(s.spaced, "trim", "have spaces around them: trim those")
	}
	if !stripsNUL {
		suggest(s.nuls, "strip_nul", "hold a NUL, which most databases refuse: strip it")
	}

	return c
}

func excerpt(text string) string { return strings.ToValidUTF8(fmt.Sprintf("%.200s", text), "\uFFFD") }

// trial is what one reading makes of a column.
type trial struct {
	append  Appender
	setting map[string]string
	how     string

	values           record.Column
	bounds           [2]record.Column
	fits, rejects    int64
	inexact, tooLong int64
	examples         []Example
	varied           bool // the rejects are not all one text
}

func (t *trial) try(cell *formats.Cell, file string, row *formats.Row) {
	const mostExamples = 50
	t.values.Truncate(0)
	err := t.append(&t.values, cell, row.Raw)
	if err == nil {
		t.stretchBounds()
		return
	}

	t.rejects++
	if errcode.WouldRound.Is(err) && t.values.Type.Kind != record.Date {
		t.inexact++
	} else if errcode.TooLong.Is(err) {
		t.tooLong++
	}

	if len(t.examples) < mostExamples {
		t.examples = append(t.examples, Example{file, row.Line, excerpt(string(cell.Text))})
	}

	t.varied = t.varied || cell.Quoted || t.examples[0].Value != string(cell.Text)
}

func (t *trial) stretchBounds() {
	if t.values.Nulls[0] {
		return
	}
	t.fits++
	for i, beyond := range [2]int{-1, 1} {
		if t.fits == 1 || compare(&t.values, &t.bounds[i])*beyond > 0 {
			t.bounds[i].Truncate(0)
			t.bounds[i].AppendFrom(&t.values, 0)
		}
	}
}

func compare(a, b *record.Column) int {
	switch {
	case len(a.Ints) > 0:
		return cmp.Compare(a.Ints[0], b.Ints[0])
	case len(a.Floats) > 0:
		return cmp.Compare(a.Floats[0], b.Floats[0])
	case a.Type.Kind == record.Decimal:
		return decimal.Compare(a.Bytes(0), b.Bytes(0))
	}
	return bytes.Compare(a.Bytes(0), b.Bytes(0))
}

func (t *trial) fixes() []Fix {
	as, article := t.values.Type, "a "
	switch as.Kind {
	case record.Integer:
		article = "an "
	case record.JSON:
		article = ""
	}

	text := fmt.Sprintf("%s %s%s: make it %s%s", Percent(t.fits, t.fits+t.rejects), as.Kind, t.how, article, as)
	fix := Fix{Text: text, Column: map[string]string{"type": as.String()}, Properties: t.setting, Rejects: t.rejects, Examples: t.examples}
	if t.rejects == 0 {
		return []Fix{fix}
	}

	fix.Text = fmt.Sprintf("%s and reject these %d", text, t.rejects)
	if t.rejects == 1 {
		fix.Text = text + " and reject this one"
	}
	if t.varied {
		return []Fix{fix}
	}

	marker := strings.TrimSpace(t.examples[0].Value)
	asNull := Fix{Text: fmt.Sprintf("%s and read %q as NULL", text, marker), Column: maps.Clone(fix.Column), Properties: t.setting}
	asNull.Column["null"] = marker
	return []Fix{fix, asNull}
}
