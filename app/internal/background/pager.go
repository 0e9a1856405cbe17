package background

import "context"

const (
	pageSize = 200
	// pageSlots bounds the memory. The page that was used longest ago gives way, since a grid may look at both ends of its list.
	pageSlots = 4
)

// Pager gives random access to a long list while holding only a few pages of it.
type Pager[T any] struct {
	// Fetch reads part of the list, off the UI thread.
	Fetch func(ctx context.Context, offset, limit int) ([]T, error)
	// OnPage is called on the UI thread when a page has come, or failed to.
	OnPage func(error)

	slots [pageSlots]pageSlot[T]
	uses  int
}

type pageSlot[T any] struct {
	job     Job
	lastUse int // 0 while it is empty
	page    int
	items   []T
}

// slotFor returns the slot that has a page, or else the one to put it in.
func (p *Pager[T]) slotFor(page int) (slot *pageSlot[T], hasIt bool) {
	slot = &p.slots[0]
	for i := range p.slots {
		other := &p.slots[i]
		if other.lastUse > 0 && other.page == page {
			return other, true
		}
		if other.lastUse < slot.lastUse {
			slot = other
		}
	}
	return slot, false
}

// At returns an item if it is at hand. If not, it starts to fetch the item's page.
func (p *Pager[T]) At(index int) (item T, ok bool) {
	page := index / pageSize
	slot, hasIt := p.slotFor(page)
	p.uses++
	slot.lastUse = p.uses
	if !hasIt {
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
