package engine

import (
	"cmp"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// mayReadRejects tells whether a node could ask for the run's rejects. Which script a call runs may not be known yet.
func (e *Engine) mayReadRejects(s *script.Script) bool {
	return slices.ContainsFunc(s.Nodes, func(node script.Node) bool {
		spec := e.Components.Spec(node.Type)
		if spec == nil {
			return false
		}

		step := spec.New()
		_, reads := step.(builtinapi.RejectsReader)
		_, calls := step.(builtinapi.Caller)
		return reads || calls
	})
}

// firstRejects holds the start of a run's error data, within the bounds of builtinapi.RunReader.
type firstRejects struct {
	rejects []record.Reject
	bytes   int
}

func textBytes(r record.Reject) int {
	return len(r.Node) + len(r.File) + len(r.Field) + len(r.Value) + len(r.Code) + len(r.Reason) + len(r.Raw)
}

func (f *firstRejects) isFull() bool {
	return len(f.rejects) >= builtinapi.FirstRejectRows || f.bytes >= builtinapi.FirstRejectBytes
}

func (f *firstRejects) add(reject record.Reject) {
	if f.isFull() {
		return
	}
	reject.Row = nil // an errors port does not have it
	f.rejects = append(f.rejects, reject)
	f.bytes += textBytes(reject)
}

// truncate keeps only so many.
func (f *firstRejects) truncate(kept int64) {
	for int64(len(f.rejects)) > kept {
		last := len(f.rejects) - 1
		f.bytes -= textBytes(f.rejects[last])
		f.rejects = f.rejects[:last]
	}
}

// sorted returns a copy, in the order that a project gives.
func (f *firstRejects) sorted() []record.Reject {
	return slices.SortedStableFunc(slices.Values(f.rejects), func(a, b record.Reject) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}
