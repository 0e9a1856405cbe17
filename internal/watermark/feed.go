package watermark

import (
	"cmp"
	"fmt"
	"strings"

	"stevedore/connectors"
)

// Place is where a database or a file really is.
type Place struct {
	// Address has no user and no option. A path inside the project's folder is relative to it.
	Address string `json:"address"`
	connectors.Instance
	// Connection is the project's name for it. It is empty if the URL was given for the run.
	Connection string `json:"connection,omitempty"`
}

// Is tells whether two places are certainly one.
func (p Place) Is(other Place) bool {
	return p.Address == other.Address || p.Origin != "" && p.Instance == other.Instance
}

// mayBe also allows for a server that has moved, which cannot be told from a copy of it.
func (p Place) mayBe(other Place, sameScript bool) bool {
	return p.Is(other) || p.Origin != "" && p.Origin == other.Origin || sameScript && p.Connection != "" && p.Connection == other.Connection
}

// End is a table, a query or a file.
type End struct {
	Place
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
}

// Is tells whether two ends are certainly one.
func (e End) Is(other End) bool { return e.hasNameOf(other) && e.Place.Is(other.Place) }

func (e End) hasNameOf(other End) bool { return e.Schema == other.Schema && e.Name == other.Name }

// Feed is a mark with the source and the target that it belongs to.
type Feed struct {
	Mark
	Source     End               `json:"source"`
	Selection  string            `json:"selection"`
	Equalities map[string]string `json:"equalities,omitempty"`
	Target     End               `json:"target"`
	// Route stands for the nodes between the two.
	Route string `json:"route"`

	// These tell whether the target has lost its rows.
	OnlyNewRows   bool   `json:"only_new_rows,omitempty"`
	WasFilled     bool   `json:"was_filled,omitempty"`
	WasMissing    bool   `json:"was_missing,omitempty"`
	TableID       string `json:"table_id,omitempty"`
	SchemaVersion string `json:"schema_version,omitempty"`

	// The project has these beside the document.
	ID          int64  `json:"-"`
	Script      string `json:"-"`
	Environment string `json:"-"`
}

// TargetKey is what a project looks feeds up by.
func TargetKey(name string) string { return strings.ToLower(name) }

// excludes tells whether no row can meet both feeds' conditions.
func (f Feed) excludes(other Feed) bool {
	for column, value := range f.Equalities {
		if theirs, fixed := other.Equalities[column]; fixed && theirs != value {
			return true
		}
	}
	return false
}

// Choice is what the stored feeds say about one that is about to run.
type Choice struct {
	// Own is the feed whose mark it goes on from, if any.
	Own *Feed
	// Otherwise Alike may be its earlier self, or another feed. Doubt says how they differ.
	Alike *Feed
	Doubt string
}

// Choose finds a feed among the stored ones. With ownMark, it takes only one that the same node left under the very same condition.
func (f Feed) Choose(stored []Feed, ownMark bool) (choice Choice) {
	var edited *Feed
	for i := range stored {
		other := &stored[i]
		if !f.Source.hasNameOf(other.Source) || !f.Target.hasNameOf(other.Target) || f.excludes(*other) {
			continue
		}
		sameScript := f.Script == other.Script && f.Environment == other.Environment
		sameNode := f.Script == other.Script && f.Node == other.Node
		samePlaces := f.Source.Is(other.Source) && f.Target.Is(other.Target)
		sameRows := f.Selection == other.Selection && f.Column == other.Column
		switch {
		case ownMark:
			if samePlaces && sameRows && sameNode && (other.Progress.Reach == "" || f.Progress.Condition == other.Progress.Condition) {
				return Choice{Own: other}
			}
		case samePlaces && sameRows && sameNode:
			return Choice{Own: other}
		case samePlaces && sameRows && f.Route == other.Route:
			choice.Own = other
		case samePlaces && sameRows:
			choice.Alike, choice.Doubt = other, fmt.Sprintf("%s of %s has a mark for these two tables, and has other nodes between them", other.Node, other.Script)
		case samePlaces && sameNode && f.Column == other.Column:
			edited = other
		case samePlaces && sameNode:
			choice.Alike, choice.Doubt = other, "its mark goes by the column "+other.Column
		case sameRows && f.Source.mayBe(other.Source.Place, sameScript) && f.Target.mayBe(other.Target.Place, sameScript):
			choice.Alike, choice.Doubt = other, fmt.Sprintf("its mark is from %s to %s, and this run is from %s to %s", other.Source.Address, other.Target.Address, f.Source.Address, f.Target.Address)
		}
	}
	choice.Own = cmp.Or(choice.Own, edited)
	return choice
}
