package watermark

import (
	"crypto/sha256"
	"encoding/binary"
	"math"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// Fingerprint stands for a row that a target has dealt with. Projects and ledgers store it, so its layout must not change.
type Fingerprint [FingerprintSize]byte

// The parts of a fingerprint.
const (
	identityEnd = 12 // a digest of the watermark value, and of the key if there is one
	contentsEnd = 24 // a digest of every column
	positionEnd = 32 // the value as a float: NaN if it has no such form, and minus infinity for NULL
	// FingerprintSize has one more byte of flags. Its lowest is set once a run has missed the row in its source.
	FingerprintSize = 33
)

// Position returns the row's watermark value, roughly.
func (f *Fingerprint) Position() float64 {
	return math.Float64frombits(binary.BigEndian.Uint64(f[contentsEnd:]))
}

// AddWithNoValue copies the fingerprints of the rows whose value is NULL.
func AddWithNoValue(to *spool.Records, fingerprints spool.Chunks) error {
	return fingerprints.Each(FingerprintSize, func(stored []byte) error {
		if math.IsInf((*Fingerprint)(stored).Position(), -1) {
			return to.Add(stored)
		}
		return nil
	})
}

func (f *Fingerprint) isGone() bool { return f[positionEnd] == 1 }

// Fingerprinter makes the fingerprints of some of a row's columns. It is for one goroutine.
type Fingerprinter struct {
	columns, key []int
	// Partial says that the source has lost some of the columns, so no row has the contents that it had.
	Partial bool
	encoded []byte
}

// NewFingerprinter finds a mark's columns among those that are read. It fails if the key is not among them.
func NewFingerprinter(progress Progress, read record.Schema) (*Fingerprinter, error) {
	b := &Fingerprinter{}
	for _, name := range progress.Columns {
		if at := read.Index(name); at >= 0 {
			b.columns = append(b.columns, at)
		} else {
			b.Partial = true
		}
	}

	for _, name := range progress.Key {
		at := read.Index(name)
		if at < 0 {
			return nil, errcode.UnknownColumn.Errorf("the mark knows its rows by %q, which is no longer read; "+
				"read it too, or move the mark with `stevedore watermarks reset --to`", name)
		}
		b.key = append(b.key, at)
	}

	return b, nil
}

// Of returns a row's fingerprint. A nil cell or value is NULL.
func (b *Fingerprinter) Of(cells [][]byte, value []byte, position float64) (f Fingerprint) {
	copy(f[:identityEnd], b.digest(cells, b.key, value))
	copy(f[identityEnd:contentsEnd], b.digest(cells, b.columns, nil))
	binary.BigEndian.PutUint64(f[contentsEnd:], math.Float64bits(position))
	return f
}

func (b *Fingerprinter) digest(cells [][]byte, columns []int, value []byte) []byte {
	b.encoded = appendCell(b.encoded[:0], value)
	for _, column := range columns {
		b.encoded = appendCell(b.encoded, cells[column])
	}
	digest := sha256.Sum256(b.encoded)
	b.encoded = append(b.encoded[:0], digest[:]...)
	return b.encoded
}

func appendCell(out, cell []byte) []byte {
	if cell == nil {
		return append(out, 0)
	}
	return append(binary.AppendUvarint(out, uint64(len(cell)+1)), cell...)
}
