// Package watermark is how far a table has been read.
package watermark

import (
	"crypto/sha256"
	"fmt"
)

// KeyPrefix begins the keys under which a project keeps marks.
const KeyPrefix = "watermark/"

// Key returns the key of the mark that a connection and the rest name. The connection can be renamed in it.
func Key(connection string, rest ...string) string {
	return fmt.Sprintf("%s%s/%.8x", KeyPrefix, connection, sha256.Sum256(fmt.Appendf(nil, "%q", rest)))
}

// Mark is the greatest value that a run saw in a column.
type Mark struct {
	Node   string  `json:"node"`
	Table  string  `json:"table"`
	Column string  `json:"column"`
	Value  *string `json:"value"` // as the database spells it; nil if there were only NULLs
	// Ties are the fingerprints of the rows at that value, or with none. The next run meets them again, and must tell them from new ones.
	Ties []byte `json:"ties,omitempty"`
}

// Fingerprint stands for a row's values.
type Fingerprint [16]byte

// FingerprintOf digests a row's encoding.
func FingerprintOf(encoded []byte) Fingerprint {
	digest := sha256.Sum256(encoded)
	return Fingerprint(digest[:len(Fingerprint{})])
}

// TieCounts returns how often each fingerprint is among the ties.
func (m Mark) TieCounts() map[Fingerprint]int {
	const size = len(Fingerprint{})
	counts := map[Fingerprint]int{}
	for ties := m.Ties; len(ties) >= size; ties = ties[size:] {
		counts[Fingerprint(ties)]++
	}
	return counts
}
