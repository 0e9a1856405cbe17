package engine

import (
	"context"
	"slices"
	"time"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/queue"
)

// inlet is the receiving end of one link. It is the components.Inlet that a step reads.
type inlet struct {
	link             *plan.Link
	sender, receiver *node
	queue            *queue.Queue
	counts           *account.Link
}

var _ builtinapi.Inlet = (*inlet)(nil)

func newInlet(link *plan.Link, sender, receiver *node) *inlet {
	in := &inlet{
		link:     link,
		sender:   sender,
		receiver: receiver,
		queue:    receiver.ports.queues.NewQueue(receiver.execution.run.engine.QueueBytes, link.Kind != plan.RowLink),
		counts:   account.NewLink(sender.counts, receiver.counts, link.IsReport()),
	}
	in.reset()
	return in
}

// reset leaves the inlet as it is before its sender has run.
func (in *inlet) reset() {
	in.queue.Reset()
	in.counts.Reset()
	if in.link.IsReport() {
		in.open(in.reportSchema())
		in.queue.Close() // it is read only once its sender's stage has ended, however that ends
	}
}

func (in *inlet) reportSchema() record.Schema {
	switch {
	case in.link.IsFiles():
		return builtinapi.FileSchema()
	case in.link.IsCalls():
		return builtinapi.CallSchema()
	}
	return reportSchema(in.sender.Spec, in.link.Kind)
}

func (in *inlet) open(schema record.Schema) {
	owner := in.receiver
	if in.queue.IsHeld() {
		owner = in.sender
	}
	budget, spills := owner.info.Memory()
	in.queue.Open(schema, budget, spills)
}

// key names the link in a checkpoint.
func (in *inlet) key() string { return in.link.From + " " + in.link.To }

func (in *inlet) Schema() record.Schema    { return in.queue.Schema() }
func (in *inlet) ErrorData() bool          { return in.counts.IsErrorData() }
func (in *inlet) CountBypassed(rows int64) { in.counts.Bypass(rows) }

// SoleSender lets a target take a short cut with its source, such as INSERT ... SELECT. CountBypassed then counts the rows.
func (in *inlet) SoleSender() components.Step {
	if !in.isOnlyReceiver() || !in.sender.execution.run.mode.writes {
		return nil
	}
	return in.sender.step
}

func (in *inlet) RejectedBefore() (rows int64) {
	for _, sender := range in.sender.Upstream() {
		rows += in.sender.execution.nodes[sender].counts.Figures().Rejected
	}
	return rows
}

func (in *inlet) HasOnlyNewRows() bool {
	return slices.ContainsFunc(in.sender.writes.senders(), func(n *node) bool { return lookahead.HasWatermark(stepOf(n)) })
}

func (in *inlet) isOnlyReceiver() bool {
	isAnother := func(other *inlet) bool {
		return other != in && other.link.Kind != plan.ErrorLink && !other.link.IsFiles()
	}
	return !in.queue.IsHeld() && !slices.ContainsFunc(in.sender.ports.outlets, isAnother)
}

func (in *inlet) KeyedSource() builtinapi.KeyedSource {
	if source, ok := in.sender.step.(builtinapi.KeyedSource); ok && in.isOnlyReceiver() {
		return source
	}
	return nil
}

// isFetchedByKey tells whether the receiver asks the sender for the rows that it needs.
func (in *inlet) isFetchedByKey() bool {
	fetcher, ok := in.receiver.step.(builtinapi.KeyFetcher)
	return ok && fetcher.FetchesByKey(in.link.ToPort) && in.KeyedSource() != nil
}

func (in *inlet) Each(ctx context.Context, use func(*record.Batch) error) (err error) {
	refused := in.refusedSpecialValues()
	var batch *record.Batch
	for {
		asked := time.Now()
		batch, err = in.queue.Next(ctx, batch)
		in.receiver.counts.AddWait(asked)
		if batch == nil || err != nil {
			return err
		}
		if err := in.receiver.marks.dropOldRows(batch); err != nil {
			return err
		}
		if err := in.rejectSpecialValues(batch, refused); err != nil {
			return err
		}

		if batch.Len() == 0 {
			continue
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// EachMerged lets a receiver that pays for every call, as for a round trip, make fewer calls the further it falls behind.
func (in *inlet) EachMerged(ctx context.Context, use func(*record.Batch) error) error {
	merged := record.NewBatch(in.Schema())
	return in.Each(ctx, func(first *record.Batch) error {
		if in.receiver.marks.IsTracking() || !in.queue.MergeReady(merged, first) {
			return use(first)
		}
		return use(merged)
	})
}

// refusedSpecialValues lists the columns that may hold a special value, such as an infinite date, and in which the receiver takes none.
func (in *inlet) refusedSpecialValues() (columns []int) {
	taker, isTaker := in.receiver.step.(builtinapi.SpecialValueTaker)
	for i, field := range in.Schema() {
		if field.Source.SpecialValues && (!isTaker || !taker.TakesSpecialValues(in.link.ToPort, in.Schema(), i)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// rejectSpecialValues takes out the rows that have one in any of some columns.
func (in *inlet) rejectSpecialValues(batch *record.Batch, columns []int) error {
	if len(columns) == 0 {
		return nil
	}

	kept := make([]int, 0, batch.Len())
	for row := range batch.Len() {
		at := slices.IndexFunc(columns, func(column int) bool { return batch.Columns[column].IsSpecial(row) })
		if at < 0 {
			kept = append(kept, row)
			continue
		}
		if err := in.receiver.rejects.RejectRow(batch, row, in.Schema()[columns[at]].Name, record.ErrSpecial); err != nil {
			return err
		}
	}

	batch.Keep(kept)
	return nil
}
