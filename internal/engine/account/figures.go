package account

import (
	"path"
	"time"

	"stevedore/internal/engine/runreport"
)

// Figures is one node's counts at one moment. Checkpoints store its JSON.
type Figures struct {
	runreport.NodeReport
	// Made is the rows that it emitted with no input row behind them.
	Made int64 `json:"Made"`
	// OnlyErrorData keeps the node out of the run's totals: its rows are about the data, or have been counted already.
	OnlyErrorData bool `json:"Aside"`
	// Inputs are digests that stand for what a source has read.
	Inputs []string `json:"Inputs,omitempty"`

	began       time.Time
	waited      time.Duration // in the phase that is going on
	done, total int64         // of a source's progress
}

// Elapsed returns the seconds since the node's stage began.
func (f Figures) Elapsed() float64 { return time.Since(f.began).Seconds() }

// Unaccounted returns the rows that went in and have not come out anywhere.
func (f Figures) Unaccounted() int64 {
	in := f.Read + f.In + f.Made
	out := f.Out + f.Rejected + f.Filtered + f.Consumed + f.Written + f.Unattempted
	return in - out
}

// LoadedIfCommitted returns what Loaded will be once the open transaction commits.
func (f Figures) LoadedIfCommitted() int64 { return f.Written - f.RolledBack - f.InDoubt }

// report has the time so far of a node that is running.
func (f Figures) report() runreport.NodeReport {
	if f.Status == runreport.Running {
		f.Seconds = f.Elapsed()
	}
	return f.NodeReport
}

// close makes the figures final, at the end of the run.
func (f *Figures) close() {
	f.Unattempted += f.Unaccounted()
	if f.Status == runreport.Pending {
		f.Status = runreport.Skipped
	}
}

// addCall adds the figures of a later call of the same node. The last status of a node that ran stands.
func (f *Figures) addCall(later Figures) {
	f.Add(later.Counts)
	f.AddRemarks(later.Remarks...)
	f.In += later.In
	f.Out += later.Out
	f.Written += later.Written
	f.Seconds += later.Seconds
	f.BusySeconds += later.BusySeconds
	f.Made += later.Made
	f.Calls.Succeeded += later.Calls.Succeeded
	f.Calls.Failed += later.Calls.Failed
	f.StoppedEarly = f.StoppedEarly || later.StoppedEarly
	f.OnlyErrorData = later.OnlyErrorData

	ran := later.Status != runreport.Skipped && later.Status != runreport.Pending
	if f.Status == "" || ran {
		f.Status = later.Status
	}
}

// Totals is the figures of called scripts' nodes, each summed over its calls. Its size does not grow with the calls.
type Totals map[totalKey]Figures

// totalKey tells apart the nodes of different scripts that have one path, if only some of those count in the run's totals.
type totalKey struct {
	node          runreport.NodeRef
	onlyErrorData bool
}

func (t *Totals) add(ref runreport.NodeRef, figures Figures) {
	if *t == nil {
		*t = Totals{}
	}
	key := totalKey{node: ref, onlyErrorData: figures.OnlyErrorData}
	sum := (*t)[key]
	sum.addCall(figures)
	(*t)[key] = sum
}

// Add adds each of the other's sums.
func (t *Totals) Add(other Totals) { other.each(t.add) }

func (t Totals) each(use func(runreport.NodeRef, Figures)) {
	for key, figures := range t {
		use(key.node, figures)
	}
}

// Sum returns the counts of them all, as those of a run that has ended would be, and whether a target has stopped early.
func (t Totals) Sum() (counts runreport.Counts, stoppedEarly bool) {
	for _, figures := range t {
		figures.close()
		if !figures.OnlyErrorData {
			counts.Add(figures.Counts)
		}
		stoppedEarly = stoppedEarly || figures.StoppedEarly
	}
	return counts, stoppedEarly
}

// ByPath returns the sums by their nodes' paths.
func (t Totals) ByPath() map[string]Figures {
	sums := map[string]Figures{}
	for key, figures := range t {
		sum := sums[key.node.Path()]
		sum.addCall(figures)
		sums[key.node.Path()] = sum
	}
	return sums
}

// TotalsOf is the reverse of ByPath.
func TotalsOf(byPath map[string]Figures) (totals Totals) {
	for nodePath, figures := range byPath {
		prefix, id := path.Split(nodePath)
		totals.add(runreport.NodeRef{Prefix: prefix, ID: id}, figures)
	}
	return totals
}
