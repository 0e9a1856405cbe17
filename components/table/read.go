package table

import (
	"context"
	"encoding/json"
	"log/slog"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
)

var readSpec = components.Spec{
	Type: "table.read", Title: "Read table", Summary: "Rows from a table or a query", Icon: "table-in",
	Category: components.Sources, Role: components.Source, Caption: "table",
	Keywords: []string{"table input", "select", "query", "sql", "database", "extract", "incremental"},
	Help: "Streams a table, or the rows of a query. If its stage writes through the same connection, it reads everything first. " +
		"Linked straight to a Write table on that connection, it becomes one INSERT ... SELECT where no row could be rejected or changed.",
	Outputs: []components.Port{{Name: "out", Label: "Rows"}},
	Properties: []components.Property{
		tablewriter.ConnectionProperty,
		{Name: "table", Label: "Table", Kind: components.TableName, Variables: true, Help: "Type its name, or pick it from the list."},
		{Name: "query", Label: "Query", Kind: components.SQL, Variables: true, InsteadOf: "table",
			Help: "One SELECT, in place of a table."},
		withoutQuery(tablewriter.SchemaProperty),
		withoutQuery(components.Property{
			Name: "columns", Label: "Columns", Kind: components.Names, Variables: true, Help: "Empty or * is all of them.",
		}),
		{
			Name: "where", Label: "Where", Kind: components.SQL, Variables: true,
			Help: "Such as: created > $bizdate. Empty is every row, and limit 10 alone gives a trial.",
		},
		{
			Name: "watermark", Label: "Only new rows, by", Kind: components.Text, Variables: true,
			Help: "A column that grows with each change. Each target gets only the rows that it has not had. It needs a project.",
		},
		{
			Name: "query_file", Label: "Query file", Group: "Advanced", Kind: components.InputPath, FileOf: "query",
			Help: "A .sql file that holds the query. It is read when the script starts.",
		},
		{
			Name: "split_pk", Label: "Split by column", Group: "Advanced", Kind: components.Text, Variables: true,
			Help: "Reads ranges of this column in parallel, on a database that can share a snapshot. Rows come in no set order. " +
				"An indexed integer is fastest.",
		},
		{
			Name: "threads", Label: "Parallel readers", Group: "Advanced", Kind: components.Integer, Variables: true, Default: "4", Min: 1,
			Help: "At most 64.",
		},
		{
			Name: "s3_connection", Label: "Unload through S3", Group: "Advanced", Kind: components.Connection,
			Needs: connectors.BulkTransfer, Variables: true,
			Help: "For large reads from Redshift: UNLOAD writes the rows to this connection's bucket, " +
				"and the files are deleted once they are read.",
		},
		{
			Name: "pushdown", Label: "Allow INSERT ... SELECT", Group: "Advanced", Kind: components.Boolean, Variables: true,
			Default: "true",
			Help:    "Lets the database copy the rows itself, where none could be rejected or changed.",
		},
		{
			Name: "look_back_rows", Label: "Look back, in rows", Group: "Advanced", Kind: components.Integer, Variables: true,
			Default: "10000",
			Help:    "So many of the last rows are read again, to find those that committed late. None is loaded twice.",
		},
		{
			Name: "look_back_minutes", Label: "Look back, in minutes", Group: "Advanced", Kind: components.Integer,
			Variables: true, Default: "120",
			Help: "The same for a column of times. The wider margin counts.",
		},
		{
			Name: "take_changed_rows", Label: "Load changed rows again", Group: "Advanced", Kind: components.Boolean,
			Variables: true, Default: "false",
			Help: "For a row within the margin that changes and keeps its value. An upsert always takes it.",
		},
		{
			Name: "on_change", Label: "If the feed changes", Group: "Advanced", Kind: components.Choice, Variables: true,
			Choices: []string{watermark.Stop, watermark.SameMark, watermark.NewMark}, Default: watermark.Stop,
			ChoiceLabels: map[string]string{
				watermark.Stop: "Stop the run", watermark.SameMark: "Go on from the same mark", watermark.NewMark: "Start a new mark",
			},
			Help: "For a run that cannot tell which rows a target has had, as after a server has moved. " +
				"A new mark starts from the first row for each address and condition.",
		},
		{
			Name: "after_failure", Label: "New rows of a failed run", Group: "Advanced", Kind: components.Choice, Variables: true,
			Choices: []string{watermark.Auto, watermark.ReadAgain, watermark.GoOn}, Default: watermark.Auto,
			ChoiceLabels: map[string]string{
				watermark.Auto: "Decide from the script", watermark.ReadAgain: "Read them again", watermark.GoOn: "Go on without them",
			},
			Help: "For a file or a table that holds only new rows. By default they are read again if the script discards them " +
				"before any later step has run, and the run stops if they may have been used.",
		},
	},
	New: func() components.Step { return &reader{} },
}

// withoutQuery marks a property that is about a table.
func withoutQuery(property components.Property) components.Property {
	property.Applies = func(properties map[string]json.RawMessage) bool {
		return properties["query"] == nil && properties["query_file"] == nil
	}
	return property
}

type reader struct {
	tablewriter.Location
	Columns   []string `json:"columns"`
	Where     string   `json:"where"`
	Query     string   `json:"query"`
	QueryFile string   `json:"query_file"` // the engine has read it into Query
	SplitPK   string   `json:"split_pk"`
	Watermark string   `json:"watermark"`
	Threads   int      `json:"threads"`
	Pushdown  bool     `json:"pushdown"`
	Store     string   `json:"s3_connection"`
	watermarkOptions

	selection
	pushedDown bool
	buffered   *cellQueue
	keyed      keyedRead
}

func asReader(session connectors.Session) (connectors.Reader, error) {
	if source, ok := session.(connectors.Reader); ok {
		return source, nil
	}
	return nil, components.ErrorIn("connection", errcode.ErrCannotRead)
}

func (r *reader) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	r.keyed.node = node
	switch {
	case (r.Table == "") == (r.Query == ""):
		return nil, components.InvalidPropertyf("table", "give either a table or a query")
	case r.Threads > maxThreads:
		return nil, components.InvalidPropertyf("threads", "can be at most %d", maxThreads)
	}

	err := node.UseSession(ctx, r.Connection, func(session connectors.Session) error {
		if err := r.checkUnloads(node, session); err != nil {
			return err
		}
		return r.buildQuery(ctx, session, node.Variable)
	})
	if err == nil {
		err = r.findMarks(ctx, node)
	}

	return r.schema, err
}

// Start reads everything before a target on the same connection begins: a session does one thing
// at a time, and a second one would miss the transaction's changes or wait on its locks.
func (r *reader) Start(ctx context.Context, node components.Node) error {
	if r.pushedDown || !node.SharesTransaction(r.Connection) || r.canWaitForKeys(node) {
		return nil
	}
	if r.SplitPK != "" {
		node.Log(slog.LevelInfo, "reading on one session, because it shares its transaction")
	}

	budget, spill := node.Memory()
	if spill {
		budget = min(budget, cellsInMemory)
	}

	r.buffered = newCellQueue(len(r.schema), budget, spill)
	return node.UseSession(ctx, r.Connection, func(session connectors.Session) error {
		return r.bufferRows(ctx, node, session)
	})
}

func (*reader) Finish(context.Context, components.Node) error { return nil }

func (r *reader) Run(ctx context.Context, node components.Node) error {
	rows := newRowEmitter(node, &r.selection)
	err := r.read(ctx, node, rows)
	if err != nil || r.incremental == nil {
		return err
	}
	err = rows.from(ctx, func(use func([][]byte) error) error { return r.incremental.filter.finish(ctx, use) })
	r.incremental.reading.IsComplete = err == nil
	return err
}

func (r *reader) read(ctx context.Context, node components.Node, rows *rowEmitter) error {
	switch {
	case r.pushedDown, r.IsFetchedByKey():
		return nil
	case r.buffered != nil:
		return rows.from(ctx, r.buffered.each)
	}

	session, err := node.OpenSession(ctx, r.Connection, true)
	if err != nil {
		return err
	}
	defer session.Close()

	if sampler, ok := session.(connectors.Sampler); ok && node.Designing() {
		const moreThanAPreviewReads = 100_000
		sampler.Sample(moreThanAPreviewReads)
	}

	if err := r.startIncrement(ctx, session); err != nil {
		return err
	}
	if r.unloads(node) {
		return rows.from(ctx, func(use func([][]byte) error) error { return r.unload(ctx, node, session, use) })
	}
	if r.splits(node, session) {
		return r.readInParallel(ctx, node, session, rows)
	}

	return rows.read(ctx, session, &r.selection, "")
}

func (r *reader) startIncrement(ctx context.Context, session connectors.Session) error {
	if r.incremental == nil {
		return nil
	}
	return r.incremental.start(ctx, session)
}

func (r *reader) Close() error {
	r.keyed.close()
	if r.buffered != nil {
		r.buffered.close()
	}
	if r.incremental != nil && r.incremental.filter != nil {
		r.incremental.filter.close()
	}
	return nil
}
