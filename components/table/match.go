package table

import (
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// This file decides which input column fills which column of the table.

// chosenColumns returns the columns that the load may fill.
func (w *writer) chosenColumns(table *connectors.Table) ([]connectors.Column, error) {
	all := slices.DeleteFunc(slices.Clone(table.Columns), func(c connectors.Column) bool { return c.Generated })
	if len(w.Columns) == 0 || meansAll(w.Columns) {
		return all, nil
	}
	chosen, schema := make([]connectors.Column, len(w.Columns)), connectors.SchemaOf(all)
	for i, name := range w.Columns {
		at := schema.Index(name)
		if at < 0 {
			return nil, faultIn("columns", noSuchColumn(table, name))
		}
		chosen[i] = all[at]
	}
	return chosen, nil
}

func noSuchColumn(table *connectors.Table, name string) error {
	schema := connectors.SchemaOf(table.Columns)
	if at := schema.Index(name); at >= 0 {
		return message.ColumnMismatch.Errorf("%s works out its column %q itself; drop it in a Mapper", table.Name, name)
	}
	return message.ColumnMismatch.Errorf("%s has no column %q; it has %s. Rename or drop the column in a Mapper, or alter the table",
		table.Name, name, strings.Join(schema.Names(), ", "))
}

// sourcesOf returns the input column for each of the listed table columns.
func (w *writer) sourcesOf(names []string, input record.Schema) ([]int, error) {
	sources := make([]int, len(names))
	for i, name := range names {
		sources[i] = input.Index(name)
	}
	if !w.ByPosition && !slices.Contains(sources, -1) {
		return sources, nil
	}
	if len(names) != len(input) {
		return nil, faultIn("columns", message.ColumnMismatch.Errorf("the input has %d columns (%s), which cannot fill these %d in order: %s",
			len(input), strings.Join(input.Names(), ", "), len(names), strings.Join(names, ", ")))
	}
	for i, source := range sources {
		if source >= 0 && source != i && !w.ByPosition {
			return nil, faultIn("columns", message.ColumnMismatch.Errorf("in order, %q would fill %q, though the input has a column of that name; rename columns in a Mapper, or turn on by_position", input[i].Name, names[i]))
		}
		sources[i] = i
	}
	return sources, nil
}

func (w *writer) fit(input record.Schema) (*fitting, error) {
	if w.table == nil {
		return nil, faultIn("table", message.TableNotFound.Errorf("there is no table %s; check its name and schema, or turn on create", w.name()))
	}
	columns, err := w.chosenColumns(w.table)
	if err != nil {
		return nil, err
	}
	f, schema := &fitting{}, connectors.SchemaOf(columns)
	if len(w.Columns) > 0 || w.ByPosition {
		if f.sources, err = w.sourcesOf(schema.Names(), input); err != nil {
			return nil, err
		}
		f.columns = columns
	} else {
		for i, field := range input {
			at := schema.Index(field.Name)
			if at < 0 {
				return nil, noSuchColumn(w.table, field.Name)
			}
			f.columns, f.sources = append(f.columns, columns[at]), append(f.sources, i)
		}
	}
	if w.Mode == "upsert" {
		if f.key, err = keyIn(connectors.SchemaOf(f.columns), w.Key); err != nil {
			return nil, err
		}
	}
	return f, f.prepare(w.table, input)
}

// prepare checks that the columns can be filled at all.
func (f *fitting) prepare(table *connectors.Table, input record.Schema) error {
	filledFrom := map[string]string{}
	for i := range f.columns {
		column, field := &f.columns[i], input[f.sources[i]]
		if other, twice := filledFrom[column.Name]; twice {
			return message.ColumnMismatch.Errorf("both %q and %q would fill the column %q; drop one in a Mapper", other, field.Name, column.Name)
		}
		filledFrom[column.Name] = field.Name
		if column.Untyped {
			column.Type = field.Type
		}
		if field.Type.ConversionTo(column.Type) == record.Never {
			return message.IncompatibleTypes.Errorf("%q is %s, which never fits the %s column %q; convert it in a Mapper", field.Name, field.Type, column.Native, column.Name)
		}
		column.NotNull = column.NotNull || slices.Contains(f.key, column.Name) // a NULL key matches no row, so each run would add it again
	}
	for _, column := range table.Columns {
		if _, filled := filledFrom[column.Name]; column.Required() && !filled {
			return message.ColumnMismatch.Errorf("%s needs a value for %q, and the input has only %s; add it in a Mapper", table.Name, column.Name, strings.Join(input.Names(), ", "))
		}
	}
	f.converted, f.view = record.NewBatch(connectors.SchemaOf(f.columns)), record.NewBatch(connectors.SchemaOf(f.columns))
	return nil
}
