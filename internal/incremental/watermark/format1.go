package watermark

import (
	"crypto/sha256"
	"maps"
	"slices"
)

// A project of format 1 kept a mark for each node, whatever its target. The first run that meets one gives it to the node's targets.

// Format1Prefix begins the keys of such marks.
const Format1Prefix = "watermark/"

// Format1Key returns the key that a connection and the rest name. The connection can be renamed in it.
func Format1Key(connection string, rest ...string) string {
	return Format1Prefix + connection + "/" + Digest(rest...)
}

// Format1Ties counts the rows that such a mark has at its value, or with none.
type Format1Ties map[[16]byte]int

// Format1Ties returns nil if the mark has none.
func (m Mark) Format1Ties() Format1Ties {
	var ties Format1Ties
	for rest := m.Ties; len(rest) >= 16; rest = rest[16:] {
		if ties == nil {
			ties = Format1Ties{}
		}
		ties[[16]byte(rest)]++
	}
	return ties
}

// AnyLeft tells whether some have not been taken.
func (t Format1Ties) AnyLeft() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t)), func(count int) bool { return count > 0 })
}

// Take tells whether a row is among them, and then counts it off. Its last columns may have been added since.
func (t Format1Ties) Take(cells [][]byte, value []byte) bool {
	for width := len(cells); width > 0 && len(t) > 0; width-- {
		var encoded []byte
		for _, cell := range cells[:width] {
			encoded = appendCell(encoded, cell)
		}
		digest := sha256.Sum256(appendCell(encoded, value))
		if tie := [16]byte(digest[:]); t[tie] > 0 {
			t[tie]--
			return true
		}
	}
	return false
}
