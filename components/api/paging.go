package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
)

// pager works out the request for each page of a listing.
type pager struct {
	options *pagingOptions
	first   request // with the page size, and no page's own parameter
	request request // for the page to read now
}

func newPager(options *pagingOptions, first request) (p *pager, err error) {
	if options.PageSize > 0 && options.Pages != onePage {
		first, err = first.with(options.sizeParameter(), numberParameter(options.PageSize))
		if err != nil {
			return nil, err
		}
	}

	p = &pager{options: options, first: first, request: first}
	if options.countsPages() {
		p.request, err = p.numbered(options.firstNumber())
	}
	return p, err
}

// numbered returns the request for a page number or an offset.
func (p *pager) numbered(number int64) (request, error) {
	return p.first.with(cmp.Or(p.options.PageParameter, p.options.Pages), numberParameter(number))
}

// advance turns to the page after the one that was just counted, and tells whether there is one.
func (p *pager) advance(current *page, t *tally) (hasNext bool, err error) {
	if p.options.countsPages() {
		return p.advanceByCount(current, t)
	}

	next, err := p.findNext(current, t)
	if err != nil {
		return false, err
	}
	hasNext = next.leadsOn() || p.options.NextKey != "" && next.text != "" // an id may well be 0
	if !hasNext || current.envelope.saysIsLast() && p.options.Pages != byLink {
		return false, p.checkIsLast(current, t)
	}

	before := p.request
	p.request, err = p.follow(current, next)
	if err != nil || p.request.String() != before.String() {
		return true, err
	}

	// An API that can be polled gives its cursor again when there is nothing new.
	_, hasMore := current.envelope.moreFlag()
	if t.page.kept == 0 && !hasMore {
		return false, nil
	}
	return false, errcode.PagingInDoubt.Errorf("%s leads to this same page again; check next and page_parameter", next.path)
}

// advanceByCount goes on until a page is empty or says that it is the last. A short one proves nothing, since servers cap the size.
func (p *pager) advanceByCount(current *page, t *tally) (hasNext bool, err error) {
	_, hasMore := current.envelope.moreFlag()
	if current.envelope.saysIsLast() || t.page.seemsLast && t.matchesTotal() && !hasMore {
		return false, nil
	}

	if t.page.received == 0 {
		mayHaveMore := hasMore || t.pages < current.envelope.totalPages()
		if !mayHaveMore {
			return false, nil
		}
		if p.options.Pages == byOffset {
			return false, errcode.PagingInDoubt.Errorf("it is empty and says that more follow, so the next offset is not known")
		}
	}

	step := t.pages
	if p.options.Pages == byOffset {
		step = t.received
	}
	p.request, err = p.numbered(p.options.firstNumber() + step)
	return true, err
}

// findNext returns the URL or cursor of the next page. It has no text if there is none.
func (p *pager) findNext(current *page, t *tally) (field, error) {
	o, e := p.options, current.envelope
	switch {
	case o.Pages == onePage:
		return field{}, nil
	case o.Pages == byLink:
		return newField("the Link header", parameter{text: e.nextLink()}), nil
	case o.NextHeader != "":
		return newField(o.NextHeader, parameter{text: e.header.Get(o.NextHeader)}), nil
	case o.NextKey != "" && o.Pages == byCursor:
		return p.cursorOfLastRecord(t)
	case o.Next != "":
		return e.at(o.Next), nil
	case o.Pages == byNextURL:
		return onlyOne(e.nextURLs())
	case len(e.nextCursors()) > 0:
		return onlyOne(e.nextCursors())
	case e.at(o.PageParameter).leadsOn() && e.at(o.PageParameter).number() < 0: // a number would be the page's own offset
		return e.at(o.PageParameter), nil
	}
	return onlyOne(e.named(plainCursorName))
}

func onlyOne(candidates []field) (field, error) {
	if len(candidates) == 0 {
		return field{}, nil
	}

	first := candidates[0]
	at := slices.IndexFunc(candidates, func(other field) bool { return other.text != first.text })
	if at < 0 {
		return first, nil
	}

	other := candidates[at]
	stop := errcode.PagingInDoubt.Errorf("both %s and %s may lead to the next page; set next to one of them", first.path, other.path)
	return field{}, errcode.WithAnswers(stop,
		errcode.PropertyAnswer("Go by "+first.path, "next", first.path), errcode.PropertyAnswer("Go by "+other.path, "next", other.path))
}

func (p *pager) cursorOfLastRecord(t *tally) (field, error) {
	if t.page.received == 0 {
		return field{}, nil
	}

	key := p.options.NextKey
	value := memberOf(t.lastRecord, strings.Split(key, ".")...)
	if value == nil || string(value) == "null" {
		return field{}, errcode.PagingInDoubt.Errorf("its last record has no value for %q; check next_key", key)
	}

	cursor := parameter{text: string(value), isNumber: value[0] != '"'}
	if !cursor.isNumber {
		_ = json.Unmarshal(value, &cursor.text) // memberOf has checked it
	}
	return newField(key, cursor), nil
}

// tokenName finds the parameter in a name such as nextPageToken or next_page_token.
var tokenName = regexp.MustCompile(`(?:^|\.)next(?:P|_p)(age_?[Tt]oken)$`)

func (p *pager) follow(current *page, next field) (request, error) {
	if p.options.Pages == byCursor {
		usual := "cursor"
		if match := tokenName.FindStringSubmatch(next.path); match != nil {
			usual = "p" + match[1]
		}
		return p.first.with(cmp.Or(p.options.PageParameter, usual), next.parameter)
	}

	address, err := current.URL.Parse(next.text)
	if err != nil {
		return request{}, errcode.PagingInDoubt.Errorf("%s is no URL; check next, or set pages to cursor", next.path)
	}
	r := p.first
	r.URL = address
	return r, nil
}

var pagesAnswers = map[string]errcode.Answer{
	byLink:    errcode.PropertyAnswer("Follow the Link header", "pages", byLink),
	byNextURL: errcode.PropertyAnswer("Follow the next URL", "pages", byNextURL),
	byCursor:  errcode.PropertyAnswer("Page by the cursor", "pages", byCursor),
	byPage:    errcode.PropertyAnswer("Page by number", "pages", byPage),
	byOffset:  errcode.PropertyAnswer("Page by offset", "pages", byOffset),
}

// checkIsLast stops at a page that seems to have a next one, although the chosen paging finds none.
func (p *pager) checkIsLast(current *page, t *tally) error {
	e := current.envelope
	found := e.signOfMore(p.request)
	if count, hasLater := e.laterPages(t.pages); found.name == "" && hasLater && p.options.CheckTotal {
		found = sign{name: count.path, reason: count.String(), pages: byPage}
	}

	// Many APIs leave a link or a cursor on their last page. Those are no sign once another has led this far.
	_, hasMore := e.moreFlag()
	switch {
	case t.pages > 1 && !hasMore:
		return nil
	case found.name != "":
		return p.errMorePages(found)
	}
	return p.checkPlaceOfNext(current, t)
}

func (p *pager) errMorePages(found sign) error {
	var answers []errcode.Answer
	advice := "set pages to the way in which the API gives them"
	switch {
	case found.place != "":
		advice = fmt.Sprintf("set pages to %s and %s to %s", found.pages, found.place, found.name)
		properties := map[string]string{"pages": found.pages, found.place: found.name}
		answers = append(answers, errcode.Answer{Label: "Go by " + found.name, Properties: properties})
	case found.pages != "" && found.pages != p.options.Pages:
		advice = "set pages to " + found.pages
		answers = append(answers, pagesAnswers[found.pages])
	case p.options.Pages != onePage:
		advice = "check pages, and say where the URL or cursor is with next, next_header or next_key"
	}

	stop := errcode.PagingInDoubt.Errorf("more pages follow, since %s; %s, or set max_pages to leave them out. "+
		"If it means something else, add %s to ignore_signs", found.reason, advice, found.name)
	answers = append(answers, errcode.PropertyAnswer("Read only the first page", "max_pages", "1"), p.options.ignoring(found.name))
	return errcode.WithAnswers(stop, answers...)
}

// checkPlaceOfNext stops if the only page lacks even the object that should hold next, since a misspelt path would look the same.
func (p *pager) checkPlaceOfNext(current *page, t *tally) error {
	o, e := p.options, current.envelope
	usesNext := o.Next != "" && (o.Pages == byCursor || o.Pages == byNextURL)
	isWhole := t.page.received == 0 || e.saysIsLast() || t.matchesTotal()
	hasNoPlace := current.shape == jsonArray && o.Next == "" && o.NextKey == "" && o.NextHeader == ""
	if hasNoPlace && (o.Pages == byCursor || o.Pages == byNextURL) && !isWhole && !o.NextOptional {
		stop := errcode.PagingInDoubt.Errorf("it has nothing beside its records that could lead to a next page; " +
			"set next_key or next_header, or turn on next_optional if a last page is like that")
		return errcode.WithAnswers(stop, errcode.PropertyAnswer("A last page is like that", "next_optional", "true"))
	}

	isBesideRecords := strings.HasPrefix(current.records, field{path: withDots(o.Next)}.parent())
	if !usesNext || isWhole || o.NextOptional || isBesideRecords || e.hasPlaceFor(o.Next) {
		return nil
	}

	stop := errcode.PagingInDoubt.Errorf("it has no place such as %q; check next, "+
		"or turn on next_optional if a last page leaves it out", o.Next)
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("A last page leaves it out", "next_optional", "true"))
}
