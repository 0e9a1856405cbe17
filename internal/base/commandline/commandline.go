// Package commandline shows a program and its arguments to a person.
package commandline

import (
	"regexp"
	"strconv"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./${}-]+$`)

// Quote puts a word in quotes unless it is plain, so that its ends can be seen. A character that does not show is escaped.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}

// Join puts quoted words on one line. It is for reading, and not for a shell.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
