package table

import "stevedore/components"

// Lineage names the table with its schema. It does not look into a query.
func (r *reader) Lineage(schemas components.Schemas) []components.Derivation {
	source := r.Name().String()
	if r.Query != "" {
		source = "a query"
	}

	derived := make([]components.Derivation, len(schemas.Output))
	for i, field := range schemas.Output {
		derived[i] = components.Derivation{Column: field.Name, Field: field.Name, Source: source}
	}
	return derived
}
