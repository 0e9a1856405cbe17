// Package secret keeps passwords in the system's keyring and out of everything else.
package secret

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Mask stands in for a secret.
const Mask = "******"

// IsShort tells whether a secret is so short that other text is likely to hold it by chance.
func IsShort(secret string) bool { return len(secret) < 4 }

// Redactor removes the secrets that it has seen from text. The zero value is ready to use.
type Redactor struct {
	// Environ, if set, takes the place of the process's environment, here and in each Child.
	Environ func(name string) (value string, isSet bool)

	parent *Redactor

	mu sync.Mutex
	// A loop may add a secret for each row, so a search must not go through them all.
	secrets map[string]form
	lengths map[byte][]int // of the secrets, by their first byte
	// prefixes are those of long secrets, in multiples of prefixStep, since a message may truncate a value.
	prefixes map[string]bool
	starts   [256]bool // the keys of lengths, as an array for speed
}

// form is how a secret is spelt. The forms with doubled quotes are never searched for under further escapes,
// since they would take in the quote that ends the value.
type form uint8

const (
	quotedForm form = iota + 1
	bareForm        // as it is, or as in a URL
)

// Child returns a Redactor that also knows this one's secrets, but keeps its own to itself.
func (r *Redactor) Child() *Redactor { return &Redactor{Environ: r.Environ, parent: r} }

// Add remembers a secret, also as it looks in a URL, in SQL and in a message that quotes it.
func (r *Redactor) Add(secret string) {
	if strings.Trim(secret, "* \t\r\n") == "" {
		return
	}

	inSQL := strings.ReplaceAll(secret, "'", "''")
	quoted := strconv.Quote(secret)
	bare := []string{secret, strings.TrimPrefix(url.UserPassword("", secret).String(), ":"), url.QueryEscape(secret)}
	inQuotes := []string{inSQL, strings.ReplaceAll(inSQL, `\`, `\\`), strings.ReplaceAll(secret, `"`, `""`), quoted[1 : len(quoted)-1]}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.secrets == nil {
		r.secrets = map[string]form{}
		r.lengths = map[byte][]int{}
		r.prefixes = map[string]bool{}
	}

	for _, spelling := range inQuotes {
		r.addSpelling(spelling, quotedForm)
	}
	for _, spelling := range bare {
		r.addSpelling(spelling, bareForm)
	}
}

func (r *Redactor) addSpelling(spelling string, kind form) {
	first := spelling[0]
	r.secrets[spelling] = max(r.secrets[spelling], kind)
	r.starts[first] = true
	if !slices.Contains(r.lengths[first], len(spelling)) {
		r.lengths[first] = append(r.lengths[first], len(spelling))
	}
	for end := prefixStep; end < len(spelling); end += prefixStep {
		r.prefixes[spelling[:end]] = true
	}
}

// AddKeys remembers the keys that are written out in a text.
func (r *Redactor) AddKeys(text string) {
	for _, k := range literalKeys(text) {
		r.Add(k.value)
		r.Add(k.in(text))
	}
}

var secretName = regexp.MustCompile(`(?i)pass|secret|token|credential|(^|[_-])(key|pw|.*pwd)($|[_-])`)

// IsName tells whether a variable's name suggests a secret.
func IsName(name string) bool { return secretName.MatchString(name) }

// IsEnvName is IsName for the environment, in which PWD is the working directory.
func IsEnvName(name string) bool { return IsName(name) && name != "PWD" }

// Getenv reads the environment, and remembers the value if the name suggests a secret.
func (r *Redactor) Getenv(name string) (string, bool) {
	lookUp := os.LookupEnv
	if r.Environ != nil {
		lookUp = r.Environ
	}

	value, set := lookUp(name)
	if IsEnvName(name) {
		r.Add(value)
	}
	return value, set
}

func (r *Redactor) isEmpty() bool {
	if r.parent != nil && !r.parent.isEmpty() {
		return false
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	return r.secrets == nil
}

// exactOccurrences returns where the spellings that Add has listed stand in a text. With bareForm, it finds only those.
func (r *Redactor) exactOccurrences(text string, least form) (spans []span) {
	if r.parent != nil {
		spans = r.parent.exactOccurrences(text, least)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for start := 0; start < len(text) && r.secrets != nil; start++ {
		if !r.starts[text[start]] {
			continue
		}
		for _, length := range r.lengths[text[start]] {
			if end := start + length; end <= len(text) && r.secrets[text[start:end]] >= least {
				spans = append(spans, span{start, end})
			}
		}
	}

	return spans
}

// A truncated secret is masked if it has prefixStep bytes and an ellipsis follows, or else if it has unambiguousLength bytes.
const (
	prefixStep        = 8
	unambiguousLength = 32
)

// truncatedTail finds what is left after the longest known prefix: up to an ellipsis, or else to the end of the word.
var truncatedTail = regexp.MustCompile(`^(?:(.{0,8}?)(\.\.\.|…)|([^\s"',)]{0,8}))`)

// truncatedOccurrences returns where the prefixes of known secrets stand in a text.
func (r *Redactor) truncatedOccurrences(text string) (spans []span) {
	if r.parent != nil {
		spans = r.parent.truncatedOccurrences(text)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for start := 0; start < len(text) && r.secrets != nil; start++ {
		end := start
		for r.starts[text[start]] && end+prefixStep <= len(text) && r.prefixes[text[start:end+prefixStep]] {
			end += prefixStep
		}
		if end == start {
			continue
		}
		rest := truncatedTail.FindStringSubmatchIndex(text[end:])
		hasEllipsis := rest[4] >= 0
		if hasEllipsis || end-start >= unambiguousLength {
			spans = append(spans, span{start, end + max(rest[3], rest[7])})
		}
	}

	return spans
}

func (s span) isWholeWord(text string) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:s.start])
	after, _ := utf8.DecodeRuneInString(text[s.end:])
	return !inWord(before) && !inWord(after)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Redact masks every known secret, and every key. A short secret is masked only as a whole word, so that the rest stays legible.
// The result is for people to read, and must never be used in the text's place.
func (r *Redactor) Redact(text string) string {
	spans := slices.DeleteFunc(r.occurrences(text), func(s span) bool { return IsShort(s.in(text)) && !s.isWholeWord(text) })
	return maskSpans(text, slices.Concat(spans, r.truncatedOccurrences(text), spansOf(literalKeys(text))))
}

// Known returns the known secrets that a value holds. Short ones do not count, since many a count or code equals one.
func (r *Redactor) Known(value string) (secrets []string) {
	for _, s := range r.occurrences(value) {
		if !IsShort(s.in(value)) {
			secrets = append(secrets, s.in(value))
		}
	}
	return secrets
}

// Holds tells whether a value holds a key, or a secret that Known would return.
func (r *Redactor) Holds(value string) bool {
	return len(r.Known(value)) > 0 || len(literalKeys(value)) > 0
}

// maskSpans puts one mask in the place of each run of overlapping spans.
func maskSpans(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}

	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for _, s := range spans {
		if s.start >= copied {
			out.WriteString(text[copied:s.start])
			out.WriteString(Mask)
		}
		copied = max(copied, s.end)
	}

	return out.String() + text[copied:]
}

// Error returns err with a redacted text. Its kind can still be found.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	text := r.Redact(err.Error())
	if text == err.Error() {
		return err
	}
	return &redacted{text: text, cause: err}
}

type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }
