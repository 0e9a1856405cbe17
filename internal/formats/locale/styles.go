package locale

import (
	"bytes"
	"slices"
)

// This file tracks whether a column's values are all written in one style.
// If they are, no two different texts can have the same value.

// firstSeen remembers the first of some things, and whether a later one differs.
type firstSeen[T comparable] struct {
	value        T
	seen, differ bool
}

func (f *firstSeen[T]) note(value T) {
	if !f.seen {
		f.value, f.seen = value, true
	}
	f.differ = f.differ || value != f.value
}

// fractions follows the digits after a point. Their number may be fixed, or the fewest that will do, with or without a lone zero.
type fractions struct {
	scale                 firstSeen[int]
	none, loneZero, zeros bool
}

func (f *fractions) note(scale int, last byte) {
	f.scale.note(scale)
	f.none = f.none || scale == 0
	f.loneZero = f.loneZero || scale == 1 && last == '0'
	f.zeros = f.zeros || scale > 1 && last == '0'
}

func (f *fractions) differ() bool { return f.scale.differ && (f.zeros || f.loneZero && f.none) }

// affixes is what stands around a number's digits.
type affixes struct {
	size        int
	first, last byte
}

type numberStyles struct {
	fractions
	positive, negative firstSeen[affixes]
	separator          firstSeen[rune] // of thousands; 0 where a long number has none
	irregular          bool
}

func (s *numberStyles) notePlain(text []byte, f *parsedNumber) {
	s.fractions.note(f.scale, text[len(text)-1])
	s.positive.note(affixes{})
	if f.whole > len("999") {
		s.separator.note(0)
	}
}

func (s *numberStyles) note(text []byte, n number, f parsedNumber) {
	s.fractions.note(f.scale, n.body[len(n.body)-1])
	around := affixes{size: len(text) - len(n.body)}
	if !isDigit(text[0]) {
		around.first = text[0]
	}
	if last := text[len(text)-1]; !isDigit(last) {
		around.last = last
	}

	if n.negative {
		s.negative.note(around)
	} else {
		s.positive.note(around)
	}

	if f.whole > len("999") {
		s.separator.note(f.separator)
	}

	isNegativeZero := n.negative && len(bytes.Trim(n.body, "0.,")) == 0
	s.irregular = s.irregular || f.exponent || f.whole == 0 || f.indian || isNegativeZero
}

func (s *numberStyles) differ() bool {
	return s.fractions.differ() || s.positive.differ || s.negative.differ || s.separator.differ || s.irregular
}

type booleanStyles struct {
	words  [2]string
	differ bool
}

func (s *booleanStyles) note(text []byte, value bool) {
	word := &s.words[0]
	if value {
		word = &s.words[1]
	}
	if *word == "" {
		*word = string(text)
	}
	s.differ = s.differ || *word != string(text)
}

type dateTimeStyles struct {
	fractions
	layout       []byte // of the first value: its marks, with 9 for each run of digits
	latest       []byte
	otherLayout  bool
	padded, bare uint64 // a bit for each run of digits that is like 07, and like 7
}

func (s *dateTimeStyles) note(text []byte) {
	layout := s.latest[:0]
	colons := 0
	run := uint64(1) // the bit of the next run of digits
	var fraction []byte
	for at := 0; at < len(text); {
		b := text[at]
		if !isDigit(b) {
			if colons > 0 && (b == '+' || b == '-') { // another offset can name the same instant
				layout = append(layout, text[at:]...)
				break
			}
			if b == ':' {
				colons++
			}
			layout = append(layout, shapeOfMark(b))
			at++
			continue
		}

		start := at
		at = len(text) - len(afterDigits(text[at+1:]))
		if colons == 2 && layout[len(layout)-1] == '.' {
			layout = layout[:len(layout)-1]
			fraction = text[start:at]
		} else {
			layout = append(layout, s.noteRun(text[start:at], run))
			run <<= 1
		}
	}

	if len(fraction) == 0 {
		s.fractions.note(0, 0)
	} else {
		s.fractions.note(len(fraction), fraction[len(fraction)-1])
	}

	if s.layout == nil {
		s.layout = slices.Clone(layout)
	}

	s.otherLayout = s.otherLayout || !bytes.Equal(s.layout, layout)
	s.latest = layout
}

// noteISO is note for a valid ISO date or timestamp. It tells nothing new once its layout, and each part of it padded, were seen.
func (s *dateTimeStyles) noteISO(text []byte) {
	const date, timestamp = "2026-01-31", "2026-01-31 23:59:59"
	isKnown := false
	switch len(text) {
	case len(date):
		isKnown = string(s.layout) == "Y-9-9" && s.padded == 0b110
	case len(timestamp):
		isKnown = string(s.layout) == "Y-9-9 9:9:9" && s.padded == 0b111110 && text[len(date)] == ' ' && s.none
	}

	if !isKnown {
		s.note(text)
	}
}

// noteRun returns the character that stands for a run of digits in a layout.
func (s *dateTimeStyles) noteRun(digits []byte, run uint64) byte {
	switch {
	case len(digits) == len("2026"):
		return 'Y'
	case len(digits) == 1:
		s.bare |= run
	case digits[0] == '0':
		s.padded |= run
	}
	return '9'
}

// shapeOfMark keeps the case of a letter, but not which it is.
func shapeOfMark(b byte) byte {
	switch {
	case 'A' <= b && b <= 'Z':
		return 'A'
	case 'a' <= b && b <= 'z':
		return 'a'
	}
	return b
}

func (s *dateTimeStyles) differ() bool {
	return s.otherLayout || s.padded&s.bare != 0 || s.fractions.differ()
}
