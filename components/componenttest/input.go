package componenttest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
)

// Input is the rows for one link into a component. They come from a file that is named after the port, such as in.csv.
type Input struct {
	Port    string // "in" if empty
	Columns string // such as "id integer|name text"
	Rows    []string
}

// Rows returns an input for the port "in".
func Rows(columns string, rows ...string) Input { return Input{Columns: columns, Rows: rows} }

func (in Input) port() string { return cmp.Or(in.Port, "in") }

// Batch returns the input's rows, and fails the test if one does not fit the columns.
func (in Input) Batch(t testing.TB) *record.Batch {
	t.Helper()
	var schema record.Schema
	for column := range strings.SplitSeq(in.Columns, "|") {
		space := strings.LastIndex(column, " ")
		require.Positive(t, space, "the column %q needs a name and a type", column)
		columnType, err := record.ParseType(column[space+1:])
		require.NoError(t, err)
		schema = append(schema, record.Field{Name: column[:space], Type: columnType})
	}

	batch := record.NewBatch(schema)
	for i, row := range in.Rows {
		values := strings.Split(row, "|")
		require.Len(t, values, len(schema), "the row %q needs one value for each column", row)
		for column, text := range values {
			require.NoError(t, batch.Columns[column].AppendValue(record.Value{Text: text, Null: text == "NULL"}))
		}
		batch.EndRow(record.Origin{File: in.port() + ".csv", Line: int64(i + 1)}, []byte(row))
	}

	return batch
}
