package sqltext

import (
	"slices"
	"strings"

	"stevedore/connectors"
)

// programVerbs start a statement that runs a stored program or a procedural block.
var programVerbs = []string{"DO", "CALL", "BEGIN", "DECLARE", "EXEC", "EXECUTE"}

// Defined returns the tables and views that a statement creates, alters, renames another to, or SELECTs INTO. The names
// are in lower case, with no schema. callsProgram says that the statement runs a program, which could define any other.
func Defined(statement string, dialect connectors.Dialect) (tables []string, callsProgram bool) {
	code := Code(statement, dialect)
	if len(code) == 0 {
		return nil, false
	}

	add := func(name string) {
		if name != "" {
			tables = append(tables, strings.ToLower(name))
		}
	}

	verb := code[0]
	switch {
	case verb.Is("CREATE"), verb.Is("ALTER"):
		add(definedByDDL(code[1:]))
	case verb.Is("SELECT"):
		add(selectedInto(code[1:]))
	}

	for i := range code {
		if rest, renames := cutKeywords(code[i:], "RENAME", "TO"); renames {
			add(unqualifiedName(rest))
		}
	}

	return tables, slices.ContainsFunc(programVerbs, verb.Is)
}

// definedByDDL skips the modifiers before TABLE or VIEW, such as OR REPLACE and GLOBAL TEMPORARY.
func definedByDDL(code []Token) string {
	for i, token := range code {
		if token.Kind != Word {
			break
		}
		if !token.Is("TABLE") && !token.Is("VIEW") {
			continue
		}

		rest, _ := cutKeywords(code[i+1:], "IF", "NOT", "EXISTS")
		rest, _ = cutKeywords(rest, "IF", "EXISTS")
		return nameAfterOptional("ONLY", rest)
	}

	return ""
}

func selectedInto(code []Token) string {
	at := slices.IndexFunc(code, func(token Token) bool { return token.Is("INTO") })
	if at < 0 {
		return ""
	}
	return nameAfterOptional("TABLE", code[at+1:])
}

// nameAfterOptional takes the keyword itself for the name, if no other follows it.
func nameAfterOptional(keyword string, code []Token) string {
	rest, _ := cutKeywords(code, keyword)
	if name := unqualifiedName(rest); name != "" {
		return name
	}
	return unqualifiedName(code)
}

// unqualifiedName returns the last part of the dotted name with which code starts, or nothing.
func unqualifiedName(code []Token) string {
	for len(code) > 2 && code[0].Name() != "" && code[1].Is(".") {
		code = code[2:]
	}
	if len(code) == 0 {
		return ""
	}
	return code[0].Name()
}

// cutKeywords returns what follows some keywords, or all of code if it does not start with them.
func cutKeywords(code []Token, keywords ...string) (rest []Token, found bool) {
	if len(code) < len(keywords) || !slices.EqualFunc(code[:len(keywords)], keywords, Token.Is) {
		return code, false
	}
	return code[len(keywords):], true
}
