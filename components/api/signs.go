package api

import (
	"regexp"
	"slices"
	"strings"
)

// This file tells by the words of a key or a header that a reply is not the whole list. Such a sign can stop a run, but never
// ends its pages, so a wrong guess costs no record.

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	notWord   = regexp.MustCompile(`\PL+`)
)

// wordsOf returns the words of a name, in lower case and with a space between them.
func wordsOf(name string) string {
	spaced := wordStart.ReplaceAllString(namespace.ReplaceAllString(name, ""), "$1 $2")
	return strings.ToLower(strings.TrimSpace(notWord.ReplaceAllString(spaced, " ")))
}

// anyWord returns a pattern for a text that has one of some words.
func anyWord(words string) *regexp.Regexp { return regexp.MustCompile(`\b(` + words + `)\b`) }

var (
	moreWord       = anyWord(`(has)?more|(has)?next(page|link|url)?|continu\w*|(is)?truncated|exceeded|capped|limited`)
	endWord        = regexp.MustCompile(`\b(no ?more( \w+)?|last( page)?|final( page)?|done|completed?|finished|eof|end( of \w+)?)$`)
	incompleteWord = anyWord(`incomplete|partial|partially|timed ?out|timeout|terminated early`)
	failedWord     = regexp.MustCompile(`\b(shards?|partitions?|nodes?) failed$`)
	pointerWord    = anyWord(`cont|\w*(continuation|resumption)\w*|\w*(cursor|token|marker)|bookmark|locator|offset|after|scroll|` +
		`last( \w+)? key|remaining`)
	// otherPointerWord marks one that leads back, or that is for a later run.
	otherPointerWord = anyWord(`prev|previous|before|self|current|first|sync|delta|poll|polling`)
	// otherTopicWord marks a name that is about a login, a quota, a clock or a cache.
	otherTopicWord = anyWord(`csrf|xsrf|auth|authorization|authenticity|access|refresh|session|security|api|request|requests|trace|` +
		`rate|ratelimit|quota|credits?|calls|usage|retry|utc|gmt|tz|timezone|zone|cache|expires?|reset|update|run`)

	countWord = anyWord(`total\w*|count|found|hits|matches|matched`)
	countPart = regexp.MustCompile(`^(total)?(count|found|hits|matches|matched|matching|x|num|number|nb|of|all|size|estimated|available|` +
		`items?|results?|records?|rows?|elements?|entry|entries|docs?|documents?|objects?)?$`)
	notCountWord = anyWord(`shards?|facets?|aggregations?|aggs|stats|statistics|limit|max|price|amount|cost|errors?|warnings?`)
	pageCount    = regexp.MustCompile(`\b((total|num|nb|number of) ?pages?|pages? (count|total)|last page)$`)
)

func (f field) words() string { return wordsOf(f.path) }

func (f field) isTrue() bool {
	return strings.EqualFold(f.text, "true") || strings.EqualFold(f.text, "yes")
}
func (f field) isFalse() bool {
	return strings.EqualFold(f.text, "false") || strings.EqualFold(f.text, "no")
}

// number returns -1 for a value that is no whole number.
func (f field) number() int64 { return greatest(nil, f.text) }

// parent is the path of the object that holds the field, with a dot after it.
func (f field) parent() string { return f.path[:strings.LastIndex(f.path, ".")+1] }

// flagsMore is true of such as "more_records": true and "complete": false.
func (f field) flagsMore() bool {
	if !f.isTrue() && !f.isFalse() || otherTopicWord.MatchString(f.words()) {
		return false
	}

	own := wordsOf(strings.TrimPrefix(f.path, f.parent()))
	if endWord.MatchString(own) {
		return f.isFalse()
	}
	return f.isTrue() && moreWord.MatchString(own)
}

// incompleteFlag returns the field by which the server admits that it has left out records, which no further page would give.
func (e envelope) incompleteFlag() (field, bool) {
	for _, f := range e.withHeaders() {
		if f.isTrue() && incompleteWord.MatchString(f.words()) || f.number() > 0 && failedWord.MatchString(f.words()) {
			return f, true
		}
	}
	return field{}, false
}

// pointer returns a field whose value seems to lead to another page. One that only repeats the request does not.
func (e envelope) pointer(sent request) (field, bool) {
	all := e.withHeaders()
	for _, f := range all {
		words := f.words()
		if !f.leadsOn() || f.isFalse() || otherTopicWord.MatchString(words) || otherPointerWord.MatchString(words) {
			continue
		}

		deniesMore := func(other field) bool {
			isBeside := other.isHeader == f.isHeader && strings.HasPrefix(f.path, other.parent())
			return isBeside && (other.isFalse() || other.text == "") && nextWord.MatchString(other.words())
		}
		isPointer := moreWord.MatchString(words) || pointerWord.MatchString(words)
		if isPointer && !sent.hasValue(f.text) && !slices.ContainsFunc(all, deniesMore) {
			return f, true
		}
	}
	return field{}, false
}

// nextWord is for a field that says, by false or by null, that the cursor or offset beside it is the page's own.
var nextWord = anyWord(`(has)?more|(has)?next`)

// otherTotal returns the greatest count of records under any name, at any depth. It has no path if there is none.
func (e envelope) otherTotal(records string) (total field) {
	// A count may also be named for the records, as order_count is for orders.
	noun := strings.TrimSuffix(wordsOf(records[strings.LastIndexAny(records, "./")+1:]), "s")
	for _, f := range e.withHeaders() {
		if f.number() > total.number() && f.countsRecords(noun) {
			total = f
		}
	}
	return total
}

// countsRecords tells total_items and hits.total.value from total_price and facets.colour.count.
func (f field) countsRecords(noun string) bool {
	if notCountWord.MatchString(f.words()) || otherTopicWord.MatchString(wordsOf(f.parent())) {
		return false
	}

	path := strings.TrimSuffix(f.path, ".value")
	own := wordsOf(path[strings.LastIndex(path, ".")+1:])
	isOther := func(word string) bool {
		return !countPart.MatchString(word) && !slices.Contains(strings.Fields(noun), strings.TrimSuffix(word, "s"))
	}
	return countWord.MatchString(own) && !slices.ContainsFunc(strings.Fields(own), isOther)
}

// laterPages returns a field that counts more pages than have been read.
func (e envelope) laterPages(read int64) (field, bool) {
	for _, f := range e.withHeaders() {
		if f.number() > read && (pageCount.MatchString(f.words()) || totalPagesName.MatchString(f.name)) {
			return f, true
		}
	}
	return field{}, false
}

// sign is what shows that another page follows.
type sign struct {
	name   string // of the key or header; empty if there is no sign
	reason string
	// pages is the value of pages that would read on, and place the property that must then have the name. Either may be empty.
	pages, place string
}

func (e envelope) signOfMore(sent request) sign {
	flag, hasMore := e.moreFlag()
	urls, cursors := e.nextURLs(), e.nextCursors()
	pointer, hasPointer := e.pointer(sent)
	switch {
	case e.saysIsLast():
		return sign{}
	case e.nextLink() != "":
		return sign{name: "Link", reason: "its Link header has rel=next", pages: byLink}
	case len(urls) > 0:
		return sign{name: urls[0].path, reason: urls[0].path + " has a URL", pages: byNextURL}
	case len(cursors) > 0 && cursors[0].isNumber && strings.HasSuffix(cursors[0].name, "page"):
		return sign{name: cursors[0].path, reason: cursors[0].String(), pages: byPage}
	case len(cursors) > 0:
		return sign{name: cursors[0].path, reason: cursors[0].path + " has a value", pages: byCursor}
	case e.header.Get("X-Next-Page") != "":
		return sign{name: "X-Next-Page", reason: "it has the header X-Next-Page", pages: byPage}
	case hasMore:
		return sign{name: flag.path, reason: flag.String()}
	case hasPointer:
		return pointer.asSign()
	}
	return sign{}
}

// asSign quotes no value, since a token may be a secret.
func (f field) asSign() sign {
	s := sign{name: f.path, reason: f.path + " has a value", pages: byCursor, place: "next"}
	if f.isHeader {
		s.reason = "the header " + s.reason
		s.place = "next_header"
	}

	switch {
	case f.isList, f.number() >= 0: // which kind of paging it belongs to is not known
		s.pages, s.place = "", ""
	case f.isURL():
		s.pages = byNextURL
	}
	return s
}
