package expr

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/testkit/testpg"
)

var (
	expressionCount = flag.Int("expressions", 1500, "how many random expressions to compare with PostgreSQL")
	expressionSeed  = flag.Uint64("seed", 1, "the seed of those expressions and their rows")
)

const (
	integerSamples = "0|1|-1|2|7|-12|100|4096|-2147483649|9223372036854775807|-9223372036854775808"
	floatSamples   = "0|1|-1|0.1|2.5|-3.5|1e-300|1.5e300|123456.789|NaN|Infinity|-Infinity"
	textSamples    = "|a|ab|abc|Abc abC| a b |a,b,,c|éa É|横浜 12|50%|abbc9|x'y"
	dateSamples    = "2024-02-29|2023-12-31|2021-01-03|2000-01-01|1969-12-31|2026-03-29|2025-01-31"
	zonedSamples   = "12:00:00+00|13:00:00+01|12:00:00.5-03:30|00:00:00+14"
)

var sampleColumns = []struct{ name, ours, theirs, values string }{
	{"n", "integer", "int", "0|1|2|3|5|12|-1|-4"},
	{"i", "integer", "bigint", integerSamples}, {"j", "integer", "bigint", integerSamples}, {"Odd Name", "integer", "bigint", "3|40|-5"},
	{"a", "decimal(12,2)", "numeric(12,2)", "0|1|-1|0.05|2.5|-2.5|19.99|9999999999.99"},
	{"b", "decimal(30,10)", "numeric(30,10)", "0|0.0000000001|3|-7.125|12345678901234567890.0123456789"},
	{"c", "decimal", "numeric", "0|0.000|1.5|1.50|-0.499|10000|9999|0.0001|999999999999999999"},
	{"x", "float", "float8", floatSamples}, {"y", "float", "float8", floatSamples},
	{"s", "text", "text", textSamples}, {"t", "text(20)", "varchar(20)", textSamples},
	{"p", "boolean", "boolean", "true|false"}, {"q", "boolean", "boolean", "true|false"},
	{"d", "date", "date", dateSamples}, {"e", "date", "date", dateSamples},
	{"k", "time", "time", "00:00:00|12:00:00|23:59:59.999999|01:02:03.04"},
	{"z", "timetz", "timetz", zonedSamples}, {"w", "timetz", "timetz", zonedSamples},
	{
		"m", "timestamp", "timestamp", "2024-02-29 00:00:00|2025-03-30 02:30:00|2025-10-26 02:30:00|" +
			"1969-12-31 23:59:59.25|2025-11-02 01:30:00|2023-08-31 12:00:00",
	},
	{"u", "timestamptz", "timestamptz", "2025-10-26T00:30:00Z|2025-03-09T07:00:00Z|1999-12-31T23:59:59.999999Z"},
}

// sampleRows puts the same random rows in a batch and in the table samples.
func sampleRows(t *testing.T, server *pgx.Conn, random *rand.Rand, count int) *record.Batch {
	var schema record.Schema
	columns := []string{"id int"}
	for _, column := range sampleColumns {
		typ, err := record.ParseType(column.ours)
		require.NoError(t, err)
		schema = append(schema, record.Field{Name: column.name, Type: typ})
		columns = append(columns, strconv.Quote(column.name)+" "+column.theirs)
	}

	batch := record.NewBatch(schema)
	rows := make([]string, count)
	for row := range rows {
		literals := []string{strconv.Itoa(row)}
		for i, column := range sampleColumns {
			values := strings.Split(column.values, "|")
			value := record.Value{Text: values[random.IntN(len(values))], Null: random.IntN(8) == 0}
			literal := "NULL"
			if !value.Null {
				literal = "'" + strings.ReplaceAll(value.Text, "'", "''") + "'"
			}
			require.NoError(t, batch.Columns[i].AppendValue(value))
			literals = append(literals, literal)
		}

		batch.EndRow(record.Origin{}, nil)
		rows[row] = "(" + strings.Join(literals, ", ") + ")"
	}

	_, err := server.Exec(t.Context(), fmt.Sprintf("CREATE TABLE samples (%s); INSERT INTO samples VALUES %s",
		strings.Join(columns, ", "), strings.Join(rows, ", ")))
	require.NoError(t, err)
	return batch
}

// The function catches only faults in data, so an expression that PostgreSQL cannot compile fails the test.
const serverSetUp = `
SET TimeZone = 'UTC';
CREATE FUNCTION answers(expression text) RETURNS TABLE (value text, fault text) LANGUAGE plpgsql AS $$
DECLARE wanted int;
BEGIN
	BEGIN
		RETURN QUERY EXECUTE format('SELECT (%s)::text, NULL::text FROM samples ORDER BY id', expression);
		RETURN;
	EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
	END;
	FOR wanted IN SELECT id FROM samples ORDER BY id LOOP
		BEGIN
			EXECUTE format('SELECT (%s)::text, NULL FROM samples WHERE id = $1', expression) INTO value, fault USING wanted;
		EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
			value := NULL;
			fault := SQLERRM;
		END;
		RETURN NEXT;
	END LOOP;
END $$`

type serverAnswer struct{ Value, Fault *string }

func TestRandomExpressionsAgreeWithPostgreSQL(t *testing.T) {
	server := testpg.Connect(t, testpg.URL(t))
	random := rand.New(rand.NewPCG(*expressionSeed, 0))
	batch := sampleRows(t, server, random, 24)
	_, err := server.Exec(t.Context(), serverSetUp)
	require.NoError(t, err)

	values, faults := 0, 0
	for range *expressionCount {
		class := resultClasses[random.IntN(len(resultClasses))]
		text := randomExpression(random, class, random.IntN(4))
		rows, _ := server.Query(t.Context(), "SELECT * FROM answers($1)", text)
		answers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[serverAnswer])
		require.NoError(t, err, text)
		require.Len(t, answers, batch.Len(), text)
		program, err := Compile(text, batch.Schema, nil)
		require.NoError(t, err, text)

		column, failures := program.Eval(batch)
		failed := map[int]error{}
		for _, failure := range failures {
			failed[failure.Row] = failure.Err
		}

		for row, answer := range answers {
			if difference := disagreement(class, column.Value(row), failed[row], answer); difference != "" {
				t.Errorf("%s\n\t%s\n\twhere %s", text, difference, describeRow(batch, row, Columns(text)))
				break
			}
			if !column.Nulls[row] {
				values++
			}
		}

		faults += len(failures)
	}

	t.Logf("%d expressions: %d values and %d failures agree", *expressionCount, values, faults)
	assert.Greater(t, values, *expressionCount*batch.Len()/2, "most answers should be neither NULL nor a failure")
}

func disagreement(class string, ours record.Value, failure error, theirs serverAnswer) string {
	switch {
	case failure != nil && theirs.Fault != nil:
		return ""
	case failure != nil:
		return fmt.Sprintf("only ours fails: %v", failure)
	case theirs.Fault != nil:
		return "only PostgreSQL fails: " + *theirs.Fault
	case ours.Null != (theirs.Value == nil):
		return fmt.Sprintf("only one is NULL; ours is %+v", ours)
	case ours.Null:
		return ""
	}

	if reread, err := record.ParseValue(ours.Text, ours.Type); err != nil || reread != ours {
		return fmt.Sprintf("%q is not a value of its own type, %s", ours.Text, ours.Type)
	}

	want, err := record.ParseValue(*theirs.Value, record.Type{Kind: ours.Type.Kind})
	if err == nil && (want.Text == ours.Text || closeEnough(class, ours.Text, want.Text)) {
		return ""
	}

	return fmt.Sprintf("ours is %q, and PostgreSQL's %q", ours.Text, *theirs.Value)
}

func closeEnough(class, ours, theirs string) bool {
	a, _ := strconv.ParseFloat(ours, 64)
	b, _ := strconv.ParseFloat(theirs, 64)
	return class == "rough" && math.Abs(a-b) <= 1e-14*math.Abs(b) || class == "mixed" && decimal.Compare([]byte(ours), []byte(theirs)) == 0
}

func describeRow(batch *record.Batch, row int, names []string) (text string) {
	for _, name := range names {
		value, _ := batch.Columns[batch.Schema.Index(name)].Value(row).MarshalJSON()
		text += fmt.Sprintf("%s=%s ", name, value)
	}
	return text
}
