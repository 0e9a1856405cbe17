// Package vertica has the Vertica bulk loader.
package vertica

import (
	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors/record"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{loadSpec} }

var loadSpec = components.Spec{
	Type: "vertica.load", Title: "Vertica bulk loader", Summary: "Stream rows into Vertica with COPY", Icon: "bulk-load",
	Category: components.Targets, Role: components.Target, Caption: "table",
	Keywords: []string{"copy", "bulk load"},
	Help: "Streams its input into an existing table through one COPY FROM STDIN, which commits with its stage. " +
		"A value that the table would refuse, round or cut rejects its row. " +
		"The load fails unless the accepted and rejected rows add up to the rows sent.",
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		{
			Name: "connection", Label: "Connection", Kind: components.Connection, Choices: []string{"vertica"}, Required: true,
			Variables: true,
			Help:      "A connection to Vertica.",
		},
		labelled(tablewriter.SchemaProperty, "Target schema"), labelled(tablewriter.TableProperty, "Target table"),
		{
			Name: "direct", Label: "Insert direct to ROS", Kind: components.Boolean, Variables: true, Default: "false",
			Help: "On is DIRECT. Off is AUTO, which loads into memory (WOS) and spills to ROS, and suits loads under about 100 MB. " +
				"Many small DIRECT loads make too many ROS containers. Newer servers always load directly.",
		},
		{
			Name: "stream_name", Label: "Stream name", Kind: components.Text, Variables: true,
			Help: "The load's name in LOAD_STREAMS. Empty is <table>_STDIN.",
		},
		{
			Name: "specify_fields", Label: "Specify database fields", Group: "Database fields", Kind: components.Boolean,
			Variables: true, Default: "false",
			Help: "Off, every input field goes to the column of the same name, whatever the order.",
		},
		{
			Name: "fields", Label: "Fields", Group: "Database fields", Kind: components.FieldMap, Variables: true,
			EnabledBy: "specify_fields",
			Fields: []components.Property{
				{
					Name: "table_field", Label: "Table field", Kind: components.Text, Required: true, Variables: true,
					Help: "A column of the table.",
				},
				{
					Name: "stream_field", Label: "Stream field", Kind: components.InputColumn, Required: true, Variables: true,
					Help: "The input field that fills it.",
				},
			},
			Help: "Which input field fills each column. Columns that are not listed get their defaults.",
		},
		components.FailureSwitch("abort_on_error", "false",
			"Any number of rows may be kept, while the rest loads. A failure rolls the stage back."),
		{
			Name: "exceptions_file", Label: "Exceptions log file", Group: components.ErrorsGroup, Kind: components.OutputPath,
			Variables: true,
			Help:      "The reason for each rejected row.",
		},
		{
			Name: "rejected_file", Label: "Rejected data log file", Group: components.ErrorsGroup, Kind: components.OutputPath,
			Variables: true,
			Help:      "The rejected rows themselves.",
		},
		{
			Name: "log_location", Label: "Write the logs on", Group: components.ErrorsGroup, Kind: components.Choice, Variables: true,
			Choices: []string{onClient, onServer}, Default: onClient,
			ChoiceLabels: map[string]string{onClient: "This computer", onServer: "The server"},
			Help: "On this computer, each reject is also error data with its source line. For the server, " +
				"the paths are handed to COPY.",
		},
	},
	Variables: []components.Variable{{
		Name: "accepted_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true,
		Help: "The rows that the server accepted. With rejected_count, they add up to the rows sent.",
	}},
	New: func() components.Step { return &loader{} },
}

func labelled(property components.Property, label string) components.Property {
	property.Label = label
	return property
}
