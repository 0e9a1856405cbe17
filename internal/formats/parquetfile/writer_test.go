package parquetfile

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
)

// The limits are lowered, so that a few rows make several pages in several row groups.
func TestAWideFileComesBackFromItsPagesOnDisk(t *testing.T) {
	const columns, rows = 300, 50
	schema := make(record.Schema, columns)
	for i := range schema {
		schema[i] = record.Field{Name: fmt.Sprint("c", i), Type: record.Type{Kind: record.Kind(i % 2)}}
	}

	var file bytes.Buffer
	opened, err := NewWriter(&file, schema)
	require.NoError(t, err)
	w := opened.(*writer)
	require.NotNil(t, w.pageFile)
	w.mostHeld, w.mostInGroup = 10_000, 30_000
	batch := record.NewBatch(schema)
	for row := range rows {
		batch.Truncate(0)
		for i := range schema {
			require.NoError(t, batch.Columns[i].AppendText([]byte(strconv.Itoa(row*columns+i))))
		}
		batch.EndRow(record.Origin{}, nil)
		require.NoError(t, w.Write(batch, nil))
	}

	require.NoError(t, w.Close())

	r, err := NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	require.Greater(t, len(r.groups), 2)
	for row := range rows {
		read, err := r.Next()
		require.NoError(t, err)
		for i, cell := range read.Cells {
			require.Equal(t, strconv.Itoa(row*columns+i), string(cell.Text))
		}
	}

	_, err = r.Next()
	require.Equal(t, io.EOF, err)
}

// Other programs skip a row group by its bounds, so a wrong one would lose them rows.
func TestBoundsAreRightOrAbsent(t *testing.T) {
	for _, c := range []struct {
		as     record.Type
		values []string
		least  int // of the values, or -1 for no bounds
	}{
		{record.Type{Kind: record.Decimal, Precision: 38}, []string{"1", "-2", "3"}, 1},
		{record.Type{Kind: record.Text}, []string{"é", "z", "😀"}, 1},
		{record.Type{Kind: record.Text}, []string{"a", strings.Repeat("z", 1000)}, -1},
		{record.Type{Kind: record.Float}, []string{"1", "NaN", "2"}, -1},
	} {
		batch := record.NewBatch(record.Schema{{Name: "v", Type: c.as}})
		for _, text := range c.values {
			require.NoError(t, batch.Columns[0].AppendText([]byte(text)))
			batch.EndRow(record.Origin{}, nil)
		}

		opened, err := NewWriter(io.Discard, batch.Schema)
		require.NoError(t, err)
		require.NoError(t, opened.Write(batch, nil))
		require.NoError(t, opened.Close())

		bounds := opened.(*writer).footer.RowGroups[0].Columns[0].MetaData.Statistics
		if c.least < 0 {
			require.Nil(t, bounds.MinValue)
			require.Nil(t, bounds.MaxValue)
			continue
		}

		var encoder pageEncoder
		require.Equal(t, encoder.valueOf(&batch.Columns[0], c.least).Bytes(), bounds.MinValue)
		require.Equal(t, encoder.valueOf(&batch.Columns[0], len(c.values)-1).Bytes(), bounds.MaxValue)
	}
}
