package secret

import (
	"regexp"
	"strings"
)

// gap is what may stand between two words of SQL.
const gap = `(?:\s|/\*.*?\*/|--[^\n]*\n)+`

var (
	// beforePassword ends where a password starts. PASSWORD = is left out, since it compares or sets a column.
	beforePassword = regexp.MustCompile(`(?is)\bpassword` + gap +
		`|\b(identified)` + gap + `(?:with` + gap + `\w+` + gap + `)?by` + gap + `(?:values` + gap + `)?`)
	beforeOldPassword = regexp.MustCompile(`(?is)^['"]*` + gap + `replace` + gap)
	// takesPassword tells a statement from prose such as "orders are identified by number".
	takesPassword = regexp.MustCompile(`(?is)\b(?:(?:create|alter|set)` + gap + `(?:user|role)|grant|connect` + gap +
		`to|administer)\b[^;]*$`)

	openingQuote  = regexp.MustCompile(`^(?i)(e|n|u&)?'`)
	openingDollar = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)
	doubledQuote  = regexp.MustCompile(`^''[^'\s;,)]`)
	// afterLiteral is what follows a quote that closes some text, as in 'New password ' || name.
	afterLiteral     = regexp.MustCompile(`^(?:'*\s*\|\||[\s,;)]|$)`)
	leadingReference = regexp.MustCompile(`^\$\{[^}]*\}`)
	bareWord         = regexp.MustCompile(`^[^\s;,'"()]+`)
)

// sqlPasswords finds what follows PASSWORD and IDENTIFIED BY.
func sqlPasswords(text string) (keys []key) {
	for _, match := range beforePassword.FindAllStringSubmatchIndex(text, -1) {
		isIdentifiedBy := match[2] >= 0
		mayBeName := isIdentifiedBy && takesPassword.MatchString(text[:match[0]])
		password, found := passwordAt(text, match[1], mayBeName)
		if !found {
			continue
		}

		keys = append(keys, password)

		if between := beforeOldPassword.FindString(text[password.end:]); between != "" {
			if old, found := passwordAt(text, password.end+len(between), mayBeName); found {
				keys = append(keys, old)
			}
		}
	}

	return keys
}

// passwordAt reads a literal or a variable. Oracle writes a password as a name, bare or in double quotes.
func passwordAt(text string, at int, mayBeName bool) (password key, found bool) {
	rest := text[at:]
	if opening := openingQuote.FindString(rest); opening != "" {
		return quotedPassword(text, at+len(opening), strings.EqualFold(opening, "e'"))
	}

	if tag := openingDollar.FindString(rest); tag != "" {
		password = passwordUntil(text, at+len(tag), tag)
		password.requote = "'"
		password.dollarQuote = len(tag)
		return password, true
	}

	if variable := leadingReference.FindString(rest); variable != "" {
		return plainKey(text, at, at+len(variable), passwordKeyword), mayBeName || !endsWithBy(text[:at])
	}
	if !mayBeName {
		return key{}, false
	}
	if strings.HasPrefix(rest, `"`) {
		return passwordUntil(text, at+1, `"`), true
	}

	word := bareWord.FindString(rest)
	password = plainKey(text, at, at+len(word), passwordKeyword)
	password.requote = `"`
	return password, word != ""
}

func endsWithBy(text string) bool {
	return strings.HasSuffix(strings.ToLower(strings.TrimSpace(text)), "by")
}

func passwordUntil(text string, start int, closing string) key {
	password, _, _ := strings.Cut(text[start:], closing)
	return plainKey(text, start, start+len(password), passwordKeyword)
}

// quotedPassword reads on from an opening quote.
func quotedPassword(text string, start int, backslashEscapes bool) (password key, found bool) {
	insideLiteral := strings.Count(text[:start-1], "'")%2 == 1
	if insideLiteral && afterLiteral.MatchString(text[start:]) {
		return key{}, false
	}

	quote := "'"
	if doubledQuote.MatchString(text[start-1:]) { // the statement is itself in quotes
		quote = "''"
		start++
	}

	var value strings.Builder
	end := start
	for end < len(text) {
		rest := text[end:]
		// Redshift takes \' in any literal. Elsewhere it is a backslash at the literal's end, and what follows tells which.
		escapedQuote := strings.HasPrefix(rest, `\'`) && !strings.HasPrefix(rest, `\''`) && !afterLiteral.MatchString(rest[2:])
		switch {
		case strings.HasPrefix(rest, quote+quote):
			value.WriteByte('\'')
			end += 2 * len(quote)
		case strings.HasPrefix(rest, quote):
			return key{span: span{start, end}, keyword: passwordKeyword, value: value.String()}, true
		case escapedQuote, backslashEscapes && rest[0] == '\\' && len(rest) > 1:
			value.WriteByte(rest[1])
			end += 2
		default:
			value.WriteByte(rest[0])
			end++
		}
	}

	return key{span: span{start, end}, keyword: passwordKeyword, value: value.String()}, true
}
