package formats

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"stevedore/connectors/errcode"
)

// Encoding is one of the usual encodings. Any other that the web's standard names can be read too.
type Encoding struct {
	Name   string // as the option takes it
	Label  string
	Script string // where it is used
	// inRuns says that whole words are written outside ASCII, and not only a letter here and there.
	inRuns bool
}

// UTF8 is the default encoding.
const UTF8 = "utf-8"

var western = Encoding{Name: "windows-1252", Label: "Windows-1252", Script: "Western European, Latin-1"}

// Encodings has the commoner ones first.
var Encodings = []Encoding{
	{Name: UTF8, Label: "UTF-8"},
	western,
	{Name: "windows-1250", Label: "Windows-1250", Script: "Central European"},
	{Name: "windows-1254", Label: "Windows-1254", Script: "Turkish"},
	{Name: "macintosh", Label: "Mac Roman", Script: "Western European"},
	{Name: "shift_jis", Label: "Shift JIS", Script: "Japanese", inRuns: true},
	{Name: "windows-1251", Label: "Windows-1251", Script: "Cyrillic", inRuns: true},
	{Name: "gbk", Label: "GBK", Script: "Simplified Chinese", inRuns: true},
	{Name: "euc-kr", Label: "EUC-KR", Script: "Korean", inRuns: true},
	{Name: "big5", Label: "Big5", Script: "Traditional Chinese", inRuns: true},
	{Name: "windows-1253", Label: "Windows-1253", Script: "Greek", inRuns: true},
	{Name: "utf-16le", Label: "UTF-16 LE"},
	{Name: "utf-16be", Label: "UTF-16 BE"},
}

// EncodingLabel returns what people call an encoding.
func EncodingLabel(name string) string {
	if i := slices.IndexFunc(Encodings, func(e Encoding) bool { return e.Name == name }); i >= 0 {
		return Encodings[i].Label
	}
	return name
}

// EncodingAnswers offers the encodings in which some lines that are not UTF-8 are text, each with a word as it would be read.
// Bytes cannot prove their encoding, but a person can tell Köln from Kˆln.
func EncodingAnswers(lines [][]byte) (answers []errcode.Answer) {
	const mostAnswers = 4
	text := bytes.Join(lines, []byte("\n"))
	inRuns := isInRuns(text)
	candidates := slices.DeleteFunc(slices.Clone(Encodings), func(e Encoding) bool { return e.Script == "" || e.inRuns != inRuns })
	if inRuns { // as the least likely
		candidates = append(candidates, western)
	}
	candidates = slices.DeleteFunc(candidates, func(e Encoding) bool { return !isLegible(e.decode(text)) })

	word := mostTellingWord(text, candidates)
	var readings []string
	for _, e := range candidates {
		reading := e.decode(word)
		if slices.Contains(readings, reading) || len(answers) == mostAnswers {
			continue
		}
		readings = append(readings, reading)
		answers = append(answers, errcode.PropertyAnswer(e.Label+": "+Excerpt([]byte(reading), 16), "encoding", e.Name))
	}

	return answers
}

func (e Encoding) decode(text []byte) string {
	encoding, _ := htmlindex.Get(e.Name)            // each is listed there
	decoded, _ := encoding.NewDecoder().Bytes(text) // a bad byte becomes U+FFFD
	return string(decoded)
}

func isLegible(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || r >= utf8.RuneSelf && unicode.IsControl(r) })
}

// isInRuns tells whether the bytes outside ASCII often come three or more in a row.
func isInRuns(text []byte) bool {
	all, following := 0, 0
	for i, b := range text {
		if b < utf8.RuneSelf {
			continue
		}
		all++
		if i > 1 && text[i-1] >= utf8.RuneSelf && text[i-2] >= utf8.RuneSelf {
			following++
		}
	}
	return following*5 > all
}

// mostTellingWord returns the first word that the most encodings read differently.
func mostTellingWord(text []byte, encodings []Encoding) (best []byte) {
	const mostWords = 500
	// No encoding uses these bytes within a character.
	words := bytes.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`",;:`, r) })
	words = slices.DeleteFunc(words, utf8.Valid)
	most := 0
	for _, word := range words[:min(len(words), mostWords)] {
		readings := map[string]bool{}
		for _, e := range encodings {
			readings[e.decode(word)] = true
		}
		if len(readings) > most {
			best = word
			most = len(readings)
		}
	}

	return best
}
