package extrarows

import (
	"bytes"
	"math"
	"slices"

	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// This file decides whether a row holds totals.

type verdict uint8

const (
	isData verdict = iota
	isAmbiguous
	isTotal
	coversSubtotals // it is a total, and half of the sum above it
)

// rowPosition is where a row stands. Totals are commonest in the last row, and by chance a sum is met soonest in the middle.
type rowPosition uint8

const (
	middle rowPosition = iota
	firstRow
	lastRow
)

// The matching digits that make a coincidence unlikely, and that rule one out.
const unlikely, ruledOut = 3, 5

// rowTraits is how a row's cells differ from those of data.
type rowTraits struct {
	label      label
	texts      int
	textAfter  bool // some text follows the label or, with none, a number
	dated      bool // it has a date or a boolean
	isCode     bool // its first text is like the codes of its column
	misplaced  bool // it has text in a column of values
	lacksText  bool // it leaves a cell blank that most rows fill, and that holds no amount
	hasNumbers bool
}

// isUnlikeData is true for a row with text among the values, or with a blank where rows have text.
func (f rowTraits) isUnlikeData() bool { return f.misplaced || f.lacksText }

func (t *table) traitsOf(row *formats.Row) (f rowTraits) {
	isAside := false
	for i, c := range t.columns {
		text := textOf(row, i)
		switch class := locale.ClassOf(text); class {
		case locale.Missing:
			f.lacksText = f.lacksText || c.dense && (i == 0 || c.class != locale.Number)
		case locale.Number:
			f.hasNumbers = true
		case locale.DateTime, locale.Boolean:
			f.dated = true
		case locale.Words:
			if f.label != noLabel && isQuantity(text) {
				f.hasNumbers = true
				continue
			}
			f.texts++
			f.misplaced = f.misplaced || c.class.IsValue() && !f.hasNumbers
			f.textAfter = f.textAfter || f.label != noLabel || f.hasNumbers
			f.isCode = f.isCode || c.shape != "" && codeShape(text) == c.shape
			if own := labelOf(text); own > f.label {
				f.label = own
				f.textAfter = false
				isAside = !c.dense
			}
		}
	}

	if isAside && !f.lacksText && f.texts > 1 { // the label belongs to a figure beside the table
		f.label, f.textAfter = noLabel, true
	}

	return f
}

// isQuantity is true for a number with its unit, such as 30 kg or EUR 12,50.
func isQuantity(text []byte) bool {
	return isDigit(text[0]) || isDigit(text[len(text)-1]) && bytes.ContainsRune(text, ' ')
}

// classify takes a row whose values have been read. It also returns how many closed groups a total covers.
func (t *table) classify(row *formats.Row, at rowPosition) (verdict, int) {
	f := t.traitsOf(row)
	if f.label != noLabel {
		p := t.bestComparison(t.values, true)
		return t.classifyLabelled(f, p, at), p.groups
	}

	if f.textAfter || f.texts > 2 || (f.texts == 2 || f.dated) && !f.isUnlikeData() {
		return isData, 0
	}

	p := t.bestComparison(t.values, false)
	var v verdict
	if at == middle {
		v = t.classifySubtotal(f, p)
	} else {
		v = t.classifyOuterRow(f, p, at)
	}

	if v == isTotal && t.mayBeDataAnyway(f, p, at) {
		v = isAmbiguous
	}

	return v, p.groups
}

// mayBeDataAnyway is true for a row that could be data although it holds the sums, as a payout does of its charges, or
// a bundle of its parts.
func (t *table) mayBeDataAnyway(f rowTraits, p sumComparison, at rowPosition) bool {
	const moreThanABundle = 6
	switch {
	case f.texts == 0:
		return false
	case f.dated, at == middle && !t.totalFound && !f.misplaced:
		return true
	}
	return !f.isUnlikeData() && p.independent < 2 && p.terms < moreThanABundle
}

func (t *table) classifyLabelled(f rowTraits, p sumComparison, at rowPosition) verdict {
	isSure := f.label == saysTotal
	hasUnlikelyMatch := p.digits >= unlikely && (isSure || p.terms > 1)
	mostlyMatches := isSure && p.matches >= p.misses && !f.textAfter
	isOddLastRow := at == lastRow && f.texts == 1 && (f.isUnlikeData() || t.hasLargeValue())
	hasValues := slices.ContainsFunc(t.values, func(value float64) bool { return !math.IsNaN(value) })
	switch {
	case isSure && p.misses == 0 && hasValues && !f.textAfter:
		return isTotal
	case p.matches > 0 && (hasUnlikelyMatch || mostlyMatches):
		return isTotal
	case p.matches > 0 && p.misses == 0 && (t.totalFound || p.terms > 1 && !f.textAfter):
		return isTotal
	case isSure && p.doubled && p.matches == 0:
		return coversSubtotals
	case p.averaged && at == lastRow && f.texts == 1 && !f.dated:
		return isAmbiguous
	case isSure && (p.matches > 0 || f.isUnlikeData() || t.totalFound || f.hasNumbers && !f.textAfter):
		return isAmbiguous
	case isSure && at == lastRow && (f.texts == 1 || f.hasNumbers && !f.dated && t.hasLargeValue()):
		return isAmbiguous
	case !f.textAfter && !f.dated && (t.totalFound || isOddLastRow || p.nearest < nearMiss):
		return isAmbiguous
	}

	return isData
}

// hasLongSum tells whether some sum has too many terms for one ordinary value to come near it.
func (t *table) hasLongSum() bool {
	return slices.ContainsFunc(t.open, func(s sum) bool { return s.terms > 2 })
}

// hasLargeValue tells whether some value of the latest row is well above its column's mean, as a total would be.
func (t *table) hasLargeValue() bool {
	for i, value := range t.values {
		if s := t.open[i]; math.Abs(value)*float64(s.terms) > 1.2*s.magnitude {
			return true
		}
	}
	return false
}

// The share by which a total is off when a few rows are missing, and when it counts something that rows can share, such as visitors.
const nearMiss, farMiss = 0.05, 0.2

// classifyOuterRow is for the first or last row, with no label that is known.
func (t *table) classifyOuterRow(f rowTraits, p sumComparison, at rowPosition) verdict {
	unlikeData := f.isUnlikeData()
	named := f.texts > 0 && !f.isCode
	switch {
	case p.matches > 0 && p.misses == 0 && (unlikeData && p.digits >= unlikely || named && p.digits >= ruledOut):
		return isTotal
	case p.matches > 0 && (unlikeData && p.digits >= ruledOut || named && p.digits >= 2*ruledOut):
		return isTotal
	case p.digits >= ruledOut, p.digits >= unlikely && (unlikeData || named && p.misses == 0):
		return isAmbiguous
	case at == firstRow:
		return isData
	case p.matches > 0 && !f.isCode && (unlikeData || named && p.misses == 0):
		return isAmbiguous
	case unlikeData && !f.isCode && p.nearest < nearMiss, (unlikeData || named) && (p.doubled || p.rounded):
		return isAmbiguous
	case f.misplaced && f.lacksText && f.hasNumbers, f.lacksText && f.texts == 0 && p.nearest < farMiss && t.hasLongSum():
		return isAmbiguous
	}

	return isData
}

// classifySubtotal is for a row in the middle, with no label that is known.
func (t *table) classifySubtotal(f rowTraits, p sumComparison) verdict {
	switch {
	case p.matches == 0 || p.mixedSigns && !f.misplaced:
		return isData
	case f.isUnlikeData() && p.misses == 0 && (p.digits >= ruledOut || t.totalFound):
		return isTotal
	case f.isUnlikeData() && !f.isCode && (p.digits >= unlikely || p.misses == 0 && (p.digits > 1 || f.misplaced)):
		return isAmbiguous
	case p.digits > ruledOut && p.terms > 2 && p.misses == 0:
		return isAmbiguous
	}
	return isData
}
