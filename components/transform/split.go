package transform

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

var splitSpec = components.Spec{
	Type: "split", Title: "Split", Summary: "Text or a JSON array into rows", Icon: "split",
	Help: "Makes a row of each part of a text, or of each element of a JSON array. The part takes the place of the column, " +
		"and the other columns are repeated.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, MultipliesRows: true, Caption: "column",
	Keywords: []string{"split field to rows", "explode", "unnest", "flatten", "json array", "tnormalize"},
	Properties: []components.Property{
		{Name: "column", Label: "Column", Kind: components.InputColumn, Required: true, Variables: true, Help: "It holds text or JSON."},
		{
			Name: "delimiter", Label: "Split at", Kind: components.Text, Variables: true,
			Help: "Any text, such as a comma, or one of the words tab and newline. If empty, each value must be a JSON array.",
		},
		{Name: "as", Label: "Name of the part", Kind: components.Text, Variables: true, Help: "If empty, the column keeps its name."},
		{
			Name: "number_as", Label: "Column for its number", Kind: components.Text, Variables: true,
			Help: "If set, this column is added, and counts each row's parts from 1.",
		},
		{
			Name: "trim", Label: "Trim the parts of a text", Kind: components.Boolean, Default: "false", Variables: true,
			Help: "Takes the white space from both ends of each.",
		},
		{
			Name: "on_empty", Label: "With no parts", Kind: components.Choice, Choices: []string{"null", "filter"}, Default: "null",
			Variables:    true,
			ChoiceLabels: map[string]string{"null": "Pass the row on with NULL", "filter": "Drop the row"},
			Help:         "For NULL, an empty text and an empty array.",
		},
	},
	New: func() components.Step { return &splitter{} },
}

type splitter struct {
	Column    string `json:"column"`
	Delimiter string `json:"delimiter"`
	As        string `json:"as"`
	NumberAs  string `json:"number_as"`
	Trim      bool   `json:"trim"`
	OnEmpty   string `json:"on_empty"`

	column int
	out    *record.Batch

	decoder  jsontext.Decoder
	unquoted []byte
}

// RequestColumns has a file read the column as text, even on a night when each of its values is one number.
func (s *splitter) RequestColumns(_ context.Context, node components.Node) ([]connectors.Column, error) {
	others := slices.DeleteFunc(slices.Clone(node.RequestedColumns()), func(column connectors.Column) bool {
		return record.Schema{{Name: s.Column}, {Name: s.As}, {Name: s.NumberAs}}.Index(column.Name) >= 0
	})
	return append(others, connectors.Column{Field: record.Field{Name: s.Column}}), nil
}

func (s *splitter) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	input := node.Input(inPort).Schema()
	s.column, err = components.FindColumn(input, s.Column)
	if err == nil {
		err = s.checkType(input[s.column])
	}
	if err != nil {
		return nil, components.ErrorIn("column", err)
	}

	field := record.Field{Name: cmp.Or(s.As, input[s.column].Name)}
	others := slices.Delete(slices.Clone(input), s.column, s.column+1)
	if _, err := addField(others, field); err != nil {
		return nil, components.ErrorIn("as", err)
	}

	schema := slices.Insert(others, s.column, field)
	if s.NumberAs != "" {
		schema, err = addField(schema, record.Field{Name: s.NumberAs, Type: integerType})
		if err != nil {
			return nil, components.ErrorIn("number_as", err)
		}
	}

	s.out = record.NewBatch(schema)
	return schema, nil
}

// checkType refuses a column of numbers, as which 1,200 or 1.50 would have lost its spelling.
func (s *splitter) checkType(field record.Field) error {
	switch kind := field.Type.Kind; {
	case kind == record.JSON && s.Delimiter != "":
		return errcode.IncompatibleTypes.Errorf("%s is JSON, which a delimiter would cut anywhere; leave delimiter empty", field.Name)
	case kind != record.Text && kind != record.JSON:
		return errcode.IncompatibleTypes.Errorf("%s is %s; give it the type text where it is read", field.Name, field.Type)
	}
	return nil
}

// Lineage takes the part, and its number, to the column that is split.
func (s *splitter) Lineage(schemas components.Schemas) []components.Derivation {
	input := schemas.Input(inPort)
	at := input.Index(s.Column)
	if at < 0 {
		return nil
	}

	from := components.FromInput(input[at].Name)
	derived := keptColumns(inPort, input)
	derived[at] = components.Derivation{Column: cmp.Or(s.As, input[at].Name), From: from, Rule: "a part of " + input[at].Name}
	if s.NumberAs != "" {
		derived = append(derived, components.Derivation{Column: s.NumberAs, From: from, Rule: "the number of a part of " + input[at].Name})
	}
	return derived
}

func (s *splitter) Run(ctx context.Context, node components.Node) error {
	return node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		for row := range batch.Len() {
			if err := s.splitRow(ctx, node, batch, row); err != nil {
				return err
			}
		}
		return node.Emit(ctx, outPort, s.out)
	})
}

func (s *splitter) splitRow(ctx context.Context, node components.Node, batch *record.Batch, row int) error {
	parts, err := s.partsOf(batch.Columns[s.column].Bytes(row))
	if err != nil {
		return node.RejectRow(batch, row, batch.Schema[s.column].Name, err)
	}

	number := int64(0)
	for p := range parts {
		number++
		s.appendRow(batch, row, p, number)
		if err := emitIfFull(ctx, node, s.out); err != nil {
			return err
		}
	}

	if number == 0 && s.OnEmpty == "null" {
		s.appendRow(batch, row, part{isNull: true}, 0)
		return nil
	}

	countMultiplied(node, int(number))
	return nil
}

type part struct {
	text   []byte
	isNull bool
}

// appendRow takes the number 0 for NULL.
func (s *splitter) appendRow(batch *record.Batch, row int, p part, number int64) {
	for i := range batch.Columns {
		switch into := &s.out.Columns[i]; {
		case i != s.column:
			into.AppendFrom(&batch.Columns[i], row)
		case p.isNull:
			into.AppendNull()
		default:
			into.AppendBytes(p.text)
		}
	}

	switch last := &s.out.Columns[len(s.out.Columns)-1]; {
	case s.NumberAs == "":
	case number == 0:
		last.AppendNull()
	default:
		last.AppendInt(number)
	}

	s.out.EndRow(batch.Origins[row], repeatableRaw(batch, row))
}

var errNoArray = errcode.InvalidJSON.Errorf("is not a JSON array; to split text, set delimiter")

// partsOf finds any fault before it gives the first part. Each part is valid until the next.
func (s *splitter) partsOf(value []byte) (iter.Seq[part], error) {
	if s.Delimiter != "" && len(value) > 0 {
		return s.partsOfText(value), nil
	}

	array := jsontext.Value(bytes.TrimSpace(value))
	switch {
	case len(array) == 0, string(array) == "null":
		return func(func(part) bool) {}, nil
	case array.Kind() != '[' || !array.IsValid(jsontext.AllowDuplicateNames(true)):
		return nil, errNoArray
	}
	return s.elementsOf(array), nil
}

func (s *splitter) partsOfText(text []byte) iter.Seq[part] {
	delimiter := []byte(s.Delimiter)
	switch s.Delimiter {
	case "tab":
		delimiter = []byte("\t")
	case "newline":
		delimiter = []byte("\n")
		text = bytes.ReplaceAll(text, []byte("\r\n"), delimiter)
	}

	return func(yield func(part) bool) {
		for piece := range bytes.SplitSeq(text, delimiter) {
			if s.Trim {
				piece = bytes.TrimSpace(piece)
			}
			if !yield(part{text: piece}) {
				return
			}
		}
	}
}

// elementsOf gives a string without its quotes, and all else as it is written. The array is valid, so no read fails.
func (s *splitter) elementsOf(array jsontext.Value) iter.Seq[part] {
	return func(yield func(part) bool) {
		s.decoder.Reset(bytes.NewBuffer(array), jsontext.AllowDuplicateNames(true))
		_, _ = s.decoder.ReadToken()
		for s.decoder.PeekKind() != ']' {
			element, _ := s.decoder.ReadValue()
			p := part{text: element, isNull: element.Kind() == 'n'}
			if element.Kind() == '"' {
				s.unquoted, _ = jsontext.AppendUnquote(s.unquoted[:0], element)
				p.text = s.unquoted
			}
			if !yield(p) {
				return
			}
		}
	}
}
