package account

import (
	"slices"
	"sync"

	"stevedore/internal/engine/runreport"
)

// Calls is the counts of the scripts that one node has called.
type Calls struct {
	mu     *sync.Mutex
	prefix string
	ended  Totals
	open   []*Script // they are running, or their rows wait for the caller's commit
}

// Begin starts the counts of a call. They show in the run's summary at once.
func (c *Calls) Begin() *Script {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := &Script{mu: c.mu, prefix: c.prefix}
	c.open = append(c.open, counts)
	return counts
}

// End adds the final totals of a call, and drops its own counts. Those are nil for a call that this process did not count.
func (c *Calls) End(counts *Script, totals Totals) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(other *Script) bool { return other == counts })
	for _, total := range totals {
		c.ended.add(total.Node, total.Figures)
	}
}

// Totals returns the figures of all the calls so far.
func (c *Calls) Totals() (totals Totals) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.each(totals.add)
	return totals
}

func (c *Calls) each(use func(runreport.NodeRef, Figures)) {
	for _, total := range c.ended {
		use(total.Node, total.Figures)
	}
	for _, counts := range c.open {
		counts.each(use)
	}
}
