package tablewriter

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file decides which input column fills which column of the table.

// chosenColumns returns the columns that the load may fill.
func (d *Destination) chosenColumns() ([]connectors.Column, error) {
	all := slices.DeleteFunc(slices.Clone(d.Found.Columns), func(c connectors.Column) bool {
		isNamed := func(name string) bool { return strings.EqualFold(name, c.Name) }
		isLookedUp := d.changesRows() && slices.ContainsFunc(d.upsertKey(), isNamed)
		return c.Generated && (!c.Identity || !d.ExplicitIDs) && !isLookedUp
	})
	names, property := d.listed()
	if names == nil {
		return all, nil
	}

	chosen := make([]connectors.Column, len(names))
	schema := connectors.SchemaOf(all)
	for i, name := range names {
		at := schema.Index(name)
		if at < 0 {
			return nil, components.ErrorIn(property, noSuchColumn(d.Found, name))
		}
		chosen[i] = all[at]
	}

	return chosen, nil
}

// listed returns the table columns that the user named, if any, and the property that holds them.
func (d *Destination) listed() (names []string, property string) {
	for _, pair := range d.Fields {
		names = append(names, pair.TableField)
	}
	if names != nil || components.MeansAllColumns(d.Columns) {
		return names, "fields"
	}
	return d.Columns, "columns"
}

func noSuchColumn(table *connectors.Table, name string) error {
	schema := connectors.SchemaOf(table.Columns)
	at := schema.Index(name)
	if at >= 0 && table.Columns[at].Identity {
		return errcode.ColumnMismatch.Errorf(
			"the table %s numbers its column %q itself; turn on explicit_ids to load your own values, or drop the column in a Mapper",
			table.Name, name)
	}

	if at >= 0 {
		return errcode.ColumnMismatch.Errorf("the table %s works out its column %q itself; drop it in a Mapper", table.Name, name)
	}

	return errcode.ColumnMismatch.Errorf(
		"the table %s has no column %q; it has %s. Rename or drop the column in a Mapper, or alter the table. "+
			"For a file, set rename or leave_out",
		table.Name, name, strings.Join(schema.Names(), ", "))
}

// sourcesOf returns the input column for each of the listed table columns.
func (d *Destination) sourcesOf(names []string, input record.Schema) ([]int, error) {
	sources := make([]int, len(names))
	for i, pair := range d.Fields {
		sources[i] = input.Index(pair.StreamField)
		if sources[i] < 0 {
			return nil, components.ErrorInItem("fields", i+1, errcode.UnknownColumn.Errorf(
				"the input has no column %q; it has %s", pair.StreamField, strings.Join(input.Names(), ", ")))
		}
	}

	if len(d.Fields) > 0 {
		return sources, nil
	}

	for i, name := range names {
		sources[i] = input.Index(name)
	}

	if !d.ByPosition && !slices.Contains(sources, -1) {
		return sources, nil
	}

	if len(names) != len(input) {
		err := errcode.ColumnMismatch.Errorf("the input has %d columns (%s), which cannot fill these %d in order: %s",
			len(input), strings.Join(input.Names(), ", "), len(names), strings.Join(names, ", "))
		return nil, components.ErrorIn("columns", err)
	}

	for i, source := range sources {
		if source >= 0 && source != i && !d.ByPosition {
			err := errcode.ColumnMismatch.Errorf("in order, %q would fill %q, though the input has a column of that name; "+
				"rename columns in a Mapper, or turn on by_position", input[i].Name, names[i])
			return nil, components.ErrorIn("columns", err)
		}
		sources[i] = i
	}

	return sources, nil
}

// NewConverter matches the columns of an input to those of the table that was found.
func (d *Destination) NewConverter(input record.Schema, reject RejectFunc) (_ *Converter, err error) {
	if d.Found == nil {
		err := errcode.TableNotFound.Errorf("there is no table %s; check its name and schema, or have it created", d.Name())
		return nil, components.ErrorIn("table", err)
	}

	if d.Mode == Delete {
		d, err = d.keysOnly(input)
		if err != nil {
			return nil, err
		}
	}

	columns, err := d.chosenColumns()
	if err != nil {
		return nil, err
	}

	c := &Converter{reject: reject, storesUnset: d.storesUnset}
	schema := connectors.SchemaOf(columns)
	if len(d.Columns) > 0 || len(d.Fields) > 0 || d.ByPosition {
		c.Sources, err = d.sourcesOf(schema.Names(), input)
		if err != nil {
			return nil, err
		}
		c.Columns = columns
	} else if err := d.matchByName(c, columns, input); err != nil {
		return nil, err
	}

	if d.GoesByKey() {
		c.Key, err = d.upsertKeyIn(connectors.SchemaOf(c.Columns))
		if err != nil {
			return nil, err
		}
	}

	if d.Mode == Update && len(c.Key) == len(c.Columns) {
		return nil, components.InvalidPropertyf("key", "the input has no column besides the key, so update would change nothing")
	}

	addsRows := !d.changesRows()
	return c, c.prepare(d.Found, input, addsRows)
}

func (d *Destination) matchByName(c *Converter, columns []connectors.Column, input record.Schema) error {
	chosen, all := connectors.SchemaOf(columns), connectors.SchemaOf(d.Found.Columns)
	for i, field := range input {
		switch at := chosen.Index(field.Name); {
		case at >= 0:
			c.Columns = append(c.Columns, columns[at])
			c.Sources = append(c.Sources, i)
		case all.Index(field.Name) >= 0:
			return noSuchColumn(d.Found, field.Name)
		case d.OnNewColumn == IgnoreNewColumn:
			c.ignored = append(c.ignored, ignoredColumn{name: field.Name, source: i})
		default:
			return d.withAnswers(noSuchColumn(d.Found, field.Name))
		}
	}

	if len(c.Columns) == 0 && len(input) > 0 {
		return noSuchColumn(d.Found, input[0].Name)
	}

	return nil
}

// upsertKey is the key that the user gave, or else the table's primary key.
func (d *Destination) upsertKey() []string {
	if len(d.Key) == 0 && d.Found != nil {
		return d.Found.Key
	}
	return d.givenKey()
}

func (d *Destination) upsertKeyIn(loaded record.Schema) ([]string, error) {
	if len(d.upsertKey()) == 0 {
		return nil, d.errNoKey(fmt.Sprintf("a key: the columns that identify a row. %s has no enforced primary key to go by", d.Found.Name))
	}
	key, err := namesIn(loaded, "key", d.upsertKey())
	if err != nil && len(d.Key) == 0 {
		return nil, d.errNoKey(fmt.Sprintf("a key: the input lacks the primary key of %s (%s), so name other columns that identify a row",
			d.Found.Name, strings.Join(d.Found.Key, ", ")))
	}
	return key, err
}

func (d *Destination) errNoKey(needed string) error {
	if d.Mode != Sync {
		return components.InvalidPropertyf("key", "%s needs %s", d.Mode, needed)
	}
	err := errcode.InvalidProperty.Errorf("sync needs %s. The key %s compares whole rows", needed, NoKey)
	return components.ErrorIn("key", errcode.WithAnswers(err, errcode.PropertyAnswer("Compare whole rows", "key", NoKey)))
}

// ReportUnfilledColumns says which of the table's columns get no value from the input.
func (d *Destination) ReportUnfilledColumns(node components.Node, converter *Converter) {
	filled := map[string]bool{}
	for _, column := range converter.Columns {
		filled[column.Name] = true
	}

	var unfilled []string
	for _, column := range d.Found.Columns {
		if !column.Generated && !filled[column.Name] {
			unfilled = append(unfilled, column.Name)
		}
	}

	if len(unfilled) > 0 {
		text := fmt.Sprintf("the input lacks these columns of %s, so new rows get their defaults or NULL: %s",
			d.Name(), strings.Join(unfilled, ", "))
		builtinapi.Of(node).LogAndReport(slog.LevelInfo, text)
	}
}

// prepare checks that the columns can be filled at all.
func (c *Converter) prepare(table *connectors.Table, input record.Schema, addsRows bool) error {
	filledFrom := map[string]string{}
	for i := range c.Columns {
		column, field := &c.Columns[i], input[c.Sources[i]]
		if other, twice := filledFrom[column.Name]; twice {
			return errcode.ColumnMismatch.Errorf("both %q and %q would fill the column %q; drop one in a Mapper",
				other, field.Name, column.Name)
		}

		filledFrom[column.Name] = field.Name
		c.maySpecial = append(c.maySpecial, field.Source.SpecialValues)
		if column.Untyped {
			column.Type = field.Type
		}

		if field.Type.ConversionTo(column.Type) == record.Never {
			return errcode.IncompatibleTypes.Errorf("%q is %s, which never fits the %s column %q; convert it in a Mapper",
				field.Name, field.Type, column.Native, column.Name)
		}

		column.NotNull = column.NotNull || slices.Contains(c.Key, column.Name) // a NULL key matches no row, so each run would add it again
	}

	mayLeaveOut := !addsRows || len(c.Key) > 0 && table.UpsertsSomeColumns
	for _, column := range table.Columns {
		if _, filled := filledFrom[column.Name]; column.Required() && !filled && !mayLeaveOut {
			return errcode.ColumnMismatch.Errorf("%s needs a value for %q, and the input has only %s; add it in a Mapper",
				table.Name, column.Name, strings.Join(input.Names(), ", "))
		}
	}

	c.makeBatches()
	return nil
}

func (c *Converter) makeBatches() {
	schema := connectors.SchemaOf(c.Columns)
	c.converted = record.NewBatch(schema)
	c.view = record.NewBatch(schema)
}
