// Package dbcopy has Copy tables, which copies the tables of one database to another, with their structure.
//
// Package copyplan works out the DDL and the order. This package runs that plan: each table is a few parts of the run
// (create, load, keys), with their own counts, error data and checkpoints.
package dbcopy

import (
	"context"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/components/dbcopy/copyplan"
	"stevedore/components/internal/tableset"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{copySpec} }

const mostJobs = 32

var copySpec = components.Spec{
	Type: "database.copy", Title: "Copy tables", Summary: "A database, with its keys", Icon: "copy",
	Category: components.Targets, Role: components.Action, Caption: "to",
	Keywords: []string{"migrate", "clone", "mirror", "replicate", "sync", "pgloader", "dump", "database", "schema"},
	Help: "Copies tables with their types, keys, indexes, defaults and sequences, all as they were at one moment. " +
		"Each table commits by itself, so one that fails does not stop the others. Whatever is not carried is listed in the log.",
	Properties: slices.Concat(tableset.Properties(), ownProperties),
	Variables: []components.Variable{
		{Name: "table_count", Type: record.Type{Kind: record.Integer}, Help: "The tables that it was to copy."},
		{Name: "not_carried_count", Type: record.Type{Kind: record.Integer}, Help: "The views, triggers and so on that it has listed."},
	},
	New: func() components.Step { return &copier{} },
}

var ownProperties = []components.Property{
	{
		Name: "mode", Label: "If the target has the table", Kind: components.Choice, Variables: true,
		Choices: []string{copyplan.Create, copyplan.Append, copyplan.Replace, copyplan.Sync}, Default: copyplan.Create,
		ChoiceLabels: map[string]string{
			copyplan.Create: "Fill it only if it is empty", copyplan.Append: "Add to its rows",
			copyplan.Replace: "Replace its rows", copyplan.Sync: "Make it equal (sync)",
		},
		Help: "A table that is missing is created, in every mode.",
	},
	{
		Name: "verify", Label: "Compare afterwards", Kind: components.Boolean, Variables: true, Default: "false",
		Help: "Reads both sides again, and fails if any value differs.",
	},
	{
		Name: "on_new_column", Label: "A column that the target lacks", Group: "Advanced", Kind: components.Choice, Variables: true,
		Choices: []string{"add", "fail", "ignore"}, Default: "add",
		ChoiceLabels: map[string]string{"add": "Add it to the table", "fail": "Fail that table", "ignore": "Leave it out"},
		Help:         "Each change is in the receipt.",
	},
	{
		Name: "on_wider", Label: "A value that is too wide", Group: "Advanced", Kind: components.Choice, Variables: true,
		Choices: []string{"widen", "reject"}, Default: "widen",
		ChoiceLabels: map[string]string{"widen": "Widen its column", "reject": "Reject its row"},
		Help:         "No column is ever narrowed or dropped.",
	},
	{
		Name: "allow_empty", Label: "Let an empty table empty its target", Group: "Advanced", Kind: components.Boolean,
		Variables: true, Default: "false",
		Help: "Otherwise replace and sync fail a table that has rows only in the target.",
	},
	{
		Name: "jobs", Label: "Tables at once", Group: "Advanced", Kind: components.Integer, Variables: true, Default: "4", Min: 1,
		Help: "At most 32. A SQLite target takes one at a time.",
	},
	{
		Name: "workers", Label: "Run on workers", Group: "Advanced", Kind: components.Connection, Needs: connectors.SharesWork,
		Variables: true,
		Help:      "A Temporal connection. The tables are then copied by `stevedore worker` processes, with their own connections.",
	},
	{
		Name: "split_rows", Label: "Split a table from, in rows", Group: "Advanced", Kind: components.Integer, Variables: true,
		Default: "5000000",
		Help:    "A table of so many rows, whose primary key is one integer, is read in four ranges at once. 0 is never.",
	},
	{
		Name: "snapshot", Label: "Read all tables at one moment", Group: "Advanced", Kind: components.Boolean, Variables: true,
		Default: "true",
		Help:    "Off, each table is as it is when its turn comes, and the source keeps no transaction open meanwhile.",
	},
	tablewriter.TransferStoreProperty,
	{
		Name: "max_errors", Label: "Rejected rows allowed in each table", Group: components.ErrorsGroup, Kind: components.Integer,
		Variables: true, Default: "0", Min: -1,
		Help: "A table with more commits nothing. -1 is no limit.",
	},
}

type copier struct {
	tableset.Choice
	Mode          string `json:"mode"`
	Verify        bool   `json:"verify"`
	OnNewColumn   string `json:"on_new_column"`
	OnWider       string `json:"on_wider"`
	AllowEmpty    bool   `json:"allow_empty"`
	Jobs          int    `json:"jobs"`
	Workers       string `json:"workers"`
	SplitRows     int64  `json:"split_rows"`
	Snapshot      bool   `json:"snapshot"`
	TransferStore string `json:"s3_connection"`
	MaxErrors     int64  `json:"max_errors"`
}

func (c *copier) Prepare(context.Context, components.Node) (record.Schema, error) {
	if c.Jobs > mostJobs {
		return nil, components.InvalidPropertyf("jobs", "can be at most %d", mostJobs)
	}
	return nil, nil
}

func (c *copier) Run(ctx context.Context, node components.Node) error {
	if !node.WritesAlone() {
		return errcode.InvalidScript.Errorf("it commits table by table, so its script cannot be one transaction; commit each stage instead")
	}

	if c.Workers != "" && !builtinapi.Of(node).UsesWorkers() {
		c.Workers = ""
	}

	r, err := c.plan(ctx, node, true)
	if err != nil {
		return err
	}
	defer r.source.Close()

	r.listTables()
	err = r.run(ctx)

	notCarried := r.plan.AllNotCarried()
	for _, what := range notCarried {
		builtinapi.Of(node).LogAndReport(slog.LevelInfo, "not carried: "+what)
	}

	node.SetVariable("table_count", record.IntValue(int64(len(r.plan.Tables))))
	node.SetVariable("not_carried_count", record.IntValue(int64(len(notCarried))))
	return err
}

// DDL returns the plan as SQL, with all else in comments.
func (c *copier) DDL(ctx context.Context, node components.Node) (string, error) {
	r, err := c.plan(ctx, node, false)
	if err != nil {
		return "", err
	}
	defer r.source.Close()

	return r.describe(), nil
}
