// Package versions works out the type 2 history of one key of a dimension. It does no I/O.
package versions

import (
	"math"
	"slices"
	"sort"

	"stevedore/connectors/record"
)

// Role is what a change to a column does.
type Role uint8

// The roles.
const (
	Tracked     Role = iota // it makes a new version
	Overwritten             // it is written into every version
	Untracked               // nothing; the column is only stored with each new version
)

// Time is a moment, and how the table writes it.
type Time struct {
	Micros int64
	Value  record.Value
}

// Open is the end of the current version.
var Open = Time{Micros: math.MaxInt64}

// Version is a key's values from one time up to, but not including, another.
type Version struct {
	From, To Time
	Values   []record.Value
	// Source is the change that has made it, or nil if it was stored.
	Source *Change
}

// IsCurrent tells whether it has no end.
func (v *Version) IsCurrent() bool { return v.To.Micros == Open.Micros }

// Change is an input row: a key's values as of a time.
type Change struct {
	At     Time
	Values []record.Value
	// Unset marks the values that the row does not give, not even as NULL. It is as long as Values.
	Unset []bool

	// HasEffect is set once it has made or altered a version.
	HasEffect bool
}

// Rules say how the changes of a key are applied.
type Rules struct {
	Roles []Role
	// Equal compares two values of a column.
	Equal func(column int, a, b record.Value) bool
	// LaterSnapshot is set if a load that held all keys, and has a later time, has come before this one.
	// It is the time of the first such load. What the table says from then on stands.
	LaterSnapshot *Time
	// Repeats are the times, in order, at which earlier loads have had the key with the values that it has stored for then.
	Repeats []Time
}

// nextRepeat returns the first time after a change at which the key's stored values are known to hold, or Open.
func (r Rules) nextRepeat(change *Change) Time {
	next := Open
	if i := slices.IndexFunc(r.Repeats, func(at Time) bool { return at.Micros > change.At.Micros }); i >= 0 {
		next = r.Repeats[i]
	}
	if r.LaterSnapshot != nil && r.LaterSnapshot.Micros < next.Micros {
		next = *r.LaterSnapshot
	}
	return next
}

// Reach returns until when a change would alter the stored versions. That is its own time if it would alter none.
func (r Rules) Reach(stored []*Version, change *Change) (micros int64) {
	at := change.At.Micros
	i := sort.Search(len(stored), func(i int) bool { return stored[i].To.Micros > at })
	if i == len(stored) || stored[i].From.Micros > at {
		return at
	}

	newest, _ := r.newestValues(stored, []*Change{change})
	for column, role := range r.Roles {
		if role == Overwritten && !r.Equal(column, newest[column], stored[len(stored)-1].Values[column]) {
			return Open.Micros
		}
	}

	if _, isSame := r.valuesAfter(stored[i], change); isSame {
		return at
	}
	return min(stored[i].To.Micros, r.nextRepeat(change).Micros)
}

// Apply alters the stored versions, and returns them with the new ones. Both lists are in order of time,
// no two versions overlap, and no two changes have one time.
func (r Rules) Apply(stored []*Version, changes []*Change) []*Version {
	h := history{Rules: r, later: stored}
	newest, setBy := r.newestValues(stored, changes)
	for _, change := range changes {
		h.apply(change)
	}

	all := slices.Concat(h.earlier, h.later)
	for _, version := range all {
		for i, role := range r.Roles {
			isWanted := role == Overwritten && (setBy[i] != nil || version.Source != nil)
			if !isWanted || r.Equal(i, version.Values[i], newest[i]) {
				continue
			}

			version.Values[i] = newest[i]
			if version.Source == nil {
				setBy[i].HasEffect = true
			}
		}
	}

	return all
}

// newestValues returns what the overwritten columns should hold, and the change that says so. A late change has no say.
func (r Rules) newestValues(stored []*Version, changes []*Change) (values []record.Value, setBy []*Change) {
	values, setBy = slices.Clone(changes[0].Values), make([]*Change, len(r.Roles))
	var last *Version
	if len(stored) > 0 {
		last = stored[len(stored)-1]
		values = slices.Clone(last.Values)
	}

	for _, change := range changes {
		if last != nil && (r.nextRepeat(change) != Open || change.At.Micros < last.From.Micros) {
			continue
		}
		for i, value := range change.Values {
			if !change.Unset[i] {
				values[i] = value
				setBy[i] = change
			}
		}
	}

	return values, setBy
}

// history is a key's versions: those that start at or before the latest change, and the others.
type history struct {
	Rules
	earlier, later []*Version
}

func (h *history) apply(change *Change) {
	at := change.At.Micros
	for len(h.later) > 0 && h.later[0].From.Micros <= at {
		h.earlier = append(h.earlier, h.later[0])
		h.later = h.later[1:]
	}

	if len(h.earlier) == 0 {
		h.add(&Version{From: change.At, To: h.endOfGap(), Values: slices.Clone(change.Values), Source: change})
		return
	}

	last := h.earlier[len(h.earlier)-1]
	values, isSame := h.valuesAfter(last, change)
	if last.To.Micros == at && (isSame || last.From.Micros == at) { // it was retired at this very time, by a load that lacked it
		last.To = h.endOfGap()
		change.HasEffect = true
	}

	switch {
	case last.To.Micros <= at:
		h.add(&Version{From: change.At, To: h.endOfGap(), Values: values, Source: change})
	case isSame:
	case last.From.Micros == at: // a correction
		h.keepLaterPart(last, change)
		last.Values = values
		change.HasEffect = true
	default:
		h.keepLaterPart(last, change)
		h.add(&Version{From: change.At, To: last.To, Values: values, Source: change})
		last.To = change.At
	}
}

func (h *history) add(version *Version) {
	version.Source.HasEffect = true
	h.earlier = append(h.earlier, version)
}

// endOfGap returns the first time after the latest change of which more is known.
func (h *history) endOfGap() Time {
	end := Open
	if len(h.later) > 0 {
		end = h.later[0].From
	}
	if h.LaterSnapshot != nil && h.LaterSnapshot.Micros < end.Micros {
		end = *h.LaterSnapshot
	}
	return end
}

// valuesAfter returns a version's values with a change, and whether the tracked ones stay the same.
func (r Rules) valuesAfter(version *Version, change *Change) (values []record.Value, isSame bool) {
	values, isSame = slices.Clone(version.Values), true
	for i, role := range r.Roles {
		if !change.Unset[i] && role != Overwritten && !r.Equal(i, values[i], change.Values[i]) {
			values[i] = change.Values[i]
			isSame = isSame && role != Tracked
		}
	}
	return values, isSame
}

// keepLaterPart ends a version where a later load has repeated its values, and goes on from there with a copy.
func (h *history) keepLaterPart(version *Version, change *Change) {
	repeat := h.nextRepeat(change)
	if version.To.Micros <= repeat.Micros {
		return
	}

	rest := &Version{From: repeat, To: version.To, Values: slices.Clone(version.Values), Source: change}
	h.later = append([]*Version{rest}, h.later...)
	version.To = rest.From
}

// Revive gives a retired key a current version again, with its last values, since a snapshot has it.
func Revive(all []*Version, at Time, source *Change) []*Version {
	switch last := all[len(all)-1]; {
	case last.To.Micros > at.Micros:
		return all
	case last.To.Micros == at.Micros:
		last.To = Open
	default:
		all = append(all, &Version{From: at, To: Open, Values: slices.Clone(last.Values), Source: source})
	}

	source.HasEffect = true
	return all
}
