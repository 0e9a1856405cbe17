package secret

import (
	"regexp"
	"strings"
)

// Unlike a variable's name, this cannot be overruled. So it leaves out such as sort_key and page_token.
var credentialName = regexp.MustCompile(`(?i)^(x[-_])?((proxy-)?authorization|cookie|password|token|sig|` +
	`([\w-]*[-_])?(api|subscription|access|secret)[-_]?key|([\w-]*[-_])?(api|access|auth|private)[-_]?token|(client[-_]?)?secret)$`)

// IsCredentialName tells whether an HTTP header or query parameter is one that carries a login.
func IsCredentialName(name string) bool { return credentialName.MatchString(name) }

// queryKey takes only the names that can mean nothing else, since it is looked for in any text.
var queryKey = regexp.MustCompile(`(?i)[?&](api[-_]?key|access_token|client_secret)=([^\s&#'"]*)`)

func queryKeys(text string) (keys []key) {
	for _, match := range queryKey.FindAllStringSubmatchIndex(text, -1) {
		keys = append(keys, plainKey(text, match[4], match[5], strings.ToLower(text[match[2]:match[3]])))
	}
	return keys
}
