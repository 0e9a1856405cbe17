package table

import (
	"context"
	"math"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
)

// This file chooses the next mark's floor, before any row is read. The floor is the lowest value that the next run reads
// again, to find rows that committed late.

// raiseFloor moves the floor up to the look-back margin, as far as no row can still commit below it.
func (in *incrementalRead) raiseFloor(ctx context.Context, session connectors.Session, next *watermark.Progress) error {
	lister, seesTransactions := session.(connectors.TransactionLister)
	if next.NextFloor != nil && seesTransactions {
		if ended, err := lister.HaveEnded(ctx, next.Transactions); err != nil || !ended {
			return err
		}
		next.Floor = next.NextFloor
	}

	next.NextFloor = nil
	next.Transactions = ""
	margin, err := in.findMargin(ctx, session.(connectors.Reader), next.Floor)
	if err != nil || margin == nil {
		return err
	}

	if !seesTransactions {
		next.Floor = margin
		return nil
	}

	// A transaction that begins from now on takes greater values. One that is open may hold any.
	open, err := lister.OpenTransactions(ctx)
	if err != nil {
		return err
	}

	timeout := 300 * time.Millisecond
	if next.Floor == nil { // or the next run would read the whole table again
		timeout = 3 * time.Second
	}

	ended, err := awaitEnd(ctx, lister, open, timeout)
	if ended {
		next.Floor = margin
	} else {
		next.NextFloor = margin
		next.Transactions = open
	}

	return err
}

func awaitEnd(ctx context.Context, lister connectors.TransactionLister, transactions string, timeout time.Duration) (bool, error) {
	deadline := time.Now().Add(timeout)
	for {
		ended, err := lister.HaveEnded(ctx, transactions)
		if ended || err != nil || time.Now().After(deadline) {
			return ended, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// findMargin returns the value that both look_back_rows and look_back_minutes reach back to, or nil if that is below the floor.
// Rows from the future do not count.
func (in *incrementalRead) findMargin(ctx context.Context, source connectors.Reader, floor *string) (*string, error) {
	order := in.order
	low, err := order.literal(floor)
	if err != nil {
		return nil, err
	}

	condition := order.above(low, furthestBehind)
	wanted := max(1, in.LookBackRows)
	query := in.greatestValues(condition, wanted)
	var first, last string
	count := 0
	err = source.Read(ctx, query, record.Schema{order.field}, func(cells [][]byte) error {
		last = string(cells[0])
		if count == 0 {
			first = last
		}
		count++
		return nil
	})
	if err != nil || count < wanted {
		return nil, err
	}

	margin, err := order.parse(last)
	if err != nil {
		return nil, nil // such as infinity, which no floor can be
	}
	if margin.Type.Kind == record.Float { // a 4-byte float may lie just below the digits that it is written with
		margin.Floats[0] -= math.Abs(margin.Floats[0]) * 1e-6
	}

	if order.field.Type.Kind.HasDate() {
		greatest, _ := order.parse(first) // it lies between last and now
		if byTime := earlier(greatest, in.LookBackMinutes); byTime.Ints[0] < margin.Ints[0] {
			margin = byTime
		}
	}

	if low != "" {
		if old, _ := order.parse(*floor); positionOf(&margin) < positionOf(&old) { // literal has read it
			return nil, nil
		}
	}

	text := margin.Value(0).Text
	if _, err := order.parse(text); err != nil {
		return nil, nil // it is before the year 1
	}

	return &text, nil
}
