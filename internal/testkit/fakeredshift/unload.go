package fakeredshift

import (
	"bytes"
	"context"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

var (
	unloadFlags  = strings.Fields("parquet encrypted auto mb")
	unloadValues = strings.Fields("iam_role access_key_id secret_access_key session_token region kms_key_id parallel maxfilesize")
)

// unload knows only Parquet.
func (s *session) unload(ctx context.Context, st statement) error {
	if st.word(1) != "(" || st.word(3) != ")" || st.word(4) != "to" {
		return st.syntaxError(1)
	}

	c := &command{options: map[string]string{}}
	if err := c.readOptions(st, 6, unloadFlags, unloadValues); err != nil {
		return err
	}
	if !c.has("parquet") || c.has("kms_key_id") && !c.has("encrypted") {
		return st.syntaxError(len(st))
	}
	if err := c.authorize(); err != nil {
		return err
	}

	path, _ := st.value(5)
	prefix := strings.TrimPrefix(path, bucketURL)
	if len(s.S3.Keys(prefix)) > 0 {
		return fault("XX000", "Specified unload destination on S3 is not empty.")
	}

	query, _ := st.value(2)
	result, err := s.selectToUnload(ctx, split(query)[0])
	if err != nil {
		return err
	}

	for i, rows := range filesOf(result.Rows, c.options["parallel"] != "off") {
		contents, err := s.parquetOf(result.FieldDescriptions, rows)
		if err != nil {
			return err
		}
		if i > 0 || !s.LosesUnloadedFile {
			s.S3.Put(fmt.Sprintf("%s%03d.parquet", prefix, 999+i), contents) // so that a longer name follows
		}
	}

	s.unloadCount = int64(len(result.Rows))
	s.inform("UNLOAD completed, %d record(s) unloaded successfully.", s.unloadCount)
	return nil
}

func (s *session) selectToUnload(ctx context.Context, query statement) (*pgconn.Result, error) {
	if query.word(len(query)-2) == "limit" {
		return nil, fault("42601", "Limit clause is not supported")
	}
	translated, err := s.translate(query)
	if err != nil {
		return nil, err
	}
	result := s.server.ExecParams(ctx, translated, nil, nil, nil, nil).Read()
	return result, result.Err
}

// filesOf deals the rows out to two slices, or else cuts them in two. No rows make no file.
func filesOf(rows [][][]byte, parallel bool) [][][][]byte {
	files := make([][][][]byte, min(2, len(rows)))
	for i, row := range rows {
		file := 2 * i / len(rows)
		if parallel {
			file = i % 2
		}
		files[file] = append(files[file], row)
	}
	return files
}

func (s *session) parquetOf(fields []pgconn.FieldDescription, rows [][][]byte) ([]byte, error) {
	group := parquet.Group{}
	encoders := make([]func(text string) any, len(fields))
	for i, field := range fields {
		var node parquet.Node
		node, encoders[i] = s.parquetType(field)
		if node == nil {
			return nil, fault("0A000", `the type of column "%s" cannot be unloaded to Parquet`, field.Name)
		}
		group[fmt.Sprintf("%04d_%s", i, field.Name)] = parquet.Optional(node) // a Group sorts its columns by name
	}

	var file bytes.Buffer
	writer := parquet.NewWriter(&file, parquet.NewSchema("schema", group), parquet.Compression(&parquet.Snappy))
	for _, cells := range rows {
		row := make(parquet.Row, len(cells))
		for i, cell := range cells {
			row[i] = parquet.NullValue().Level(0, 0, i)
			if cell != nil {
				row[i] = parquet.ValueOf(encoders[i](string(cell))).Level(0, 1, i)
			}
		}
		if _, err := writer.WriteRows([]parquet.Row{row}); err != nil {
			return nil, err
		}
	}

	err := writer.Close()
	return file.Bytes(), err
}

// parquetType returns a column's type in the file, and what turns PostgreSQL's text into such a value.
func (s *session) parquetType(field pgconn.FieldDescription) (parquet.Node, func(text string) any) {
	integer := func(text string) int64 { n, _ := strconv.ParseInt(text, 10, 64); return n }
	float := func(text string, bits int) float64 { x, _ := strconv.ParseFloat(text, bits); return x }
	switch field.DataTypeOID {
	case pgtype.BoolOID:
		return parquet.Leaf(parquet.BooleanType), func(text string) any { return text == "t" }
	case pgtype.Int2OID, pgtype.Int4OID:
		return parquet.Int(32), func(text string) any { return int32(integer(text)) }
	case pgtype.Int8OID:
		return parquet.Int(64), func(text string) any { return integer(text) }
	case pgtype.Float4OID:
		return parquet.Leaf(parquet.FloatType), func(text string) any { return float32(float(text, 32)) }
	case pgtype.Float8OID:
		return parquet.Leaf(parquet.DoubleType), func(text string) any { return float(text, 64) }
	case pgtype.NumericOID:
		return decimalType(int(field.TypeModifier-4)>>16, int(field.TypeModifier-4)&0xffff)
	case pgtype.VarcharOID, pgtype.TextOID:
		return parquet.String(), func(text string) any { return text }
	case pgtype.BPCharOID:
		return parquet.String(), func(text string) any { return strings.TrimRight(text, " ") }
	case pgtype.DateOID:
		return parquet.Date(), func(text string) any { return int32(momentOf(text).Unix() / secondsInDay) }
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return parquet.Leaf(parquet.Int96Type), func(text string) any { return int96Of(momentOf(text)) }
	}

	if s.ownTypes[field.DataTypeOID] == superOID {
		return parquet.JSON(), func(text string) any { return s.spell(field.DataTypeOID, []byte(text)) }
	}

	return nil, nil
}

func decimalType(precision, scale int) (parquet.Node, func(text string) any) {
	size := 8
	if precision > 18 {
		size = 16
	}
	return parquet.Decimal(scale, precision, parquet.FixedLenByteArrayType(size)), func(text string) any {
		unscaled, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
		bytes := unscaled.Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
		if size == 8 {
			return [8]byte(bytes)
		}
		return [16]byte(bytes)
	}
}

const secondsInDay = 24 * 60 * 60

// momentOf keeps the clock, and drops any offset.
func momentOf(text string) time.Time {
	date, clock, _ := strings.Cut(text, " ")
	if offset := strings.IndexAny(clock, "+-"); offset >= 0 {
		clock = clock[:offset]
	}
	var year, month, day int
	_, _ = fmt.Sscanf(date, "%d-%d-%d", &year, &month, &day)
	at, _ := time.Parse(time.TimeOnly, clock) // a date has none
	return time.Date(year, time.Month(month), day, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), time.UTC)
}

// int96Of gives the nanoseconds of the day, and then the Julian day.
func int96Of(moment time.Time) deprecated.Int96 {
	const julianDayOf1970 = 2_440_588
	midnight := moment.Truncate(secondsInDay * time.Second)
	nanos := moment.Sub(midnight).Nanoseconds()
	return deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(midnight.Unix()/secondsInDay + julianDayOf1970)}
}
