package api

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"

	"stevedore/connectors/errcode"
	"stevedore/internal/expr/jsonpath"
)

// tally counts the records of a listing, and checks that each comes once.
type tally struct {
	options *pagingOptions
	seed    maphash.Seed
	keys    *recordKeys

	pages          int64
	received, kept int64
	repeatedKeys   int64 // the records that were kept, although an earlier page had their key
	emptyRun       int   // the pages since the last that had a new record

	page, previous, first pageTally
	seenPages             map[uint64]int64 // page numbers, by a digest of their records
	lastRecord            []byte
	// overlaps says that the second page began with the first one's last record, which had no key to show whether it is the same.
	overlaps bool

	// leastTotal and lastTotal are of the totals that pages have stated, or -1.
	leastTotal, lastTotal int64
	// otherTotal is the least that pages have stated under a name which is not a usual one. It proves no end.
	otherTotal field
}

// pageTally is what one page has given.
type pageTally struct {
	received, kept int64
	repeatedKeys   int64
	total, count   int64 // as the page states them, or -1
	otherTotal     field
	// seemsLast says that it names no next page, or has the last number.
	seemsLast bool
	digest    uint64
	records   map[uint64]bool // their digests
}

func newTally(o *options) *tally {
	return &tally{
		options: &o.pagingOptions, seed: maphash.MakeSeed(), keys: newRecordKeys(o),
		seenPages: map[uint64]int64{}, leastTotal: math.MaxInt64, lastTotal: -1,
	}
}

func (t *tally) beginPage(p *page) {
	t.pages++
	t.previous = t.page
	e := p.envelope
	t.page = pageTally{total: e.total(), count: e.count(), otherTotal: e.otherTotal(p.records), records: map[uint64]bool{}}
	t.page.seemsLast = e.hasEmptyNext() || t.options.Pages == byPage && t.pages == e.totalPages()
}

// take tells whether to keep a record. It is false for one that the page before has given.
func (t *tally) take(p *page, raw []byte) bool {
	const mostRemembered = 100_000
	t.page.received++
	if t.options.Pages == onePage {
		t.page.kept++
		return true
	}

	digest := maphash.Bytes(t.seed, raw)
	t.page.digest = maphash.Comparable(t.seed, [2]uint64{t.page.digest, digest})
	followsItself := t.page.received == 1 && bytes.Equal(raw, t.lastRecord)
	t.lastRecord = append(t.lastRecord[:0], raw...)
	if len(t.page.records) < mostRemembered {
		t.page.records[digest] = true
	}

	key, hasKey := t.keys.of(p, raw)
	if t.page.kept == 0 && t.previous.records[digest] && (hasKey || t.hasGrown()) {
		return false
	}

	if followsItself && !hasKey && t.pages == 2 {
		t.overlaps = true
	}
	if hasKey && t.keys.add(key, t.pages) {
		t.page.repeatedKeys++
	}
	t.page.kept++
	return true
}

// hasGrown tells whether enough new records have come to push the present one on to this page.
func (t *tally) hasGrown() bool {
	return t.lastTotal > t.previous.received && max(t.page.total, t.page.count)-t.lastTotal >= t.page.received
}

// memberOf returns a JSON record's value for a key, or nil.
func memberOf(raw []byte, keys ...string) []byte {
	var reader jsonpath.Reader
	value, err := reader.Parse(raw)
	for _, key := range keys {
		if err != nil || value == nil {
			return nil
		}
		value, err = reader.Member(value, key)
	}
	return value
}

// endPage tells whether the page only repeats the last, as some servers answer past the end.
func (t *tally) endPage() (isPastEnd bool, err error) {
	const mostEmptyPages, mostRemembered = 100, 100_000
	if earlier := t.seenPages[t.page.digest]; earlier > 0 && t.page.received > 0 {
		if t.options.countsPages() && (t.previous.seemsLast || t.matchesTotal()) {
			return true, nil
		}
		return false, errcode.PagingInDoubt.Errorf("it has the same records as page %d, so the API does not go by this paging; "+
			"check pages and page_parameter", earlier)
	}

	if len(t.seenPages) == mostRemembered { // a loop comes round again
		clear(t.seenPages)
	}
	t.seenPages[t.page.digest] = t.pages
	if t.pages == 1 {
		t.first = t.page
	}

	t.received += t.page.received
	t.kept += t.page.kept
	t.repeatedKeys += t.page.repeatedKeys
	t.emptyRun++
	if t.page.kept > 0 {
		t.emptyRun = 0
	}
	if t.emptyRun > mostEmptyPages {
		return false, errcode.PagingInDoubt.Errorf("%d pages running are empty, and each names another; check next", mostEmptyPages)
	}

	other := t.page.otherTotal
	if other.number() > t.page.received && (t.otherTotal.path == "" || other.number() < t.otherTotal.number()) {
		t.otherTotal = other
	}
	return false, t.noteTotal()
}

var withoutTotal = errcode.PropertyAnswer("Do not check the total", "check_total", "false")

// noteTotal ignores a total that may count only the page's own records.
func (t *tally) noteTotal() error {
	total := t.page.total
	if t.page.count > t.page.received {
		total = max(total, t.page.count)
	}
	if total <= t.page.received && t.pages > 1 || total < 0 {
		return nil
	}

	hasShrunk := total < t.lastTotal && t.page.received > 0
	if hasShrunk && t.options.countsPages() && t.options.CheckTotal {
		stop := errcode.PagingInDoubt.Errorf("the total fell from %d to %d while the pages were read, so records may have moved back "+
			"to a page that was done. Run again, or use a cursor if the API has one; "+
			"to take the risk, turn off check_total", t.lastTotal, total)
		return errcode.WithAnswers(stop, withoutTotal)
	}

	t.lastTotal = total
	t.leastTotal = min(t.leastTotal, total)
	return nil
}

// matchesTotal tells whether the API has stated a total, and just so many records have come.
func (t *tally) matchesTotal() bool { return t.lastTotal == t.kept }

// repeats is how many records have come a second time, as far as their keys can tell.
func (t *tally) repeats() int64 {
	if t.keys.isNotUnique {
		return 0
	}
	return t.repeatedKeys
}

func (t *tally) checkTotal() error {
	came := t.kept - t.repeats()
	var stated, wayOn string
	var answer errcode.Answer
	switch {
	case !t.options.CheckTotal:
		return nil
	case t.lastTotal >= 0 && came < t.leastTotal:
		stated = fmt.Sprintf("%d records", t.leastTotal)
		wayOn = "turn off check_total"
		answer = withoutTotal
	case came < t.otherTotal.number():
		stated = fmt.Sprintf("%d records (%s)", t.otherTotal.number(), t.otherTotal.path)
		wayOn = "add " + t.otherTotal.path + " to ignore_signs"
		answer = t.options.ignoring(t.otherTotal.path)
	default:
		return nil
	}

	advice := "check pages, page_parameter and first_page"
	answers := []errcode.Answer{answer}
	switch {
	case t.repeats() > 0:
		advice = "others came twice, so " + movedAdvice
	case t.options.Pages == onePage:
		advice = "set pages to the way in which the API gives the rest"
		answers = []errcode.Answer{pagesAnswers[byPage], pagesAnswers[byOffset], answer}
	}
	stop := errcode.PagingInDoubt.Errorf("the API says that it has %s, and %d came; %s, or %s if that is no count of the records",
		stated, came, advice, wayOn)
	return errcode.WithAnswers(stop, answers...)
}

const movedAdvice = "the list has changed while it was read. Run again, ask for a fixed order, " +
	"set key to the columns that identify a record"

// checkNoneMoved stops if a record has come again on a later numbered page, since those in between have then moved back, past a request.
func (t *tally) checkNoneMoved() error {
	if t.repeats() == 0 || !t.options.countsPages() || !t.options.CheckTotal {
		return nil
	}
	stop := errcode.PagingInDoubt.Errorf("records have come twice (%d), and others may be missing: %s, "+
		"or turn off check_total to take the risk", t.repeats(), movedAdvice)
	return errcode.WithAnswers(stop, withoutTotal)
}

// checkFirstOffset finds an API whose offsets count from 1.
func (t *tally) checkFirstOffset() error {
	if !t.overlaps || t.options.Pages != byOffset || t.options.FirstPage != nil || t.matchesTotal() {
		return nil
	}
	stop := errcode.PagingInDoubt.Errorf("the second page begins with the last record of the first, " +
		"so the API seems to count its offsets from 1; set first_page to 1 or 0")
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("Start with the offset 1", "first_page", "1"))
}

// isAtEitherEnd tells whether the first page or the last ones had a record.
func (t *tally) isAtEitherEnd(raw []byte) bool {
	digest := maphash.Bytes(t.seed, raw)
	return t.first.records[digest] || t.previous.records[digest] || t.page.records[digest]
}
