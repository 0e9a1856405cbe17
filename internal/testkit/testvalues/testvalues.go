// Package testvalues draws values of every type for property tests.
package testvalues

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"pgregory.net/rapid"

	"stevedore/connectors/record"
	_ "stevedore/internal/testkit/testseed"
)

// Types is one type of each kind, and the decimals that databases store in different ways.
var Types = []record.Type{
	{Kind: record.Text}, {Kind: record.Text, Length: 12}, {Kind: record.Integer},
	{Kind: record.Decimal, Precision: 12, Scale: 2}, {Kind: record.Decimal, Precision: 38, Scale: 18},
	{Kind: record.Float}, {Kind: record.Boolean}, {Kind: record.Date}, {Kind: record.Time}, {Kind: record.TimeTZ},
	{Kind: record.Timestamp}, {Kind: record.TimestampTZ}, {Kind: record.Binary}, {Kind: record.JSON},
}

// Text draws short text, rich in what breaks quoting, with no NUL.
func Text() *rapid.Generator[string] {
	awkward := rapid.SampledFrom([]string{"", " ", "NULL", `\N`, `\.`, "007", "1e5", "''", `""`, "a\r\nb", "${x}", "--", "é😀"})
	return rapid.OneOf(awkward, rapid.StringOfN(rapid.RuneFrom([]rune("ab1 ,;|\t\r\n\"'\\$=é漢😀")), 0, 12, -1))
}

// Of draws a value of a type, or sometimes NULL.
func Of(as record.Type) *rapid.Generator[record.Value] {
	return rapid.Custom(func(t *rapid.T) record.Value {
		if rapid.IntRange(0, 7).Draw(t, "null") == 7 {
			return record.Value{Type: as, Null: true}
		}
		value, err := record.ParseValue(drawText(t, as), as)
		if err != nil {
			t.Fatalf("a drawn %s %v", as, err)
		}
		return value
	})
}

func drawText(t *rapid.T, as record.Type) string {
	const firstMicro, lastMicro = -62_135_596_800_000_000, 253_402_300_799_999_999
	instant := func(layout string) string {
		return time.UnixMicro(rapid.Int64Range(firstMicro, lastMicro).Draw(t, "moment")).UTC().Format(layout)
	}
	switch as.Kind {
	case record.Integer:
		return fmt.Sprint(rapid.Int64().Draw(t, "integer"))
	case record.Decimal:
		return rapid.StringMatching(fmt.Sprintf(`-?\d{1,%d}\.\d{0,%d}`, as.Precision-as.Scale, as.Scale)).Draw(t, "decimal")
	case record.Float:
		return fmt.Sprint(rapid.Float64().Filter(func(f float64) bool { return f != 0 || !math.Signbit(f) }).Draw(t, "float"))
	case record.Boolean:
		return fmt.Sprint(rapid.Bool().Draw(t, "boolean"))
	case record.Date:
		return instant(time.DateOnly)
	case record.Time:
		return instant("15:04:05.000000")
	case record.TimeTZ:
		return instant("15:04:05.000000") + rapid.SampledFrom([]string{"Z", "+09:00", "-03:30", "+14:00"}).Draw(t, "offset")
	case record.Timestamp:
		return instant("2006-01-02 15:04:05.000000")
	case record.TimestampTZ:
		return instant(time.RFC3339Nano)
	case record.Binary:
		return fmt.Sprintf(`\x%x`, rapid.SliceOfN(rapid.Byte(), 0, 12).Draw(t, "binary"))
	case record.JSON:
		text, _ := json.Marshal(Text().Draw(t, "member"))
		form := rapid.SampledFrom([]string{`{"k":?}`, `[?,12345678901234567890]`, `[]`}).Draw(t, "json")
		return strings.ReplaceAll(form, "?", string(text))
	}

	return Text().Draw(t, "text")
}

// Batch draws rows of a schema.
func Batch(schema record.Schema, minRows, maxRows int) *rapid.Generator[*record.Batch] {
	return rapid.Custom(func(t *rapid.T) *record.Batch {
		batch := record.NewBatch(schema)
		for row := range rapid.IntRange(minRows, maxRows).Draw(t, "rows") {
			for i, field := range schema {
				_ = batch.Columns[i].AppendValue(Of(field.Type).Draw(t, field.Name)) // it was parsed as this type
			}
			batch.EndRow(record.Origin{File: "drawn", Line: int64(row + 1)}, nil)
		}
		return batch
	})
}

// Schema names a column after each type's place in the list.
func Schema(types []record.Type) record.Schema {
	schema := make(record.Schema, len(types))
	for i, as := range types {
		schema[i] = record.Field{Name: fmt.Sprintf("c%d_%s", i, as.Kind), Type: as}
	}
	return schema
}
