package kit

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Sentence gives an error's text a capital and a full stop.
// A text that starts with a path or an identifier keeps its spelling.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "._/:") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if !strings.ContainsAny(text[len(text)-1:], ".?!") {
		text += "."
	}
	return text
}

// Count writes a number of things, such as "1,204 rows".
func Count[N int | int64](n N, singular string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), singular, "")
}

// Timestamp writes a time as the user's clock showed it.
func Timestamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Elapsed writes a duration briefly.
func Elapsed(seconds float64) string {
	if seconds < 0.1 {
		return fmt.Sprintf("%.0f ms", math.Ceil(seconds*1000))
	}
	if seconds < 60 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
