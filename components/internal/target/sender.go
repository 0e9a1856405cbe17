package target

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
	"stevedore/internal/spool"
)

// Send passes the node's input through the fitting to a loader, on the stage's
// session, and closes the loader. It counts the rows that the server confirmed, and returns that count.
func (d *Destination) Send(ctx context.Context, node components.Node, fitting *Fitting, loader connectors.Loader) (int64, error) {
	in := node.Input("in")
	s := &sender{node: node, fitting: fitting, current: record.NewBatch(in.Schema())}
	finisher, answersLate := loader.(connectors.Finisher)
	if answersLate {
		s.sent = spool.New(in.Schema(), originalsInMemory, true)
		defer s.sent.Close()
	}
	if closer, ok := loader.(io.Closer); ok {
		defer func() {
			_ = node.UseSession(context.WithoutCancel(ctx), d.Connection, func(connectors.Session) error { return closer.Close() }) // the load's own error says more
		}()
	}
	each := in.Each
	if queue, ok := in.(backlog); ok && !answersLate {
		each = queue.EachBacklog
	}
	err := each(ctx, func(batch *record.Batch) error {
		fitted, err := fitting.Apply(node, batch)
		if err != nil || fitted.Len() == 0 {
			return err
		}
		if answersLate {
			if err := s.sent.Push(batch); err != nil {
				return err
			}
		}
		return node.UseSession(ctx, d.Connection, func(session connectors.Session) error {
			if session.Dialect().EmptyIsNull {
				s.emptied += CountEmptyTexts(fitted)
			}
			return s.count(loader.Load(ctx, fitted, func(refusal connectors.Refusal) error { return fitting.Reject(node, batch, refusal) }))
		})
	})
	if err == nil && answersLate {
		err = node.UseSession(ctx, d.Connection, func(connectors.Session) error { return s.count(finisher.Finish(ctx, s.rejectEarlierRow)) })
	}
	WarnOfEmptyTexts(node, s.emptied)
	return s.written, err
}

// backlog is an inlet that can pass on all its waiting rows at once, which saves a loader round trips.
type backlog interface {
	EachBacklog(ctx context.Context, use func(*record.Batch) error) error
}

const originalsInMemory = 2 << 20

type sender struct {
	node             components.Node
	fitting          *Fitting
	written, emptied int64

	sent    *spool.Queue // the originals, while the server has yet to answer for them
	current *record.Batch
	before  int // the rows in the batches before current
}

func (s *sender) count(confirmed int64, err error) error {
	s.written += confirmed
	s.node.Count(components.Written, int(confirmed))
	return err
}

func (s *sender) rejectEarlierRow(refusal connectors.Refusal) error {
	for more := true; refusal.Row >= s.before+s.current.Len() && more; {
		s.before += s.current.Len()
		s.current.Truncate(0)
		var err error
		if more, err = s.sent.Pop(s.current); err != nil {
			return err
		}
	}
	if refusal.Row -= s.before; refusal.Row < 0 || refusal.Row >= s.current.Len() {
		return message.Unbalanced.Errorf("the server refused a row that cannot be traced to its source: %v", refusal.Err)
	}
	return s.fitting.Reject(s.node, s.current, refusal)
}

// CountEmptyTexts counts the values that a database with EmptyIsNull would change.
func CountEmptyTexts(batch *record.Batch) (count int64) {
	for i := range batch.Columns {
		values := &batch.Columns[i]
		if values.Type.Kind != record.Text && values.Type.Kind != record.Binary {
			continue
		}
		for row, null := range values.Nulls {
			if !null && len(values.Bytes(row)) == 0 {
				count++
			}
		}
	}
	return count
}

// WarnOfEmptyTexts logs such a count, unless it is 0.
func WarnOfEmptyTexts(node components.Node, count int64) {
	if count > 0 {
		node.Log(slog.LevelWarn, fmt.Sprintf("%s Empty values sent: %d", emptyIsNull, count))
	}
}
