package testcase

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// This file reads the rows that a test expects, in the types of those that came.

// checkRows compares what a node took with its files: one for all its calls together, or one for each.
func (o *outcome) checkRows(ctx context.Context, path string) (failures []Failure, err error) {
	expected, deliveries := o.test.Expect[path], o.deliveries[path]
	if !expected.IsList {
		whole, err := joined(path, deliveries)
		if err != nil {
			return nil, err
		}
		return o.checkDelivery(ctx, path, expected.Entries[0], whole)
	}

	if len(deliveries) != len(expected.Entries) {
		return failuref(path, "it took rows %d times, and its list in expect is for %d", len(deliveries), len(expected.Entries)), nil
	}
	for i, entry := range expected.Entries {
		ofCall, err := o.checkDelivery(ctx, path, entry, deliveries[i])
		if err != nil {
			return nil, err
		}
		failures = append(failures, ofCall...)
	}
	return failures, nil
}

// joined has no batch if nothing was delivered.
func joined(path string, deliveries []delivery) (whole delivery, err error) {
	for _, d := range deliveries {
		if whole.rows == nil {
			whole = delivery{rows: record.NewBatch(d.rows.Schema), writesFile: d.writesFile}
		}
		if !slices.Equal(namesAndTypes(whole.rows.Schema), namesAndTypes(d.rows.Schema)) {
			return whole, invalid("expect: %s gets other columns in each call; give it a list, with a file for each", path)
		}
		whole.rows.AppendAll(d.rows)
	}
	return whole, nil
}

func (o *outcome) checkDelivery(ctx context.Context, path string, expected Expected, got delivery) ([]Failure, error) {
	key := "expect: " + path
	contents, err := o.test.readRows(key, expected.File)
	if err != nil {
		return nil, err
	}

	actual := tableOf(got.rows, expected.Ignore)
	if got.rows != nil && len(actual.columns) == 0 {
		return nil, invalid("%s: every column is in ignore, so no value would be compared", key)
	}

	var layout resolve.Properties
	if got.rows != nil {
		layout = headerOptions(kindsOf(got.rows.Schema, actual.columns), contents)
	}
	want, err := o.readExpected(ctx, expected, layout, actual)
	if errcode.UnknownColumn.Is(err) { // it lacks one; its names alone will show which
		want, err = o.readExpected(ctx, expected, layout, table{})
	}
	if err != nil {
		return nil, invalid("%s: %w", key, err)
	}

	if got.rows == nil && len(want.rows) > 0 {
		return failuref(path, "its stage failed or never ran, and %s has %s", expected.File, runreport.Rows(int64(len(want.rows)))), nil
	}
	if got.rows == nil {
		return nil, nil
	}

	want, problem := want.inOrderOf(actual)
	if problem != "" {
		return failuref(path, "the columns differ from those of %s: %s", expected.File, problem), nil
	}

	isOrdered := got.writesFile
	if expected.Ordered != nil {
		isOrdered = *expected.Ordered
	}
	return compareTables(path, expected.File, want, actual, isOrdered), nil
}

// readExpected keeps a row with a value of another type as it is written, so that it shows as a difference.
func (o *outcome) readExpected(ctx context.Context, expected Expected, layout resolve.Properties, actual table) (table, error) {
	if err := checkOptions(o.workspace.Components.Spec(fileReader), expected.Options); err != nil {
		return table{}, err
	}

	options := plainRowOptions(kindsOf(actual.columns, actual.columns))
	maps.Copy(options, layout)
	maps.Copy(options, expected.Options)
	options["path"] = script.Plain(expected.File)
	options["all_text"] = script.Text("true")
	s := script.New("Expected rows")
	s.Nodes = []script.Node{{ID: "file", Type: fileReader, Properties: options}}

	e, err := (&workspace.Workspace{Toolbox: o.workspace.Toolbox}).Engine(workspace.Setup{Dir: o.test.dir()})
	if err != nil {
		return table{}, err
	}
	read, err := e.Preview(ctx, s, "file", engine.PreviewOptions{Whole: true, Limit: maxRows + 1})
	if err != nil {
		return table{}, err
	}

	for _, reject := range read.Rejects {
		if len(reject.Row) != len(read.Rows.Schema) {
			return table{}, fmt.Errorf("%s: %s", reject.Place(), reject.Reason)
		}
	}
	return tableOf(read.Rows, expected.Ignore, read.Rejects...), nil
}

// kindsOf drops the sizes of the columns that are compared, and makes the others text.
func kindsOf(columns, compared record.Schema) (plain record.Schema) {
	for _, column := range columns {
		kind := record.Text
		if slices.Contains(compared.Names(), column.Name) {
			kind = column.Type.Kind
		}
		plain = append(plain, record.Field{Name: column.Name, Type: record.Type{Kind: kind}})
	}
	return plain
}

// table is rows as text.
type table struct {
	columns record.Schema
	rows    []row
}

type row struct {
	cells []*string
	line  int64
	fault string // why a value could not be read in its column's type
}

func (r row) isBlank() bool {
	return !slices.ContainsFunc(r.cells, func(cell *string) bool { return cell != nil })
}

// tableOf takes nil for no rows. It puts any rejects among the rows, by their lines.
func tableOf(batch *record.Batch, ignored []string, rejects ...record.Reject) (t table) {
	if batch == nil {
		return t
	}

	t.columns = batch.Schema
	for i := range batch.Len() {
		t.rows = append(t.rows, row{cells: batch.Row(i), line: batch.Origins[i].Line})
	}
	for _, reject := range rejects {
		t.rows = append(t.rows, row{cells: reject.Row, line: reject.Line, fault: describe(reject)})
	}
	if len(rejects) > 0 {
		slices.SortStableFunc(t.rows, func(a, b row) int { return cmp.Compare(a.line, b.line) })
	}

	var kept []int
	for i := range batch.Schema {
		if !slices.ContainsFunc(ignored, func(name string) bool { return batch.Schema.Index(name) == i }) {
			kept = append(kept, i)
		}
	}
	return t.withColumns(kept)
}

func (t table) withColumns(places []int) table {
	picked := table{columns: make(record.Schema, len(places)), rows: make([]row, len(t.rows))}
	for i, place := range places {
		picked.columns[i] = t.columns[place]
	}
	for n, r := range t.rows {
		picked.rows[n] = row{cells: make([]*string, len(places)), line: r.line, fault: r.fault}
		for i, place := range places {
			picked.rows[n].cells[i] = r.cells[place]
		}
	}
	return picked
}

// inOrderOf gives the table the order of another's columns, or says how the two sets differ.
func (t table) inOrderOf(actual table) (ordered table, problem string) {
	var places []int
	var problems []string
	for _, column := range actual.columns {
		place := t.columns.Index(column.Name)
		if place < 0 || slices.Contains(places, place) {
			problems = append(problems, fmt.Sprintf("%q came, and is not expected", column.Name))
		}
		places = append(places, place)
	}
	for place, column := range t.columns {
		if !slices.Contains(places, place) {
			problems = append(problems, fmt.Sprintf("%q is expected, and did not come", column.Name))
		}
	}

	if problems != nil {
		return t, strings.Join(problems, "; ")
	}
	return t.withColumns(places), ""
}
