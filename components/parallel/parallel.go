// Package parallel has the targets that insert on several connections at once, with a commit for each batch.
package parallel

import (
	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Specs returns the family's components: one loader, under two names.
func Specs() []components.Spec {
	forOracle := spec("oracle.load", "Oracle - Parallel Load", "Oracle cannot undo this, even if the load then fails.")
	forOracle.Property("connection").Choices = []string{"oracle"}

	general := spec("parallel.load", "Parallel load", "This commits before the load, and is not undone if the load then fails.")
	general.Property("connection").Needs = connectors.BatchWrites
	general.Properties = append(general.Properties, tablewriter.KeepSequencesProperty)
	return []components.Spec{forOracle, general}
}

func spec(componentType, title, truncateWarning string) components.Spec {
	schema := tablewriter.SchemaProperty
	table := tablewriter.TableProperty
	schema.Label = "Schema name"
	schema.Help = "Empty is the user's current schema."
	table.Label = "Table name"

	maxErrors := components.MaxErrorsProperty
	maxErrors.Default = "50"
	maxErrors.Help = "Past this the load stops early, and its run is incomplete. -1 is no limit."

	return components.Spec{
		Type: componentType, Title: title, Summary: "Load on several connections at once", Icon: "parallel-load",
		Category: components.Targets, Role: components.Target, Caption: "table", CommitsItself: true,
		Keywords: []string{"bulk load", "threads", "batch insert"},
		Help: "Inserts batches on several connections at once, matching columns by name. Each batch commits by itself, " +
			"so a load that fails or stops early leaves its earlier batches in the table. For all or nothing, use Write table.",
		Inputs:  []components.Port{{Name: "in", Label: "Rows"}, {Name: "schema", Label: "Schema", Optional: true, SchemaOnly: true}},
		Outputs: []components.Port{{Name: "out", Label: "Count", Optional: true, Totals: true}},
		Properties: []components.Property{
			tablewriter.ConnectionProperty, schema, table,
			{
				Name: "create", Label: "Create table if not present", Kind: components.Boolean, Variables: true, Default: "false",
				Help: "It gets the columns of the node linked to Schema, or else those of the input.",
			},
			{
				Name: "truncate", Label: "Truncate table before load", Kind: components.Boolean, Variables: true, Default: "false",
				Help: truncateWarning,
			},
			tablewriter.OnlyNewRowsProperty,
			{
				Name: "threads", Label: "Maximum thread count", Group: "Batches", Kind: components.Integer, Variables: true, Default: "0",
				Help: "Each thread has a connection of its own. 0 is the number of processors.",
			},
			{
				Name: "batch_size", Label: "Batch capacity", Group: "Batches", Kind: components.Integer, Variables: true,
				Default: "1000", Min: 1,
				Help: "Each batch commits by itself, and stays in the table if the load fails later.",
			},
			components.OnErrorProperty, maxErrors,
		},
		Variables: []components.Variable{
			{
				Name: "insert_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true,
				Help: "The rows whose commit the server confirmed.",
			},
			{
				Name: "stopped_early", Type: record.Type{Kind: record.Boolean},
				Help: "Whether more rows failed than are allowed.",
			},
		},
		New: func() components.Step { return &load{} },
	}
}
