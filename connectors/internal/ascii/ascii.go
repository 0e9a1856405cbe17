// Package ascii folds names as the databases do that ignore the case of ASCII letters, even in quotes, and of no others.
package ascii

import "strings"

// Lower leaves every other letter as it is.
func Lower(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}
