package secret

import (
	"regexp"
	"strings"
)

// keyInSQL finds the cloud keys that COPY and UNLOAD take: after a keyword, or inside CREDENTIALS.
// The SQL may itself stand in JSON or be cut short in a server's error, so quotes may be escaped or missing.
var keyInSQL = regexp.MustCompile(`(?is)(\b(?:secret_access_key|session_token|master_symmetric_key)(?:\s|/\*.*?\*/)*(?:as\s*)?'+)([^']*)` +
	`|(\b(?:aws_secret_access_key|master_symmetric_key)\s*=\s*|(?:;|\bcredentials\s+(?:as\s*)?'+)\s*token=)([^;'\s]*)`)

// mayHoldKey spares most text the regular expression.
func mayHoldKey(text string) bool {
	lower := strings.ToLower(text)
	return strings.Contains(lower, "_key") || strings.Contains(lower, "token")
}

var onlyReferences = regexp.MustCompile(`^(\$\{[^}]*\}|\*+)*$`)

// MaskKeys hides the cloud keys typed into SQL. One that is given as a variable stays as it is.
func MaskKeys(text string) string {
	if !mayHoldKey(text) {
		return text
	}
	return keyInSQL.ReplaceAllStringFunc(text, func(match string) string {
		parts := keyInSQL.FindStringSubmatch(match)
		if onlyReferences.MatchString(parts[2] + parts[4]) {
			return match
		}
		return parts[1] + parts[3] + Mask
	})
}
