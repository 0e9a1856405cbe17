package splitpath

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Value is a column's value as text. The zero value is empty text.
type Value struct {
	Text   string
	IsNull bool
}

// No other value starts with an underscore, since that is escaped.
const (
	nullName  = "__NULL__"
	emptyName = "__EMPTY__"
)

// deviceName matches the names that Windows keeps for devices, with any ending.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)`)

// escape percent-encodes all that is not safe in a name. For a value that is ambiguous, that includes capitals and all but ASCII.
func escape(value Value, separator rune, isAmbiguous bool) string {
	text := value.Text
	switch {
	case value.IsNull:
		return nullName
	case text == "":
		return emptyName
	}

	var name strings.Builder
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		isBadStart := at == 0 && (r == '.' || r == ' ' || r == '_' || deviceName.MatchString(text))
		isBadEnd := at+size == len(text) && (r == '.' || r == ' ')
		couldBeFolded := r >= utf8.RuneSelf || unicode.IsUpper(r)

		if !isSafe(r) || r == separator || isBadStart || isBadEnd || isAmbiguous && couldBeFolded {
			for _, b := range []byte(text[at : at+size]) {
				fmt.Fprintf(&name, "%%%02X", b)
			}
		} else {
			name.WriteRune(r)
		}

		at += size
	}

	return name.String()
}

func isSafe(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune("_-.,+ ", r)
}

// fold returns the same text for all values that Windows or macOS takes for one name. Windows compares capitals, and macOS folds case.
func fold(text string) string {
	return norm.NFD.String(cases.Fold().String(strings.ToUpper(norm.NFD.String(text))))
}
