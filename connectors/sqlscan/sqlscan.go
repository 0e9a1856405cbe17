// Package sqlscan lets a connector see what kind of statement Exec has been given, with the lexer that split the user's SQL.
// A connector needs that where some statements commit by themselves, or must take another call of its driver.
package sqlscan

import (
	"slices"

	"stevedore/connectors"
	"stevedore/internal/sqltext"
)

// Statement is what Scan finds.
type Statement struct {
	// Verb is the first of the Words, such as "SELECT" or "(". It is empty if there is none.
	Verb string
	// Words are the keywords, plain names and symbols, in upper case. Each literal or quoted name is an empty text.
	Words []string
}

// Scan reads one statement by a dialect's lexical flags. It skips comments.
func Scan(statement string, dialect connectors.Dialect) Statement {
	words := sqltext.Words(statement, dialect)
	if len(words) == 0 {
		return Statement{}
	}
	return Statement{Verb: words[0], Words: words}
}

// Has tells whether a word, which is given in upper case, is among the Words.
func (s Statement) Has(word string) bool { return slices.Contains(s.Words, word) }
