package tablewriter

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/rowdiff"
	"stevedore/internal/spill/extsort"
)

// This file finds what a sync has to change.

// rowAction is what a sync does with a row of its input.
type rowAction byte

const (
	keepRow rowAction = iota
	insertRow
	updateRow
	rejectRepeatedRow
)

// syncChanges is the outcome of a comparison.
type syncChanges struct {
	actions *extsort.Sorter // of the input rows that need one, by their numbers
	deletes *deleteList
	// rewrites says that the rows to delete cannot be picked out, so that all are deleted and loaded again.
	rewrites bool

	inputRows, storedRows           int64
	added, updated, unchanged, kept int64
}

func (c *syncChanges) close() {
	c.actions.Close()
	c.deletes.close()
}

func (c *syncChanges) setAction(inputRow int64, action rowAction) error {
	switch action {
	case insertRow:
		c.added++
	case updateRow:
		c.updated++
	}
	return c.actions.Add(binary.BigEndian.AppendUint64(nil, uint64(inputRow)), []byte{byte(action)})
}

// compare reads the held input and the table.
func (s *syncer) compare(ctx context.Context) (*syncChanges, error) {
	const shares = 8 // of which the list of actions gets one, and the comparison six
	budget, spill := s.node.Memory()
	options := s.stored.comparisonOptions()
	options.Budget = budget / shares * 6
	options.Spill = spill
	comparison := rowdiff.New(ctx, options)
	defer comparison.Close()

	if err := s.addInput(ctx, comparison.Source); err != nil {
		return nil, err
	}

	err := s.node.UseSession(ctx, s.Connection, func(session connectors.Session) error {
		if err := s.rejected.buildIndex(ctx, s.stored.normalize); err != nil {
			return err
		}
		return s.stored.read(ctx, session, comparison.Target.AddCells)
	})
	if err != nil {
		return nil, err
	}

	changes := &syncChanges{
		actions: extsort.New(budget/shares, spill).WithContext(ctx), deletes: newDeleteList(s.node),
		inputRows: comparison.Source.Rows(), storedRows: comparison.Target.Rows(),
	}
	p := &syncPlanner{syncChanges: changes, stored: s.stored, rejected: s.rejected}
	counts, err := comparison.Finish(ctx, p.take)
	if err == nil {
		err = changes.deletes.flush()
	}
	if err != nil {
		changes.close()
		return nil, err
	}

	changes.unchanged = counts.Equal
	changes.rewrites = changes.deletes.count > 0 && len(s.stored.identity) == 0
	return changes, nil
}

// addInput gives the comparison the rows in the table's types. Each has its number among the held rows as its line.
func (s *syncer) addInput(ctx context.Context, side *rowdiff.Side) error {
	converter := s.Converter.withReject(s.input.Reject)
	numbered := record.NewBatch(connectors.SchemaOf(converter.Columns))
	return s.rows.Each(ctx, func(batch *record.Batch) error {
		checked, err := converter.Apply(batch)
		if err != nil {
			return err
		}

		numbered.Origins = numbered.Origins[:0]
		numbered.Raw.Truncate(0)
		for row := range checked.Len() {
			numbered.EndRow(record.Origin{Line: side.Rows() + int64(row)}, nil)
		}

		err = s.node.UseSession(ctx, s.Connection, func(connectors.Session) (err error) {
			for i := 0; i < len(checked.Columns) && err == nil; i++ {
				numbered.Columns[i], err = s.stored.normalize(ctx, i, &checked.Columns[i])
			}
			return err
		})
		if err != nil {
			return err
		}

		return side.Add(numbered)
	})
}

// syncPlanner turns differences into changes.
type syncPlanner struct {
	*syncChanges
	stored   *storedRows
	rejected *rejectedKeys

	// firstOfKey is the first input row of the latest repeated key, and inputRepeats says that it is not the only one.
	firstOfKey   int64
	inputRepeats bool
}

func (p *syncPlanner) take(difference *rowdiff.Difference) error {
	switch {
	case difference.Kind == rowdiff.Missing:
		return p.setAction(difference.Source.Origin().Line, insertRow)
	case difference.Kind == rowdiff.Changed:
		return p.setAction(difference.Source.Origin().Line, updateRow)
	case difference.Source != nil:
		return p.takeRepeatedInput(difference)
	case difference.Kind == rowdiff.Repeated && difference.InBoth:
		return p.takeRepeatedStored(difference)
	case !p.stored.isInScope(difference.Target):
		return nil
	}

	isRejected, err := p.rejected.mayStandFor(difference.Target.Value)
	if err != nil || isRejected {
		p.kept++
		return err
	}

	return p.deletes.add(p.stored.conditionFor(difference.Target))
}

// takeRepeatedInput rejects every row of a key that the input repeats, since nothing says which of them is right.
func (p *syncPlanner) takeRepeatedInput(difference *rowdiff.Difference) error {
	row := difference.Source.Origin().Line
	p.inputRepeats = difference.Occurrence > 1
	switch difference.Occurrence {
	case 1:
		p.firstOfKey = row
		return nil
	case 2:
		if err := p.setAction(p.firstOfKey, rejectRepeatedRow); err != nil {
			return err
		}
	}
	return p.setAction(row, rejectRepeatedRow)
}

// takeRepeatedStored puts the input's one row in the place of all that the table has with its key.
func (p *syncPlanner) takeRepeatedStored(difference *rowdiff.Difference) error {
	if p.inputRepeats {
		return nil
	}
	if !p.stored.isInScope(difference.Target) {
		return errcode.DuplicateKey.Errorf(
			"%s has a key of the input more than once, also outside the scope; delete the rows that are wrong", p.stored.table.Name)
	}

	if difference.Occurrence == 1 {
		if err := p.setAction(p.firstOfKey, insertRow); err != nil {
			return err
		}
	}

	return p.deletes.add(p.stored.conditionFor(difference.Target))
}

// comparisonOptions pairs the loaded columns, which come first on both sides.
func (r *storedRows) comparisonOptions() rowdiff.Options {
	options := rowdiff.Options{Source: r.columns[:r.loaded], Target: r.columns, EmptyIsNull: r.dialect.EmptyIsNull}
	for i, column := range options.Source {
		if pair := (rowdiff.Pair{Source: i, Target: i}); slices.Contains(r.key, column.Name) {
			options.Key = append(options.Key, pair)
		} else {
			options.Values = append(options.Values, pair)
		}
	}
	return options
}

// findNormalizers leaves out the columns that are read from one of the same type, which has normalized them already.
func (r *storedRows) findNormalizers(ctx context.Context, session connectors.Session, c *Converter, input record.Schema) (err error) {
	r.normalizers = make([]connectors.Normalize, len(c.Columns))
	normalizer, ok := builtinapi.Capability[connectors.Normalizer](session)
	for i, column := range c.Columns {
		if isSinglePrecision(column) {
			r.singles = append(r.singles, i)
			r.normalizers[i] = asStoredSingles
		} else if ok && !r.isPretended && !hasSameType(r.dialect, input[c.Sources[i]].Source, column) {
			r.normalizers[i], err = normalizer.NewNormalizer(ctx, r.table.Name, column)
		}
		if err != nil {
			return fmt.Errorf("the column %s: %w", column.Name, err)
		}
	}

	return nil
}

// normalize returns values of a loaded column as the table would give them back. The caller must have the session.
func (r *storedRows) normalize(ctx context.Context, column int, values *record.Column) (record.Column, error) {
	normalize := r.normalizers[column]
	if normalize == nil || values.Len() == 0 {
		return *values, nil
	}

	stored, refused, err := normalize(ctx, values)
	if refused > 0 && r.rejected != nil && slices.Contains(r.rejected.columns, column) {
		r.rejected.hasUnknown = true
	}

	return stored, err
}
