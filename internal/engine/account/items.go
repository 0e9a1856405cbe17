package account

import (
	"cmp"
	"slices"

	"stevedore/internal/engine/runreport"
)

// SetItems notes what the node is to work on.
func (n *Node) SetItems(items []runreport.Item) {
	n.update(func(f *Figures) { f.Items = items })
}

// CountCall counts a call that has ended.
func (n *Node) CountCall(call runreport.Call) {
	n.update(func(f *Figures) {
		f.Calls.Add(call.Status)
		if call.Worker == "" {
			return
		}

		f.Workers = slices.Clone(f.Workers) // earlier copies of the figures share the old list
		worker := f.worker(call.Worker)
		worker.Add(call.Status)
		worker.Loaded += call.Loaded
	})
}

// SetWorking says what each worker is at now. One that is not listed is at nothing.
func (n *Node) SetWorking(working []runreport.Worker) {
	n.update(func(f *Figures) {
		f.Workers = slices.Clone(f.Workers)
		for i := range f.Workers {
			f.Workers[i].Running = 0
			f.Workers[i].Written = 0
		}
		for _, now := range working {
			worker := f.worker(now.Name)
			worker.Running += now.Running
			worker.Written += now.Written
		}
	})
}

// worker finds or adds one.
func (f *Figures) worker(name string) *runreport.Worker {
	at, isListed := slices.BinarySearchFunc(f.Workers, name, func(w runreport.Worker, name string) int { return cmp.Compare(w.Name, name) })
	if !isListed {
		f.Workers = slices.Insert(f.Workers, at, runreport.Worker{Name: name})
	}
	return &f.Workers[at]
}
