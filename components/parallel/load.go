package parallel

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"stevedore/components"
	"stevedore/components/internal/emptytext"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

const (
	maxThreads = 256
	maxRows    = 10_000_000 // in a batch
)

type load struct {
	tablewriter.Destination
	Truncate  bool   `json:"truncate"`
	Threads   int    `json:"threads"`
	BatchSize int    `json:"batch_size"`
	MaxErrors int64  `json:"max_errors"`
	OnError   string `json:"on_error"`

	limit    errorLimit
	sessions []connectors.Session
}

func (l *load) ErrorRule() components.ErrorRule {
	rule := components.ErrorRule{Discard: l.OnError == "discard"}
	if l.OnError == "stop" {
		rule.Stop = "The load stopped, because on_error is stop; the batches that had committed stay in the table"
	} else if l.MaxErrors >= 0 {
		rule.GiveUpAfter = &l.MaxErrors
	}
	return rule
}

func (l *load) ObserveReject(reject record.Reject) error {
	if reject.Code != errcode.FileSetAside.Name {
		l.limit.add(reject, l.MaxErrors)
	}
	return nil
}

func (l *load) threadCount() int { return cmp.Or(l.Threads, min(runtime.NumCPU(), maxThreads)) }

func (l *load) RequestColumns(ctx context.Context, node components.Node) ([]connectors.Column, error) {
	node.SetVariable("stopped_early", record.BoolValue(false))
	switch {
	case l.Threads > maxThreads:
		return nil, components.InvalidPropertyf("threads", "can be at most %d", maxThreads)
	case l.BatchSize > maxRows:
		return nil, components.InvalidPropertyf("batch_size", "can be at most %d", maxRows)
	}

	err := node.UseSession(ctx, l.Connection, func(session connectors.Session) error {
		if _, able := session.(connectors.BatchWriter); !able {
			return components.InvalidPropertyf("connection", "this kind of connection cannot be loaded in parallel; use Write table")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	columns, err := l.Destination.RequestColumns(ctx, node)
	if err != nil && ctx.Err() == nil {
		err = columnsUnknown(err)
	}

	return columns, err
}

func columnsUnknown(cause error) error {
	return components.ErrorIn("table", errcode.ColumnsUnknown.Errorf(
		"Unable to determine target table column names: reading the metadata failed (%w). Check the table and its column names, and retry",
		cause))
}

func truncateFailed(cause error) error {
	return components.ErrorIn("truncate", errcode.TruncateFailed.Errorf(
		"Pre-load truncation of the target table failed: the table is missing or access failed (%w). "+
			"Check the credentials and the table, and retry", cause))
}

func (l *load) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	input := node.Input("in").Schema()
	node.Note("batch_size", memoryNote(input, 2*l.threadCount()*l.BatchSize))
	if l.Found == nil && !l.Create {
		missing := errcode.TableNotFound.Errorf("there is no table %s that this user can see", l.Name())
		if l.Truncate {
			return nil, truncateFailed(missing)
		}
		return nil, columnsUnknown(missing)
	}
	_, err := l.Check(ctx, node)
	return input, err
}

// memoryNote estimates what so many rows take, each with the text that it was read from.
func memoryNote(input record.Schema, rows int) string {
	const perRow, perValue, usualNumber, usualText = 28, 5, 8, 32
	size := perRow
	for _, field := range input {
		value := usualNumber
		if kind := field.Type.Kind; kind == record.Text || kind == record.Binary || kind == record.JSON {
			value = min(cmp.Or(field.Type.Length, usualText), usualText)
		}
		size += perValue + 2*value
	}
	return fmt.Sprintf("Holds at most %s rows: about %s, if texts average %d bytes.",
		humanize.Comma(int64(rows)), humanize.Bytes(uint64(rows)*uint64(size)), usualText)
}

// TableWrite tells the engine what the load does to its table.
func (l *load) TableWrite() components.TableWrite {
	write := l.Destination.TableWrite()
	write.Empties = l.Truncate
	return write
}

// Lock keeps two loads that truncate from each adding its rows. A lock on the table itself would stop the load's own threads.
func (l *load) Lock(ctx context.Context, node components.Node) error {
	if !l.Truncate && l.Found != nil {
		return nil
	}

	return node.UseSession(ctx, l.Connection, func(session connectors.Session) error {
		host := builtinapi.Of(node)
		if session.Dialect().LocksByName {
			return l.LockTable(ctx, node, session)
		}
		if !l.Truncate {
			return nil
		}
		table := l.Name().String()
		key := strings.ToLower(host.Location(l.Connection).Address + " " + table)
		return host.LockOnThisMachine(key, "truncating "+table)
	})
}

// Start truncates last, once every connection is open and the columns are known to fit.
func (l *load) Start(ctx context.Context, node components.Node) error {
	if err := l.connect(ctx, node); err != nil {
		return err
	}

	first := l.sessions[0]
	in := tablewriter.InputOf(node)
	if l.Found == nil {
		if err := l.FindOrCreate(ctx, node, first, in.NewColumns); err != nil {
			return err
		}
	}

	converter, err := l.NewConverter(in.Rows.Schema(), in.Reject)
	if err != nil {
		return err
	}

	l.ReportUnfilledColumns(node, converter)
	if !l.Truncate {
		return nil
	}
	if err := first.(connectors.BatchWriter).Truncate(ctx, l.Found.Name); err != nil {
		return cmp.Or(ctx.Err(), truncateFailed(err))
	}

	node.Log(slog.LevelInfo, "truncated "+l.Found.Name.String())
	return nil
}

func (l *load) connect(ctx context.Context, node components.Node) error {
	l.sessions = make([]connectors.Session, l.threadCount())
	var group errgroup.Group
	for i := range l.sessions {
		group.Go(func() (err error) {
			l.sessions[i], err = node.OpenSession(ctx, l.Connection, false)
			return err
		})
	}

	if err := group.Wait(); err != nil {
		return fmt.Errorf("cannot open %d connections, one for each thread; lower threads if the server allows fewer: %w",
			len(l.sessions), err)
	}

	return nil
}

func (l *load) Run(ctx context.Context, node components.Node) error {
	pool := &workerPool{node: node, limit: &l.limit, capacity: l.BatchSize}
	err := pool.run(ctx, &l.Destination, l.sessions)
	emptytext.Warn(node, pool.emptyTexts.Load())
	committed := humanize.Comma(pool.committed.Load())
	node.SetVariable("stopped_early", record.BoolValue(l.limit.passed()))
	if err != nil {
		node.Log(slog.LevelWarn, "the load did not finish. Rows that were committed, and stay in the table: "+committed)
	} else if l.limit.passed() {
		node.Log(slog.LevelWarn, fmt.Sprintf("the load stopped early, "+
			"because the failed records (%s) exceed max_errors, which is %d. Rows that were committed, and stay in the table: %s",
			humanize.Comma(node.Rejected()), l.MaxErrors, committed))
	}

	return err
}

func (*load) Finish(context.Context, components.Node) error { return nil }

func (l *load) Close() error {
	var group errgroup.Group
	for _, session := range l.sessions {
		if session != nil {
			group.Go(session.Close)
		}
	}
	return group.Wait()
}
