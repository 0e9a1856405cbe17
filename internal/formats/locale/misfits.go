package locale

import (
	"fmt"
	"unicode"

	"stevedore/connectors/record"
)

// This file decides when a few values that do not fit a type are mistakes, and when they show that the column is text.

// isMixed tells whether two conventions both have too many values for either to be a mistake.
func isMixed(a, b int) bool {
	const strayShare = 20
	return min(a, b)*strayShare > a+b
}

// areFew is true for up to one value in ten, and for a single one beside three that fit.
func areFew(misfits, fitting int) bool {
	const share, fewestBesideOne = 10, 3
	return misfits*share <= misfits+fitting || misfits == 1 && fitting >= fewestBesideOne
}

// rejectsStrays tells whether the values that have the other decimal mark or date order are taken as mistakes.
// Of the fitting values, only the proving ones cannot be read that other way.
func (o Options) rejectsStrays(strays, fitting, proving int) bool {
	return o.RejectsMisfits && areFew(strays, fitting) && strays < proving && !isMixed(strays, proving)
}

func (p *Profile) nearlyFits(as record.Type, fitting int) bool {
	return as.Kind != record.Boolean && as.Kind != record.JSON && areFew(p.values-fitting, fitting)
}

// proposeDespiteMisfits keeps as text the whole numbers that stand among codes, as 536365 does beside C536379.
func (p *Profile) proposeDespiteMisfits(as record.Type, options Options) (_ record.Type, doubt string) {
	codes := &p.otherCodes
	if as.Kind == record.Integer && (codes.varied || codes.first.text != "" && options.NamesThings) {
		return record.Type{}, fmt.Sprintf("%s looks like a code, so its numbers may be codes too; give it the type integer if they are not",
			codes.first)
	}
	return as, ""
}

// codeProfile follows the values of no type that look like codes.
type codeProfile struct {
	first  example
	varied bool // they are not all one text
}

func (c *codeProfile) add(text []byte, line int64) {
	const longestCode = 40
	if c.varied || len(text) > longestCode || string(text) == c.first.text || !hasCodeShape(text) {
		return
	}
	c.varied = c.first.text != ""
	c.first.note(text, line)
}

// hasCodeShape finds a digit that touches a letter or is joined to more, as in 12A, K1A 0B1, AB-12 and 12345-6789.
func hasCodeShape(text []byte) bool {
	var last rune // before any joining mark
	joined := false
	for _, r := range string(text) {
		if r == '-' || r == '/' || r == '_' {
			joined = true
			continue
		}

		afterDigit := unicode.IsDigit(last)
		if afterDigit && unicode.IsLetter(r) || unicode.IsDigit(r) && (unicode.IsLetter(last) || afterDigit && joined) {
			return true
		}
		last = r
		joined = false
	}

	return false
}
