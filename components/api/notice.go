package api

import (
	"regexp"
	"slices"

	"stevedore/connectors/errcode"
)

var (
	// noticeName is a key under which a server complains, and textName one that goes with that.
	noticeName = regexp.MustCompile(`^(err(or)?s?( ?(code|message|msg|description))?|fault\w*|exception|note|notice|information|warning)$`)
	textName   = regexp.MustCompile(`^(message|msg|code|status|details?|reason|description|fields)$`)
)

// checkIsNoNotice stops at a page's only record if it has nothing but a server's complaint, as with a limit or an expired login.
func checkIsNoNotice(o *options, p *page, record []byte) error {
	var notice, text string
	hasData := false
	p.eachValue(record, func(name, value []byte) {
		words := wordsOf(string(name))
		if noticeName.MatchString(words) && !slices.Contains(o.IgnoreSigns, string(name)) {
			notice, text = string(name), string(value)
		} else if !textName.MatchString(words) {
			hasData = true
		}
	})
	if notice == "" || hasData {
		return nil
	}

	stop := errcode.UnexpectedReply.Errorf("its only record looks like a message of the server: %s is %.200s. "+
		"If it is data, add %[1]s to ignore_signs", notice, text)
	return errcode.WithAnswers(stop, o.ignoring(notice))
}
