package transform

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var seriesSpec = components.Spec{
	Type: "series", Title: "Series", Summary: "A range of numbers or dates", Icon: "series",
	Help: "Counts from one number, date or time to another, both included: the days of a calendar, or those that Run script " +
		"is to load again. It gives no row if `to` lies before `from` in the direction of the step.",
	Category: components.Sources, Role: components.Source, Outputs: oneOutlet, Caption: "as",
	Keywords: []string{"generate_series", "sequence", "range", "calendar", "date dimension", "backfill", "generate rows"},
	Properties: []components.Property{
		{
			Name: "from", Label: "From", Kind: components.Text, Required: true, Variables: true,
			Help: "Such as 1, 2026-01-01 or 2026-01-01 08:00.",
		},
		{Name: "to", Label: "To", Kind: components.Text, Required: true, Variables: true, Help: "Such as 100, or ${today}."},
		{
			Name: "step", Label: "Step", Kind: components.Text, Variables: true,
			Help: "Such as 0.5, -1, 1 month or 15 minutes. If empty, it is 1, which for dates and times is a day.",
		},
		{Name: "as", Label: "Column", Kind: components.Text, Default: "value", Variables: true, Help: "The name of its one column."},
	},
	New: func() components.Step { return &series{} },
}

type series struct {
	From string `json:"from"`
	To   string `json:"to"`
	Step string `json:"step"`
	As   string `json:"as"`

	// formula gives the value that lies n steps from the first. Adding a month at a time would turn the 31st into the 28th for good.
	formula   *expr.Program
	schema    record.Schema
	last      []byte // the key of To, in the formula's type
	direction int    // 1 or -1
}

var stepCount = record.Schema{{Name: "n", Type: integerType}}

// StaysInRun implements builtinapi.SelfContained.
func (*series) StaysInRun() {}

func (s *series) Prepare(context.Context, components.Node) (record.Schema, error) {
	from, to, err := s.parseEnds()
	if err != nil {
		return nil, err
	}

	s.formula, err = s.compile(from)
	if err != nil {
		return nil, components.ErrorIn("step", err)
	}

	neighbours, failures := s.formula.Eval(stepCounts(0, 2))
	if len(failures) > 0 { // it may start at the very end of its type
		neighbours, failures = s.formula.Eval(stepCounts(-1, 2))
	}
	if len(failures) > 0 {
		return nil, components.ErrorIn("step", failures[0].Err)
	}

	s.direction = bytes.Compare(rowpack.AppendValueKey(nil, neighbours, 1), rowpack.AppendValueKey(nil, neighbours, 0))
	if s.direction == 0 {
		return nil, components.InvalidPropertyf("step", "cannot be zero")
	}

	end := record.Column{Type: record.Type{Kind: neighbours.Type.Kind}}
	if err := end.AppendValue(to); err != nil {
		return nil, components.ErrorIn("to", err)
	}
	s.last = rowpack.AppendValueKey(nil, &end, 0)

	as := end.Type
	if from.Type.Kind == record.Date && (neighbours.Ints[1]-neighbours.Ints[0])%record.MicrosPerDay == 0 {
		as = from.Type
	}

	s.schema = record.Schema{{Name: s.As, Type: as}}
	return s.schema, nil
}

// parseEnds reads both in the first type that holds them.
func (s *series) parseEnds() (from, to record.Value, err error) {
	isValid := false
	for _, kind := range []record.Kind{record.Integer, record.Decimal, record.Date, record.Timestamp, record.TimestampTZ} {
		from, err = record.ParseValue(strings.TrimSpace(s.From), record.Type{Kind: kind})
		if err != nil || kind == record.Date && strings.Contains(s.From+s.To, ":") {
			continue
		}

		isValid = true
		to, err = record.ParseValue(strings.TrimSpace(s.To), from.Type)
		if err == nil {
			return from, to, nil
		}
	}

	if !isValid {
		return from, to, components.InvalidPropertyf("from", "%q is not a number, or a date or time such as 2026-01-31 08:00", s.From)
	}
	return from, to, components.InvalidPropertyf("to", "%q must be written as from is, which is %q", s.To, s.From)
}

// compile gives the user's texts to the formula as values, so that they cannot change it.
func (s *series) compile(from record.Value) (*expr.Program, error) {
	text := strings.TrimSpace(s.Step)
	if text == "" {
		text = "1"
	}

	formula := "${from} + n * ${step}"
	step, err := record.ParseValue(text, integerType)
	switch {
	case !from.Type.Kind.IsNumeric() && strings.Contains(text[1:], "-") || text[0] == '-' && len(strings.Fields(text)) > 2:
		return nil, errcode.InvalidProperty.Errorf("%q goes both forward and back; give one unit, such as -36 hours", text)
	case !from.Type.Kind.IsNumeric():
		if err == nil {
			text += " days"
		}
		formula = "${from} + n * INTERVAL '${step}'"
		step = record.TextValue(text)
	case err != nil:
		step, err = record.ParseValue(text, record.Type{Kind: record.Decimal})
		if err != nil {
			return nil, errcode.InvalidProperty.Errorf("%q is not a number, as from is", text)
		}
	}

	program, err := expr.Compile(formula, stepCount, func(name string) (record.Value, error) {
		return map[string]record.Value{"from": from, "step": step}[name], nil
	})
	if err != nil {
		return nil, errcode.InvalidProperty.Errorf("%q is not a length of time; write whole numbers and units, such as 1 month", text)
	}
	return program, nil
}

func stepCounts(first, count int64) *record.Batch {
	batch := record.NewBatch(stepCount)
	for n := first; n < first+count; n++ {
		batch.Columns[0].AppendInt(n)
		batch.EndRow(record.Origin{}, nil)
	}
	return batch
}

func (s *series) Run(ctx context.Context, node components.Node) error {
	out := record.NewBatch(s.schema)
	for first := int64(0); ; first += batchRows {
		values, _, err := s.formula.EvalContext(ctx, stepCounts(first, batchRows), nil)
		if err != nil {
			return err
		}

		count := s.countInRange(values)
		if first == 0 && count == 0 {
			node.Log(slog.LevelInfo, fmt.Sprintf("the series has no row, since its step leads from %s away from %s", s.From, s.To))
		}

		for row := range count {
			if err := out.Columns[0].AppendConverted(values, row); err != nil {
				return err
			}
			out.EndRow(record.Origin{File: "series", Line: first + int64(row) + 1}, out.Columns[0].Format(nil, row))
		}

		if err := node.Emit(ctx, outPort, out); err != nil || count < batchRows {
			return err
		}
	}
}

// countInRange returns how many values do not lie past the end. One that is NULL lies past the end of its type.
func (s *series) countInRange(values *record.Column) int {
	count := slices.Index(values.Nulls, true)
	if count < 0 {
		count = values.Len()
	}

	var key []byte
	for row := range count {
		key = rowpack.AppendValueKey(key[:0], values, row)
		if bytes.Compare(key, s.last) == s.direction {
			return row
		}
	}
	return count
}
