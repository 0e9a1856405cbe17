package locale

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"stevedore/internal/base/digits"
)

// Class is what a text is on its own, as far as that tells names from data.
type Class uint8

// The classes.
const (
	Missing Class = iota // nothing, or a usual word for nothing, such as n/a
	Words
	Number
	DateTime
	Boolean
)

// IsValue is true for the classes that a name seldom has.
func (c Class) IsValue() bool { return c > Words }

var classByWord = map[string]Class{
	`\n`: Missing, "na": Missing, "n/a": Missing, "n.a.": Missing, "#n/a": Missing,
	"nan": Missing, "null": Missing, "nil": Missing, "none": Missing, "tbd": Missing, "unknown": Missing,
	"true": Boolean, "false": Boolean,
}

// ClassOf takes a text with no space around it. A percentage is a Number.
func ClassOf(text []byte) Class {
	if _, isPlain := plainAmount(text, '.'); isPlain {
		return Number
	}

	if len(text) <= len("unknown") {
		if len(bytes.Trim(text, "-–—.?*:_ ")) == 0 {
			return Missing
		}
		if class, listed := classByWord[strings.ToLower(string(text))]; listed {
			return class
		}
	}

	if n, ok := stripAffixes(bytes.TrimSuffix(text, []byte("%"))); ok {
		var scratch [32]byte
		for _, mark := range decimalMarks {
			if _, fits := n.read(scratch[:0], mark); fits {
				return Number
			}
		}
	}

	if _, ok := readDateTime(text); ok {
		return DateTime
	}

	return Words
}

// Amount returns a number's size, near enough for sums to be compared. It tries the other decimal mark if the given one does not fit.
func Amount(text []byte, mark byte) (value float64, ok bool) {
	value, ok = plainAmount(text, mark)
	if ok || len(text) == 0 {
		return value, ok
	}
	return anyAmount(text, mark)
}

func anyAmount(text []byte, mark byte) (float64, bool) {
	n, ok := stripAffixes(bytes.TrimSuffix(bytes.TrimSpace(text), []byte("%")))
	if !ok {
		return 0, false
	}

	var scratch [32]byte
	f, fits := n.read(scratch[:0], mark)
	if !fits {
		f, fits = n.read(scratch[:0], otherMark(mark))
	}
	if !fits {
		return 0, false
	}
	if value, isPlain := plainAmount(f.text, '.'); isPlain {
		return value, true
	}

	value, err := strconv.ParseFloat(string(f.text), 64)
	if err != nil {
		return 0, false
	}

	return value, true
}

func otherMark(mark byte) byte {
	if mark == '.' {
		return ','
	}
	return '.'
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16}

// plainAmount is the fast path beside anyAmount, for digits with perhaps a minus and a decimal mark.
// Every number of a file is summed in the search for totals, so without it a load of CSV takes 1.3 times the CPU.
func plainAmount(text []byte, mark byte) (value float64, ok bool) {
	sign := 1.0
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if whole, isWhole := digits.Read(text); isWhole {
		return sign * float64(whole), true
	}

	point := bytes.LastIndexByte(text, mark)
	if point < 0 {
		return 0, false
	}

	whole, hasWhole := digits.Read(text[:point])
	fraction, hasFraction := digits.Read(text[point+1:])
	if !hasWhole || !hasFraction {
		return 0, false
	}

	return sign * (float64(whole) + float64(fraction)/powersOfTen[len(text)-point-1]), true
}

// MarkOf returns the only decimal mark with which a text is a number, or 0.
func MarkOf(text []byte) byte {
	n, ok := stripAffixes(text)
	if !ok {
		return 0
	}

	var scratch [32]byte
	_, point := n.read(scratch[:0], '.')
	_, comma := n.read(scratch[:0], ',')
	switch {
	case point && !comma:
		return '.'
	case comma && !point:
		return ','
	}

	return 0
}

// ShapeOf replaces each run of digits with 9, of capitals with A and of other letters with a, so that K-12 and B-7 are alike.
func ShapeOf(text string) string {
	var shape []rune
	for _, r := range text {
		switch {
		case unicode.IsDigit(r):
			r = '9'
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.IsLetter(r):
			r = 'a'
		}
		if len(shape) == 0 || shape[len(shape)-1] != r {
			shape = append(shape, r)
		}
	}

	return string(shape)
}
