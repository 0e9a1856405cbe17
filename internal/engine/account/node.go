package account

import (
	"sync"
	"time"

	"stevedore/components"
	"stevedore/internal/engine/runreport"
)

// Role is what the counts need to know about a node.
type Role struct {
	IsSource   bool // what it emits counts as read
	IsTarget   bool
	HasNoInlet bool // what it rejects or, as a target, writes counts as read
	// CommitsItself says that what it writes is loaded at once.
	CommitsItself bool
	// OnlyErrorData sets that of its Figures.
	OnlyErrorData bool
}

// Node is the counts of one node.
type Node struct {
	Calls *Calls

	mu      *sync.Mutex
	ref     runreport.NodeRef
	role    Role
	figures Figures
}

// Figures returns a copy of the counts.
func (n *Node) Figures() Figures {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.figures
}

// Restore puts back the figures of an earlier moment, or of a checkpoint.
func (n *Node) Restore(figures Figures) {
	n.update(func(f *Figures) {
		*f = figures
		f.OnlyErrorData = n.role.OnlyErrorData
	})
}

func (n *Node) update(change func(*Figures)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change(&n.figures)
}

// Begin sets the status, and starts the node's clock.
func (n *Node) Begin(status runreport.Status) {
	n.update(func(f *Figures) {
		f.Status = status
		f.began = time.Now()
	})
}

// End sets the status, and stops the node's clock.
func (n *Node) End(status runreport.Status) {
	n.update(func(f *Figures) {
		f.Status = status
		f.Seconds = f.Elapsed()
	})
}

// AddWait counts the time since a moment as spent waiting for another node.
func (n *Node) AddWait(since time.Time) {
	n.update(func(f *Figures) { f.waited += time.Since(since) })
}

// AddPhase counts the time since a moment as work, less the waits in it.
func (n *Node) AddPhase(since time.Time) {
	n.update(func(f *Figures) {
		f.BusySeconds += max(time.Since(since)-f.waited, 0).Seconds()
		f.waited = 0
	})
}

// Emit counts rows that go out along each of some links. With no link, they count as filtered.
func (n *Node) Emit(rows int64, links ...*Link) {
	n.update(func(f *Figures) {
		if n.role.IsSource {
			f.Read += rows
		}
		if len(links) == 0 {
			f.Filtered += rows
			return
		}
		f.Out += rows
		f.Copied += rows * int64(len(links)-1)
		for _, link := range links {
			link.add(rows)
		}
	})
}

// Count counts rows that were not emitted.
func (n *Node) Count(outcome components.Outcome, rows int64) {
	n.update(func(f *Figures) {
		if n.role.HasNoInlet && n.role.IsTarget {
			f.Read += rows
		}

		switch outcome {
		case components.Filtered:
			f.Filtered += rows
		case components.Consumed:
			f.Consumed += rows
		case components.Written:
			f.Written += rows
			if n.role.CommitsItself {
				f.Loaded += rows
			}
		case components.RolledBack:
			f.Written += rows
			f.RolledBack += rows
		case components.InDoubt:
			f.Written += rows
			f.InDoubt += rows
		case components.Unattempted:
			f.Unattempted += rows
		case components.Made:
			f.Made += rows
			f.Copied += rows
		}
	})
}

// BadRow is how a row that failed is counted.
type BadRow uint8

// The ways to count it.
const (
	Rejected        BadRow = iota
	AfterGivingUp          // every target has stopped loading, so it counts as unattempted
	RejectedEarlier        // it belongs to a reference that a replay reads again, so it counts as filtered
)

// CountBad counts rows that failed.
func (n *Node) CountBad(as BadRow, rows int64) {
	n.update(func(f *Figures) {
		if n.role.HasNoInlet {
			f.Read += rows
		}
		switch as {
		case Rejected:
			f.Rejected += rows
		case AfterGivingUp:
			f.Unattempted += rows
		case RejectedEarlier:
			f.Filtered += rows
		}
	})
}

// CountReplayed counts a reject that this node has read from the project. If that fails again before it can be
// emitted, failedAt is the node that will reject it.
func (n *Node) CountReplayed(failedAt *Node) {
	n.update(func(f *Figures) {
		f.Read++
		if failedAt != nil {
			f.Out++
			failedAt.figures.In++
		}
	})
}

// Commit counts the written rows as loaded.
func (n *Node) Commit() {
	n.update(func(f *Figures) { f.Loaded = f.Written })
}

// LoseCommitReply counts the written rows as in doubt.
func (n *Node) LoseCommitReply() {
	n.update(func(f *Figures) { f.InDoubt = f.Written })
}

// RollBack counts the written rows as rolled back. A node with side effects no longer counts as succeeded.
func (n *Node) RollBack(hasSideEffects bool) {
	n.update(func(f *Figures) {
		f.RolledBack = f.Written
		if hasSideEffects && f.Status == runreport.Succeeded {
			f.Status = runreport.RolledBack
		}
	})
}

// StopEarly notes that a target has not attempted the rest of its rows.
func (n *Node) StopEarly() {
	n.update(func(f *Figures) { f.StoppedEarly = true })
}

// SetProgress tells how much of a source has been read, in any unit.
func (n *Node) SetProgress(done, total int64) {
	n.update(func(f *Figures) {
		f.done = done
		f.total = total
	})
}

// AddRemark adds a line for the receipt. It must be free of secrets.
func (n *Node) AddRemark(text string) {
	n.update(func(f *Figures) { f.AddRemarks(text) })
}

// AddInputs adds to the Inputs of the node's Figures.
func (n *Node) AddInputs(digests ...string) {
	n.update(func(f *Figures) { f.Inputs = append(f.Inputs, digests...) })
}
