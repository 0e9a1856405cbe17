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

// Is tells whether two locations are certainly the same.
func (p Location) Is(other Location) bool {
	return p.Address == other.Address || p.Origin != "" && p.Instance == other.Instance
}

// mayBe also allows for a server that has moved, which cannot be told from a copy of it.
func (p Location) mayBe(other Location, sameScript bool) bool {
	hasSameOrigin := p.Origin != "" && p.Origin == other.Origin
	hasSameConnection := sameScript && p.Connection != "" && p.Connection == other.Connection
	return p.Is(other) || hasSameOrigin || hasSameConnection
}

// Dataset is the source or the target of a Feed: a table, a query or a file.
type Dataset struct {
	Location
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
}

// Is tells whether two datasets are certainly the same.
func (e Dataset) Is(other Dataset) bool { return e.hasNameOf(other) && e.Location.Is(other.Location) }

func (e Dataset) hasNameOf(other Dataset) bool {
	return e.Schema == other.Schema && e.Name == other.Name
}

// Feed is a mark with the source and the target that it belongs to.
type Feed struct {
	Mark
	Source     Dataset           `json:"source"`
	Selection  string            `json:"selection"`
	Equalities map[string]string `json:"equalities,omitempty"`
	Target     Dataset           `json:"target"`
	// Route is a digest of the nodes between the source and the target.
	Route string `json:"route"`
	// Filters has a digest of each variable by which a Filter among those nodes drops rows.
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

	// The project stores these in columns of their own, beside the JSON.
	ID          int64  `json:"-"`
	Script      string `json:"-"`
	Environment string `json:"-"`
}

// TargetKey is what a project looks feeds up by.
func TargetKey(name string) string { return strings.ToLower(name) }
