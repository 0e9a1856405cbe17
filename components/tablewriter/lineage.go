package tablewriter

import (
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Lineage says which input column fills which column of the table, as NewConverter will match them.
func (d *Destination) Lineage(schemas components.Schemas) []components.Derivation {
	derived := d.matches(connectors.SchemaOf(schemas.Table), schemas.Input("in"))
	if d.Mode == Delete {
		derived = slices.DeleteFunc(derived, func(column components.Derivation) bool { return column.Unknown != "" })
		for i := range derived {
			derived[i].Rule = "only picks the rows to delete"
		}
	}

	if d.Table == "" { // a variable gives it when the script runs
		return derived
	}
	for i := range derived {
		derived[i].Table = d.Name().String()
	}
	return derived
}

func (d *Destination) matches(table, input record.Schema) []components.Derivation {
	names, _ := d.listed()
	switch {
	case len(d.Fields) > 0:
		return lineageOfPairs(d.Fields)
	case names != nil:
		return d.lineageOfListed(names, table, input)
	case d.ByPosition:
		return lineageByPosition(input)
	case len(d.Columns) > 0 && len(table) > 0: // *
		return d.lineageOfListed(table.Names(), table, input)
	}

	var derived []components.Derivation
	for _, field := range input {
		column := components.Derivation{Column: field.Name, From: components.FromInput(field.Name)}
		switch at := table.Index(field.Name); {
		case at >= 0:
			column.Column = table[at].Name
		case len(table) == 0, d.OnNewColumn == AddNewColumn:
		case d.OnNewColumn == IgnoreNewColumn:
			continue
		default:
			column.Unknown = "the table has no such column to fill"
		}
		derived = append(derived, column)
	}

	return derived
}

func lineageOfPairs(pairs []FieldPair) []components.Derivation {
	derived := make([]components.Derivation, len(pairs))
	for i, pair := range pairs {
		derived[i] = components.Derivation{Column: pair.TableField, From: components.FromInput(pair.StreamField)}
	}
	return derived
}

func (d *Destination) lineageOfListed(names []string, table, input record.Schema) []components.Derivation {
	sources, err := d.sourcesOf(names, input)
	derived := make([]components.Derivation, len(names))
	for i, name := range names {
		derived[i].Column = name
		if at := table.Index(name); at >= 0 {
			derived[i].Column = table[at].Name
		}
		if err != nil {
			derived[i].Unknown = "the input does not match the table's columns"
			continue
		}

		derived[i].From = components.FromInput(input[sources[i]].Name)
		if input.Index(name) != sources[i] {
			derived[i].Rule = "by position"
		}
	}
	return derived
}

// lineageByPosition has no names to give, since a load by position requests no columns.
func lineageByPosition(input record.Schema) []components.Derivation {
	derived := make([]components.Derivation, len(input))
	for i, field := range input {
		derived[i] = components.Derivation{
			Column: fmt.Sprintf("column %d", i+1), From: components.FromInput(field.Name), Rule: "by position",
		}
	}
	return derived
}
