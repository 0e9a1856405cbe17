package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"stevedore/components/internal/replystatus"
)

// envelope is what a reply says besides its records. APIs share no names for these things, so the usual ones are tried.
type envelope struct {
	header http.Header
	fields []field
}

// field is a value outside the records. A null has no text.
type field struct {
	path string // with dots, as the reply spells it
	name string // the path in lower case, with only its letters and dots
	parameter
	isList, isHeader bool
}

// namespace is such as the hydra: of hydra:next.
var namespace = regexp.MustCompile(`\w+:`)

func newField(path string, value parameter) field {
	name := strings.Map(func(r rune) rune {
		if r == '.' || unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, namespace.ReplaceAllString(path, ""))
	return field{path: path, name: name, parameter: value}
}

func (f field) String() string { return fmt.Sprintf("%s is %.100s", f.path, f.text) }

// aboutPages is the start of a name that describes the page, and not some other thing, as facets.colour.count would.
const aboutPages = `^((.*\.)?(meta|metadata|paging|pagination|pageinfo|page|pages|info|hits|odata|response|resultinfo)\.|(data|result)\.)?`

var (
	totalName      = regexp.MustCompile(aboutPages + `total(count|results|items|records|elements|size|entries|rows)?$`)
	countName      = regexp.MustCompile(aboutPages + `(count|odatacount|recordcount)$`)
	nextPageName   = regexp.MustCompile(`(^|\.)next(page)?(url)?$`)
	totalPagesName = regexp.MustCompile(aboutPages + `(totalpages|pagecount|numpages|lastpage|pages)$`)
	hasMoreName    = regexp.MustCompile(`(^|\.)(hasmore(results|pages|items)?|hasnext(page)?|more(results|available)?|istruncated)$`)
	ownName        = regexp.MustCompile(aboutPages + `[^.]*$`)
	isLastName     = regexp.MustCompile(`(^|\.)(islast(page)?|last(page)?|done|endofstream)$`)
	nextName       = regexp.MustCompile(`(^|\.)(next(page)?(cursor|token|marker|url|uri|link|offset)?|nextrecordsurl|endcursor|` +
		`(next)?continuation(token)?|scrollid|after(cursor|url)?)(\.(href|url|uri|link|after|cursor|token))?$`)
	// plainCursorName may also be the cursor of the page itself, so it is no sign that there are more.
	plainCursorName = regexp.MustCompile(`(^|\.)(cursor|marker|pagetoken)$`)
	urlStart        = regexp.MustCompile(`^(https?://|/|\?)`)
)

func (e envelope) named(pattern *regexp.Regexp) []field {
	return slices.DeleteFunc(slices.Clone(e.fields), func(f field) bool { return f.isList || !pattern.MatchString(f.name) })
}

func withDots(path string) string {
	return strings.ReplaceAll(strings.TrimPrefix(path, "$."), "/", ".")
}

// at returns the field at a path that the user gave, or one with no text.
func (e envelope) at(path string) field {
	path = withDots(path)
	for _, f := range e.fields {
		if f.path == path && !f.isList {
			return f
		}
	}
	return field{path: path}
}

// failure returns the field that reports an error, if there is one.
func (e envelope) failure() (field, bool) {
	for _, f := range e.fields {
		if replystatus.IsFailure(f.path, f.text) {
			return f, true
		}
	}
	return field{}, false
}

// total returns how many records the whole list has, or -1.
func (e envelope) total() int64 {
	_, ofRange, _ := strings.Cut(e.header.Get("Content-Range"), "/")
	if strings.HasPrefix(e.header.Get("Content-Range"), "bytes") {
		ofRange = ""
	}
	return greatest(e.named(totalName), ofRange, e.header.Get("X-Total-Count"), e.header.Get("X-Total"), e.header.Get("X-WP-Total"))
}

// count is a number of records that may be the list's or only the page's, or -1.
func (e envelope) count() int64 { return greatest(e.named(countName)) }

// hasEmptyNext tells whether the reply has a place for the next page, with nothing in it.
func (e envelope) hasEmptyNext() bool {
	return slices.ContainsFunc(e.named(nextPageName), func(f field) bool { return f.text == "" })
}

// totalPages returns -1 if the reply does not say.
func (e envelope) totalPages() int64 {
	return greatest(e.named(totalPagesName), e.header.Get("X-Total-Pages"), e.header.Get("X-WP-TotalPages"))
}

// greatest is of the whole numbers, since a reply may count both its page and the list. It returns -1 if there is none.
func greatest(fields []field, texts ...string) int64 {
	for _, f := range fields {
		texts = append(texts, f.text)
	}

	found := int64(-1)
	for _, text := range texts {
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			found = max(found, number)
		}
	}
	return found
}

// moreFlag returns the field, such as has_more, that says whether another page follows. It has no path if there is none.
// Any flag can say that one does, but only the page's own that none does.
func (e envelope) moreFlag() (flag field, hasMore bool) {
	for _, f := range e.withHeaders() {
		isTrue, isFalse := f.isTrue(), f.isFalse()
		isHasMore, isLast := hasMoreName.MatchString(f.name), isLastName.MatchString(f.name)
		switch {
		case isHasMore && isTrue, isLast && isFalse, f.flagsMore():
			return f, true
		case (isHasMore && isFalse || isLast && isTrue) && ownName.MatchString(f.name) && !f.isHeader:
			flag = f
		}
	}
	return flag, false
}

// saysIsLast tells whether a flag says that no page follows.
func (e envelope) saysIsLast() bool {
	flag, hasMore := e.moreFlag()
	return flag.path != "" && !hasMore
}

// leadsOn is false for the values by which APIs say that there is no next page.
func (f field) leadsOn() bool {
	return !slices.Contains([]string{"", "false", "true", "0", "-1", "null", "none"}, strings.ToLower(f.text))
}

func (f field) isURL() bool {
	return urlStart.MatchString(f.text) && !strings.HasSuffix(f.name, "cursor") && !strings.HasSuffix(f.name, "token") ||
		strings.Contains(f.text, "?")
}

func (e envelope) nextURLs() []field {
	return slices.DeleteFunc(e.named(nextName), func(f field) bool { return !f.leadsOn() || !f.isURL() })
}

func (e envelope) nextCursors() []field {
	return slices.DeleteFunc(e.named(nextName), func(f field) bool { return !f.leadsOn() || f.isURL() })
}

var (
	link         = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^<"])*)`)
	linkRelation = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))`)
)

// nextLink returns the target of the Link header's rel=next, or nothing.
func (e envelope) nextLink() string {
	for _, match := range link.FindAllStringSubmatch(strings.Join(e.header.Values("Link"), ","), -1) {
		relation := linkRelation.FindStringSubmatch(match[2])
		if relation == nil {
			continue
		}
		if slices.Contains(strings.Fields(strings.ToLower(cmp.Or(relation[1], relation[2]))), "next") {
			return match[1]
		}
	}
	return ""
}

// withHeaders returns the fields, and one more for each header.
func (e envelope) withHeaders() []field {
	fields := slices.Clone(e.fields)
	for _, name := range slices.Sorted(maps.Keys(e.header)) {
		f := newField(name, parameter{text: e.header.Get(name)})
		f.isHeader = true
		fields = append(fields, f)
	}
	return fields
}

// without leaves out the keys and headers that the user has named.
func (e envelope) without(names []string) envelope {
	kept := envelope{header: e.header.Clone(), fields: slices.Clone(e.fields)}
	for _, name := range names {
		kept.header.Del(name)
		kept.fields = slices.DeleteFunc(kept.fields, func(f field) bool { return strings.EqualFold(f.path, name) })
	}
	return kept
}

// hasPlaceFor tells whether the reply has the object that would hold a path, or says that there is none, as with a null.
func (e envelope) hasPlaceFor(path string) bool {
	path = withDots(path)
	parent := field{path: path}.parent()
	return slices.ContainsFunc(e.fields, func(f field) bool {
		return strings.HasPrefix(f.path, parent) || f.text == "" && strings.HasPrefix(parent, f.path+".")
	})
}
