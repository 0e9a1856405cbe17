package api

import (
	"hash/maphash"
	"math"

	"stevedore/connectors/errcode"
	"stevedore/internal/expr/jsonpath"
)

// tally counts the records of a listing, and checks that each comes once.
type tally struct {
	options *pagingOptions
	seed    maphash.Seed

	pages          int64
	received, kept int64
	emptyRun       int // the pages since the last that had a new record

	page, previous, first pageTally
	seenPages             map[uint64]int64 // page numbers, by a digest of their records
	lastRecord            []byte

	// leastTotal and lastTotal are of the totals that pages have stated, or -1.
	leastTotal, lastTotal int64
}

// pageTally is what one page has given.
type pageTally struct {
	received, kept int64
	total, count   int64 // as the page states them, or -1
	// seemsLast says that it names no next page, or has the last number.
	seemsLast bool
	digest    uint64
	records   map[uint64]bool // their digests
}

func newTally(options *pagingOptions) *tally {
	return &tally{options: options, seed: maphash.MakeSeed(), seenPages: map[uint64]int64{}, leastTotal: math.MaxInt64, lastTotal: -1}
}

func (t *tally) beginPage(p *page) {
	t.pages++
	t.previous = t.page
	e := p.envelope
	t.page = pageTally{total: e.total(), count: e.count(), records: map[uint64]bool{}}
	t.page.seemsLast = e.hasEmptyNext() || t.options.Pages == byPage && t.pages == e.totalPages()
}

// take tells whether to keep a record. It is false for one that the page before has given.
func (t *tally) take(raw []byte) bool {
	const mostRemembered = 100_000
	t.page.received++
	if t.options.Pages == onePage {
		t.page.kept++
		return true
	}

	digest := maphash.Bytes(t.seed, raw)
	t.page.digest = maphash.Comparable(t.seed, [2]uint64{t.page.digest, digest})
	t.lastRecord = append(t.lastRecord[:0], raw...)
	if len(t.page.records) < mostRemembered {
		t.page.records[digest] = true
	}

	if t.page.kept == 0 && t.previous.records[digest] && t.isRepeat(raw) {
		return false
	}
	t.page.kept++
	return true
}

// isRepeat tells a record that has moved on to this page, as new ones came before it, from another that has the same values.
func (t *tally) isRepeat(raw []byte) bool {
	if t.lastTotal > t.previous.received && max(t.page.total, t.page.count)-t.lastTotal >= t.page.received {
		return true
	}
	return memberOf(raw, "id") != nil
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
	t.emptyRun++
	if t.page.kept > 0 {
		t.emptyRun = 0
	}
	if t.emptyRun > mostEmptyPages {
		return false, errcode.PagingInDoubt.Errorf("%d pages running are empty, and each names another; check next", mostEmptyPages)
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

func (t *tally) checkTotal() error {
	if !t.options.CheckTotal || t.lastTotal < 0 || t.kept >= t.leastTotal {
		return nil
	}

	advice := "check pages, page_parameter and first_page"
	answers := []errcode.Answer{withoutTotal}
	if t.options.Pages == onePage {
		advice = "set pages to the way in which the API gives the rest"
		answers = []errcode.Answer{pagesAnswers[byPage], pagesAnswers[byOffset], withoutTotal}
	}
	stop := errcode.PagingInDoubt.Errorf("the API says that it has %d records, and %d came; %s, "+
		"or turn off check_total if that is no count of the records", t.leastTotal, t.kept, advice)
	return errcode.WithAnswers(stop, answers...)
}

// isAtEitherEnd tells whether the first page or the last ones had a record.
func (t *tally) isAtEitherEnd(raw []byte) bool {
	digest := maphash.Bytes(t.seed, raw)
	return t.first.records[digest] || t.previous.records[digest] || t.page.records[digest]
}
