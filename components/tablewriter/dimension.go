package tablewriter

import (
	"cmp"
	"context"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// addVersions is the mode of a Dimension's writer.
const addVersions = "dimension"

// Dimension is the step that keeps type 2 history in a table. It sorts the input and the stored versions together,
// works out each key's history, and then sends the updates and the new versions in sets.
type Dimension struct {
	Location
	Key       []string `json:"key"`
	Create    bool     `json:"create"`
	AsOf      string   `json:"as_of"`
	Overwrite []string `json:"overwrite"`

	LateChanges string `json:"late_changes"`

	RetireAbsent      bool `json:"retire_absent"`
	MaxRetiredPercent int  `json:"max_retired_percent"`
	InputIsWhole      bool `json:"input_is_whole"`

	SurrogateKey string `json:"surrogate_key"`
	ValidFrom    string `json:"valid_from"`
	ValidTo      string `json:"valid_to"`
	IsCurrent    string `json:"is_current"`
	OpenEnd      string `json:"open_end"`

	writer Writer // checks the input against the table's columns
	asOf   asOf
	layout *dimensionLayout // nil until the table is known
}

func (d *Dimension) destination() *Destination {
	d.writer.Location = d.Location
	d.writer.Key = d.Key
	d.writer.Create = d.Create
	d.writer.Mode = addVersions
	return &d.writer.Destination
}

// RequestColumns describes the table, and asks for its types.
func (d *Dimension) RequestColumns(ctx context.Context, node components.Node) ([]connectors.Column, error) {
	return d.destination().RequestColumns(ctx, node)
}

// TableWrite tells the engine that it goes by the key, as an upsert does.
func (d *Dimension) TableWrite() components.TableWrite { return d.destination().TableWrite() }

// Lock waits for other runs that write the table.
func (d *Dimension) Lock(ctx context.Context, node components.Node) error {
	return d.destination().Lock(ctx, node)
}

// ObserveReject keeps a key from being retired because its row is rejected.
func (d *Dimension) ObserveReject(reject record.Reject) error { return d.writer.ObserveReject(reject) }

// Close frees the keys that it has gathered.
func (d *Dimension) Close() error { return d.writer.Close() }

// Prepare checks the properties against the input, and against the table or the one that would be created.
func (d *Dimension) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	input := node.Input("in").Schema()
	if err := d.checkProperties(node, input); err != nil {
		return nil, err
	}

	table := d.destination()
	if table.Found == nil && builtinapi.Of(node).MayDefine(d.Table) {
		return input, nil
	}
	if table.Found != nil || !d.Create {
		return input, d.fitTable(node, input)
	}

	if input.Index(d.surrogateName()) >= 0 {
		return nil, components.InvalidPropertyf("surrogate_key", "the input has a column %q, so give the surrogate key another name",
			d.surrogateName())
	}

	return input, node.UseSession(ctx, d.Connection, func(session connectors.Session) error {
		_, err := d.newTable().ddl(session.Dialect()).createStatement(d.newColumns(input))
		return err
	})
}

func (d *Dimension) checkProperties(node components.Node, input record.Schema) (err error) {
	d.Key, err = namesIn(input, "key", d.Key)
	if err != nil {
		return err
	}

	d.Overwrite, err = namesIn(input, "overwrite", d.Overwrite)
	if err != nil {
		return err
	}

	d.asOf, err = parseAsOf(d.AsOf, input)
	switch {
	case err != nil:
		return components.ErrorIn("as_of", err)
	case slices.ContainsFunc(d.Overwrite, func(name string) bool { return slices.Contains(d.Key, name) }):
		return components.InvalidPropertyf("overwrite", "cannot hold a column of the key, which never changes")
	case slices.Contains(d.Key, d.asOf.column):
		return components.InvalidPropertyf("key", "cannot hold %s, or each change would be another key", d.asOf.column)
	case d.MaxRetiredPercent > 100:
		return components.InvalidPropertyf("max_retired_percent", "can be at most 100")
	}

	for _, own := range []string{d.ValidFrom, d.ValidTo, d.IsCurrent, d.SurrogateKey} {
		if at := input.Index(own); own != "" && at >= 0 && (own != d.ValidFrom || input[at].Name != d.asOf.column) {
			return errcode.ColumnMismatch.Errorf("the input has a column %q, which the dimension fills itself; "+
				"drop it in a Mapper or, if it is the time of each change, name it in as_of", input[at].Name)
		}
	}

	return d.checkInputIsWhole(node)
}

// retires is false in a replay, whose few rows say nothing of the table's other keys.
func (d *Dimension) retires(node components.Node) bool { return d.RetireAbsent && !node.Replaying() }

func (d *Dimension) checkInputIsWhole(node components.Node) error {
	reason := builtinapi.Of(node).MissingRows()
	if !d.retires(node) || d.InputIsWhole || reason == "" {
		return nil
	}

	err := errcode.PartialInput.Errorf("%s, so every other key of %s would be retired. Turn off retire_absent, "+
		"or turn on input_is_whole if the keys that are left out should be retired", reason, d.Name())
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("Retire no key", "retire_absent", "false"),
		errcode.PropertyAnswer("Retire all other keys", "input_is_whole", "true"))
}

// newTable is the destination as it is created, with the surrogate key as its primary key.
func (d *Dimension) newTable() *Destination {
	return &Destination{Location: d.Location, Create: d.Create, Key: []string{d.surrogateName()}}
}

func (d *Dimension) surrogateName() string { return cmp.Or(d.SurrogateKey, d.Table+"_key") }

func (d *Dimension) newColumns(input record.Schema) record.Schema {
	surrogate := record.Field{Name: d.surrogateName(), Type: record.Type{Kind: record.Integer}}
	attributes := slices.DeleteFunc(slices.Clone(input), func(field record.Field) bool { return field.Name == d.asOf.column })
	return slices.Concat(record.Schema{surrogate}, attributes, record.Schema{
		{Name: d.ValidFrom, Type: d.asOf.as}, {Name: d.ValidTo, Type: d.asOf.as},
		{Name: d.IsCurrent, Type: record.Type{Kind: record.Boolean}},
	})
}

// DDL returns the statement that creates the table, or those that add the columns which it lacks.
func (d *Dimension) DDL(ctx context.Context, node components.Node) (string, error) {
	input := node.Input("in").Schema()
	if err := d.checkProperties(node, input); err != nil {
		return "", err
	}

	columns := d.newColumns(input)
	if d.writer.Found != nil {
		columns = columns[1:] // it may have another surrogate key, or none
	}
	return d.newTable().scriptFor(ctx, node, columns)
}

// Start creates the table if need be, and locks it.
func (d *Dimension) Start(ctx context.Context, node components.Node) error {
	input := node.Input("in").Schema()
	return node.UseSession(ctx, d.Connection, func(session connectors.Session) error {
		created := &Writer{Destination: *d.newTable()}
		created.Create = d.Create && !node.Replaying()
		if err := created.findTable(ctx, node, session, d.newColumns(input)); err != nil {
			return err
		}

		d.writer.Found = created.Found
		d.writer.isPretended = created.isPretended
		if err := d.fitTable(node, input); err != nil {
			return err
		}

		if d.retires(node) {
			d.writer.rejected = &rejectedKeys{}
			d.writer.rejected.start(node, d.writer.Converter, input)
		}
		return d.writer.applyMode(ctx, node, session)
	})
}

// Run brings the history up to date.
func (d *Dimension) Run(ctx context.Context, node components.Node) error {
	load := newDimensionLoad(ctx, d, node)
	defer load.close()
	return load.run(ctx)
}

// Finish has nothing left to do.
func (*Dimension) Finish(context.Context, components.Node) error { return nil }

// Lineage takes each attribute to its input column, and the times to as_of if that is one.
func (d *Dimension) Lineage(schemas components.Schemas) (derived []components.Derivation) {
	input := schemas.Input("in")
	asOf, _ := parseAsOf(d.AsOf, input) // Prepare reports a fault
	times := components.Derivation{Rule: "the time of the load"}
	for _, column := range d.destination().Lineage(schemas) {
		if column.From[0].Column == asOf.column {
			times = components.Derivation{From: column.From, Rule: "the time of the change"}
		}
		if column.From[0].Column != asOf.column || column.Unknown == "" && len(schemas.Table) > 0 {
			derived = append(derived, column)
		}
	}

	for _, name := range []string{d.ValidFrom, d.ValidTo} {
		times.Column = name
		if !slices.ContainsFunc(derived, func(column components.Derivation) bool { return column.Column == name }) {
			derived = append(derived, times)
		}
	}

	derived = append(derived, components.Derivation{Column: d.IsCurrent, From: times.From, Rule: "whether the version has no end"})
	for i := 0; i < len(derived) && d.Table != ""; i++ {
		derived[i].Table = d.Name().String()
	}
	return derived
}
