package api

import (
	"regexp"

	"stevedore/components/internal/replystatus"
	"stevedore/connectors/errcode"
)

// This file tells a later page that is empty from an error with the status 200, since either would end the pages.

// The shapes of a page, as a message names them. That of XML is its root element.
const (
	noBody      = "empty"
	jsonNull    = "null"
	jsonArray   = "an array"
	jsonObject  = "an object"
	emptyObject = "an empty object"
	textLines   = "lines of text"
)

// checkEmptyPage takes a page with no record, and the one before it.
func checkEmptyPage(o *options, p, previous *page) error {
	if status, hasChanged := changedStatus(p.envelope, previous.envelope); hasChanged {
		stop := p.unexpected("it has no record, and unlike on the page before, %s, so it may be an error; "+
			"if the API ends its pages so, add %s to ignore_signs", status, status.path)
		return errcode.WithAnswers(stop, o.ignoring(status.path))
	}

	// A server may write an empty list as null, or send no body. It does neither after it has said that more follow.
	isAlike := p.shape == previous.shape || p.shape == noBody || p.shape == jsonNull && previous.shape == jsonArray
	flag, hasMore := previous.envelope.moreFlag()
	breaksPromise := hasMore && (p.lacksRecords || p.shape == noBody) && !p.envelope.saysIsLast()

	const advice = "so it may be an error; if the API ends its pages so, turn on records_optional"
	var stop error
	switch {
	case o.RecordsOptional:
		return nil
	case breaksPromise:
		stop = p.unexpected("it has no list of records, although on the page before %s, "+advice, flag)
	case !isAlike:
		stop = p.unexpected("it is %s, and the page before was %s, "+advice, p.shape, previous.shape)
	default:
		return nil
	}
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("That is the end of the pages", "records_optional", "true"))
}

var (
	saysNoRecords = regexp.MustCompile(`(?i)^(no|zero)[ _](more[ _])?(data|records?|results?|items?|rows?)([ _](found|available))?\W*$`)
	saysSuccess   = regexp.MustCompile(`(?i)^(|20[04]|ok|success|succeeded|done|complete|completed)$`)
)

// changedStatus returns a code or a message that the page before did not have.
func changedStatus(now, before envelope) (field, bool) {
	for _, f := range now.fields {
		isHarmless := saysSuccess.MatchString(f.text) || saysNoRecords.MatchString(f.text)
		if replystatus.IsStatus(f.path) && !f.isList && !isHarmless && f.text != before.at(f.path).text {
			return f, true
		}
	}
	return field{}, false
}
