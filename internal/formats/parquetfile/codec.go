package parquetfile

import (
	"reflect"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// emptyPageCodec takes a page with no bytes for one with no values, as Spark writes a page of NULLs. The codec below calls that corrupt.
type emptyPageCodec struct{ compress.Codec }

func (c emptyPageCodec) Decode(out, page []byte) ([]byte, error) {
	if len(page) == 0 {
		return out[:0], nil
	}
	return c.Codec.Decode(out, page)
}

// allowEmptyPages sets a private field, since the library has no option for a column's codec. A test fails if an upgrade removes the field.
func allowEmptyPages(column *parquet.Column) {
	field := reflect.ValueOf(column).Elem().FieldByName("compression")
	if column.Compression() != nil && field.IsValid() && field.Type() == reflect.TypeFor[compress.Codec]() {
		*(*compress.Codec)(field.Addr().UnsafePointer()) = emptyPageCodec{column.Compression()}
	}
}
