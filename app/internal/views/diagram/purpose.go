package diagram

import (
	"slices"

	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
)

// Purpose is what goes along a link.
type Purpose int

// The purposes.
const (
	Rows    Purpose = iota // streamed or held, as the user chooses
	Columns                // a schema, and no rows
	Totals                 // a target's one row of counts, always held
	Files                  // a row for each file that a source has read, always held
	Calls                  // a row for each call of a loop, always held
	Errors
	Order
)

// PurposeOf tells what a link of a script is for.
func PurposeOf(s *script.Script, registry *components.Registry, link script.Link) Purpose {
	specAt := func(end script.End) *components.Spec {
		if node := s.Node(end.Node); node != nil {
			return registry.Spec(node.Type)
		}
		return nil
	}
	link.Held = false // one that is held all the same has no choice
	switch kind := plan.KindOf(link, specAt(link.Source())); {
	case kind == plan.OrderLink:
		return Order
	case isSchemaOnly(specAt(link.Target()), link.Target().Port):
		return Columns
	case kind == plan.ErrorLink:
		return Errors
	case plan.IsFilesPort(specAt(link.Source()), link.Source().Port):
		return Files
	case plan.IsCallsPort(specAt(link.Source()), link.Source().Port):
		return Calls
	case kind == plan.HeldLink:
		return Totals
	}

	return Rows
}

func isSchemaOnly(spec *components.Spec, inlet string) bool {
	return spec != nil && slices.ContainsFunc(spec.Inputs, func(p components.Port) bool { return p.Name == inlet && p.SchemaOnly })
}
