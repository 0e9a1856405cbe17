// Package marks keeps the watermarks of a run right: it finds the mark of each target that a source feeds,
// and moves that mark with the target's commit.
//
// The steps, for one source:
//
//  1. Script.Open finds each target's mark in the project (find.go), and stops the run where it is unclear which
//     rows a target has (doubts.go, deliveries.go).
//  2. The source reads the new rows. LineTracker follows them, if the targets need different ones (lines.go).
//  3. Script.Move works out each target's next mark, and hands it to the stage's transaction (move.go).
//
// Package watermark has the marks themselves, and the rules for comparing them.
package marks

import (
	"fmt"
	"slices"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/internal/spill/spool"
)

// Host answers questions about files on this machine.
type Host interface {
	// FileAddress returns a text for a local path that stays the same when the project's folder is moved.
	FileAddress(path string) string
	// IsMissingFile tells whether there is no file at such an address.
	IsMissingFile(address string) bool
}

// Run is what the watermarks of one run share.
type Run struct {
	ID int64
	// Project is nil in a run without one, which can have no watermark.
	Project history.Store
	// ReadOnly is set in a rehearsal, which finds marks and changes none.
	ReadOnly bool

	Host      Host
	Opener    *connect.Opener
	WorkLocks *history.WorkLocks
	Secrets   *secret.Redactor

	mu           sync.Mutex      // calls may go on side by side
	fates        map[string]fate // of each table's last rows, as first seen in this run
	whollyPassed map[int64]bool  // whether every stage of an earlier run succeeded
}

func (r *Run) movesMarks() bool { return r.Project != nil && !r.ReadOnly }

// Script is the watermarks of one execution of a script.
type Script struct {
	*lookahead.Script
	Run *Run
	Dir string // where its relative paths start
	// Call is how another script called it, or nil.
	Call *script.Call
	// CommitsAsItGoes tells a node that may have dealt with some of its rows when its stage fails.
	CommitsAsItGoes func(*plan.Node) bool

	scans map[string]*scan // by the ids of their sources
}

// scan is one pass over a source that has a watermark. A checkpoint keeps it if a target is in a later stage.
type scan struct {
	*watermark.Scan `json:"reading"`
	Targets         []*targetMark `json:"sinks"`
}

// targetMark is the mark of one target of a scan.
type targetMark struct {
	Nodes  []string       `json:"nodes"` // that write the target, all in one stage
	Cursor int            `json:"cursor"`
	Feed   watermark.Feed `json:"feed"`

	// Base is the stored mark that the rows were read from, and Replaces the one that the next takes the place of. Each may be 0.
	Base     int64 `json:"base"`
	Replaces int64 `json:"replaces"`
	// BaseName is the target's name in Base, which differs from the present one after a rename.
	BaseName string `json:"base_name,omitempty"`
	// Newest is the last mark of a target of that name that was stored by then.
	Newest   int64  `json:"newest"`
	OnChange string `json:"on_change"`

	// IsIntermediate says that the target's rows may be there only for later steps, which are its Consumers.
	IsIntermediate bool                 `json:"hands_on,omitempty"`
	Consumers      []watermark.Consumer `json:"users,omitempty"`
	// GoesBack says that the rows were read from the mark before Base, since those of the last run were lost unused.
	GoesBack bool `json:"goes_back,omitempty"`
	// Unused is the mark before Base, if the target still has the rows since then, and nothing has used them.
	Unused *watermark.Mark `json:"waiting,omitempty"`

	// Left is the lines that a Limit kept from it.
	Left watermark.LineSet `json:"left"`

	// These are for a target that commits as it goes.
	committed, rejected watermark.LineSet
	openMark            int64 // that stands in the project meanwhile
}

// fingerprints returns those of the mark that the target's rows are read from.
func (t *targetMark) fingerprints(project history.Marks) spool.Chunks {
	return watermark.SplitFingerprints(project.Fingerprints(t.Base), t.GoesBack)
}

// isSameFeed tells whether another feed's mark would be taken for this target's.
func (t *targetMark) isSameFeed(other watermark.Feed, onChange string) bool {
	return t.Feed.FindMatch([]watermark.Feed{other}, onChange).Exact != nil
}

func (s *Script) setScan(sourceID string, r *scan) {
	if s.scans == nil {
		s.scans = map[string]*scan{}
	}
	s.scans[sourceID] = r
}

// Close frees the temporary files. The transactions with which the marks move must have ended.
func (s *Script) Close() {
	for _, r := range s.scans {
		r.Close()
	}
}

// Feeds returns digests of the sources with a watermark that feed a node.
// refills are those of them that went back to rows which they had sent before.
func (s *Script) Feeds(nodeID string) (feeds, refills []string) {
	for _, r := range s.scans {
		for _, target := range r.Targets {
			if !slices.Contains(target.Nodes, nodeID) {
				continue
			}
			feed := target.Feed
			digest := watermark.Digest(feed.Source.Name, feed.Selection, fmt.Sprint(feed.Equalities, feed.Filters))
			feeds = append(feeds, digest)
			if target.Base == 0 || r.Cursors[target.Cursor].Mark.IsReset() {
				refills = append(refills, digest)
			}
		}
	}

	return feeds, refills
}

func invalid(format string, args ...any) error {
	return errcode.InvalidProperty.Errorf(format, args...)
}
