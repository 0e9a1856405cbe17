package api

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

// replyColumn is a column that is added to each input row. Its Name is the reply's own.
type replyColumn struct {
	column
	outputName string
}

type replyColumns []replyColumn

// wholeReply is the column that has each record as JSON, if the user lists none.
const wholeReply = "reply"

// namedColumns applies rename to the listed columns, each of which may be listed under either name.
func namedColumns(o *options) (columns replyColumns) {
	listed := o.Columns
	if len(listed) == 0 {
		listed = []column{{Name: wholeReply, Type: &record.Type{Kind: record.JSON}}}
	}

	for _, c := range listed {
		named := replyColumn{column: c, outputName: c.Name}
		for _, pair := range o.Rename {
			if pair.From == c.Name || pair.To == c.Name {
				named.Name = pair.From
				named.outputName = pair.To
			}
		}
		columns = append(columns, named)
	}
	return columns
}

// newReplyColumns gives a column with no type that of the table downstream, or else text.
func newReplyColumns(o *options, input, requested record.Schema) (replyColumns, error) {
	switch {
	case o.TidyNames:
		return nil, components.InvalidPropertyf("tidy_names", "cannot go with input rows; use rename")
	case len(o.LeaveOut) > 0:
		return nil, components.InvalidPropertyf("leave_out", "cannot go with input rows, to which only those in columns are added")
	}

	columns := namedColumns(o)
	taken := slices.Clone(input)
	for i, c := range columns {
		if slices.ContainsFunc(taken, func(other record.Field) bool { return strings.EqualFold(other.Name, c.outputName) }) {
			return nil, components.InvalidPropertyf("columns", "the rows have a column %q already; give the reply's another name in rename",
				c.outputName)
		}
		taken = append(taken, record.Field{Name: c.outputName})

		if c.Type != nil {
			continue
		}
		columns[i].Type = &record.Type{}
		if at := requested.Index(c.outputName); at >= 0 {
			columns[i].Type = &requested[at].Type
		}
	}
	return columns, nil
}

func (columns replyColumns) schema() (schema record.Schema) {
	for _, c := range columns {
		schema = append(schema, record.Field{Name: c.outputName, Type: *c.Type})
	}
	return schema
}

func asWholeReply(raw []byte, format string) ([]byte, error) {
	if format != formats.JSON && format != formats.JSONLines {
		return nil, components.InvalidPropertyf("columns", "must list the columns to add, since the reply is not JSON")
	}
	return slices.Concat([]byte(`{"`+wholeReply+`":`), raw, []byte("}")), nil
}

// newParser returns one that reads just these columns, and the place of each among its own, or -1 if no record has it.
func (columns replyColumns) newParser(ctx context.Context, f *fetcher) (p *parser, places []int, err error) {
	const origin = "the replies"
	properties := map[string]any{"columns": nil, "rename": nil, "all_text": true, "missing_keys": "keep"}
	var listed []connectors.Column // so that an object which is null in every reply gives its members
	for _, c := range columns {
		listed = append(listed, connectors.Column{Field: record.Field{Name: c.Name}})
	}

	keys, err := newParser(ctx, f, parserOptions{origin: origin, properties: properties, requested: listed, isQuiet: true})
	if err != nil {
		return nil, nil, err
	}
	defer keys.close()

	var present []column
	others := keys.schema.Names()
	for i, c := range columns {
		at := keys.schema.Index(c.Name)
		if at < 0 {
			err = cmp.Or(err, checkMayBeMissing(f.node, i+1, c, keys.schema))
			continue
		}
		c.Name = keys.schema[at].Name
		present = append(present, c.column)
		others = slices.DeleteFunc(others, func(name string) bool { return name == c.Name })
	}
	if err != nil {
		return nil, nil, err
	}

	properties["columns"] = present
	if len(present) > 0 { // the parser needs some column, to give a row for each record
		properties["leave_out"] = others
	}
	p, err = newParser(ctx, f, parserOptions{origin: origin, properties: properties})
	if err != nil {
		return nil, nil, err
	}

	for _, c := range columns {
		places = append(places, p.schema.Index(c.Name))
	}
	return p, places, nil
}

// checkMayBeMissing stops at a column that no record has, since a misspelt one would be NULL in every row.
func checkMayBeMissing(node components.Node, item int, c replyColumn, keys record.Schema) error {
	if c.Optional || node.Replaying() { // the run has seen it, and a replay has only a few rows
		return nil
	}

	err := errcode.UnknownColumn.Errorf("no reply has %q; they have %.300s. Correct the name, records or flatten, or make it optional",
		c.Name, strings.Join(keys.Names(), ", "))
	if node.Designing() {
		node.Log(slog.LevelWarn, err.Error())
		return nil
	}

	answer := errcode.PropertyAnswer(c.Name+" may be missing", "optional", "true")
	answer.List = "columns"
	answer.Item = item
	return errcode.WithAnswers(components.ErrorInItem("columns", item, err), answer)
}
