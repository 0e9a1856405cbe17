package designer

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadFilesFormHasOnlyTheOptionsOfItsFormat(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Orders")
	f.Expect("Delimiter")
	require.NotContains(t, f.Text(), "Flatten objects")

	f.Click("By the file's ending", "JSON")
	f.Expect("Flatten objects")
	f.expectNo("Delimiter")
}

func TestTheSQLButtonNamesAColumnOfAnotherType(t *testing.T) {
	f := newFixture(t, loadOrders)
	f.query("create table orders (id integer, qty text, note text)")
	f.show()
	f.Click("Store", "SQL")
	f.Expect(`"qty" is TEXT in the table, and integer in the input`)
}
