package secret

import "regexp"

// Unlike a variable's name, this cannot be overruled. So it leaves out such as sort_key and page_token.
var credentialName = regexp.MustCompile(`(?i)^(x[-_])?((proxy-)?authorization|cookie|password|token|sig|` +
	`([\w-]*[-_])?(api|subscription|access|secret)[-_]?key|([\w-]*[-_])?(api|access|auth|private)[-_]?token|(client[-_]?)?secret)$`)

// IsCredentialName tells whether an HTTP header or query parameter is one that carries a login.
func IsCredentialName(name string) bool { return credentialName.MatchString(name) }
