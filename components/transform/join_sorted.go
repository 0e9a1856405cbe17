package transform

import (
	"context"
	"encoding/binary"

	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
	"stevedore/internal/spill/spool"
)

// sortedJoin is a join whose right rows do not fit in memory. The left rows wait in a queue, while their probed columns and
// the right rows are sorted by key, and matched by a keyMerger. The matches are then sorted back into the order of the queue.
type sortedJoin struct {
	*joinRun
	budget int
	spill  bool

	leftRows  *spool.Queue
	byKey     *extsort.Sorter // each value is a row's position in its input, from 1, and then the row
	matches   *extsort.Sorter // by the left row's position
	unmatched *extsort.Sorter // right rows, by their positions

	sources       rowpack.Origins
	rightPosition int64
	key, value    []byte
}

// The last byte of a key in byKey. A key's left rows come first.
const leftSide, rightSide = 0, 1

// The last byte of a key in matches. A left row's mark comes before its matches.
const sharedMark, matchedRow = 0, 1

func newSortedJoin(ctx context.Context, run *joinRun) *sortedJoin {
	budget, spill := run.node.Memory()
	return &sortedJoin{
		joinRun: run, budget: budget, spill: spill,
		leftRows:  spool.New(run.left, queueBudget(run.node, 4), spill),
		byKey:     extsort.New(budget/8*3, spill).WithContext(ctx),
		matches:   extsort.New(budget/4, spill).WithContext(ctx),
		unmatched: extsort.New(budget/8, spill).WithContext(ctx),
	}
}

func (s *sortedJoin) close() {
	s.leftRows.Close()
	s.byKey.Close()
	s.matches.Close()
	s.unmatched.Close()
}

func (s *sortedJoin) addRight(batch *record.Batch) (err error) {
	for row := 0; row < batch.Len() && err == nil; row++ {
		s.rightPosition++
		if key, canMatch := s.rightKey.of(batch, row); canMatch {
			s.value = s.sources.PackRow(binary.AppendVarint(s.value[:0], s.rightPosition), batch, row)
			err = s.byKey.Add(append(key, rightSide), s.value)
		} else {
			s.value = s.sources.PackRow(s.value[:0], batch, row)
			err = s.addUnmatched(s.rightPosition, s.value)
		}
	}
	return err
}

func (s *sortedJoin) addUnmatched(position int64, packedRow []byte) error {
	if !s.output.emitsRightRows() {
		s.output.countUnmatchedRight()
		return nil
	}
	s.key = binary.BigEndian.AppendUint64(s.key[:0], uint64(position))
	return s.unmatched.Add(s.key, packedRow)
}

// addToLeftRow adds a sharedMark, or a matchedRow.
func (s *sortedJoin) addToLeftRow(position int64, kind byte, packedRow []byte) error {
	s.key = append(binary.BigEndian.AppendUint64(s.key[:0], uint64(position)), kind)
	return s.matches.Add(s.key, packedRow)
}

// finish comes after the last right row.
func (s *sortedJoin) finish(ctx context.Context) error {
	if err := s.readLeft(ctx); err != nil {
		return err
	}
	if err := newKeyMerger(s).run(ctx); err != nil {
		return err
	}
	if err := s.emitLeftRows(ctx); err != nil {
		return err
	}

	row := record.NewBatch(s.right)
	return s.unmatched.Drain(ctx, func(_, packedRow []byte) error {
		row.Truncate(0)
		s.sources.UnpackRow(row, packedRow)
		return s.output.addUnmatchedRight(ctx, row, 0)
	})
}

func (s *sortedJoin) readLeft(ctx context.Context) error {
	probes := record.NewBatch(fieldsAt(s.left, s.probed))
	position := int64(0)
	return s.node.Input(leftPort).Each(ctx, func(batch *record.Batch) error {
		shareColumns(probes, batch, s.probed)
		for row := range batch.Len() {
			position++
			key, canMatch := s.leftKey.of(probes, row)
			if !canMatch {
				continue
			}

			s.value = binary.AppendVarint(s.value[:0], position)
			s.value = rowpack.AppendColumns(s.value, batch, row, s.probed)
			s.value = s.sources.Pack(s.value, batch.Origins[row])
			if err := s.byKey.Add(append(key, leftSide), s.value); err != nil {
				return err
			}
		}
		return s.leftRows.Push(batch)
	})
}

func (s *sortedJoin) emitLeftRows(ctx context.Context) error {
	left, right := record.NewBatch(s.left), record.NewBatch(s.right)
	s.output.clearsRightRows = true
	s.output.begin(left, right)

	first := int64(1) // the position of the batch's first row
	nextBatch := func() error {
		if err := s.output.end(ctx); err != nil {
			return err
		}
		first += int64(left.Len())
		_, err := s.leftRows.Pop(left)
		s.output.begin(left, right)
		return err
	}

	err := s.matches.Drain(ctx, func(key, packedRow []byte) error {
		position := int64(binary.BigEndian.Uint64(key))
		for position >= first+int64(left.Len()) {
			if err := nextBatch(); err != nil {
				return err
			}
		}
		return s.giveOutput(ctx, int(position-first), key[positionSize], packedRow)
	})
	for err == nil && !s.leftRows.Empty() {
		err = nextBatch()
	}
	if err != nil {
		return err
	}

	return s.output.end(ctx)
}

// giveOutput passes on what addToLeftRow added.
func (s *sortedJoin) giveOutput(ctx context.Context, leftRow int, kind byte, packedRow []byte) error {
	if err := s.output.moveTo(ctx, leftRow); err != nil {
		return err
	}
	if kind == sharedMark {
		s.output.sharesMatch = true
		return nil
	}

	right := s.output.rightRows
	if s.output.usesNextMatch() {
		s.sources.UnpackRow(right, packedRow)
	}
	_, err := s.output.addMatch(ctx, right.Len()-1)
	return err
}
