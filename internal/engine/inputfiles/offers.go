// Package inputfiles follows a run's input files from the sources that read them to the actions that archive them.
//
// It has two jobs:
//
//   - Offers knows which files were read, so that an archive step leaves one that arrived meanwhile (offers.go).
//   - Loads keeps a record in the project from a file's load until its removal, so that a run which ends between the two
//     does not have the next one load it again (loads.go, decision.go). The record is stored as a watermark is, with the rows' own commit.
package inputfiles

import (
	"path"
	"slices"
	"strings"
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
	// offered and failed are made when they are first needed.
	offered, failed fileSet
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

// AddFound adds the files that a source has found, and what is to become of them.
func (o *Offers) AddFound(offer *Offer, found history.FileOffer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	offer.Found = append(offer.Found, found.Found...)
	offer.LoadedBefore = append(offer.LoadedBefore, found.LoadedBefore...)
	offer.Archived = append(offer.Archived, found.Archived...)
	offer.Writers = found.Writers
	offer.offered = nil
}

// AddFile adds a file to those that a source offers.
func (o *Offers) AddFile(offer *Offer, file history.FileVersion) {
	o.mu.Lock()
	defer o.mu.Unlock()
	offer.Offered = append(offer.Offered, file)
	offer.offered = nil
}

// Count returns the number of offers so far.
func (o *Offers) Count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.all)
}

// After returns the offers after the first so many, of the script whose stage keys have a prefix and of those that it has called.
func (o *Offers) After(script string, count int) (saved []history.FileOffer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, offer := range o.all[count:] {
		if offer.isOf(script) {
			saved = append(saved, offer.FileOffer)
		}
	}
	return saved
}

func (o *Offer) isOf(script string) bool { return o.Node != "" && strings.HasPrefix(o.Node, script) }

// DropAfter drops those offers, for a stage that is to be tried again. The others keep their places.
func (o *Offers) DropAfter(script string, count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := count; i < len(o.all); i++ {
		if o.all[i].isOf(script) {
			o.all[i] = &Offer{}
		}
	}
}

// SetLoaded says whether the rows of a source's files have gone wherever its script sends them.
func (o *Offers) SetLoaded(first int, node string, isLoaded bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, offer := range o.all[first:] {
		if offer.Node == node {
			offer.IsLoaded = isLoaded
		}
	}
}

// MustStay tells a file that lies in a source's paths, and that no source has loaded.
// The handler of a failure may also take the files that were to be loaded.
// A listing counts only for a file that lies in no reader's paths, as when a loop reads the listed files one by one.
func (o *Offers) MustStay(place *paths.Use, file history.FileVersion, handlesFailure bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, isListing := range []bool{false, true} {
		isCovered := false
		for _, offer := range o.all {
			if offer.IsListing != isListing || !offer.covers(place) {
				continue
			}
			if offer.releases(place, file, handlesFailure) {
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

// WouldReadAgain tells whether a source that reads a file would also find it in another place.
func (o *Offers) WouldReadAgain(from, to *paths.Use) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(o.all, func(offer *Offer) bool {
		findsBoth := func(pattern *paths.Use) bool {
			return pattern.Covers(from) && pattern.Covers(to) && !pattern.CoversByAnotherName(to)
		}
		return !offer.IsListing && slices.ContainsFunc(offer.patterns, findsBoth)
	})
}

func (o *Offer) covers(place *paths.Use) bool {
	return slices.ContainsFunc(o.patterns, func(pattern *paths.Use) bool { return pattern.Covers(place) })
}

func (o *Offer) releases(place *paths.Use, file history.FileVersion, handlesFailure bool) bool {
	if o.offered == nil {
		o.offered = newFileSet(o.Offered, nil)
		o.failed = newFileSet(o.Found, o.LoadedBefore)
	}

	byName := slices.ContainsFunc(o.patterns, func(pattern *paths.Use) bool { return pattern.CoversByAnotherName(place) })
	if o.IsListing || o.IsLoaded {
		return o.offered.has(file, byName)
	}
	return handlesFailure && o.failed.has(file, byName)
}

// fileSet has each file under its whole address, and under its name alone.
type fileSet map[history.FileVersion]bool

func newFileSet(files, except []history.FileVersion) fileSet {
	set, excepted := fileSet{}, setOf(except)
	for _, file := range files {
		if !excepted[file] {
			set[file] = true
			set[nameOf(file)] = true
		}
	}
	return set
}

func nameOf(file history.FileVersion) history.FileVersion {
	return history.FileVersion{Address: "\x00" + path.Base(file.Address), Version: file.Version}
}

func (s fileSet) has(file history.FileVersion, byName bool) bool {
	return s[file] || byName && s[nameOf(file)]
}

func setOf(files []history.FileVersion) map[history.FileVersion]bool {
	set := make(map[history.FileVersion]bool, len(files))
	for _, file := range files {
		set[file] = true
	}
	return set
}
