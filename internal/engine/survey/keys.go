package survey

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
	"stevedore/internal/spill/keyset"
)

// Keys finds the rows that repeat an earlier row's key. It sorts them, on the disk if there are many.
type Keys struct {
	columns []int
	name    string
	sorter  *extsort.Sorter
	hasher  keyset.Hasher
	files   []string
	count   uint64

	key, value []byte
}

// NewKeys takes the positions of the key's columns. The caller must close the result.
func NewKeys(ctx context.Context, schema record.Schema, columns []int) *Keys {
	const sortBytes = 16 << 20
	var names []string
	for _, column := range columns {
		names = append(names, schema[column].Name)
	}
	return &Keys{columns: columns, name: strings.Join(names, ", "), sorter: extsort.New(sortBytes, true).WithContext(ctx)}
}

// Add notes the keys of some rows.
func (k *Keys) Add(batch *record.Batch) error {
	for row, origin := range batch.Origins {
		hasNull := slices.ContainsFunc(k.columns, func(column int) bool { return batch.Columns[column].Nulls[row] })
		if hasNull { // the table numbers such a row itself, or has refused it already
			continue
		}
		if len(k.files) == 0 || k.files[len(k.files)-1] != origin.File {
			k.files = append(k.files, origin.File)
		}

		digest := k.hasher.Of(batch, k.columns, row)
		k.count++
		k.key = binary.BigEndian.AppendUint64(append(k.key[:0], digest[:]...), k.count)
		k.value = binary.AppendUvarint(k.value[:0], uint64(len(k.files)-1))
		k.value = binary.AppendUvarint(k.value, uint64(origin.Line))
		for i, column := range k.columns {
			if i > 0 {
				k.value = append(k.value, ", "...)
			}
			k.value = batch.Columns[column].Format(k.value, row)
		}

		if err := k.sorter.Add(k.key, k.value); err != nil {
			return err
		}
	}

	return nil
}

// EachRepeat passes on every row but the first of each key.
func (k *Keys) EachRepeat(ctx context.Context, use func(record.Reject)) error {
	var last []byte
	return k.sorter.Drain(ctx, func(key, value []byte) error {
		if digest := key[:keyset.Size]; !bytes.Equal(digest, last) {
			last = append(last[:0], digest...)
			return nil
		}

		file, fileSize := binary.Uvarint(value)
		line, lineSize := binary.Uvarint(value[fileSize:])
		use(record.Reject{
			File: k.files[file], Line: int64(line), Field: k.name, Value: string(value[fileSize+lineSize:]),
			Code: errcode.DuplicateKey.Name, Reason: "repeats the key of an earlier row",
		})
		return nil
	})
}

// Close removes any temporary files.
func (k *Keys) Close() { k.sorter.Close() }
