// Package keyset remembers the keys that a load wrote, in flat memory, so that an older row can be kept from overwriting them.
package keyset

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"stevedore/connectors/record"
)

// Size is the length of a Key. Two of a million million keys share one with odds of one in a hundred thousand.
const Size = 12

// Key is the digest of a row's key. Projects and ledgers store it, so its making must not change.
type Key [Size]byte

// Hasher makes keys. It is for one goroutine.
type Hasher struct{ encoded, text []byte }

// Of returns the key that some of a batch's columns have in a row.
func (h *Hasher) Of(batch *record.Batch, columns []int, row int) Key {
	h.encoded = h.encoded[:0]
	for _, column := range columns {
		values := &batch.Columns[column]
		h.text = values.Format(h.text[:0], row)
		if values.Type.Kind == record.Decimal && bytes.IndexByte(h.text, '.') >= 0 { // 1.50 is the key 1.5
			h.text = bytes.TrimSuffix(bytes.TrimRight(h.text, "0"), []byte("."))
		}
		h.encoded = binary.AppendUvarint(h.encoded, uint64(len(h.text)))
		h.encoded = append(h.encoded, h.text...)
	}
	digest := sha256.Sum256(h.encoded)
	return Key(digest[:Size])
}
