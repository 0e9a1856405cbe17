package vertica

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/sqltext"
)

// outerOrder repeats a query's ORDER BY, since a cluster need not keep the order of a subquery. It can
// do so only if each key is the name or number of a column of the result.
func outerOrder(query string, columns []resultColumn) string {
	rest := finalOrderKeys(query)
	var keys []string
	for len(rest) > 0 {
		number := columnNumber(rest[0], columns)
		if number == 0 {
			return ""
		}

		key := fmt.Sprint("exact.c", number)
		rest = rest[1:]

		if len(rest) > 0 && (rest[0].Is("ASC") || rest[0].Is("DESC")) {
			key += " " + rest[0].Text
			rest = rest[1:]
		}

		keys = append(keys, key)

		if len(rest) == 0 {
			return " ORDER BY " + strings.Join(keys, ", ")
		}
		if !rest[0].Is(",") {
			return ""
		}

		rest = rest[1:]
	}

	return ""
}

// finalOrderKeys returns what follows a query's last ORDER BY, without a closing LIMIT or OFFSET.
func finalOrderKeys(query string) []sqltext.Token {
	code := sqltext.Code(query, dialect)
	for len(code) >= 2 {
		keyword := code[len(code)-2]
		amount := code[len(code)-1]
		isAmount := amount.Kind == sqltext.Digits || amount.Kind == sqltext.Word
		if !isAmount || !keyword.Is("LIMIT") && !keyword.Is("OFFSET") {
			break
		}
		code = code[:len(code)-2]
	}

	for i := len(code) - 2; i >= 0; i-- {
		if code[i].Is("ORDER") && code[i+1].Is("BY") {
			return code[i+2:]
		}
	}

	return nil
}

// columnNumber returns the position, from 1, of the column that a sort key names or numbers, or 0.
func columnNumber(key sqltext.Token, columns []resultColumn) int {
	if number, err := strconv.Atoi(key.Text); err == nil {
		return number
	}

	name := connectors.FoldASCII(key.Name())
	if name == "" {
		return 0
	}
	return 1 + slices.IndexFunc(columns, func(c resultColumn) bool { return connectors.FoldASCII(c.Name) == name })
}
