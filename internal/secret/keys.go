package secret

import (
	"regexp"
	"slices"
	"strings"

	"stevedore/internal/expr/template"
)

// In this package, a key is a secret that can be recognised by the text around it:
// a cloud key or a password in SQL, or a password or an API key in a URL.

var (
	reference      = regexp.MustCompile(`\$\{[^}]*\}`)
	onlyReferences = regexp.MustCompile(`^(\$\{[^}]*\}|\*)*$`)
)

// literalKeys returns the keys that are written out, and so are neither variables nor masks.
func literalKeys(text string) []key {
	return slices.DeleteFunc(findKeys(text), func(k key) bool { return onlyReferences.MatchString(k.in(text)) })
}

// MaskKeys hides the keys that are written out in a text.
func MaskKeys(text string) string { return maskSpans(text, spansOf(literalKeys(text))) }

// LiteralKeys returns the keys that are written out in a text, as a server would read them.
func LiteralKeys(text string) (values []string) {
	for _, k := range literalKeys(text) {
		values = append(values, k.value)
	}
	return values
}

// HoldsPassword tells whether a password, as against a cloud key, is written out in a text.
func HoldsPassword(text string) bool {
	return slices.ContainsFunc(literalKeys(text), func(k key) bool { return k.keyword == passwordKeyword })
}

// HoldsMask tells whether the mask stands where a key belongs.
func HoldsMask(text string) bool {
	return strings.Contains(text, Mask) && slices.ContainsFunc(findKeys(text), func(k key) bool { return k.in(text) == Mask })
}

// KeyVariables returns the names of the variables that stand where a key belongs.
func KeyVariables(text string) (names []string) {
	for _, k := range findKeys(text) {
		names = append(names, VariablesIn(k.in(text))...)
	}
	return names
}

// VariablesIn returns the names of all the variables in a text.
func VariablesIn(text string) (names []string) {
	parts, _ := template.Parse(text) // validation reports a bad reference
	for _, part := range parts {
		if part.Name != "" {
			names = append(names, part.Name)
		}
	}
	return names
}

// NewKeyRedactor returns a Redactor of the keys in a statement. A server's error may quote one without the keyword that marks it.
func NewKeyRedactor(sql string) *Redactor {
	keys := &Redactor{}
	keys.AddKeys(sql)
	return keys
}

// ReplaceKeys puts other text in the place of each key that MaskKeys would hide. The keyword is in lower case.
func ReplaceKeys(text string, replace func(keyword, key string) string) string {
	var out strings.Builder
	copied := 0
	for _, k := range literalKeys(text) {
		out.WriteString(text[copied : k.start-k.dollarQuote])
		out.WriteString(k.requote + replace(k.keyword, k.value) + k.requote)
		copied = min(k.end+k.dollarQuote, len(text))
	}
	return out.String() + text[copied:]
}

// IsLiteral tells whether a secret variable's text is the secret itself, and does not come from other variables.
func IsLiteral(text string) bool {
	usesVariables := reference.MatchString(strings.ReplaceAll(text, "$${", ""))
	return !usesVariables && text != "" && text != Mask
}
