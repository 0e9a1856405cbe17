package sqltext

import (
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/expr/template"
)

// Statements binds the variables in a user's SQL, and splits it at its semicolons.
func Statements(sql string, dialect connectors.Dialect, lookup template.Lookup) ([]string, error) {
	sql, err := Bind(sql, dialect, lookup)
	if err != nil {
		return nil, err
	}
	return split(sql, dialect)
}

func split(sql string, dialect connectors.Dialect) (statements []string, err error) {
	for sql != "" {
		if block, rest := firstBlock(sql, dialect); block != "" {
			statements = append(statements, block)
			sql = rest
			continue
		}

		text, words, err := firstStatement(sql, dialect)
		if err == nil {
			err = checkAllowed(words)
		}
		if err != nil {
			return nil, err
		}

		sql = sql[len(text):]
		if len(words) > 0 {
			statements = append(statements, strings.TrimSpace(strings.TrimSuffix(text, ";")))
		}
	}

	return statements, nil
}

// Words returns the keywords, names and symbols of SQL's first statement, in upper case.
// Each literal or quoted name is an empty text.
func Words(sql string, dialect connectors.Dialect) []string {
	_, words, _ := firstStatement(sql, dialect) // Statements reports what is malformed
	return words
}

// firstStatement returns the text up to and with its semicolon, and its words and symbols in upper case.
func firstStatement(sql string, dialect connectors.Dialect) (text string, words []string, err error) {
	depth := 0
	hasBody := false
	end := 0
	for end < len(sql) {
		t := firstToken(sql[end:], dialect)
		end += len(t.Text)
		if t.unclosed && !startsLineComment(t.Text, dialect) {
			return "", nil, errcode.InvalidProperty.Errorf("a quote or comment in the SQL is never closed")
		}
		if t.Text == ";" && depth <= 0 {
			break
		}
		if t.Kind == Comment && dialect.ExecutableComments {
			words = append(words, executedWords(t.Text, dialect)...)
		}
		if t.Kind == Space || t.Kind == Comment {
			continue
		}

		upper := ""
		if t.Kind == Word || t.Kind == Digits || t.Kind == Symbol {
			upper = strings.ToUpper(t.Text)
		}

		followsEnd := hasBody && words[len(words)-1] == "END"
		words = append(words, upper)
		switch upper {
		case "TRIGGER", "FUNCTION", "PROCEDURE":
			hasBody = hasBody || words[0] == "CREATE" && depth == 0
		case "(":
			depth++
		case ")":
			depth--
		case "BEGIN", "CASE":
			if hasBody && !followsEnd {
				depth++
			}
		case "IF", "LOOP", "WHILE", "REPEAT": // these were not counted where they began
			if followsEnd {
				depth++
			}
		case "END":
			if hasBody {
				depth--
			}
		}
	}

	return sql[:end], words, nil
}

var executableComment = regexp.MustCompile(`(?s)^/\*M?!\d*(.*)\*/$`)

func executedWords(comment string, dialect connectors.Dialect) []string {
	if match := executableComment.FindStringSubmatch(comment); match != nil {
		return Words(match[1], dialect)
	}
	return nil
}

var transactionVerbs = []string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE"}

func checkAllowed(words []string) error {
	if len(words) == 0 {
		return nil
	}

	first := words[0]
	preparesTransaction := first == "PREPARE" && slices.Contains(words, "TRANSACTION")
	if slices.Contains(transactionVerbs, first) || preparesTransaction {
		return errcode.InvalidProperty.Errorf(
			`%s is not allowed, because each stage commits whole; to widen that, set the script's transaction to "script"`, first)
	}

	if first == "COPY" && (slices.Contains(words, "STDIN") || slices.Contains(words, "STDOUT")) {
		return errcode.InvalidProperty.Errorf("COPY has no STDIN or STDOUT here; use Read file and Write table")
	}

	return nil
}
