package parquetfile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"

	"stevedore/internal/formats"
)

// Parquet has no type for a duration. Arrow stores it as a plain integer, and its unit in a schema of its own among the file's metadata.

// The positions of the members that are needed, in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldTypeCode = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0
)

const (
	arrowDuration     = 18 // a fieldTypeCode
	arrowMilliseconds = 1  // the default durationUnit; each next one is a thousandth of the one before
)

var errArrowSchema = errors.New("its Arrow schema, which has the units of durations, is damaged")

// arrowTable is a table of a FlatBuffer.
type arrowTable struct{ flatbuffers.Table }

func slotOf(member int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*member) }

func (t arrowTable) at(position flatbuffers.UOffsetT) arrowTable {
	return arrowTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t arrowTable) table(member int) arrowTable {
	return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(slotOf(member))))
}

func (t arrowTable) tables(member int) (tables []arrowTable) {
	offset := flatbuffers.UOffsetT(t.Offset(slotOf(member)))
	for i := 0; offset != 0 && i < t.VectorLen(offset); i++ {
		tables = append(tables, t.at(t.Vector(offset)+flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)))
	}
	return tables
}

// durationColumns says which of a file's stored columns are durations.
type durationColumns struct {
	places map[int]int // the decimal places of a second that each one's unit stands for
	count  int         // the stored columns that Arrow's schema describes
}

func findDurations(file *parquet.File) (durationColumns, error) {
	found := durationColumns{places: map[int]int{}}
	encoded, isFromArrow := file.Lookup("ARROW:schema")
	if !isFromArrow {
		return found, nil
	}

	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return found, errArrowSchema
	}

	const lengthSize = 4
	message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff"))[lengthSize:] // older writers leave out the marker
	schema := arrowTable{flatbuffers.Table{Bytes: message}}.at(0).table(messageHeader)
	err = found.add(schema.tables(schemaFields), 0)
	return found, err
}

func (d *durationColumns) add(fields []arrowTable, depth int) error {
	for _, field := range fields {
		if depth > formats.MaxNesting || d.count > formats.MaxColumns {
			return errArrowSchema
		}

		if children := field.tables(fieldChildren); len(children) > 0 {
			if err := d.add(children, depth+1); err != nil {
				return err
			}
			continue
		}

		if field.GetByteSlot(slotOf(fieldTypeCode), 0) == arrowDuration {
			duration := field.table(fieldType)
			unit := duration.GetInt16Slot(slotOf(durationUnit), arrowMilliseconds)
			d.places[d.count] = 3 * int(unit&3)
		}

		d.count++
	}

	return nil
}

// durationLeaf writes hours, minutes and seconds, as Excel's elapsed times are read and as an interval column takes them.
func durationLeaf(places int) leaf {
	perSecond := uint64(1)
	for range places {
		perSecond *= 10
	}

	return leaf{append: func(out []byte, value parquet.Value) []byte {
		count := uint64(value.Int64())
		if value.Int64() < 0 {
			out = append(out, '-')
			count = -count
		}
		seconds := count / perSecond
		out = fmt.Appendf(out, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
		return appendFraction(out, count%perSecond, places)
	}}
}

// intervalLeaf writes ISO 8601, since months and days are no fixed number of hours.
var intervalLeaf = leaf{append: func(out []byte, value parquet.Value) []byte {
	stored := value.ByteArray()
	months := binary.LittleEndian.Uint32(stored)
	days := binary.LittleEndian.Uint32(stored[4:])
	millis := uint64(binary.LittleEndian.Uint32(stored[8:]))
	out = fmt.Appendf(out, "P%dM%dDT%d", months, days, millis/1000)
	return append(appendFraction(out, millis%1000, 3), 'S')
}}

func appendFraction(out []byte, fraction uint64, places int) []byte {
	if fraction == 0 {
		return out
	}
	return bytes.TrimRight(fmt.Appendf(out, ".%0*d", places, fraction), "0")
}
