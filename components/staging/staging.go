// Package staging has the activity that loads the schemas of a data source, each file once.
package staging

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{spec} }

// The choices of same_contents, when_changed and file_order.
const (
	stop, skip, loadToo = "stop", "skip", "load"
	auto, replace, add  = "auto", "replace", "add"
	byName, byArrival   = "name", "arrival"
)

var integer = record.Type{Kind: record.Integer}

var spec = components.Spec{
	Type: "staging", Title: "Staging", Summary: "Load a data source, each file once", Icon: "staging",
	Category: components.Targets, Role: components.Target, Caption: "source",
	Keywords: []string{"incremental", "folder", "ledger", "landing"},
	Help: "Loads one or more schemas of a data source in one transaction, each into a table that it generates. " +
		"A ledger in the same database remembers the files. " +
		"For each schema it also sets the variables `<schema>_table` and `<schema>_count`.",
	Outputs: []components.Port{builtinapi.FilesPort},
	Properties: []components.Property{
		{
			Name: "source", Label: "Data source", Kind: components.DataSource, Required: true,
			Help: "It says which files or tables there are, and how to read them.",
		},
		tablewriter.ConnectionProperty,
		{
			Name: "schemas", Label: "Schemas", Kind: components.StagedSchemas, Required: true, Help: "Tick those to load.",
			Fields: []components.Property{
				{
					Name: "schema", Label: "Schema", Kind: components.Text, Required: true,
					Help: "One of the data source's schemas.",
				},
				{Name: "source", Label: "Its data source", Kind: components.Text, Help: "If given, it must be the node's."},
				{Name: "fields", Label: "Fields", Kind: components.Names, Help: "Empty is all of them."},
				{
					Name: "target_table", Label: "Stage on target table", Kind: components.Text, Variables: true,
					Help: "A full table name, to use in place of the staging table. " +
						"It keeps its rows from run to run, merged by the primary key if there is one.",
				},
				{
					Name: "skip_old_files", Label: "Skip loading old files", Kind: components.Boolean, Variables: true,
					Help: "Skips each file that a successful run has loaded. It is on by default under file_list and file_timestamp.",
				},
				{
					Name: "same_contents", Label: "A new file with old contents", Kind: components.Choice, Variables: true,
					Choices: []string{stop, skip, loadToo}, Default: stop,
					ChoiceLabels: map[string]string{stop: "Stop the run", skip: "Skip it", loadToo: "Load it too"},
					Help:         "It may be a copy, or a delivery that happens to be the same. A renamed file is known without this.",
				},
				{
					Name: "when_changed", Label: "A file that has changed", Kind: components.Choice, Variables: true,
					Choices: []string{auto, replace, add}, Default: auto,
					ChoiceLabels: map[string]string{auto: "Go by the strategy", replace: "Replace its earlier rows", add: "Add its rows"},
					Help:         "It may be a correction, or a new delivery. If the strategy cannot tell which, the run stops.",
				},
				{
					Name: "file_order", Label: "The newer file is found by", Kind: components.Choice, Variables: true,
					Choices: []string{auto, byName, byArrival}, Default: auto,
					ChoiceLabels: map[string]string{auto: "The numbers in its name", byName: "Its whole name", byArrival: "Its arrival"},
					Help: "For a table with a key, where the newer file's rows win. " +
						"Going by numbers needs names that differ in nothing else, and stops the run otherwise.",
				},
				components.FailureSwitch("bulk", "true",
					"Keeping rows as error data goes with bulk load. Otherwise rows go by batched inserts."),
				withBulkLoad(components.MaxErrorsProperty), withBulkLoad(components.OverLimitProperty),
			},
		},
		onNewColumnProperty(), tablewriter.OnWiderProperty,
		{
			Name: "staging_schema", Label: "Database schema", Group: "Advanced", Kind: components.SchemaName, Variables: true,
			Help: "For the staging tables and the ledger. Empty is the connection's default.",
		},
		{
			Name: "activity", Label: "Activity", Group: "Advanced", Kind: components.Text, Variables: true,
			Help: "Nodes that stage the same schema to the same table share one ledger. " +
				"Any word here gives this one its own, and its own staging tables.",
		},
		tablewriter.TransferStoreProperty, tablewriter.KeepSequencesProperty,
	},
	Variables: []components.Variable{
		{Name: "insert_count", Type: integer, CountsLoaded: true, Help: "The rows that it loaded, in all its schemas."},
		{Name: "file_count", Type: integer, Help: "The files that it read."},
		{Name: "skipped_count", Type: integer, Help: "The old files that it skipped."},
	},
	MoreVariables: schemaVariables,
	New:           func() components.Step { return &activity{} },
}

func withBulkLoad(property components.Property) components.Property {
	property.EnabledBy = "bulk"
	return property
}

func schemaVariables(properties map[string]json.RawMessage) (variables []components.Variable) {
	var chosen []struct{ Schema string }
	var source string
	// Validation reports a fault in either.
	_ = json.Unmarshal(properties["schemas"], &chosen)
	_ = json.Unmarshal(properties["source"], &source)
	for _, item := range chosen {
		name := strings.TrimPrefix(item.Schema, source+".")
		variables = append(variables,
			components.Variable{Name: name + "_table", Help: "The table that holds " + name + "."},
			components.Variable{Name: name + "_count", Type: integer, Help: "The rows that it wrote there."})
	}
	return variables
}

// schemaOptions is what the node says about one schema.
type schemaOptions struct {
	Schema       string   `json:"schema"`
	Source       string   `json:"source"`
	Fields       []string `json:"fields"`
	TargetTable  string   `json:"target_table"`
	SkipOldFiles *bool    `json:"skip_old_files"`
	SameContents string   `json:"same_contents"`
	WhenChanged  string   `json:"when_changed"`
	FileOrder    string   `json:"file_order"`
	Bulk         bool     `json:"bulk"`
	builtinapi.ErrorLimit
}

type activity struct {
	Source        string          `json:"source"`
	Connection    string          `json:"connection"`
	Schemas       []schemaOptions `json:"schemas"`
	InSchema      string          `json:"staging_schema"`
	Label         string          `json:"activity"`
	TransferStore string          `json:"s3_connection"`
	KeepSequences bool            `json:"keep_sequences"`
	tablewriter.Drift

	source  script.Source
	loads   []*load
	attempt string // marks this try's entries in the ledger
	// unrecorded are the loads that have sent their rows, and are yet to write the ledger.
	unrecorded []*load
}

// ErrorRule keeps every reject: each schema has a limit of its own.
func (*activity) ErrorRule() components.ErrorRule { return components.ErrorRule{} }

func (a *activity) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	host := builtinapi.Of(node)
	a.source, err = host.DataSource(a.Source)
	if err != nil {
		return nil, components.ErrorIn("source", err)
	}

	for i, chosen := range a.Schemas {
		l, err := a.newLoad(host, chosen)
		if err == nil && slices.ContainsFunc(a.loads, func(other *load) bool { return other.schema == l.schema }) {
			err = errcode.InvalidProperty.Errorf("%s is listed twice", chosen.Schema)
		}
		if err != nil {
			return nil, components.ErrorInItem("schemas", i+1, err)
		}
		a.loads = append(a.loads, l)
	}

	return nil, nil
}

func (a *activity) Run(ctx context.Context, node components.Node) error {
	a.attempt = rand.Text()
	for _, l := range a.loads {
		if err := l.ledger.lock(ctx); err != nil {
			return err
		}
	}

	for _, l := range a.loads {
		if err := l.lockTableFirst(ctx); err != nil {
			return fmt.Errorf("%s: %w", l.schema.Name, err)
		}
	}

	for _, l := range a.loads {
		err := l.ledger.open(ctx)
		if err == nil {
			err = l.checkTable(ctx) // before another schema creates it
		}
		if err != nil {
			return fmt.Errorf("%s: %w", l.schema.Name, err)
		}
	}

	var files, skipped int64
	a.unrecorded = nil
	for _, l := range a.loads {
		defer l.close() // the ledger needs its keys and fingerprints
		err := l.run(ctx)
		files += l.filesRead
		skipped += l.skipped
		node.SetVariable("file_count", record.IntValue(files))
		node.SetVariable("skipped_count", record.IntValue(skipped))
		if err != nil {
			return err
		}
		a.unrecorded = append(a.unrecorded, l)
	}

	if err := a.offerFiles(ctx, builtinapi.Of(node)); err != nil {
		return err
	}
	return a.writeLedgers(ctx)
}

// writeLedgers comes as late as it can. On some databases a write locks the whole ledger until the commit, against every other activity.
func (a *activity) writeLedgers(ctx context.Context) error {
	for _, l := range a.unrecorded {
		if err := l.ledger.write(ctx, l.deliveries, a.attempt); err != nil {
			return fmt.Errorf("%s: %w", l.schema.Name, err)
		}
	}
	a.unrecorded = nil
	return nil
}
