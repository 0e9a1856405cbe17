package tablewriter

import (
	"context"
	"fmt"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

// totals are a table's row count and the exact sums of its loaded integers and decimals.
type totals struct {
	rows    int64
	columns []int // among those being loaded
	sums    []decimal.Number
	scratch []byte
}

func (t *totals) addBatch(batch *record.Batch) {
	t.rows += int64(batch.Len())
	for i, column := range t.columns {
		values := &batch.Columns[column]
		for row, null := range values.Nulls {
			if !null && !values.IsSpecial(row) {
				t.scratch = values.Format(t.scratch[:0], row)
				t.sums[i] = t.sums[i].Add(decimal.Parse(t.scratch))
			}
		}
	}
}

// subtractRow leaves out an input row that the server refused.
func (t *totals) subtractRow(c *Converter, input *record.Batch, row int) {
	t.rows--
	for i, column := range t.columns {
		if value, err := input.Columns[c.Sources[column]].Value(row).Convert(c.Columns[column].Type); err == nil && !value.Null {
			t.sums[i] = t.sums[i].Add(decimal.Parse([]byte(value.Text)).Neg())
		}
	}
}

// readTotals adds the values up here, since some databases' own sums overflow or round.
func (w *Writer) readTotals(ctx context.Context, session connectors.Session) (*totals, error) {
	reader, able := session.(connectors.Reader)
	if !able {
		return nil, components.ErrorIn("verify", errcode.ErrCannotRead)
	}

	t, dialect := &totals{}, session.Dialect()
	list := "1 AS stevedore_row"
	schema := record.Schema{{Name: "stevedore_row", Type: record.Type{Kind: record.Integer}}}
	for i, column := range w.Converter.Columns {
		if kind := column.Type.Kind; kind == record.Integer || kind == record.Decimal {
			t.columns = append(t.columns, i)
			t.sums = append(t.sums, decimal.FromInt(0))
			list = list + ", " + dialect.Quote(column.Name)
			schema = append(schema, column.Field)
		}
	}

	number := record.Column{Type: record.Type{Kind: record.Decimal}}
	return t, reader.Read(ctx, "SELECT "+list+" FROM "+dialect.QuoteTable(w.Found.Name), schema, func(cells [][]byte) error {
		t.rows++
		for i, cell := range cells[1:] {
			number.Truncate(0)
			if cell != nil && number.AppendText(cell) == nil { // an old value that is no number is left out both times
				t.sums[i] = t.sums[i].Add(decimal.Parse(number.Bytes(0)))
			}
		}
		return nil
	})
}

func (w *Writer) verify(ctx context.Context, node components.Node, session connectors.Session) error {
	want := w.Converter.expected
	if want == nil {
		return nil
	}

	got, err := w.readTotals(ctx, session)
	if err != nil {
		return err
	}

	const advice = "so nothing was committed; does a trigger change rows, or is another program writing?"
	if got.rows != want.rows {
		return errcode.Unverified.Errorf("%s has %d rows where %d were expected, %s", w.Name(), got.rows, want.rows, advice)
	}

	text := fmt.Sprintf("read back: %d rows", got.rows)
	for i, column := range want.columns {
		name := w.Converter.Columns[column].Name
		sum := got.sums[i].Append(nil)
		if expected := want.sums[i].Append(nil); decimal.Compare(sum, expected) != 0 {
			return errcode.Unverified.Errorf("%s adds up to %s where %s was expected, %s", name, sum, expected, advice)
		}
		text += fmt.Sprintf(", %s adds up to %s", name, sum)
	}

	node.Log(slog.LevelInfo, text)
	return nil
}
