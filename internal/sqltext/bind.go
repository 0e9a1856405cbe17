package sqltext

import (
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script/template"
)

// Bind replaces each ${...} with its value, escaped for where it stands. Only ${name:raw} can become SQL.
func Bind(sql string, dialect connectors.Dialect, lookup template.Lookup) (string, error) {
	parts, err := template.Parse(sql)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	settled := 0 // the tokens before this cannot grow
	for _, part := range parts {
		out.WriteString(part.Text)
		if part.Name == "" {
			continue
		}
		value, err := lookup(part.Name)
		if err != nil {
			return "", err
		}
		var last, lastCode token
		for rest := out.String()[settled:]; rest != ""; rest = rest[len(last.text):] {
			last = firstToken(rest, dialect)
			if last.kind != space && last.kind != comment {
				lastCode, settled = last, out.Len()-len(rest)
			}
		}
		text, err := spell(value, part, last, dialect)
		if !last.open && (lastCode.kind == literal || lastCode.kind == escapedLiteral) && part.Style == template.AsValue {
			text = " (" + text + ")" // or the two literals would be read as one, with the first one's escapes
		}
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// spell writes a value to follow a token, which is around it if it is still open.
func spell(value record.Value, part template.Part, last token, dialect connectors.Dialect) (string, error) {
	refuse := func(why string) (string, error) {
		return "", errcode.InvalidVariable.Errorf("${%s} %s", part.Name, why)
	}
	text := value.Text
	if part.Style == template.AsIdent && (!last.open || last.kind != identifier) {
		text = dialect.Quote(text)
	}
	switch {
	case strings.Contains(text, "\x00"):
		return refuse("holds a NUL byte, which SQL text cannot")
	case part.Style == template.AsRaw:
		return text, nil
	case part.Style == template.AsIdent && value.Text == "":
		return refuse("is empty, so it cannot be a name")
	case !last.open && part.Style == template.AsIdent:
		return spaced(text, last), nil
	case !last.open && value.Null:
		return spaced("NULL", last) + " ", nil
	case !last.open:
		text = dialect.Literal(value)
		if text[0] == '-' {
			text = "(" + text + ")" // or a cast after it would come before the minus
		}
		return spaced(text, last) + " ", nil
	case last.kind == comment:
		return " ", nil
	case last.kind == dollarLiteral:
		return refuse("stands inside $$ quotes, where it cannot be kept a value; use ordinary quotes, or ${" + part.Name + ":raw} if you trust it")
	case last.kind == chosenLiteral:
		return refuse("stands inside q'' quotes, where it cannot be kept a value; use ordinary quotes, or ${" + part.Name + ":raw} if you trust it")
	case last.kind == escapedLiteral && (len(last.text)-len(strings.TrimRight(last.text, `\`)))%2 == 1:
		return refuse("follows a backslash, which would change its first character; double the backslash")
	case last.kind == escapedLiteral:
		return strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text), nil
	case last.text[0] == '[' && strings.Contains(text, "]"):
		return refuse("holds a ], which cannot stand inside [brackets]; use ${" + part.Name + ":ident}")
	case last.text[0] == '[':
		return text, nil
	}
	quote := last.text[:1]
	return strings.ReplaceAll(text, quote, quote+quote), nil
}

func spaced(text string, last token) string {
	if last.text == "" || last.kind == space || last.text == "(" || last.text == "." && text[0] == '"' {
		return text
	}
	return " " + text
}
