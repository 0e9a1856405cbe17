package secret

import (
	"regexp"
	"strings"
)

// keyInSQL finds the cloud keys that COPY and UNLOAD take: after a keyword, or inside CREDENTIALS.
// The SQL may itself stand in JSON or be cut short in a server's error, so quotes may be escaped or missing.
var keyInSQL = regexp.MustCompile(`(?is)(\b(?:secret_access_key|session_token|master_symmetric_key)(?:\s|/\*.*?\*/)*(?:as\s*)?'+)([^']*)` +
	`|(\b(?:aws_secret_access_key|master_symmetric_key)\s*=\s*|(?:;|\bcredentials\s+(?:as\s*)?'+)\s*token=)([^;'\s]*)` +
	`|\b(?:secret_access_key|session_token|master_symmetric_key)\s+(\$\{[^}]*\})`)

// mayHoldKey spares most text the regular expression.
func mayHoldKey(text string) bool {
	lower := strings.ToLower(text)
	return strings.Contains(lower, "_key") || strings.Contains(lower, "token")
}

var (
	reference      = regexp.MustCompile(`\$\{([^}]*)\}`)
	onlyReferences = regexp.MustCompile(`^(\$\{[^}]*\}|\*)*$`)
)

// MaskTyped hides a secret, unless it is given as a variable.
func MaskTyped(secret string) string {
	if onlyReferences.MatchString(secret) {
		return secret
	}
	return Mask
}

// MaskKeys hides the cloud keys typed into SQL.
func MaskKeys(text string) string {
	if !mayHoldKey(text) {
		return text
	}
	return keyInSQL.ReplaceAllStringFunc(text, func(match string) string {
		parts := keyInSQL.FindStringSubmatch(match)
		if parts[5] != "" {
			return match
		}
		return parts[1] + parts[3] + MaskTyped(parts[2]+parts[4])
	})
}

// TypedKeys returns the cloud keys that are written out in some SQL.
func TypedKeys(text string) (keys []string) {
	if !mayHoldKey(text) {
		return nil
	}
	for _, parts := range keyInSQL.FindAllStringSubmatch(text, -1) {
		if key := parts[2] + parts[4]; !onlyReferences.MatchString(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// KeyVariables returns the variables that some SQL gives as cloud keys, as they stand inside ${...}.
func KeyVariables(text string) (names []string) {
	if !mayHoldKey(text) {
		return nil
	}
	for _, parts := range keyInSQL.FindAllStringSubmatch(text, -1) {
		for _, match := range reference.FindAllStringSubmatch(parts[2]+parts[4]+parts[5], -1) {
			names = append(names, strings.TrimSuffix(match[1], ":raw"))
		}
	}
	return names
}
