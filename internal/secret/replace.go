package secret

import (
	"regexp"
	"strings"
)

var keyword = regexp.MustCompile(`\w*(?:_key|token)`)

// ReplaceKeys puts other text in the place of each cloud key that MaskKeys would hide. The keyword is in lower case.
func ReplaceKeys(text string, replace func(keyword, key string) string) string {
	return keyInSQL.ReplaceAllStringFunc(text, func(match string) string {
		parts := keyInSQL.FindStringSubmatch(match)
		before, key := parts[1]+parts[3], parts[2]+parts[4]
		if MaskTyped(key) == key {
			return match
		}
		return before + replace(keyword.FindString(strings.ToLower(before)), key)
	})
}
