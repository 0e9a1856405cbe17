package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// joinOutput decides what becomes of each row, and sends the results on. It is given each left row's matches in turn.
type joinOutput struct {
	*join
	node                               components.Node
	out, unmatchedLeft, unmatchedRight *record.Batch // the last two are nil if nothing is linked there

	leftRows, rightRows *record.Batch
	// clearsRightRows says that those hold only the matches that have yet to go out.
	clearsRightRows bool
	pending         rowPairs // the rows of out that are not yet built

	// Of the left row whose matches are being given:
	row, matches int
	sharesMatch  bool

	hasKeptLeft, hasKeptRight bool // it has sent a row of that side on as unmatched

	counts [components.Made + 1]int // by outcome, not yet told to the node
}

func newJoinOutput(j *join, node components.Node) *joinOutput {
	o := &joinOutput{join: j, node: node, out: record.NewBatch(j.layout.schema)}
	if !node.Drops(leftUnmatchedPort) {
		o.unmatchedLeft = record.NewBatch(j.left)
	}
	if !node.Drops(rightUnmatchedPort) {
		o.unmatchedRight = record.NewBatch(j.right)
	}
	return o
}

// emitsRightRows tells whether a right row can go on by itself, and so needs its raw text.
func (o *joinOutput) emitsRightRows() bool { return o.unmatchedRight != nil || o.keepsUnmatchedRight() }

// begin starts on a batch of left rows, whose matches will be rows of another.
func (o *joinOutput) begin(left, right *record.Batch) {
	o.leftRows = left
	o.rightRows = right
	o.row = 0
}

// end finishes that batch.
func (o *joinOutput) end(ctx context.Context) error {
	if err := o.moveTo(ctx, o.leftRows.Len()); err != nil {
		return err
	}
	return o.flush(ctx)
}

// moveTo says that the left rows before one have no more matches.
func (o *joinOutput) moveTo(ctx context.Context, row int) error {
	for ; o.row < row; o.row++ {
		if err := o.settleRow(); err != nil {
			return err
		}

		o.matches = 0
		o.sharesMatch = false
		if o.pending.isFull() {
			if err := o.flush(ctx); err != nil {
				return err
			}
		}
	}

	return nil
}

// usesNextMatch tells whether addMatch will need the right row's values.
func (o *joinOutput) usesNextMatch() bool {
	return o.addsColumns() && !o.sharesMatch && (o.matches == 0 || !o.expectsOneRight())
}

// addMatch gives the current left row a match.
func (o *joinOutput) addMatch(ctx context.Context, right int) (wantsMore bool, err error) {
	if o.usesNextMatch() {
		bytes := o.rightRows.RowSize(right)
		if o.matches > 0 {
			bytes += o.leftRows.RowSize(o.row)
			o.counts[components.Made]++
		}
		o.pending.add(o.row, right, bytes)
	}

	o.matches++
	if o.pending.isFull() && !o.expectsOneRight() { // with which the pair may yet be taken back
		err = o.flush(ctx)
	}

	return !o.isSettledBy(o.matches), err
}

func (o *joinOutput) settleRow() error {
	switch {
	case o.sharesMatch:
		return o.reject("its match on the right also matches another left row")
	case o.matches > 1 && o.expectsOneRight():
		o.pending.truncate(len(o.pending.lefts) - 1)
		return o.reject("it matches several right rows")
	case o.matches == 0:
		o.settleUnmatchedRow()
	case o.Kind == "semi":
		o.pending.add(o.row, noRow, 0)
	case o.Kind == "anti":
		o.counts[components.Filtered]++
	}

	return nil
}

func (o *joinOutput) settleUnmatchedRow() {
	if o.keepsUnmatchedLeft() {
		o.pending.add(o.row, noRow, 0)
	}
	if o.unmatchedLeft != nil {
		o.unmatchedLeft.AppendRow(o.leftRows, o.row)
	}
	o.hasKeptLeft = o.keepsUnmatchedLeft() || o.unmatchedLeft != nil
	o.countUnmatched(o.keepsUnmatchedLeft(), o.unmatchedLeft != nil, components.Filtered)
}

// countUnmatched counts a row that goes out twice, or not at all.
func (o *joinOutput) countUnmatched(isKept, hasOutlet bool, otherwise components.Outcome) {
	switch {
	case isKept && hasOutlet:
		o.counts[components.Made]++
	case !isKept && !hasOutlet:
		o.counts[otherwise]++
	}
}

func (o *joinOutput) reject(cause string) error {
	var key []int
	for _, place := range o.leftKey.columns {
		key = append(key, o.probed[place])
	}

	field := ""
	if key != nil {
		field = o.left[key[0]].Name
		cause = "with " + describeValues(o.leftRows, o.row, key) + ", " + cause
	}

	return o.node.RejectRow(o.leftRows, o.row, field, errcode.JoinMultiplies.Errorf("%s, and the join expects %s", cause, o.Expect))
}

// flush builds the pending rows a column at a time, and sends them on. Each has the origin of its left row.
func (o *joinOutput) flush(ctx context.Context) error {
	for i := range o.left {
		if err := appendWidened(&o.out.Columns[i], &o.leftRows.Columns[i], o.pending.lefts...); err != nil {
			return err
		}
	}
	for i, column := range o.layout.added {
		o.out.Columns[len(o.left)+i].AppendRows(&o.rightRows.Columns[column], o.pending.rights)
	}
	for _, row := range o.pending.lefts {
		o.out.Origins = append(o.out.Origins, o.leftRows.Origins[row])
	}
	o.out.Raw.AppendRows(&o.leftRows.Raw, o.pending.lefts)

	o.pending.truncate(0)
	if o.clearsRightRows {
		o.rightRows.Truncate(0)
	}

	return o.emit(ctx)
}

// appendWidened copies values to a column of the same type or, for a merged key, of a wider one.
func appendWidened(into, source *record.Column, rows ...int) error {
	if into.Type == source.Type {
		into.AppendRows(source, rows)
		return nil
	}

	for _, row := range rows {
		if err := into.AppendConverted(source, row); err != nil {
			return err
		}
	}
	return nil
}

// addUnmatchedRight takes a right row that no left row matches.
func (o *joinOutput) addUnmatchedRight(ctx context.Context, batch *record.Batch, row int) error {
	if o.keepsUnmatchedRight() {
		if err := o.appendWithoutLeft(batch, row); err != nil {
			return err
		}
	}
	if o.unmatchedRight != nil {
		o.unmatchedRight.AppendRow(batch, row)
	}
	o.hasKeptRight = o.emitsRightRows()
	o.countUnmatchedRight()

	if isFull(o.out) || o.unmatchedRight != nil && isFull(o.unmatchedRight) {
		return o.emit(ctx)
	}
	return nil
}

// countUnmatchedRight takes the right input of a left, semi or anti join as a reference, of which no row is left out.
func (o *joinOutput) countUnmatchedRight() {
	otherwise := components.Consumed
	if o.Kind == "inner" || o.Kind == "cross" {
		otherwise = components.Filtered
	}
	o.countUnmatched(o.keepsUnmatchedRight(), o.unmatchedRight != nil, otherwise)
}

func (o *joinOutput) appendWithoutLeft(batch *record.Batch, row int) error {
	for i := range o.left {
		key, isMerged := o.layout.mergedKeys[i]
		if !isMerged {
			o.out.Columns[i].AppendNull()
		} else if err := appendWidened(&o.out.Columns[i], &batch.Columns[key], row); err != nil {
			return err
		}
	}

	for i, column := range o.layout.added {
		o.out.Columns[len(o.left)+i].AppendFrom(&batch.Columns[column], row)
	}

	o.out.EndRow(batch.Origins[row], batch.Raw.Bytes(row))
	return nil
}

func (o *joinOutput) emit(ctx context.Context) error {
	for outcome, rows := range o.counts {
		o.node.Count(components.Outcome(outcome), rows)
	}
	clear(o.counts[:])

	err := o.node.Emit(ctx, outPort, o.out)
	if err == nil && o.unmatchedLeft != nil {
		err = o.node.Emit(ctx, leftUnmatchedPort, o.unmatchedLeft)
	}
	if err == nil && o.unmatchedRight != nil {
		err = o.node.Emit(ctx, rightUnmatchedPort, o.unmatchedRight)
	}
	return err
}
