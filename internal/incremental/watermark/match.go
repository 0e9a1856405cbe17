package watermark

import (
	"fmt"
	"maps"
	"slices"
)

// Match is the result of looking for a feed among the stored ones.
type Match struct {
	// Exact is the stored feed whose mark this one continues, if any.
	Exact *Feed
	// Replaces is the ID of the stored feed that its next mark takes the place of.
	Replaces int64

	// Similar is set in place of that if a stored feed may be this one before an edit, or may be another.
	Similar *Feed
	// Difference says how the two differ, for the user.
	Difference string
	// IsSplit says that the similar feed is one of several, each of a part of the rows.
	IsSplit bool
	// IsFiltered says that it differs in a variable of a Filter, which may have a new value each night.
	IsFiltered bool
}

// FindMatch finds a feed among the stored ones, which come oldest first.
// Under NewMark, it takes only one that the same node left under the very same condition.
func (f Feed) FindMatch(stored []Feed, onChange string) (match Match) {
	var own []*Feed
	for i := range stored {
		other := &stored[i]
		if !f.Target.hasNameOf(other.Target) || firstDifference(f.Equalities, other.Equalities) != "" {
			continue
		}

		variable := firstDifference(f.Filters, other.Filters)
		switch {
		case onChange == NewMark:
			if f.isIdenticalTo(*other) && variable == "" {
				own = append(own, other)
			}
		case !f.continues(*other):
			if doubt := f.differenceFrom(*other); doubt != "" {
				match = Match{Similar: other, Difference: doubt}
			}
		case variable != "" && onChange != SameMark:
			doubt := "its mark is of the rows that a Filter let through with another " + variable
			match = Match{Similar: other, Difference: doubt, IsFiltered: true}
		default:
			own = append(own, other)
		}
	}

	if own == nil {
		return match
	}

	return f.newestOf(own)
}

func (f Feed) newestOf(own []*Feed) Match {
	newest := own[len(own)-1]
	for _, other := range own {
		if column := firstDifference(newest.Equalities, other.Equalities); column != "" {
			doubt := "each value of " + column + " has had a mark of its own, and the condition now takes in several"
			return Match{Similar: newest, Difference: doubt, IsSplit: true}
		}
	}

	match := Match{Exact: newest}
	// A mark of more rows stays, since the other values of an equality go on from it too.
	for _, other := range slices.Backward(own) {
		if f.hasEqualitiesIn(*other) {
			match.Replaces = other.ID
			break
		}
	}

	return match
}

// hasEqualitiesIn tells whether the other feed has each of this one's equalities.
func (f Feed) hasEqualitiesIn(other Feed) bool {
	for column := range f.Equalities {
		if _, fixed := other.Equalities[column]; !fixed {
			return false
		}
	}
	return true
}

// firstDifference returns the first name that both maps have with different values, or nothing.
func firstDifference(a, b map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if value, has := b[name]; has && value != a[name] {
			return name
		}
	}
	return ""
}

// HasNodeOf tells whether one node left both feeds.
func (f Feed) HasNodeOf(other Feed) bool { return f.Script == other.Script && f.Node == other.Node }

// HasRowsOf tells whether both feeds read the same rows, wherever they put them.
func (f Feed) HasRowsOf(other Feed) bool {
	return f.Source.Is(other.Source) && f.hasConditionOf(other) && firstDifference(f.Equalities, other.Equalities) == ""
}

func (f Feed) hasDatasetsOf(other Feed) bool {
	return f.Source.Is(other.Source) && f.Target.Is(other.Target)
}

func (f Feed) hasConditionOf(other Feed) bool {
	return f.Selection == other.Selection && f.Column == other.Column
}

func (f Feed) isIdenticalTo(other Feed) bool {
	hasSameValues := other.Progress.ConditionDigest == "" || f.Progress.Condition == other.Progress.Condition
	return f.hasDatasetsOf(other) && f.hasConditionOf(other) && f.HasNodeOf(other) && hasSameValues
}

// continues tells whether the feed is the other after an edit of its condition, or under a new name.
func (f Feed) continues(other Feed) bool {
	if !f.hasDatasetsOf(other) || f.Column != other.Column {
		return false
	}
	return f.HasNodeOf(other) || f.hasConditionOf(other) && f.Route == other.Route
}

// differenceFrom describes how a feed differs that this one does not continue, if it may still have loaded the same rows.
func (f Feed) differenceFrom(other Feed) string {
	sameScript := f.Script == other.Script && f.Environment == other.Environment
	mayHaveLocations := f.Source.mayBe(other.Source.Location, sameScript) && f.Target.mayBe(other.Target.Location, sameScript)
	switch {
	case f.hasDatasetsOf(other) && f.hasConditionOf(other):
		return fmt.Sprintf("%s of %s has a mark for these two tables, and has other nodes between them", other.Node, other.Script)
	case f.hasDatasetsOf(other) && f.HasNodeOf(other):
		return "its mark goes by the column " + other.Column
	case mayHaveLocations && f.HasNodeOf(other) && f.Source.isQuery() != other.Source.isQuery():
		return fmt.Sprintf("its mark is of %s, and this run reads %s", other.Source.title(), f.Source.title())
	case mayHaveLocations && f.Source.hasNameOf(other.Source) && f.hasConditionOf(other):
		return fmt.Sprintf("its mark is from %s to %s, and this run is from %s to %s",
			other.Source.Address, other.Target.Address, f.Source.Address, f.Target.Address)
	}

	return ""
}

func (e Dataset) isQuery() bool { return e.Name == "" }

func (e Dataset) title() string {
	if e.isQuery() {
		return "a query"
	}
	return "the table " + e.Name
}
