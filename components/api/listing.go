package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// A preview ends with so many pages or records.
const previewPages, previewRecords = 3, 1000

// fetcher puts the records of a step's requests into one file.
type fetcher struct {
	node    builtinapi.Node
	options *options
	caller  caller
	pages   pageReader
	file    *recordFile
	// wrap, if set, changes each record on its way into the file.
	wrap func(raw []byte) ([]byte, error)

	requests, records, repeats int64
	lastLogged                 time.Time
	// hasTriedPageZero keeps a step with input rows from asking for each.
	hasTriedPageZero bool
}

func newFetcher(node components.Node, o *options, isPerRow bool) (*fetcher, error) {
	file, err := newRecordFile()
	if err != nil {
		return nil, err
	}

	host := builtinapi.Of(node)
	return &fetcher{
		node: host, options: o, file: file, lastLogged: time.Now(),
		caller: caller{node: host, options: &o.requestOptions}, pages: pageReader{options: o, isPerRow: isPerRow},
	}, nil
}

// fetch reads all the pages of a request, and returns how many records they had. After an error it keeps none of them.
func (f *fetcher) fetch(ctx context.Context, first request, inputRow int64) (records int64, err error) {
	start := f.file.end()
	l := &listing{fetcher: f, inputRow: inputRow, tally: newTally(f.options)}
	l.pager, err = newPager(&f.options.pagingOptions, first)
	if err == nil {
		err = l.readAll(ctx)
	}
	if err != nil {
		return 0, cmp.Or(f.file.rewind(start), err)
	}

	f.records += l.tally.kept
	f.repeats += l.tally.received - l.tally.kept
	return l.tally.kept, nil
}

func (f *fetcher) getPage(ctx context.Context, r request, number int64) (*page, error) {
	f.requests++
	if time.Since(f.lastLogged) > 30*time.Second {
		f.lastLogged = time.Now()
		f.node.Log(slog.LevelInfo, "still fetching, with request "+humanize.Comma(f.requests))
	}

	reply, err := f.caller.call(ctx, r)
	if err != nil && number > 1 {
		return nil, fmt.Errorf("page %d: %w", number, err)
	}
	if err != nil {
		return nil, err
	}

	p, err := f.pages.open(reply)
	return p, inPage(reply, number, err)
}

func inPage(r *reply, number int64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("page %d of %s: %w", number, r.Name, err)
}

func (f *fetcher) logResult() {
	if f.node.Designing() {
		return
	}
	f.node.Log(slog.LevelInfo, fmt.Sprintf("records fetched: %s; requests: %s", humanize.Comma(f.records), humanize.Comma(f.requests)))
	if f.repeats > 0 {
		f.node.LogAndReport(slog.LevelInfo, fmt.Sprintf("records left out since the page before had given them: %d", f.repeats))
	}
}

// close may be called on nil.
func (f *fetcher) close() {
	if f != nil {
		f.caller.close()
		f.file.close()
	}
}

// listing is the pages of one request.
type listing struct {
	*fetcher
	inputRow int64
	pager    *pager
	tally    *tally
	previous *page // its body is no longer valid
}

func (l *listing) readAll(ctx context.Context) error {
	for {
		p, err := l.getPage(ctx, l.pager.request, l.tally.pages+1)
		if err != nil {
			return l.endWithError(ctx, err)
		}

		hasNext, err := l.readPage(ctx, p)
		switch {
		case err != nil:
			return inPage(p.reply, l.tally.pages, err)
		case l.tally.pages == int64(l.options.MaxPages):
			return nil
		case p.isCut, hasNext && l.node.Designing() && (l.tally.pages == previewPages || l.tally.kept >= previewRecords):
			l.node.NoteSampled()
			return nil
		case !hasNext:
			return l.checkComplete(ctx)
		}
	}
}

// readPage keeps a page's records, and turns the pager to the next.
func (l *listing) readPage(ctx context.Context, p *page) (hasNext bool, err error) {
	start := l.file.end()
	l.tally.beginPage(p)
	var notice error
	err = p.eachRecord(func(raw []byte) error {
		if l.tally.page.received == 0 && !l.pages.isPerRow {
			notice = checkIsNoNotice(l.options, p, raw)
		}
		if !l.tally.take(p, raw) {
			return nil
		}
		return l.keep(ctx, p.withBadBytes(raw))
	})
	if err != nil {
		return false, err
	}

	if notice != nil && l.tally.page.received == 1 {
		return false, notice
	}
	if err := l.checkPage(p); err != nil {
		return false, err
	}
	l.previous = p

	isPastEnd, err := l.tally.endPage()
	if isPastEnd {
		return false, l.file.rewind(start)
	}
	if err != nil || p.isCut || l.tally.pages == int64(l.options.MaxPages) {
		return false, err
	}
	return l.pager.advance(p, l.tally)
}

// checkPage stops at a page that may lack some of its own records.
func (l *listing) checkPage(p *page) error {
	if flag, isIncomplete := p.envelope.incompleteFlag(); isIncomplete {
		stop := errcode.UnexpectedReply.Errorf("the API has left out records, since %s; run again, or ask for less at once. "+
			"If it means something else, add %s to ignore_signs", flag, flag.path)
		return errcode.WithAnswers(stop, l.options.ignoring(flag.path))
	}
	if l.tally.page.received > 0 || l.previous == nil || p.isCut {
		return nil
	}
	return checkEmptyPage(l.options, p, l.previous)
}

func (l *listing) keep(ctx context.Context, raw []byte) (err error) {
	if l.wrap != nil {
		raw, err = l.wrap(raw)
	}
	if err != nil {
		return err
	}
	if err := l.file.add(raw, place{inputRow: l.inputRow, page: l.tally.pages, record: l.tally.page.received}); err != nil {
		return err
	}
	return ctx.Err()
}

// pastEndStatuses are those with which APIs refuse a page past their last.
var pastEndStatuses = []int{
	http.StatusBadRequest, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable, http.StatusUnprocessableEntity,
}

// endWithError takes a failed request for the end of the list, if the evidence or the user says so.
func (l *listing) endWithError(ctx context.Context, err error) error {
	status, isStatus := errors.AsType[*connectors.HTTPStatusError](err)
	switch {
	case l.tally.pages == 0:
		return err
	case errors.Is(err, builtinapi.ErrNotCalled): // the last preview went no further
		l.node.NoteSampled()
		return nil
	case !isStatus || !errcode.RequestRefused.Is(err):
		return err
	}

	isComplete := l.options.countsPages() && (l.tally.page.seemsLast || l.tally.matchesTotal())
	if status.Status == l.options.EndStatus || isComplete && slices.Contains(pastEndStatuses, status.Status) {
		return l.checkComplete(ctx)
	}

	// It is no longer the status of the request, which would say that an input row has no record.
	stop := errcode.RequestRefused.Errorf("%s; if that is how the API ends its pages, set end_status to %d", err.Error(), status.Status)
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("That is the end of the pages", "end_status", fmt.Sprint(status.Status)))
}

func (l *listing) checkComplete(ctx context.Context) error {
	if err := l.tally.checkTotal(); err != nil {
		return err
	}
	if err := l.tally.checkFirstOffset(); err != nil && len(l.options.Key) == 0 { // a key that no record has is reported later
		return err
	}
	if err := l.tally.checkNoneMoved(); err != nil {
		return err
	}
	if l.options.Pages != byPage || l.options.FirstPage != nil || l.tally.matchesTotal() || l.hasTriedPageZero {
		return nil
	}
	l.hasTriedPageZero = l.tally.kept > 0
	return l.checkPageZero(ctx)
}

// checkPageZero finds an API that counts its pages from 0, whose first records nothing else would miss.
func (l *listing) checkPageZero(ctx context.Context) error {
	r, err := l.pager.numbered(0)
	if err != nil {
		return err
	}

	r.Repeatable = false // an API that counts from 1 may fail in any way
	p, err := l.getPage(ctx, r, 0)
	if err != nil {
		return ctx.Err()
	}

	records, known := 0, 0
	_ = p.eachRecord(func(raw []byte) error { // a page that cannot be read is not the first
		records++
		if l.tally.isAtEitherEnd(raw) {
			known++
		}
		return nil
	})
	if records == 0 || known > 0 {
		return nil
	}

	stop := errcode.PagingInDoubt.Errorf("page 0 has records that page 1 lacks, so the API seems to count from 0; set first_page to 0 or 1")
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("Start with page 0", "first_page", "0"))
}
