package oracle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
)

func TestLargeNonASCIITextArrivesUnchanged(t *testing.T) {
	texts := []string{
		"short", strings.Repeat("é", 3000), "é" + strings.Repeat("x", 512<<10-3), "é" + strings.Repeat("x", 512<<10-2),
		strings.Repeat("x", 600_000), strings.Repeat("é漢😀", 300_000), "last",
	}
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5) PRIMARY KEY, a CLOB, b NCLOB")
		for _, mode := range []string{`"mode": "append"`, `"mode": "upsert", "key": ["id"]`} {
			csv := "id,a,b\n"
			var expected [][]string
			for id, text := range texts {
				row := []string{fmt.Sprint(id), text, texts[len(texts)-1-id]}
				csv += strings.Join(row, ",") + "\n"
				expected = append(expected, row)
			}
			require.Nil(t, x.load(csv, mode).Error)
			require.True(t, slices.EqualFunc(expected, x.rows(), slices.Equal), mode)
			slices.Reverse(texts)
		}

		require.Equal(t, "duplicate_key", x.load("id,a\n1,"+strings.Repeat("é", 300_000)+"\n", `"max_errors": 1`).RejectCodes())
	})
}

func TestANationalColumnTakesWhatTheDatabasesCharacterSetLacks(t *testing.T) {
	server := fakeoracle.New()
	server.Charset = "WE8ISO8859P1"
	session, err := openStandIn(t, server, "localhost/s")
	require.NoError(t, err)
	ctx := t.Context()
	_, err = session.Exec(ctx, "CREATE TABLE t (v NVARCHAR2(2000))")
	require.NoError(t, err)
	found, err := session.Describe(ctx, connectors.TableName{Name: "t"})
	require.NoError(t, err)
	loader, err := session.(connectors.BatchWriter).NewBatchLoader(ctx, connectors.Load{Table: found, Columns: found.Columns})
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringOfN(rapid.RuneFrom([]rune("aé漢😀")), 1, 5, -1).Draw(t, "text"),
			rapid.IntRange(1, 200).Draw(t, "times"))
		batch := record.NewBatch(connectors.SchemaOf(found.Columns))
		require.NoError(t, batch.Columns[0].AppendText([]byte(text)))
		batch.EndRow(record.Origin{}, nil)
		require.NoError(t, found.Columns[0].Check(&batch.Columns[0], 0))
		_, _, err := loader.CommitBatch(ctx, batch)
		require.NoError(t, err)
		stored, err := session.Exec(ctx, "SELECT v FROM t")
		require.NoError(t, err)
		require.Equal(t, text, stored.First.Text)
		_, err = session.Exec(ctx, "DELETE FROM t")
		require.NoError(t, err)
	})
}

func TestALongColumnIsBoundLast(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5), old LONG, s VARCHAR2(4000)")
		row := []string{"1", strings.Repeat("l", 10_000), strings.Repeat("s", 1500)}
		require.Nil(t, x.load("id,old,s\n"+strings.Join(row, ",")+"\n").Error)
		require.Equal(t, [][]string{row}, x.rows())
	})
}
