// Package replystatus finds the error that a web API reports in the body of a reply whose HTTP status is a success.
package replystatus

import (
	"regexp"
	"strings"
)

// aboutReply is the start of a path that describes the reply, and not some other thing, as order.status would.
const aboutReply = `^((meta|metadata|status|header|head|response|responseheader|responsestatus)\.)*`

var (
	notLetter   = regexp.MustCompile(`[^\pL.]`)
	errorName   = regexp.MustCompile(aboutReply + `((errors?|fault|exception)(\.|$)|err(or)?(messages?|msg|code|no|description)?$)`)
	successName = regexp.MustCompile(aboutReply + `(ok|(is)?success(ful)?|succeeded)$`)
	statusName  = regexp.MustCompile(aboutReply + `(stat|result|(http|response|result|return)?(status|code|statuscode))$`)
	textName    = regexp.MustCompile(aboutReply + `(messages?|msg|detail|reason|description|note|notice|info|information|warnings?|state)$`)

	noError      = regexp.MustCompile(`(?i)^(0*|false|none|null|ok|success|no.?errors?)$`)
	failedStatus = regexp.MustCompile(`(?i)^([45]\d\d|nok|ko)$|error|fail|denied|invalid|forbidden|unauthori[sz]ed|unavailable|` +
		`expired|exceeded|throttl|limit|time.?d?.?out|partial|incomplete`)
)

func nameOf(path string) string { return notLetter.ReplaceAllString(strings.ToLower(path), "") }

// IsFailure tells whether a value, at a path with dots between its keys, says that the request has failed.
func IsFailure(path, text string) bool {
	name := nameOf(path)
	switch {
	case noError.MatchString(text) && !successName.MatchString(name):
		return false
	case errorName.MatchString(name):
		return true
	case successName.MatchString(name):
		return strings.EqualFold(text, "false") || text == "0"
	}
	return statusName.MatchString(name) && failedStatus.MatchString(text)
}

// IsStatus tells a path at which an API says how the request went, in codes or words that may be its own.
func IsStatus(path string) bool {
	name := nameOf(path)
	return statusName.MatchString(name) || textName.MatchString(name)
}
