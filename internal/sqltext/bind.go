package sqltext

import (
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// Bind replaces each ${...} with its value, escaped for where it stands. Only ${name:raw} can become SQL.
func Bind(sql string, dialect connectors.Dialect, lookup template.Lookup) (string, error) {
	parts, err := template.Parse(sql)
	if err != nil {
		return "", err
	}
	return bind(parts, dialect, lookup, nil)
}

// bind takes each ${row.column} from row, unless that is nil.
func bind(parts []template.Part, dialect connectors.Dialect, variables, row template.Lookup) (string, error) {
	var out strings.Builder
	settled := 0 // the tokens before this cannot grow
	for _, part := range parts {
		out.WriteString(part.Text)
		if part.Name == "" {
			continue
		}

		lookup, name := variables, part.Name
		column, isOfRow := part.RowColumn()
		isOfRow = isOfRow && row != nil
		if isOfRow {
			lookup, name = row, column
		}

		value, err := lookup(name)
		if err != nil {
			return "", err
		}

		var last, lastCode Token
		for rest := out.String()[settled:]; rest != ""; rest = rest[len(last.Text):] {
			last = firstToken(rest, dialect)
			if last.Kind != Space && last.Kind != Comment {
				lastCode = last
				settled = out.Len() - len(rest)
			}
		}

		if isOfRow && value.Null && last.unclosed && last.Kind != Comment {
			return "", errcode.InvalidVariable.Errorf(
				"${%s} is NULL, which inside quotes would become an empty text; write it outside the quotes", part.Name)
		}

		text, err := formatValue(value, part, last, dialect)
		if err != nil {
			return "", err
		}

		followsLiteral := !last.unclosed && (lastCode.Kind == Literal || lastCode.Kind == EscapedLiteral)
		if followsLiteral && part.Style == template.AsValue {
			text = " (" + text + ")" // or the two literals would be read as one, with the first one's escapes
		}

		out.WriteString(text)
	}

	return out.String(), nil
}

// formatValue returns the SQL for a value that follows a token, or stands inside it if that is unclosed.
func formatValue(value record.Value, part template.Part, last Token, dialect connectors.Dialect) (string, error) {
	refuse := func(why string) (string, error) {
		return "", errcode.InvalidVariable.Errorf("${%s} %s", part.Name, why)
	}
	text := value.Text
	if part.Style == template.AsIdent && (!last.unclosed || last.Kind != Identifier) {
		text = dialect.Quote(text)
	}

	switch {
	case strings.Contains(text, "\x00"):
		return refuse("holds a NUL byte, which SQL text cannot")
	case part.Style == template.AsRaw:
		return text, nil
	case part.Style == template.AsIdent && value.Text == "":
		return refuse("is empty, so it cannot be a name")
	case !last.unclosed && part.Style == template.AsIdent && last.Text == ".":
		return text, nil
	case !last.unclosed && part.Style == template.AsIdent:
		return spaced(text, last), nil
	case !last.unclosed && value.Null:
		return spaced("NULL", last) + " ", nil
	case !last.unclosed:
		text = dialect.Literal(value)
		if text[0] == '-' {
			text = "(" + text + ")" // or a cast after it would come before the minus
		}
		return spaced(text, last) + " ", nil
	case last.Kind == Comment:
		return " ", nil
	case last.Kind == DollarLiteral:
		return refuse("stands inside $$ quotes, where it cannot be kept a value; use ordinary quotes, or ${" +
			part.Name + ":raw} if you trust it")
	case last.Kind == AlternativeLiteral:
		return refuse("stands inside q'' quotes, where it cannot be kept a value; use ordinary quotes, or ${" +
			part.Name + ":raw} if you trust it")
	case last.Kind == EscapedLiteral && endsInEscape(last.Text):
		return refuse("follows a backslash, which would change its first character; double the backslash")
	case last.Kind == EscapedLiteral && last.Text[0] == '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `""`).Replace(text), nil
	case last.Kind == EscapedLiteral:
		return strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text), nil
	case last.Text[0] == '[' && strings.Contains(text, "]"):
		return refuse("holds a ], which cannot stand inside [brackets]; use ${" + part.Name + ":ident}")
	case last.Text[0] == '[':
		return text, nil
	}

	quote := last.Text[:1]
	return strings.ReplaceAll(text, quote, quote+quote), nil
}

func spaced(text string, last Token) string {
	if last.Text == "" || last.Kind == Space || last.Text == "(" {
		return text
	}
	return " " + text
}

func endsInEscape(text string) bool {
	backslashes := len(text) - len(strings.TrimRight(text, `\`))
	return backslashes%2 == 1
}
