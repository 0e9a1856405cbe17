package staging

import (
	"cmp"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
)

// UseDataSource takes the place of Prepare, for Lineage.
func (a *activity) UseDataSource(source script.Source) { a.source = source }

// Lineage takes each chosen field to the column of its name, in the table of its schema.
func (a *activity) Lineage(components.Schemas) (derived []components.Derivation) {
	for _, chosen := range a.Schemas {
		derived = append(derived, a.lineageOf(chosen)...)
	}
	return derived
}

func (a *activity) lineageOf(chosen schemaOptions) (derived []components.Derivation) {
	schema := cmp.Or(a.source.Schema(chosen.Schema), a.source.Schema(strings.TrimPrefix(chosen.Schema, a.Source+".")))
	if schema == nil {
		return []components.Derivation{{Table: chosen.Schema, Unknown: "the data source has no such schema"}}
	}

	identity := ledger.Activity{Source: a.Source, Schema: schema.Name, Target: chosen.TargetTable, Label: a.Label}
	table := chosen.TargetTable
	if table == "" {
		table = connectors.TableName{Schema: a.InSchema, Name: identity.StagingTable()}.String()
	}

	fields, err := chosenFields(schema, chosen)
	if err != nil {
		return []components.Derivation{{Table: table, Unknown: err.Error()}}
	}

	source := a.Source + "." + schema.Name
	for _, field := range fields {
		derived = append(derived, components.Derivation{Column: field.Name, Table: table, Field: field.Name, Source: source})
	}
	if chosen.TargetTable != "" && len(schema.Key) == 0 {
		derived = append(derived, components.Derivation{Column: ledger.LoadIDColumn, Table: table, Rule: "the id of the load"})
	}
	return derived
}
