package parquetfile

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"stevedore/connectors/record"
)

// maxBoundBytes is the most bytes of a least or greatest value that the footer keeps.
const maxBoundBytes = 256

// chunk is one column's part of the row group that is being written.
type chunk struct {
	pages  [][]byte // in memory
	onDisk []extent // or else there

	values, nulls            int64
	compressed, uncompressed int64
	least, greatest          parquet.Value
	hasNoBounds              bool // it has a long value, or NaN
}

func (c *chunk) noteBounds(as parquet.Type, value parquet.Value) {
	switch kind := value.Kind(); {
	case c.hasNoBounds:
	case kind == parquet.ByteArray && len(value.ByteArray()) > maxBoundBytes, kind == parquet.Double && math.IsNaN(value.Double()):
		c.hasNoBounds = true
	case c.least.IsNull():
		c.least = value.Clone()
		c.greatest = value.Clone()
	case as.Compare(value, c.greatest) > 0:
		c.greatest = value.Clone()
	case as.Compare(value, c.least) < 0:
		c.least = value.Clone()
	}
}

// metadata describes the chunk, once its place in the file is known.
func (c *chunk) metadata(name string, as parquet.Type, offset int64) format.ColumnChunk {
	statistics := format.Statistics{NullCount: c.nulls}
	if !c.hasNoBounds && !c.least.IsNull() {
		statistics.MinValue = c.least.AppendBytes([]byte{})
		statistics.MaxValue = c.greatest.AppendBytes([]byte{})
	}
	return format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: *as.PhysicalType(), Encoding: encodings, PathInSchema: []string{name}, Codec: format.Snappy, NumValues: c.values,
		TotalUncompressedSize: c.uncompressed, TotalCompressedSize: c.compressed, DataPageOffset: offset, Statistics: statistics,
	}}
}

var encodings = []format.Encoding{format.Plain, format.RLE}

// pageEncoder has the buffers that all the columns share.
type pageEncoder struct {
	decimals                   decimalEncoder
	levels, values             []byte
	encodedLevels, body, block []byte
}

// appendPage adds a column's values as one data page: which of them are not NULL, and then those, plainly.
func (e *pageEncoder) appendPage(out []byte, column *record.Column, as parquet.Type, c *chunk) (_ []byte, err error) {
	e.encodeValues(column, as, c)
	e.encodedLevels, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.encodedLevels, e.levels)
	if err != nil {
		return nil, err
	}

	e.body = binary.LittleEndian.AppendUint32(e.body[:0], uint32(len(e.encodedLevels)))
	e.body = append(append(e.body, e.encodedLevels...), e.values...)
	e.block, err = parquet.Snappy.Encode(e.block[:0], e.body)
	if err != nil {
		return nil, err
	}

	header := format.PageHeader{
		Type:                 format.DataPage,
		UncompressedPageSize: int32(len(e.body)),
		CompressedPageSize:   int32(len(e.block)),
		CRC:                  int32(crc32.ChecksumIEEE(e.block)),
	}
	page := format.DataPageHeader{
		NumValues:               int32(column.Len()),
		Encoding:                format.Plain,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
	}
	for _, level := range e.levels {
		page.Statistics.NullCount += int64(1 - level)
	}

	header.DataPageHeader.Set(page)
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	if err != nil {
		return nil, err
	}

	c.values += int64(column.Len())
	c.nulls += page.Statistics.NullCount
	c.compressed += int64(len(encoded) + len(e.block))
	c.uncompressed += int64(len(encoded) + len(e.body))
	return append(append(out, encoded...), e.block...), nil
}

func (e *pageEncoder) encodeValues(column *record.Column, as parquet.Type, c *chunk) {
	e.levels, e.values = e.levels[:0], e.values[:0]
	booleans := 0
	for row, null := range column.Nulls {
		if null {
			e.levels = append(e.levels, 0)
			continue
		}

		e.levels = append(e.levels, 1)
		value := e.valueOf(column, row)
		c.noteBounds(as, value)
		switch value.Kind() {
		case parquet.Boolean: // eight to a byte
			if booleans%8 == 0 {
				e.values = append(e.values, 0)
			}
			e.values[booleans/8] |= byte(column.Ints[row]) << (booleans % 8)
			booleans++
		case parquet.ByteArray:
			e.values = binary.LittleEndian.AppendUint32(e.values, uint32(len(value.ByteArray())))
			e.values = value.AppendBytes(e.values)
		default:
			e.values = value.AppendBytes(e.values)
		}
	}
}

// valueOf returns a value that is valid until the next call.
func (e *pageEncoder) valueOf(values *record.Column, row int) parquet.Value {
	switch values.Type.Kind {
	case record.Integer, record.Time, record.Timestamp, record.TimestampTZ:
		return parquet.Int64Value(values.Ints[row])
	case record.Float:
		return parquet.DoubleValue(values.Floats[row])
	case record.Boolean:
		return parquet.BooleanValue(values.Ints[row] != 0)
	case record.Date:
		return parquet.Int32Value(int32(values.Ints[row]))
	}

	if isStoredAsDecimal(values.Type) {
		return e.decimals.valueOf(values.Bytes(row), values.Type)
	}

	return parquet.ByteArrayValue(values.Bytes(row))
}
