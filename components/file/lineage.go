package file

import "stevedore/components"

// Lineage gives the names that renamed columns have in the file.
func (r *reader) Lineage(schemas components.Schemas) []components.Derivation {
	inFile := map[string]string{}
	for _, pair := range r.Rename {
		inFile[pair.To] = pair.From
	}

	var derived []components.Derivation
	for _, field := range schemas.Output {
		if name, isRenamed := inFile[field.Name]; isRenamed {
			derived = append(derived, components.Derivation{Column: field.Name, Field: name})
		} else if r.TidyNames {
			derived = append(derived, components.Derivation{Column: field.Name, Field: field.Name, Rule: "under its tidy name"})
		}
	}
	return derived
}
