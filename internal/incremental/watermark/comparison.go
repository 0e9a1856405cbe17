package watermark

import (
	"bytes"
	"context"
	"encoding/binary"

	"stevedore/internal/spill/extsort"
	"stevedore/internal/spill/spool"
)

// RelativePosition is where a row's value lies relative to a mark, as the source's server compares them.
type RelativePosition byte

// The positions, as the digits that the source query returns.
const (
	BelowFloor RelativePosition = '0' + iota
	BelowValue
	AtValue
	AboveValue
	NoValue
)

// Comparison finds the rows that a mark has no fingerprint of. It sorts both on disk, so its memory is flat.
type Comparison struct {
	// TakesChanged makes a row new if its contents have changed and its value has not.
	TakesChanged bool
	// HasKey says that the fingerprints identify rows by a key, and Partial is that of the Fingerprinter.
	// IsDate says that many rows may come and go at one value.
	HasKey, Partial, IsDate bool
	// MayReplaceRows says that a new row may well take the value of an old one that has gone, as in a feed of the latest events.
	MayReplaceRows bool
	// New has the numbers of the new rows, after Finish.
	New LineSet
	// Known counts the fingerprints, Matched the rows that equal one, and Changed the old rows that have other contents.
	Known, Matched, Changed int

	sorter *extsort.Sorter
}

// A sort key is a fingerprint's two digests and one of these, so a row follows the fingerprints that match it.
const (
	known byte = iota
	knownAndGone
	read
)

// Start takes the mark's fingerprints.
func (c *Comparison) Start(fingerprints spool.Chunks) error {
	const budget = 12 << 20
	c.sorter = extsort.New(budget, true)
	return fingerprints.Each(FingerprintSize, func(stored []byte) error {
		f := (*Fingerprint)(stored)
		if f.isGone() {
			return c.add(f, knownAndGone, f[contentsEnd:positionEnd])
		}
		return c.add(f, known, f[contentsEnd:positionEnd])
	})
}

// Add takes a row that was read.
func (c *Comparison) Add(f Fingerprint, number int64, position RelativePosition) error {
	var value [9]byte
	binary.BigEndian.PutUint64(value[:], uint64(number))
	value[8] = byte(position)
	return c.add(&f, read, value[:])
}

func (c *Comparison) add(f *Fingerprint, kind byte, value []byte) error {
	var key [contentsEnd + 1]byte
	copy(key[:], f[:contentsEnd])
	key[contentsEnd] = kind
	return c.sorter.Add(key[:], value)
}

// Close frees the temporary file.
func (c *Comparison) Close() { c.sorter.Close() }

// AmbiguousRowsError is the error for rows that may be new, or old ones with other contents.
type AmbiguousRowsError struct{ Row int64 } // the number of one of them

func (AmbiguousRowsError) Error() string { return "some rows may be new or changed" }

// sameIdentity is the fingerprints and rows that have one identity.
type sameIdentity struct {
	known, missed int     // fingerprints, and those of them that no row matched
	unmatched     []int64 // the first rows that matched no fingerprint
	overflowed    bool    // there were more
	standing      RelativePosition
}

// sameContents is the part of a sameIdentity that also has the same contents.
type sameContents struct {
	fingerprint Fingerprint
	live, gone  int // fingerprints that no row has matched yet
}

// Finish sets New. It passes on the fingerprints whose rows were not read this time, marked as gone.
func (c *Comparison) Finish(ctx context.Context, missed func(Fingerprint) error) error {
	var g sameIdentity
	var m sameContents
	err := c.sorter.Drain(ctx, func(key, value []byte) error {
		if !bytes.Equal(key[:contentsEnd], m.fingerprint[:contentsEnd]) {
			err := c.endContents(&g, m, missed)
			if err == nil && !bytes.Equal(key[:identityEnd], m.fingerprint[:identityEnd]) {
				err = c.endIdentity(g)
				g = sameIdentity{unmatched: g.unmatched[:0]}
			}
			if err != nil {
				return err
			}
			m = sameContents{}
			copy(m.fingerprint[:], key[:contentsEnd])
			copy(m.fingerprint[contentsEnd:positionEnd], value) // a fingerprint comes first, if there is one
		}

		c.count(&g, &m, key[contentsEnd], value)
		return nil
	})
	if err == nil {
		err = c.endContents(&g, m, missed)
	}
	if err != nil {
		return err
	}

	return c.endIdentity(g)
}

func (c *Comparison) count(g *sameIdentity, m *sameContents, kind byte, value []byte) {
	const mostRemembered = 1 << 20
	switch {
	case kind == known:
		c.Known++
		g.known++
		m.live++
	case kind == knownAndGone:
		c.Known++
		m.gone++
	case m.live > 0:
		c.Matched++
		m.live--
	case m.gone > 0 && !c.TakesChanged: // a row that changes back is a change
		c.Matched++
		m.gone--
	default:
		number := int64(binary.BigEndian.Uint64(value))
		c.New.Set(number, true)
		g.standing = RelativePosition(value[8])
		g.overflowed = len(g.unmatched) == mostRemembered
		if !g.overflowed {
			g.unmatched = append(g.unmatched, number)
		}
	}
}

func (c *Comparison) endContents(g *sameIdentity, m sameContents, missed func(Fingerprint) error) error {
	g.missed += m.live
	if c.HasKey {
		g.missed += m.gone
	}
	m.fingerprint[positionEnd] = 1
	for range m.live + m.gone {
		if err := missed(m.fingerprint); err != nil {
			return err
		}
	}
	return nil
}

// endIdentity decides about the rows that matched nothing, where some fingerprints were left over too.
func (c *Comparison) endIdentity(g sameIdentity) error {
	if g.missed == 0 || len(g.unmatched) == 0 || c.TakesChanged {
		return nil
	}
	// A row that had no value gets one when it changes, so one that still has none is new.
	if g.standing == NoValue && !c.HasKey && !c.Partial {
		return nil
	}

	// Rows are seldom added at a value that the column has passed, or at one that only a single row had.
	isClosed := (g.standing == BelowValue || g.known == 1 && !c.IsDate) && !c.MayReplaceRows
	areOld := c.HasKey || len(g.unmatched) <= g.missed && (isClosed || c.Partial)
	if !areOld || g.overflowed {
		return AmbiguousRowsError{Row: g.unmatched[0]}
	}

	c.Changed += len(g.unmatched)
	for _, number := range g.unmatched {
		c.New.Set(number, false)
	}

	return nil
}
