package redshift

import (
	"encoding/binary"
	"math/bits"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// wellKnownBinary checks that a value has the structure of one shape in WKB or EWKB.
func wellKnownBinary(values *record.Column, row int) error {
	r := shapeReader{rest: values.Bytes(row)}
	r.shape(0)
	if r.broken || len(r.rest) > 0 {
		return errcode.InvalidBinary.Errorf("is not a shape in well-known binary (WKB or EWKB)")
	}
	return nil
}

type shapeReader struct {
	rest   []byte
	broken bool
}

func (r *shapeReader) skip(size uint64) (skipped []byte) {
	r.broken = r.broken || size > uint64(len(r.rest))
	if r.broken {
		return make([]byte, 4)
	}
	skipped = r.rest[:size]
	r.rest = r.rest[size:]
	return skipped
}

func (r *shapeReader) shape(depth int) {
	const (
		point, line, polygon, collection = 1, 2, 3, 7
		hasZ, hasM, hasSRID              = 1 << 31, 1 << 30, 1 << 29
		deepest                          = 32
	)
	mark := r.skip(1)[0]
	order := [...]binary.ByteOrder{binary.BigEndian, binary.LittleEndian}[mark&1]
	count := func() uint64 { return uint64(order.Uint32(r.skip(4))) }
	code := count()
	if code&hasSRID != 0 {
		r.skip(4)
	}

	// EWKB flags a third and fourth coordinate, where ISO's WKB adds 1000, 2000 or both.
	kind := code % hasSRID % 1000
	thousands := code % hasSRID / 1000
	pointSize := 8 * uint64(2+bits.OnesCount64(code&(hasZ|hasM)|thousands))
	switch {
	case mark > 1 || thousands > 3 || kind < point || kind > collection || depth > deepest:
		r.broken = true
	case kind == point:
		r.skip(pointSize)
	case kind == line:
		r.skip(count() * pointSize)
	default:
		for parts := count(); parts > 0 && !r.broken; parts-- {
			if kind == polygon {
				r.skip(count() * pointSize)
			} else {
				r.shape(depth + 1)
			}
		}
	}
}
