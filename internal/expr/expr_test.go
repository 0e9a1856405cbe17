package expr

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	_ "stevedore/internal/testkit/testseed"
)

const hostile = `'; drop table x; --`

func lookup(name string) (record.Value, error) {
	value, known := map[string]record.Value{
		"limit": record.IntValue(5), "hostile": record.TextValue(hostile), "day": {Type: dateType, Text: "2026-01-31"},
		"load.count": {Type: integerType, Null: true},
	}[name]
	if !known {
		return value, errcode.InvalidVariable.Errorf("there is no variable %q", name)
	}
	return value, nil
}

var orderSchema = record.Schema{
	{Name: "qty", Type: integerType}, {Name: "Unit Price", Type: decimalOf(10, 2)}, {Name: "note"}, {Name: "at", Type: timestampType},
}

func orders(t require.TestingT, quantities ...string) *record.Batch {
	batch := record.NewBatch(orderSchema)
	for row, quantity := range quantities {
		for i, text := range []string{quantity, "2.50", "fragile", "2026-01-31 10:00:00"} {
			require.NoError(t, batch.Columns[i].AppendValue(record.Value{Text: text, Null: text == ""}))
		}
		batch.EndRow(record.Origin{File: "orders.csv", Line: int64(row + 2)}, nil)
	}
	return batch
}

func answers(column *record.Column) (texts []string) {
	for row := range column.Len() {
		if value := column.Value(row); value.Null {
			texts = append(texts, "NULL")
		} else {
			texts = append(texts, value.Text)
		}
	}
	return texts
}

func TestValuesAndTheirTypes(t *testing.T) {
	for text, want := range map[string]string{
		`qty * "Unit Price"`:                    "decimal(31,2) 10.00",
		`unit_price + 0.125`:                    "decimal(14,3) 2.625",
		`0.1 + 0.2 = 0.3`:                       "boolean true",
		`7 / 2`:                                 "integer 3",
		`1 / 3.0`:                               "decimal 0.33333333333333333333",
		`-9223372036854775808`:                  "integer -9223372036854775808",
		`9223372036854775808`:                   "decimal(19,0) 9223372036854775808",
		`2147483647 + 1`:                        "integer 2147483648",
		`-2 ^ 2`:                                "float 4",
		`round(2.5) || ' ' || round(-2.5)`:      "text 3 -3",
		`round(0.125::float, 2)`:                "decimal 0.13",
		`coalesce(1.5, 2.25)`:                   "decimal(3,2) 1.50",
		`NULL AND false`:                        "boolean false",
		`NULL = NULL`:                           "boolean NULL",
		`qty NOT IN (1, NULL)`:                  "boolean NULL",
		`CASE WHEN qty > 0 THEN 1 ELSE 1/0 END`: "integer 1",
		"qty /* a */ + 1 -- b":                  "integer 5",
		`source_file() || ':' || source_line()`: "text orders.csv:2",

		`${limit} + qty`:                   "integer 9",
		`${day} + 1`:                       "date 2026-02-01",
		`${load.count} > 0`:                "boolean NULL",
		`${hostile}`:                       "text " + hostile,
		`'<${hostile}>'`:                   "text <" + hostile + ">",
		`'$${limit}'`:                      "text ${limit}",
		`INTERVAL '${limit}' day + ${day}`: "timestamp 2026-02-05 00:00:00",

		`year(at) * 100 + month(at) + day(at)`:                                 "integer 202632",
		`dateadd(month, 1, at)`:                                                "timestamp 2026-02-28 10:00:00",
		`datediff(year, DATE '2025-12-31', at)`:                                "integer 1",
		`datediff('minute', TIME '09:00', '10:30')`:                            "integer 90",
		`last_day(DATE '2024-02-01')`:                                          "date 2024-02-29",
		`to_date('31/01/69', 'DD.MM.YY')`:                                      "date 2069-01-31",
		`to_timestamp('2026-01-31 01:30 PM', 'YYYY-MM-DD HH:MI AM')`:           "timestamp 2026-01-31 13:30:00",
		`to_timestamp('2026-01-31 01:30 +0530', 'YYYY-MM-DD HH24:MI TZH:TZM')`: "timestamptz 2026-01-30T20:00:00Z",
		`to_timestamp(1.5)`:                                                    "timestamptz 1970-01-01T00:00:01.5Z",
		`current_date = date(now())`:                                           "boolean true",

		`regexp_extract('ab-12', '-(\d+)')`:  "text 12",
		`sha1('abc')`:                        "text a9993e364706816aba3e25717850c26c9cd0d89d",
		`left(sha256('abc'), 16)`:            "text ba7816bf8f01cfea",
		`left(sha512('abc'), 16)`:            "text ddaf35a193617aba",
		`decode('AQI=', 'base64') || '\xff'`: `binary \x0102ff`,
	} {
		program, err := Compile(text, orderSchema, lookup)
		require.NoError(t, err, text)
		column, failures := program.Eval(orders(t, "4"))
		assert.Empty(t, failures, text)
		assert.Equal(t, want, program.Type().String()+" "+answers(column)[0], text)
	}
}

func TestNothingIsRoundedOrCutUnasked(t *testing.T) {
	for text, reason := range map[string]string{
		`CAST("Unit Price" AS integer)`:              "ROUND or TRUNC",
		`CAST("Unit Price" / 4 AS decimal(5,2))`:     "ROUND or TRUNC",
		`CAST(note AS varchar(3))`:                   "LEFT(x, 3)",
		`at::date`:                                   "DATE(x)",
		`coalesce(9007199254740989 + qty, 1::float)`: "more digits than a float keeps",
		`9223372036854775807 + qty`:                  "too large for a 64-bit integer",
		`date(at) + qty * 1000000`:                   "outside the years 1 to 9999",
		`to_date('2026-02-30', 'YYYY-MM-DD')`:        "there is no date",
		`to_date('26-02-03', 'YYYY-MM-DD')`:          "does not fit the format",
		`to_date('2026-02-03 x', 'YYYY-MM-DD')`:      "does not fit the format",
		`repeat(note, 1000000000000)`:                "longer than 16 MB",
		`1e600 * 1e600`:                              "more than 1000 digits",
	} {
		program, err := Compile(text, orderSchema, lookup)
		require.NoError(t, err, text)
		_, failures := program.Eval(orders(t, "4"))
		require.Len(t, failures, 1, text)
		assert.ErrorContains(t, failures[0].Err, reason, text)
		assert.Equal(t, errcode.ExpressionFailed, errcode.Of(failures[0].Err), text)
	}
}

func TestAFailureBelongsToOneRowOfOneBatch(t *testing.T) {
	program, err := Compile("12 / qty", orderSchema, nil)
	require.NoError(t, err)

	column, failures := program.Eval(orders(t, "4", "0", "", "6"))
	assert.Equal(t, []string{"3", "NULL", "NULL", "2"}, answers(column))
	require.Len(t, failures, 1)
	assert.Equal(t, 1, failures[0].Row)

	for _, quantities := range [][]string{{"1"}, {"1", "1", "1"}} {
		column, failures = program.Eval(orders(t, quantities...))
		assert.Empty(t, failures)
		assert.NotContains(t, answers(column), "NULL")
	}
}

func TestErrorsPointAtTheFault(t *testing.T) {
	for marked, reason := range map[string]string{
		`qty + ☛`:                         "found the end",
		`'é' || ☛quantity`:                "there is no column",
		`☛"unit price"`:                   "must match exactly",
		`note ☛+ 1`:                       "join text with ||",
		`qty = ☛'many'`:                   "is not a whole number",
		`note = ☛qty`:                     "do not mix",
		`1 < qty ☛< 3`:                    "cannot be chained",
		`note || ☛'open`:                  "no closing '",
		`☛nvl(qty, 0)`:                    "use coalesce",
		`☛left(note)`:                     "left(text, count)",
		`note ~ ☛'('`:                     "missing closing )",
		`CAST(qty AS ☛money)`:             "is not a type",
		`CASE WHEN ☛qty THEN 1 END`:       "must be true or false",
		`at AT TIME ZONE ☛'Mars/Olympus'`: "is not a time zone",
		`☛INTERVAL '1 day'`:               "can only be added",
		`qty + ☛${missing}`:               "there is no variable",
		`qty + ☛${hostile:raw}`:           "always a value",
	} {
		before, after, _ := strings.Cut(marked, "☛")
		_, err := Compile(before+after, orderSchema, lookup)
		placed, ok := errors.AsType[*Error](err)
		require.True(t, ok, "%s: %v", marked, err)
		assert.Equal(t, len([]rune(before)), placed.Position, marked)
		assert.Contains(t, placed.Reason, reason, marked)
	}
}

func TestOutsizeExpressionsAreRefused(t *testing.T) {
	for reason, text := range map[string]string{
		"the limit is 100000":       "'" + strings.Repeat("x", maxLength) + "'",
		"nests more than 200 deep":  strings.Repeat("(", 40_000) + "1" + strings.Repeat(")", 40_000),
		"more than 5000 operations": strings.Repeat("1+", 40_000) + "1",
		"split it over":             "coalesce(" + strings.Repeat("a,", 40_000) + "1.5)",
		"use a Lookup":              "CASE a" + strings.Repeat(" WHEN 1 THEN 1", 6000) + " END",
	} {
		_, err := Compile(text, nil, nil)
		assert.ErrorContains(t, err, reason)
	}
}

func TestValueWorksOverVariablesAlone(t *testing.T) {
	value, err := Value("${limit} * 2", lookup)
	require.NoError(t, err)
	assert.Equal(t, record.IntValue(10), value)

	_, err = Value("${limit} / 0", lookup)
	assert.ErrorContains(t, err, "division by zero")
	_, err = Value("limit", lookup)
	assert.ErrorContains(t, err, "write ${limit} for a variable")
}

func TestNamesInAnExpression(t *testing.T) {
	const text = `qty * "Unit Price" > ${limit} + qty AND note = '${day}'`
	variables, err := Check(text)
	require.NoError(t, err)
	assert.Equal(t, []string{"limit", "day"}, variables)
	assert.Equal(t, []string{"qty", "Unit Price", "note"}, Columns(text))
}

func TestAQuotedColumnReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(),
			rapid.SampledFrom([]string{"end", "null", "date", "case", "current_date", "1a", "a -- b"})).Draw(t, "name")
		read, plain := PlainColumn(QuoteColumn(name))
		require.True(t, plain)
		require.Equal(t, name, read)
	})
}

// Any function, given any arguments, is either refused with a position or gives each row one answer.
func TestNoCallBreaksTheCompiler(t *testing.T) {
	arguments := strings.Split(`qty;unit_price;note;at;NULL;'';'day';'${load.count}';${load.count};${day};0;-1;-9223372036854775808;`+
		`9223372036854775807;1e900;'NaN'::float;true;TIME '10:00';'\x00'::binary;'{}'::json;'10:00+01'::timetz;INTERVAL '1 day';now()`, ";")
	operators := strings.Split("+;-;*;/;%;^;||;=;<;AND;LIKE;~;AT TIME ZONE;IS DISTINCT FROM;::;IN;,;)", ";")
	batch := orders(t, "4", "", "-9223372036854775808")
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			args := rapid.SliceOfN(rapid.SampledFrom(arguments), 0, 3).Draw(t, "arguments")
			text := rapid.SampledFrom(Functions()).Draw(t, "function").Name + "(" + strings.Join(args, ", ") + ")"
			if rapid.Bool().Draw(t, "as an operator") {
				text = strings.Join(args, " "+rapid.SampledFrom(operators).Draw(t, "operator")+" ")
			}

			program, err := Compile(text, orderSchema, lookup)
			if err != nil {
				require.ErrorAs(t, err, new(*Error), text)
				continue
			}

			column, _ := program.Eval(batch)
			require.Equal(t, batch.Len(), column.Len(), text)
			for row := range column.Len() {
				require.NoError(t, (&record.Column{Type: program.Type()}).AppendValue(column.Value(row)), text)
			}
		}
	})
}
