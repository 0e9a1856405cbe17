package watermark

import (
	"encoding/json"
	"sync"
)

// LineSet is a set of line numbers, one bit for each. The zero value is empty. It is safe for concurrent use.
type LineSet struct {
	mu   sync.Mutex
	bits []byte
}

// Set adds a number, or takes it out.
func (l *LineSet) Set(line int64, in bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if missing := int(line/8) + 1 - len(l.bits); missing > 0 {
		l.bits = append(l.bits, make([]byte, missing)...)
	}
	l.bits[line/8] &^= 1 << (line % 8)
	if in {
		l.bits[line/8] |= 1 << (line % 8)
	}
}

// Has tells whether a number is in the set.
func (l *LineSet) Has(line int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return line/8 < int64(len(l.bits)) && l.bits[line/8]&(1<<(line%8)) != 0
}

// IsEmpty tells whether no number was ever set.
func (l *LineSet) IsEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.bits) == 0
}

// MarshalJSON writes the bits in base 64.
func (l *LineSet) MarshalJSON() ([]byte, error) { return json.Marshal(l.bits) }

// UnmarshalJSON reads them back.
func (l *LineSet) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &l.bits) }
