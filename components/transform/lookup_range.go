package transform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
)

type rangeProperties struct {
	RangeColumn     string `json:"range_column"`
	RangeFrom       string `json:"range_from"`
	RangeTo         string `json:"range_to"`
	RangeIncludesTo bool   `json:"range_includes_to"`
}

// rangeKeys turns a row's value, and the ends of the reference's ranges, into bounds: bytes that order as they do.
type rangeKeys struct {
	point, from, to matchKey // to has no column if each range lasts until the next
	includesTo      bool
	endsWithDay     bool // a range includes the whole of its last day
	scratch         []byte
}

// The first byte of a bound.
const belowAll, atValue, aboveAll = 0, 1, 2

// findRange returns nil if there is none.
func (p rangeProperties) findRange(input, reference record.Schema) (*rangeKeys, error) {
	switch {
	case p.RangeColumn == "" && p.RangeFrom == "" && p.RangeTo == "":
		return nil, nil
	case p.RangeColumn == "":
		return nil, components.InvalidPropertyf("range_column", "a range needs the column whose values must lie in it")
	case p.RangeFrom == "":
		return nil, components.InvalidPropertyf("range_from", "a range needs the reference column at which it starts")
	}

	point, err := components.FindColumn(input, p.RangeColumn)
	if err == nil {
		err = checkCanOrder(input[point])
	}
	if err != nil {
		return nil, components.ErrorIn("range_column", err)
	}

	common := input[point]
	findEnd := func(property, name string) (column int, err error) {
		column, err = components.FindColumn(reference, name)
		if err == nil {
			err = checkCanOrder(reference[column])
		}
		if err == nil && !isAllNull(reference[column]) {
			common.Type, err = comparedType(common, reference[column])
			common.Source = record.SourceType{}
		}
		if err != nil {
			return 0, components.ErrorIn(property, err)
		}
		return column, nil
	}

	from, err := findEnd("range_from", p.RangeFrom)
	to := noColumn
	if err == nil && p.RangeTo != "" {
		to, err = findEnd("range_to", p.RangeTo)
	}

	r := &rangeKeys{includesTo: p.RangeIncludesTo}
	r.endsWithDay = r.includesTo && to != noColumn && reference[to].Type.Kind == record.Date && common.Type.Kind == record.Timestamp
	for key, column := range map[*matchKey]int{&r.point: point, &r.from: from, &r.to: to} {
		key.rounds = true
		if column != noColumn {
			key.add(column, common.Type.Kind, false)
		}
	}
	return r, err
}

func (r *rangeKeys) uses(port string, column int) bool {
	if port == referencePort {
		return slices.Contains(r.from.columns, column) || slices.Contains(r.to.columns, column)
	}
	return slices.Contains(r.point.columns, column)
}

// pointOf returns an input row's bound, which is valid until the next call. It is nil if no range can hold it.
func (r *rangeKeys) pointOf(batch *record.Batch, row int) []byte {
	key, isValue := r.point.of(batch, row)
	if !isValue {
		return nil
	}
	r.scratch = append(append(r.scratch[:0], atValue), key...)
	return r.scratch
}

// boundOf returns one end of a reference row's range, or nil if it has a value that cannot be compared.
func boundOf(end *matchKey, batch *record.Batch, row int, ifNull byte) []byte {
	if len(end.columns) == 0 || batch.Columns[end.columns[0]].Nulls[row] {
		return []byte{ifNull}
	}
	if key, isValue := end.of(batch, row); isValue {
		return append([]byte{atValue}, key...)
	}
	return nil
}

// endOf returns the first bound that lies past a reference row's range.
func (r *rangeKeys) endOf(batch *record.Batch, row int) []byte {
	end := boundOf(&r.to, batch, row, aboveAll)
	if !r.includesTo || end == nil || end[0] != atValue {
		return end
	}

	if last := &r.to.converted[0]; r.endsWithDay && !last.IsSpecial(0) {
		last.Ints[0] += record.MicrosPerDay - 1
		end = rowpack.AppendValueKey(end[:1], last, 0)
	}
	return append(end, 0) // which sorts straight after it
}

// segment is the match for the values from its start up to that of the key's next segment.
type segment struct{ start, match []byte }

// rangeSweep cuts each key's ranges, which may overlap, into segments, which do not.
type rangeSweep struct {
	keys       *rangeKeys
	onMultiple string
	sorted     *extsort.Sorter // by key and start
	position   int64

	key, start []byte      // of the latest range
	open       []openRange // those that hold that start, and could yet be the match. The last to end comes first
}

type openRange struct {
	end, match []byte
	position   int64
}

func newRangeSweep(ctx context.Context, node components.Node, l *lookup) *rangeSweep {
	budget, spill := node.Memory()
	return &rangeSweep{keys: l.ranges, onMultiple: l.OnMultiple, sorted: extsort.New(budget/2, spill).WithContext(ctx)}
}

func (s *rangeSweep) add(key []byte, batch *record.Batch, row int, match []byte) error {
	start, end := boundOf(&s.keys.from, batch, row, belowAll), s.keys.endOf(batch, row)
	if start == nil || bytes.Compare(start, end) >= 0 {
		return nil
	}

	s.position++
	value := binary.AppendVarint(binary.AppendVarint(nil, int64(len(key))), s.position)
	return s.sorted.Add(slices.Concat(key, start), append(rowpack.AppendBytes(value, end), match...))
}

// drain passes on each key's segments in order. Of several with one start, the last counts.
func (s *rangeSweep) drain(ctx context.Context, use func(key []byte, s segment) error) error {
	pastAll := []byte{aboveAll + 1}
	err := s.sorted.Drain(ctx, func(sortKey, value []byte) error {
		rest := rowpack.Reader(bytes.Clone(value))
		keySize := rest.Int()
		next := openRange{position: rest.Int(), end: rest.Bytes()}
		next.match = rest

		key, start := sortKey[:keySize], bytes.Clone(sortKey[keySize:])
		upTo := start
		if !bytes.Equal(key, s.key) {
			upTo = pastAll
		}
		if err := s.closeRanges(upTo, use); err != nil {
			return err
		}
		if len(s.keys.to.columns) == 0 && !bytes.Equal(start, s.start) {
			s.open = s.open[:0]
		}

		s.key = append(s.key[:0], key...)
		s.start = start
		if err := s.openRange(next); err != nil {
			return err
		}
		return use(key, segment{start: start, match: s.currentMatch()})
	})
	if err != nil {
		return err
	}

	return s.closeRanges(pastAll, use)
}

func (s *rangeSweep) closeRanges(upTo []byte, use func(key []byte, s segment) error) error {
	for last := len(s.open) - 1; last >= 0 && bytes.Compare(s.open[last].end, upTo) <= 0; last-- {
		end := s.open[last].end
		s.open = s.open[:last]
		if err := use(s.key, segment{start: end, match: s.currentMatch()}); err != nil {
			return err
		}
	}
	return nil
}

// openRange adds one, and drops those that can no longer decide a match.
func (s *rangeSweep) openRange(next openRange) error {
	const mostOverlapping = 10_000
	if s.onMultiple == "last" {
		next.position = -next.position
	}

	at, _ := slices.BinarySearchFunc(s.open, next, func(a, b openRange) int {
		return cmp.Or(bytes.Compare(b.end, a.end), cmp.Compare(a.position, b.position))
	})
	s.open = slices.Insert(s.open, at, next)
	if s.onMultiple == "reject" { // two are several
		s.open = s.open[:min(2, len(s.open))]
		return nil
	}

	kept := s.open[:1]
	for _, other := range s.open[1:] {
		if other.position < kept[len(kept)-1].position { // or else one that wins over it also outlasts it
			kept = append(kept, other)
		}
	}

	s.open = kept
	if len(s.open) > mostOverlapping {
		return components.ErrorIn("range_to",
			errcode.LookupAmbiguous.Errorf("more than %d ranges of one key overlap; is this the right column?", mostOverlapping))
	}
	return nil
}

func (s *rangeSweep) currentMatch() []byte {
	switch {
	case len(s.open) == 0:
		return nil
	case len(s.open) > 1 && s.onMultiple == "reject":
		return []byte{severalMatches}
	}
	return s.open[len(s.open)-1].match
}
