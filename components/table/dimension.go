package table

import (
	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors/record"
)

var countType = record.Type{Kind: record.Integer}

var dimensionSpec = components.Spec{
	Type: "dimension.write", Title: "Write dimension", Summary: "Keep each key's history in a table", Icon: "dimension",
	Category: components.Targets, Role: components.Target, Caption: "table", HoldsRows: true,
	Keywords: []string{"scd", "type 2", "slowly changing dimension", "history", "dimension lookup/update", "surrogate key", "snapshot"},
	Help: "Keeps a row for each version of a key, with the times from and until which it was valid. " +
		"A row that differs from its key's version ends that version, and starts another. Loading the same input again changes nothing.",
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		tablewriter.ConnectionProperty, tablewriter.SchemaProperty, tablewriter.TableProperty,
		{
			Name: "create", Label: "Create the table if it is missing", Kind: components.Boolean, Variables: true, Default: "false",
			Help: "It gets a surrogate key, the input's columns, and those of the history.",
		},
		{
			Name: "key", Label: "Key", Kind: components.InputColumns, Required: true, Variables: true,
			Help: "The columns that name a thing in the source, such as customer_id.",
		},
		{
			Name: "as_of", Label: "As of", Kind: components.InputColumn, Variables: true,
			Help: "When the rows were true: a column, or one date or time such as ${today}. If empty, it is the time of the load.",
		},
		{
			Name: "overwrite", Label: "Overwrite in place", Kind: components.InputColumns, Variables: true,
			Help: "A change to these columns makes no new version, and is written into all of its key's.",
		},
		{
			Name: "retire_absent", Label: "Retire the keys that the input lacks", Kind: components.Boolean, Variables: true,
			Default: "false",
			Help:    "For an input that always holds every key. It ends the current version of the others.",
		},
		{
			Name: "max_retired_percent", Label: "Most keys to retire, in percent", Kind: components.Integer, Variables: true, Default: "50",
			EnabledBy: "retire_absent",
			Help:      "A load that would retire more fails, since its input may be cut short.",
		},
		{
			Name: "input_is_whole", Label: "Also retire keys that are filtered out", Kind: components.Boolean, Variables: true,
			Default: "false", EnabledBy: "retire_absent",
			Help: "Otherwise the load fails if a filter, a condition or a watermark comes before it.",
		},
		{
			Name: "late_changes", Label: "A late change in doubt", Kind: components.Choice, Variables: true,
			Default: tablewriter.LateChangesFail,
			Choices: []string{
				tablewriter.LateChangesFail, tablewriter.LateChangesUntilNextLoad, tablewriter.LateChangesUntilNextVersion,
			},
			ChoiceLabels: map[string]string{
				tablewriter.LateChangesFail:             "Fails the load",
				tablewriter.LateChangesUntilNextLoad:    "Lasts until the next load",
				tablewriter.LateChangesUntilNextVersion: "Lasts until the next version",
			},
			Help: "For a row that is older than a load whose keys are not known.",
		},
		historyColumn("surrogate_key", "Surrogate key", "",
			"It numbers the versions. If empty, the table's primary key, or its name followed by _key."),
		historyColumn("valid_from", "Valid from", "valid_from", "The time at which a version starts."),
		historyColumn("valid_to", "Valid until", "valid_to", "The time at which the next starts."),
		historyColumn("is_current", "Current flag", tablewriter.DefaultCurrentFlag,
			"It holds true and false, 1 and 0, or Y and N, by its type. A table need not have is_current."),
		historyColumn("open_end", "End of a current version", "", "Such as 9999-12-31. If empty, NULL."),
	},
	Variables: []components.Variable{
		{Name: "insert_count", Type: countType, CountsLoaded: true, Help: "The rows that added or altered a version."},
		{Name: "added_count", Type: countType, Help: "The keys that were new."},
		{Name: "version_count", Type: countType, Help: "The new versions, besides the first of each new key."},
		{Name: "updated_count", Type: countType, Help: "The stored versions that were altered in place."},
		{Name: "retired_count", Type: countType, Help: "The keys that were retired."},
		{Name: "unchanged_count", Type: countType, Help: "The rows that changed nothing."},
	},
	New: func() components.Step { return &tablewriter.Dimension{} },
}

func historyColumn(name, label, initial, help string) components.Property {
	return components.Property{
		Name: name, Label: label, Group: "History columns", Kind: components.Text, Variables: true, Default: initial, Help: help,
	}
}
