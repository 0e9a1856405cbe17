package errordata

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"stevedore/internal/formats/locale"
)

// respellingKind is one thing that a spreadsheet does to cells. It does it to all that it applies to, which a person seldom does.
type respellingKind int

const (
	lineBreaks    respellingKind = iota // CR LF to LF
	spaces                              // " a " to "a"
	composition                         // an accent is joined to its letter, or parted from it
	misreading                          // Zoë to ZoÃ«
	lostLetters                         // 李 to ?
	truthWords                          // true to WAHR
	lostPoint                           // 1.000 to 1000
	regrouping                          // 1234.500 to 1.234.500
	shortening                          // 4111111111111111 to 4.11111E+15
	lostDigits                          // 0.123456 to 0.12
	leadingZeros                        // 007 to 7
	trailingZeros                       // 12.50 to 12.5
	numberForm                          // 1234.5 to 1234,5
	inventedDate                        // 1-2 to 2-Jan
	lostTime                            // 2026-01-31 14:05:09 to 1/31/2026
	dateForm                            // 2026-01-31 to 1/31/2026
	respellingKinds
)

var (
	hasLeadingZero  = regexp.MustCompile(`^(?:-?0|\+)\d+(?:\.\d+)?$`)
	hasTrailingZero = regexp.MustCompile(`^-?\d+\.\d*0$`)
)

// kindOf takes a cell of which isRespelling is true.
func kindOf(cell, exported string) respellingKind {
	tidyCell, tidyExported := tidySpaces(cell), tidySpaces(exported)
	switch {
	case strings.ReplaceAll(cell, "\r", "") == strings.ReplaceAll(exported, "\r", ""):
		return lineBreaks
	case tidyCell == tidyExported:
		return spaces
	case norm.NFKC.String(tidyCell) == norm.NFKC.String(tidyExported):
		return composition
	case tidyCell == narrowed(tidyExported):
		return lostLetters
	case isMisdecoded(tidyCell, tidyExported):
		return misreading
	case isSameTruth(tidyCell, tidyExported):
		return truthWords
	case hasMovedPoint(tidyCell, tidyExported) && strings.Contains(cell, "."):
		return regrouping
	case hasMovedPoint(tidyCell, tidyExported):
		return lostPoint
	case isSameNumber(tidyCell, tidyExported):
		return numberKindOf(tidyCell, tidyExported)
	}

	now, _ := momentOf(tidyCell)
	then, isMoment := momentOf(tidyExported)
	switch {
	case !isMoment:
		return spaces // or the like, beside the escapes with which an export shows control characters
	case len(then.date) == 2 && !then.namesMonth:
		return inventedDate
	case now.clock == nil && !isMidnight(then.clock):
		return lostTime
	}

	return dateForm
}

func numberKindOf(cell, exported string) respellingKind {
	switch {
	case shortened.MatchString(cell):
		return shortening
	case !isExactNumber(cell, exported):
		return lostDigits
	case leadingZeros.appliesTo(exported):
		return leadingZeros
	case trailingZeros.appliesTo(exported):
		return trailingZeros
	}
	return numberForm
}

// appliesTo tells whether a spreadsheet that respells in this way would have changed a text.
func (k respellingKind) appliesTo(text string) bool {
	switch k {
	case lineBreaks:
		return strings.Contains(text, "\r")
	case spaces:
		return strings.TrimSpace(text) != text || strings.Contains(text, "  ")
	case composition:
		return !norm.NFKC.IsNormalString(text) || !norm.NFD.IsNormalString(text)
	case lostLetters:
		return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) && narrowed(text) != text
	case truthWords:
		return truths[strings.ToLower(text)] != nil && text != strings.ToUpper(text)
	case lostPoint:
		return likeThousands.MatchString(text)
	case lostDigits:
		return plainNumber.MatchString(text) && !strings.HasSuffix(text, "0")
	case leadingZeros:
		return hasLeadingZero.MatchString(text)
	case trailingZeros:
		return hasTrailingZero.MatchString(text)
	case numberForm:
		return locale.ClassOf([]byte(text)) == locale.Number
	case dateForm, lostTime:
		return isSpreadsheetDate(text) || strings.HasPrefix(text, "0") && (hasDoubtfulOrder(text) || clockPart.MatchString(text))
	}

	return false
}

// isSpreadsheetDate tells a text that starts with a date in ISO 8601, of the years that spreadsheets know.
func isSpreadsheetDate(text string) bool {
	const firstYear = 1900
	if len(text) < len(time.DateOnly) || text[len("2006")] != '-' {
		return false
	}
	day, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err == nil && day.Year() >= firstYear
}

// cellClass is the cells that a spreadsheet treats alike.
type cellClass struct {
	kind  respellingKind
	shape string // for the kinds that depend on it
}

func (k respellingKind) classOf(exported string) cellClass {
	class := cellClass{kind: k}
	_, fraction, hasPoint := strings.Cut(exported, ".")
	switch {
	case k == lostDigits && hasPoint:
		class.shape = strconv.Itoa(len(fraction)) + " places"
	case k == lostDigits, k == numberForm:
		class.shape = digit.ReplaceAllString(exported, "0")
	case k == dateForm, k == lostTime:
		class.shape = locale.ShapeOf(exported)
	}
	return class
}

// isNeverTyped is true of what no person would write for that value.
func (k respellingKind) isNeverTyped() bool { return k == misreading || k == shortening }

// isOtherValue is true of what a person could as well mean, in every row.
func (k respellingKind) isOtherValue() bool {
	return k == lostPoint || k == regrouping || k == lostDigits || k == lostTime
}
