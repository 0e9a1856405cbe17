package locale

import (
	"bytes"
	"cmp"
	"fmt"

	"stevedore/connectors/record"
	"stevedore/internal/formats/fastparse"
)

// dateTimeProfile is what the dates and times among a column's values have in common.
type dateTimeProfile struct {
	counts                  [record.TimestampTZ + 1]int // by kind
	total                   int
	dayFirst, monthFirst    int // the values that can only be read in that order
	eitherOrder, shortYears example
	bareClock               example // a value such as 3:45
	sureClock               bool    // some value has seconds, AM or PM, or an offset
	styles                  dateTimeStyles

	scratch []byte
	probe   record.Column
}

// addFast takes only ISO dates, and timestamps in whole seconds.
func (p *dateTimeProfile) addFast(text []byte) bool {
	kind := record.Timestamp
	if len(text) == len("2026-01-31") {
		kind = record.Date
	}

	p.probe.Ints = p.probe.Ints[:0]
	p.probe.Nulls = p.probe.Nulls[:0]
	p.probe.Type.Kind = kind
	if !fastparse.Append(&p.probe, text) {
		return false
	}

	p.counts[kind]++
	p.total++
	p.sureClock = true
	p.styles.noteISO(text)
	return true
}

func (p *dateTimeProfile) add(text []byte, line int64) bool {
	if !p.count(text, line) {
		return false
	}
	p.styles.note(text)
	if len(text) == len("3:45") {
		p.bareClock.note(text, line)
	}
	p.sureClock = p.sureClock || len(text) > len("13:45")
	return true
}

func (p *dateTimeProfile) count(text []byte, line int64) bool {
	if p.addISO(text) {
		return true
	}

	m, ok := readDateTime(text)
	if !ok {
		return false
	}

	p.scratch = m.appendISO(p.scratch[:0], m.onlyOrder())
	if !p.addISO(p.scratch) {
		return false
	}

	switch {
	case m.onlyOrder() == dayFirstOrder:
		p.dayFirst++
	case m.onlyOrder() == monthFirstOrder:
		p.monthFirst++
	case m.isAmbiguous():
		p.eitherOrder.note(text, line)
	}

	if m.shortYear {
		p.shortYears.note(text, line)
	}

	return true
}

func (p *dateTimeProfile) addISO(text []byte) bool {
	var kinds []record.Kind
	switch hasDate := len(text) >= len("2026-01-31") && text[4] == '-'; {
	case hasDate && len(text) == len("2026-01-31"):
		kinds = []record.Kind{record.Date}
	case hasDate && bytes.ContainsAny(text[10:], "+-ZzCG"):
		kinds = []record.Kind{record.TimestampTZ}
	case hasDate:
		kinds = []record.Kind{record.Timestamp}
	case len(text) >= len("13:45") && text[2] == ':':
		kinds = []record.Kind{record.Time, record.TimeTZ}
	}

	for _, kind := range kinds {
		if parses(&p.probe, text, kind) {
			p.counts[kind]++
			p.total++
			return true
		}
	}

	return false
}

// order returns the date order that most of the unambiguous values have, or nothing.
func (p *dateTimeProfile) order() DateOrder {
	switch {
	case p.dayFirst > p.monthFirst:
		return dayFirstOrder
	case p.dayFirst < p.monthFirst:
		return monthFirstOrder
	}
	return ""
}

func (p *dateTimeProfile) propose(options Options, count int) (as record.Type, doubt string) {
	order := cmp.Or(options.DateOrder, p.order())
	inOrder, strays := p.dayFirst, p.monthFirst
	if order == monthFirstOrder {
		inOrder, strays = strays, inOrder
	}

	switch {
	case p.shortYears.line != 0 && options.DateOrder == "":
		return as, fmt.Sprintf("%s %v", p.shortYears, errShortYear)
	case strays > 0 && !options.rejectsStrays(strays, count-strays, inOrder):
		return as, "not all its dates have day and month in the same order; give it a type and set date_order to reject the others"
	case order == "" && p.eitherOrder.line != 0:
		return as, fmt.Sprintf("%s %v", p.eitherOrder, errDateOrder)
	}

	for i, fitting := range p.counts {
		if kind := record.Kind(i); fitting == count || kind == record.Timestamp && fitting+p.counts[record.Date] == count {
			return record.Type{Kind: kind}, ""
		}
	}

	return as, "it mixes times of several kinds, such as with and without a UTC offset"
}
