package builtinapi

import (
	"errors"
	"slices"
	"sync"

	"stevedore/connectors"
)

// ErrNotCalled is why a design knows nothing of a web API's rows.
var ErrNotCalled = errors.New("the API is called only for a preview or a run, so preview it to see its columns")

// ErrNoRecords is returned by the Prepare of a source that has no record, and does not know its columns.
// Its stage is skipped, and counts as one that has succeeded with no row.
var ErrNoRecords = errors.New("there is no record to read")

// ServiceCaller is the part of a Node for a source whose calls may be counted or charged for.
type ServiceCaller interface {
	// CheckMayCall returns ErrNotCalled unless this is a run, a rehearsal, or a preview that the user has asked for.
	CheckMayCall() error
	// Samples is nil unless the script is being designed.
	Samples() *Samples
	// NoteSampled tells a preview that the node has not given all its rows.
	NoteSampled()
	// NoteSent takes a text that goes to a server, which may repeat it. Error data and held rows are then searched for its secrets.
	NoteSent(text string)
	// MaySkipStage tells whether skipping the node's stage leaves the same data as running it with no row from the node.
	MaySkipStage() bool
}

// RowPlacer is a RawSplitter whose lines mean nothing to a user.
type RowPlacer interface {
	// PlaceOf returns the Key of a reject, such as "page 2, record 7". It is asked from any goroutine, also after Close.
	PlaceOf(line int64) string
}

// Sample is what one request of a preview gave.
type Sample struct {
	Reply connectors.HTTPReply // with no Body
	Body  []byte
	IsCut bool // Body is only the start
	Err   error
}

// Samples keeps the latest replies in memory, so that a script can be edited with no further call.
// The zero value is ready to use, and a nil one keeps nothing. It is safe for concurrent use.
type Samples struct {
	mu    sync.Mutex
	kept  []keptSample // the oldest first
	bytes int
}

type keptSample struct {
	Sample
	request string
}

// Get returns the sample of a request, which may be any text that identifies it.
func (s *Samples) Get(request string) (Sample, bool) {
	if s == nil {
		return Sample{}, false
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range slices.Backward(s.kept) {
		if kept.request == request {
			return kept.Sample, true
		}
	}
	return Sample{}, false
}

// Put keeps a sample, and drops the oldest ones past a limit.
func (s *Samples) Put(request string, sample Sample) {
	const mostBytes, mostSamples = 32 << 20, 1000
	if s == nil {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, keptSample{Sample: sample, request: request})
	s.bytes += len(sample.Body)
	for s.bytes > mostBytes || len(s.kept) > mostSamples {
		s.bytes -= len(s.kept[0].Body)
		s.kept = slices.Delete(s.kept, 0, 1)
	}
}
