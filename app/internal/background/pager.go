package background

import "context"

const (
	pageSize = 200
	// pageSlots bounds the memory. Page n lives in slot n modulo this, so neighbours never evict each other.
	pageSlots = 4
)

// Pager gives random access to a long list while holding only a few pages of it.
type Pager[T any] struct {
	// Fetch reads part of the list, off the UI thread.
	Fetch func(ctx context.Context, offset, limit int) ([]T, error)
	// OnPage is called on the UI thread when a page has come, or failed to.
	OnPage func(error)

	slots [pageSlots]struct {
		job   Job
		asked bool
		page  int
		items []T
	}
}

// At returns an item if it is at hand. If not, it starts to fetch the item's page.
func (p *Pager[T]) At(index int) (item T, ok bool) {
	page := index / pageSize
	slot := &p.slots[page%pageSlots]
	if !slot.asked || slot.page != page {
		slot.asked = true
		slot.page = page
		slot.items = nil
		Run(&slot.job, func(ctx context.Context) ([]T, error) { return p.Fetch(ctx, page*pageSize, pageSize) },
			func(items []T, err error) {
				slot.items = items
				p.OnPage(err)
			})
	}

	if index%pageSize >= len(slot.items) {
		return item, false
	}

	return slot.items[index%pageSize], true
}

// Close drops the pages that are still on their way.
func (p *Pager[T]) Close() {
	for i := range p.slots {
		p.slots[i].job.Cancel()
	}
}
