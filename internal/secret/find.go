package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// span is some bytes of a text.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

// key is where a key stands, without its quotes.
type key struct {
	span
	keyword string // in lower case
	value   string // without the escapes of SQL
	// A variable that replaces the key cannot stand bare or in $$ quotes. requote is the quote to put around it,
	// and dollarQuote is the length of the $$ or $tag$ to remove on each side.
	requote     string
	dollarQuote int
}

// follows tells whether a key starts after an earlier one has ended, dollar quotes included.
func (k key) follows(earlier key) bool {
	return k.start-k.dollarQuote >= earlier.end+earlier.dollarQuote
}

const passwordKeyword = "password"

func spansOf(keys []key) []span {
	spans := make([]span, len(keys))
	for i, k := range keys {
		spans[i] = k.span
	}
	return spans
}

// findKeys returns the keys in a text, in order and with no overlap. Variables and masks are among them.
// The text may be SQL inside an expression or be cut short in a server's error, so quotes may be doubled or missing.
func findKeys(text string) []key {
	var all []key
	// These cheap tests keep the regular expressions from running on most text.
	lower := strings.ToLower(text)
	if strings.Contains(lower, "_key") || strings.Contains(lower, "token") {
		all = append(all, cloudKeys(text)...)
	}
	if strings.Contains(lower, "password") || strings.Contains(lower, "identified") {
		all = append(all, sqlPasswords(text)...)
	}
	if strings.Contains(lower, "password=") || strings.Contains(lower, "pwd=") {
		all = append(all, optionPasswords(text)...)
	}
	if strings.Contains(text, "?") && strings.Contains(text, "=") {
		all = append(all, queryKeys(text)...)
	}
	if strings.Contains(text, ":/") && strings.Contains(text, "@") {
		all = append(all, urlPasswords(text)...)
	}

	slices.SortStableFunc(all, func(a, b key) int { return cmp.Compare(a.start, b.start) })
	var keys []key
	for _, k := range all {
		if len(keys) == 0 || k.follows(keys[len(keys)-1]) {
			keys = append(keys, k)
		}
	}

	return keys
}

// plainKey is a key that has no escapes.
func plainKey(text string, start, end int, keyword string) key {
	return key{span: span{start, end}, keyword: keyword, value: text[start:end]}
}

var (
	// cloudKey finds the keys that COPY and UNLOAD take: after a keyword, or inside CREDENTIALS.
	cloudKey = regexp.MustCompile(`(?is)\b(?:secret_access_key|session_token|master_symmetric_key)(?:\s|/\*.*?\*/)*(?:as\s*)?'+([^']*)` +
		`|(?:\b(?:aws_secret_access_key|master_symmetric_key)\s*=\s*|(?:;|\bcredentials\s+(?:as\s*)?'+)\s*token=)([^;'\s]*)` +
		`|\b(?:secret_access_key|session_token|master_symmetric_key)\s+(\$\{[^}]*\})`)
	cloudKeyword = regexp.MustCompile(`\w*(?:_key|token)`)
)

func cloudKeys(text string) (keys []key) {
	for _, match := range cloudKey.FindAllStringSubmatchIndex(text, -1) {
		start, end := matchedGroup(match)
		keyword := cloudKeyword.FindString(strings.ToLower(text[match[0]:start]))
		keys = append(keys, plainKey(text, start, end, keyword))
	}
	return keys
}

// matchedGroup returns the bounds of the one group that took part in a match.
func matchedGroup(match []int) (start, end int) {
	for i := 2; ; i += 2 {
		if match[i] >= 0 {
			return match[i], match[i+1]
		}
	}
}

// passwordOption finds a password among the options of a URL, or in a connection string such as dblink takes.
var passwordOption = regexp.MustCompile(`(?i):/[^\s'"]*?[?&;](?:password|pwd)=([^\s&;'"]*)` +
	`|\b(?:host|hostaddr|port|dbname|user|sslmode)=[^\s']+\s+password=(?:''([^']*)|([^\s']*))`)

func optionPasswords(text string) (keys []key) {
	for _, match := range passwordOption.FindAllStringSubmatchIndex(text, -1) {
		start, end := matchedGroup(match)
		keys = append(keys, plainKey(text, start, end, passwordKeyword))
	}
	return keys
}

var (
	// urlUser ends where a password would start. A URL that was taken for a file's path has lost one of its slashes.
	urlUser = regexp.MustCompile(`\w\w://?(?:\$\{[^}]*\}|\$[^{:\s]|[^/:\s$\['"])*:`)
	// urlPassword may hold a / or an @ that should have been escaped.
	urlPassword = regexp.MustCompile(`^(\S*?(?:@[^\s/?#'",;@]*)*)@`)
	urlPort     = regexp.MustCompile(`^(?:\d{1,5}|\$\{[^}]*\})[/?#'",;)]`)
)

func urlPasswords(text string) (keys []key) {
	for _, user := range urlUser.FindAllStringIndex(text, -1) {
		start := user[1]
		match := urlPassword.FindStringSubmatch(text[start:])
		if match != nil && !urlPort.MatchString(match[1]) {
			keys = append(keys, plainKey(text, start, start+len(match[1]), passwordKeyword))
		}
	}
	return keys
}
