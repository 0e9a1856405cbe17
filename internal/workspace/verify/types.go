package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/record"
)

// sample is a type with the values, in canonical text, at which connectors go wrong.
type sample struct {
	as     record.Type
	values []string
}

var samples = []sample{
	{record.Type{Kind: record.Text}, []string{"it's \"a\", b|c", `back\slash\`, "two\r\nlines\t", "é漢😀", " padded  "}},
	{record.Type{Kind: record.Text, Length: 4}, []string{"😀😀😀😀", "007", "1e5"}},
	{record.Type{Kind: record.Integer}, []string{"0", "9223372036854775807", "-9223372036854775807", "9007199254740993"}},
	{record.Type{Kind: record.Decimal, Precision: 12, Scale: 2}, []string{"0.00", "-0.01", "9999999999.99"}},
	{
		record.Type{Kind: record.Decimal, Precision: 38, Scale: 18},
		[]string{"99999999999999999999.999999999999999999", "-0.000000000000000001"},
	},
	{
		record.Type{Kind: record.Float},
		[]string{"0.30000000000000004", "1.489968353486419", "-1.7976931348623157e+308", "2.2250738585072014e-308", "0"},
	},
	{record.Type{Kind: record.Boolean}, []string{"true", "false", "true"}},
	{record.Type{Kind: record.Date}, []string{"0001-01-01", "1582-10-04", "2024-02-29", "9999-12-31"}},
	{record.Type{Kind: record.Time}, []string{"00:00:00", "23:59:59.999999"}},
	{record.Type{Kind: record.TimeTZ}, []string{"00:00:00+00:00", "23:59:59.999999+00:00"}},
	{record.Type{Kind: record.Timestamp}, []string{"0001-01-01 00:00:00", "2026-03-29 02:30:00.000001", "9999-12-31 23:59:59.999999"}},
	{record.Type{Kind: record.TimestampTZ}, []string{"0001-01-01T00:00:00Z", "2026-10-25T00:30:00.000001Z", "9999-12-31T23:59:59.999999Z"}},
	{record.Type{Kind: record.Binary}, []string{`\x00`, `\x5c0a27ff00`}},
	{record.Type{Kind: record.JSON}, []string{`{"k":"é\"\\"}`, `[1,12345678901234567890]`}},
}

// sampleRows has a row's number and then each sample, with NULL where its values have run out.
func sampleRows(samples []sample) (record.Schema, [][]*string) {
	schema := record.Schema{{Name: "id", Type: record.Type{Kind: record.Integer}}}
	longest := 0
	for i, sample := range samples {
		schema = append(schema, record.Field{Name: fmt.Sprintf("c%d_%s", i+1, sample.as.Kind), Type: sample.as})
		longest = max(longest, len(sample.values))
	}

	rows := make([][]*string, longest+1)
	for row := range rows {
		rows[row] = make([]*string, len(schema))
		rows[row][0] = new(strconv.Itoa(row))
		for i, sample := range samples {
			if row < len(sample.values) {
				rows[row][i+1] = &sample.values[row]
			}
		}
	}

	return schema, rows
}

func typesRoundTrip(ctx context.Context, s *scratch) error {
	schema, rows := sampleRows(samples)
	table := s.NewTable()
	rejects, err := s.write(ctx, schema, rows, settings{Table: table, Create: true}, s.viaStore)
	if err != nil {
		return err
	}
	if err := expectRejects(rejects); err != nil {
		return err
	}

	back, err := s.read(ctx, "SELECT * FROM "+table+" ORDER BY 1")
	if err != nil {
		return err
	}
	if back.Len() != len(rows) || len(back.Schema) != len(schema) {
		return fmt.Errorf("%d rows of %d columns came back, and %d of %d were loaded", back.Len(), len(back.Schema), len(rows), len(schema))
	}

	var differences []string
	for i, field := range schema {
		if err := s.compareColumn(field.Type, rows, i, &back.Columns[i]); err != nil {
			differences = append(differences, err.Error())
		}
	}

	if len(differences) > 0 {
		return errors.New(strings.Join(differences, "; "))
	}

	return nil
}

// compareColumn lets a kind that the database lacks come back as another, if its values convert back exactly.
func (s *scratch) compareColumn(as record.Type, sent [][]*string, column int, back *record.Column) error {
	if back.Type.Kind != as.Kind && !slices.Contains(s.driver.Traits.Lacks, as.Kind) {
		return fmt.Errorf("%s came back as %s", as, back.Type)
	}

	for row := range sent {
		expected := *cmp.Or(sent[row][column], new(null))
		value, err := back.Value(row).Convert(as)
		if err != nil {
			return fmt.Errorf("the %s %q came back as %q", as, expected, back.Value(row).Text)
		}
		if value.Null {
			value.Text = null
		}
		if value.Text != expected {
			return fmt.Errorf("the %s %q came back as %q", as, expected, value.Text)
		}
	}

	return nil
}
