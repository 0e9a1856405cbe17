package parallel

import (
	"slices"
	"sync"

	"stevedore/connectors/record"
)

// errorLimit knows where in the input the load must stop. A reader runs far
// ahead of the workers, so its rejects must not stop the rows that came before them.
type errorLimit struct {
	mu     sync.Mutex
	failed int64
	cutoff *record.Origin // the earliest of the records that failed past the maximum
}

func (l *errorLimit) add(reject record.Reject, maximum int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failed++
	if maximum < 0 || l.failed <= maximum {
		return
	}
	if l.cutoff == nil || reject.File != l.cutoff.File || reject.Line < l.cutoff.Line {
		l.cutoff = &record.Origin{File: reject.File, Line: reject.Line}
	}
}

func (l *errorLimit) passed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cutoff != nil
}

// allowed returns how many of a batch's first rows may still be loaded.
func (l *errorLimit) allowed(origins []record.Origin) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cutoff != nil {
		isPastCutoff := func(o record.Origin) bool { return o.File != l.cutoff.File || o.Line >= l.cutoff.Line }
		if i := slices.IndexFunc(origins, isPastCutoff); i >= 0 {
			return i
		}
	}
	return len(origins)
}
