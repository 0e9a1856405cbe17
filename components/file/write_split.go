package file

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/components/internal/splitpath"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// maxSplitFiles stops a split by a column such as an id. It also bounds what the commit must remember.
const maxSplitFiles = 10_000

// splitter writes one file for each combination of values in some columns. It has one file open at a time.
type splitter struct {
	node    components.Node
	columns []int
	namer   *splitpath.Namer
	open    func(path string) (output, error)

	files   [][]splitpath.Value // in the order of their first rows
	numbers map[string]int      // of the files, by key
	key     []byte

	current       output
	currentNumber int
	finished      int
}

// run returns the number of files.
func (s *splitter) run(ctx context.Context) (int, error) {
	in := s.node.Input("in")
	rows := newRowsByFile(ctx, s.node, in.Schema())
	defer rows.close()

	s.numbers = map[string]int{}
	if err := in.Each(ctx, func(batch *record.Batch) error { return s.distribute(batch, rows) }); err != nil {
		return 0, err
	}

	err := rows.drain(ctx, func(number int, batch *record.Batch) error { return s.write(ctx, number, batch) })
	if err == nil {
		err = s.finishCurrent(ctx)
	}
	if s.current != nil {
		s.current.abandon()
	}

	return s.finished, err
}

// distribute stores each row of a batch for its file, and rejects those that can have none.
func (s *splitter) distribute(batch *record.Batch, rows *rowsByFile) error {
	byFile := map[int][]int{}
	for row := range batch.Len() {
		s.setKey(batch, row)
		number, isKnown := s.numbers[string(s.key)]
		if !isKnown {
			values := s.valuesOf(batch, row)
			if _, fault := s.namer.Path(values); fault != nil {
				if err := s.reject(batch, row, fault); err != nil {
					return err
				}
				continue
			}

			number = len(s.files)
			if err := s.addFile(values); err != nil {
				return err
			}
		}
		byFile[number] = append(byFile[number], row)
	}

	for _, number := range slices.Sorted(maps.Keys(byFile)) {
		if err := rows.add(number, batch, byFile[number]); err != nil {
			return err
		}
	}

	return nil
}

// setKey puts each value's text in the key, followed by its length. That is 0 for NULL, and so 1 for empty text.
func (s *splitter) setKey(batch *record.Batch, row int) {
	s.key = s.key[:0]
	for _, index := range s.columns {
		length := 0
		if column := &batch.Columns[index]; !column.Nulls[row] {
			start := len(s.key)
			s.key = column.Format(s.key, row)
			length = len(s.key) - start + 1
		}
		s.key = binary.BigEndian.AppendUint32(s.key, uint32(length))
	}
}

func (s *splitter) valuesOf(batch *record.Batch, row int) []splitpath.Value {
	values := make([]splitpath.Value, len(s.columns))
	for i, index := range s.columns {
		if column := &batch.Columns[index]; column.Nulls[row] {
			values[i].IsNull = true
		} else {
			values[i].Text = string(column.Format(nil, row))
		}
	}
	return values
}

// addFile adds the file of the present key.
func (s *splitter) addFile(values []splitpath.Value) error {
	if len(s.files) == maxSplitFiles {
		return errcode.FileUnwritable.Errorf("split_by would make more than %s files; split by a column with fewer values",
			humanize.Comma(maxSplitFiles))
	}

	s.numbers[string(s.key)] = len(s.files)
	s.files = append(s.files, values)
	s.namer.Add(values)
	return nil
}

func (s *splitter) reject(batch *record.Batch, row int, fault *splitpath.NameError) error {
	return s.node.RejectRow(batch, row, batch.Schema[s.columns[fault.Column]].Name, fault.Reason)
}

// write adds rows to a file, which it opens after finishing the one before.
func (s *splitter) write(ctx context.Context, number int, batch *record.Batch) error {
	if s.current != nil && number == s.currentNumber {
		return writeBatch(s.node, s.current, batch)
	}
	if err := s.finishCurrent(ctx); err != nil {
		return err
	}

	path, fault := s.namer.Path(s.files[number])
	if fault != nil { // a later value has made its name ambiguous, and so longer
		return s.rejectAll(batch, fault)
	}

	out, err := s.open(path)
	if err != nil {
		return err
	}

	s.current = out
	s.currentNumber = number
	return writeBatch(s.node, out, batch)
}

func (s *splitter) rejectAll(batch *record.Batch, fault *splitpath.NameError) error {
	for row := range batch.Len() {
		if err := s.reject(batch, row, fault); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) finishCurrent(ctx context.Context) error {
	out := s.current
	if out == nil {
		return nil
	}

	s.current = nil
	s.finished++
	return out.finish(ctx)
}
