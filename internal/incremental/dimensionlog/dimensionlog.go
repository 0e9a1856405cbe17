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

	AsOf       *Time `json:"as_of,omitempty"`       // nil if each row has its own
	IsSnapshot bool  `json:"is_snapshot,omitempty"` // it had every key as of that time, and retired the others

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

// Divide takes loads, oldest first, and says which of them a table with so many versions still holds, newest first.
// No load deletes a version, so a count that has fallen means that someone else has, or has restored the table.
// The loads before that are in doubt, and those from before the table was last empty are left out.
func Divide(loads []Load, versions int64) (held, inDoubt []Load) {
	for _, load := range slices.Backward(loads) {
		switch {
		case versions == 0:
			return held, inDoubt
		case load.VersionsAfter > versions || inDoubt != nil:
			inDoubt = append(inDoubt, load)
		default:
			held = append(held, load)
		}
		versions = load.VersionsBefore
	}
	return held, inDoubt
}

// Explains tells whether loads, newest first, have left a table with so many versions, and one of them is as of a time.
func Explains(loads []Load, versions, micros int64) bool {
	hasTime := slices.ContainsFunc(loads, func(load Load) bool { return load.AsOf != nil && load.AsOf.Micros == micros })
	return hasTime && loads[0].VersionsAfter == versions
}
