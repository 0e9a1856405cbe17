package rejects

import (
	"context"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/projectstore"
)

// ListChange says what has happened to a List.
type ListChange int

// The first five leave the list empty, and say why.
const (
	Cleared ListChange = iota
	Reading
	SearchingText
	NoMatch
	ReadFailed
	// Listed means that the rows of a new query are known, and Reread that the same rows are being fetched again.
	Listed
	Reread
	// PageArrived means that At has more rows to give.
	PageArrived
)

// List is the rejects that a query picks. It holds all their ids, and only a few pages of the rejects themselves.
// The zero List is empty.
type List struct {
	OnChange func(ListChange)

	Query projectstore.RejectQuery
	// Origins is known once the rows are Listed.
	Origins projectstore.RejectOrigins
	// Err is the reason for ReadFailed.
	Err error

	store   *projectstore.Store
	ids     []int64
	listing background.Job
	pager   *background.Pager[projectstore.Reject]
}

// Len is the number of rows.
func (l *List) Len() int { return len(l.ids) }

// At returns a row if it has arrived. If not, it starts to fetch it.
func (l *List) At(row int) (r projectstore.Reject, arrived bool) {
	if row < 0 || row >= len(l.ids) {
		return r, false
	}
	return l.pager.At(row)
}

// Clear empties the list.
func (l *List) Clear() { l.empty(Cleared) }

// Load lists what a query picks.
func (l *List) Load(store *projectstore.Store, query projectstore.RejectQuery) {
	l.empty(Reading)
	l.store = store
	l.Query = query

	var origins projectstore.RejectOrigins
	background.Run(&l.listing, func(ctx context.Context) (_ []int64, err error) {
		origins, err = store.Rejects.Origins(query.Run)
		if err != nil {
			return nil, err
		}
		return store.Rejects.IDs(ctx, query)
	}, func(ids []int64, err error) {
		switch {
		case err != nil:
			l.fail(err)
		case len(ids) == 0:
			l.empty(NoMatch)
		default:
			l.ids = ids
			l.Origins = origins
			l.resetPager()
			l.OnChange(Listed)
		}
	})
}

// reread fetches the listed rows again. They keep their places, so that one does not move as it is edited.
func (l *List) reread() {
	if len(l.ids) > 0 {
		l.resetPager()
		l.OnChange(Reread)
	}
}

func (l *List) empty(why ListChange) {
	l.listing.Cancel()
	l.closePager()
	l.ids = nil
	l.OnChange(why)
}

func (l *List) fail(err error) {
	l.Err = err
	l.empty(ReadFailed)
}

func (l *List) closePager() {
	if l.pager != nil {
		l.pager.Close()
	}
}

func (l *List) resetPager() {
	store := l.store
	run := l.Query.Run
	ids := l.ids

	l.closePager()
	l.pager = &background.Pager[projectstore.Reject]{
		Fetch: func(_ context.Context, offset, limit int) ([]projectstore.Reject, error) {
			return readPage(store, run, ids[offset:min(offset+limit, len(ids))])
		},
		OnPage: func(err error) {
			if err != nil {
				l.fail(err)
			}
			l.OnChange(PageArrived)
		},
	}
}

// readPage returns the rejects in the order of their ids in the list.
func readPage(store *projectstore.Store, run int64, ids []int64) ([]projectstore.Reject, error) {
	page := make([]projectstore.Reject, len(ids))
	err := store.Rejects.Each(projectstore.RejectQuery{Run: run, IDs: ids}, 0, -1, func(r projectstore.Reject) error {
		page[slices.Index(ids, r.ID)] = r
		return nil
	})
	return page, err
}
