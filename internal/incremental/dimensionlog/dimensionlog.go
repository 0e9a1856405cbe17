// Package dimensionlog is what a project remembers of the loads of a dimension.
// A row that starts no version leaves nothing in the table, but it shows how long a change that comes late has lasted.
package dimensionlog

import (
	"cmp"
	"slices"
)

// MaxListed is the most repeats of one load whose keys are kept.
const MaxListed = 1000

// Time is a moment, and its text in the table.
type Time struct {
	Micros int64  `json:"micros"`
	Text   string `json:"text"`
}

// Load is one load of a dimension. A repeat is a row of it that started no version.
// Its JSON is a part of the project format.
type Load struct {
	VersionsBefore int64 `json:"versions_before"`
	VersionsAfter  int64 `json:"versions_after"`

	Repeats  int64 `json:"repeats,omitempty"`
	Earliest Time  `json:"earliest,omitzero"` // of the repeats
	Latest   Time  `json:"latest,omitzero"`
	// Listed has every repeat, in order of time, or none if there are more than MaxListed.
	Listed []Repeats `json:"listed,omitempty"`
}

// Repeats are the digests of the keys that were repeated at one time.
type Repeats struct {
	At   Time     `json:"at"`
	Keys []string `json:"keys"`
}

// AddRepeat calls keyDigest only while the repeats are listed.
func (l *Load) AddRepeat(at Time, keyDigest func() string) {
	if l.Repeats == 0 || at.Micros < l.Earliest.Micros {
		l.Earliest = at
	}
	if l.Repeats == 0 || at.Micros > l.Latest.Micros {
		l.Latest = at
	}

	l.Repeats++
	if l.Repeats > MaxListed {
		l.Listed = nil
		return
	}

	i, found := slices.BinarySearchFunc(l.Listed, at.Micros, func(r Repeats, micros int64) int { return cmp.Compare(r.At.Micros, micros) })
	if !found {
		l.Listed = slices.Insert(l.Listed, i, Repeats{At: at})
	}
	l.Listed[i].Keys = append(l.Listed[i].Keys, keyDigest())
}

// StillInTable takes loads, oldest first, and returns those that a table with so many versions still holds.
// No load deletes a version, so a count that has fallen means that the table was emptied or restored.
func StillInTable(loads []Load, versions int64) []Load {
	var held []Load
	for _, load := range slices.Backward(loads) {
		if load.VersionsAfter <= versions {
			held = append(held, load)
			versions = load.VersionsBefore
		} else {
			versions = min(versions, load.VersionsBefore)
		}
	}

	slices.Reverse(held)
	return held
}
