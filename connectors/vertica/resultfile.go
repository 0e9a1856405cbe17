package vertica

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	vertigo "github.com/vertica/vertica-sql-go"
)

// bufferOnDisk has the driver, which fetches a whole result before it returns a row, keep it in a temporary file.
func bufferOnDisk(options vertigo.VerticaContext) error {
	const rowsInMemory = 32
	return options.SetInMemoryResultRowLimit(rowsInMemory)
}

// checkAllRowsRead fails if a result ended early, since the driver takes an error in reading its file for the end of the rows.
// It counts the rows that it received only in a private field, which a result in memory lacks, and does not need.
func checkAllRowsRead(rows driver.Rows, given int64) error {
	store := reflect.ValueOf(rows).Elem().FieldByName("resultData")
	if !store.IsValid() {
		return nil
	}
	if received := store.Elem().Elem().FieldByName("rowCount"); received.CanInt() && received.Int() != given {
		return spillError(fmt.Errorf("only %d of the %d rows that the server sent could be read back", given, received.Int()))
	}
	return nil
}
