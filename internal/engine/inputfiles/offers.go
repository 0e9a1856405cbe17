// Package inputfiles follows a run's input files from the sources that read them to the actions that archive them.
//
// It has two jobs:
//
//   - Offers knows which files were read, so that an archive step leaves one that arrived meanwhile (offers.go).
//   - Loads keeps a record in the project from a file's load until its removal, so that a run which ends between the two
//     does not have the next one load it again (loads.go). The record is stored as a watermark is, with the rows' own commit.
package inputfiles

import (
	"slices"
	"sync"

	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
)

// Offers are those of all the sources of a run, over all its attempts. Any goroutine may use it.
type Offers struct {
	// Dir is the run's folder.
	Dir string

	mu  sync.Mutex
	all []*Offer
}

// Offer is what one source has done with the files of its paths.
type Offer struct {
	history.FileOffer
	patterns []*paths.Use
	// released are the files that an action may take away. It is made when it is first needed.
	released map[history.FileVersion]bool
}

// Add adds the offer of a source that has begun, or one from a checkpoint.
func (o *Offers) Add(saved history.FileOffer) *Offer {
	offer := &Offer{FileOffer: saved}
	for _, pattern := range saved.Patterns {
		offer.patterns = append(offer.patterns, paths.RestoreUse(pattern, o.Dir))
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	o.all = append(o.all, offer)
	return offer
}

// AddFile adds a file to those that a source offers.
func (o *Offers) AddFile(offer *Offer, file history.FileVersion) {
	o.mu.Lock()
	defer o.mu.Unlock()
	offer.Offered = append(offer.Offered, file)
	offer.released = nil
}

// Count returns the number of offers so far.
func (o *Offers) Count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.all)
}

// After returns the offers after the first so many.
func (o *Offers) After(count int) (saved []history.FileOffer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, offer := range o.all[count:] {
		saved = append(saved, offer.FileOffer)
	}
	return saved
}

// Truncate drops the offers of a stage that is to be tried again.
func (o *Offers) Truncate(count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.all = o.all[:min(count, len(o.all))]
}

// IsUnread tells a file that lies in a source's paths, and that no source has offered.
// A listing counts only for a file that lies in no reader's paths, as when a loop reads the listed files one by one.
func (o *Offers) IsUnread(place *paths.Use, file history.FileVersion) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, isListing := range []bool{false, true} {
		isCovered := false
		for _, offer := range o.all {
			if offer.IsListing != isListing || !covers(offer.patterns, place) {
				continue
			}
			if offer.releases(file) {
				return false
			}
			isCovered = true
		}
		if isCovered {
			return true
		}
	}

	return false
}

func covers(patterns []*paths.Use, place *paths.Use) bool {
	return slices.ContainsFunc(patterns, func(pattern *paths.Use) bool { return pattern.Covers(place) })
}

// releases is true of all that a failed source found, so that the handler of its failure can set those aside.
func (o *Offer) releases(file history.FileVersion) bool {
	if o.released == nil {
		files := o.Offered
		if o.Failed {
			files = slices.Concat(files, o.Found)
		}
		o.released = setOf(files)
	}
	return o.released[file]
}

func setOf(files []history.FileVersion) map[history.FileVersion]bool {
	set := make(map[history.FileVersion]bool, len(files))
	for _, file := range files {
		set[file] = true
	}
	return set
}
