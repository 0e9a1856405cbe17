package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"
)

// escaping is a way to spell a character. Each server chooses which characters it escapes, so no list of a secret's forms is whole.
type escaping struct {
	marker  string // starts every escape
	pattern *regexp.Regexp
	decode  func(escape string) string
}

var escapings = []escaping{
	{`\`, regexp.MustCompile(`\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\["\\/bfnrt]`), fromJSON},
	{"%", regexp.MustCompile(`%[[:xdigit:]]{2}`), fromURL},
	{"&", regexp.MustCompile(`&#?\w{2,8};`), html.UnescapeString},
}

func fromJSON(escape string) string {
	decoded := escape
	_ = json.Unmarshal([]byte(`"`+escape+`"`), &decoded) // a bad one stays as it is
	return decoded
}

func fromURL(escape string) string {
	decoded, _ := url.PathUnescape(escape) // the pattern has checked it
	return decoded
}

// unescape returns a text without its escapes, and where each of the new text's bytes, and its end, stood in the old.
func (e escaping) unescape(text string) (plain string, origins []int) {
	var out strings.Builder
	copied := 0
	copyUpTo := func(end int) {
		out.WriteString(text[copied:end])
		for ; copied < end; copied++ {
			origins = append(origins, copied)
		}
	}

	for _, match := range e.pattern.FindAllStringIndex(text, -1) {
		copyUpTo(match[0])
		out.WriteString(e.decode(text[match[0]:match[1]]))
		for len(origins) < out.Len() {
			origins = append(origins, match[0])
		}
		copied = match[1]
	}

	copyUpTo(len(text))
	return out.String(), append(origins, len(text))
}

// occurrences returns where the known secrets stand in a text, with or without escapes. They may overlap.
func (r *Redactor) occurrences(text string) []span {
	if r.isEmpty() {
		return nil
	}

	spans := r.exactOccurrences(text, quotedForm)
	for _, e := range escapings {
		if !strings.Contains(text, e.marker) {
			continue
		}

		plain, origins := e.unescape(text)
		for _, found := range r.exactOccurrences(plain, bareForm) {
			written := span{origins[found.start], origins[found.end]}
			if !IsShort(found.in(plain)) && written.in(text) != found.in(plain) {
				spans = append(spans, written)
			}
		}
	}
	return spans
}
