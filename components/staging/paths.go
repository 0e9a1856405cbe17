package staging

import (
	"cmp"
	"strings"

	"stevedore/components"
	"stevedore/internal/builtinapi"
)

var _ builtinapi.PathUser = (*activity)(nil)

// Paths leaves a missing source or schema for Prepare to report.
func (a *activity) Paths(node components.Node) (uses []builtinapi.PathUse) {
	source, err := builtinapi.Of(node).DataSource(a.Source)
	if err != nil {
		return nil
	}
	folder := strings.TrimSuffix(cmp.Or(source.Location, "."), "/") + "/"
	for _, chosen := range a.Schemas {
		schema := cmp.Or(source.Schema(chosen.Schema), source.Schema(strings.TrimPrefix(chosen.Schema, a.Source+".")))
		if schema != nil && schema.Files != "" {
			uses = append(uses, builtinapi.PathUse{Property: "source", Path: folder + schema.Files, Connection: source.Connection})
		}
	}
	return uses
}
