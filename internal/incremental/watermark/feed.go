package watermark

import (
	"strings"

	"stevedore/connectors"
)

// Location is where a database or a file really is.
type Location struct {
	// Address has no user and no option. A path inside the project's folder is relative to it.
	Address string `json:"address"`
	connectors.Instance
	// Connection is the project's name for it. It is empty if the URL was given for the run.
	Connection string `json:"connection,omitempty"`
}

// Is tells whether two places are certainly one.
func (p Location) Is(other Location) bool {
	return p.Address == other.Address || p.Origin != "" && p.Instance == other.Instance
}

// mayBe also allows for a server that has moved, which cannot be told from a copy of it.
func (p Location) mayBe(other Location, sameScript bool) bool {
	return p.Is(other) || p.Origin != "" && p.Origin == other.Origin || sameScript && p.Connection != "" && p.Connection == other.Connection
}

// End is a table, a query or a file.
type End struct {
	Location
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
}

// Is tells whether two ends are certainly one.
func (e End) Is(other End) bool { return e.hasNameOf(other) && e.Location.Is(other.Location) }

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
	// Filters has a digest of each variable by which one of those holds rows back.
	Filters map[string]string `json:"filters,omitempty"`
	// Delivery is set if the target holds only new rows, and has some.
	Delivery *Delivery `json:"delivery,omitempty"`

	// LastName is a digest of the target's name in the last run, with any date.
	LastName string `json:"last_name,omitempty"`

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
