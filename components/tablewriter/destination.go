package tablewriter

import (
	"context"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/emptytext"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr/template"
	"stevedore/internal/sqltext"
)

// Destination is a table and the way in which an input fills it.
// A step that embeds it is a components.ColumnRequester, DDLProvider and TableWriter.
// With no Columns and no Fields, each input column goes to the column of its name.
type Destination struct {
	Location
	Drift
	Create        bool        `json:"create"`
	Columns       []string    `json:"columns"`
	ByPosition    bool        `json:"by_position"`
	Fields        []FieldPair `json:"fields"`
	Key           []string    `json:"key"`
	Mode          string      `json:"mode"`
	OnlyNewRows   bool        `json:"only_new_rows"`
	ExplicitIDs   bool        `json:"explicit_ids"`
	KeepSequences bool        `json:"keep_sequences"`

	// For a table that is created.
	TextLength int      `json:"text_length"`
	DistKey    string   `json:"dist_key"`
	SortKey    []string `json:"sort_key"`

	Found *connectors.Table `json:"-"` // nil while it does not exist

	knownTypes map[string]bool // whether the database has each user-defined type of the input
	// hasOpenDDL says that the load's transaction has created or altered the table, so that no other session can.
	hasOpenDDL  bool
	isPretended bool // a rehearsal has not really created it
	// storesUnset makes a missing key NULL. It is for a sync, and for the upsert that replays a sync's rejects.
	storesUnset bool
}

// FieldPair sends one column of the input to one of the table.
type FieldPair struct {
	TableField  string `json:"table_field"`
	StreamField string `json:"stream_field"`
}

// RequestColumns describes the table, and asks for its types.
func (d *Destination) RequestColumns(ctx context.Context, node components.Node) ([]connectors.Column, error) {
	err := node.UseSession(ctx, d.Connection, func(session connectors.Session) (err error) {
		dialect := session.Dialect()
		if dialect.EmptyIsNull {
			node.Note("connection", emptytext.Notice)
		}
		ignoresCase := dialect.FoldName != nil || dialect.NewName != nil
		builtinapi.Of(node).SetNaming(builtinapi.Naming{MaxBytes: dialect.MaxNameBytes, IgnoresCase: ignoresCase})
		d.Found, err = session.Describe(ctx, d.Name())
		return err
	})
	if err != nil || d.Found == nil || d.ByPosition {
		return nil, err
	}

	columns, err := d.withListedColumns().chosenColumns()
	if err != nil {
		return nil, err
	}

	for i, pair := range d.Fields {
		columns[i].Name = pair.StreamField
	}

	columns = slices.DeleteFunc(columns, func(column connectors.Column) bool { return column.Untyped && column.Native == toBeAdded })
	if d.Mode == Delete { // a value that it does not use should reject no row
		key := make(record.Schema, len(d.upsertKey()))
		for i, name := range d.upsertKey() {
			key[i].Name = name
		}
		return slices.DeleteFunc(columns, func(column connectors.Column) bool { return key.Index(column.Name) < 0 }), nil
	}

	for i := 0; i < len(columns) && d.OnWider == Widen; i++ {
		columns[i].Type = Unsized(columns[i].Type)
		columns[i].Check = nil
	}

	return columns, nil
}

const toBeAdded = "to be added"

// withListedColumns returns the destination with a placeholder for each column that the user has listed, and that is to be added.
func (d *Destination) withListedColumns() *Destination {
	planned := *d
	names, _ := d.listed()
	for _, name := range names {
		if d.OnNewColumn == AddNewColumn && connectors.SchemaOf(d.Found.Columns).Index(name) < 0 {
			planned.Found = withColumns(planned.Found, connectors.Column{Field: record.Field{Name: name}, Native: toBeAdded, Untyped: true})
		}
	}
	return &planned
}

// Check finds, without writing, whether the table can be created or filled. It returns nil if it is yet to be created.
func (d *Destination) Check(ctx context.Context, node components.Node) (*Converter, error) {
	if d.Found != nil || !d.Create {
		return d.NewConverter(node.Input("in").Schema(), node.RejectRow)
	}
	return nil, node.UseSession(ctx, d.Connection, func(session connectors.Session) error {
		_, err := d.ddl(session.Dialect()).createStatement(newColumnsOf(node))
		return err
	})
}

// FindOrCreate describes the table again. If it is missing and Create is set, it is first created with these columns.
func (d *Destination) FindOrCreate(
	ctx context.Context, node components.Node, session connectors.Session, columns record.Schema,
) (err error) {
	d.Found, err = session.Describe(ctx, d.Name())
	if d.Found != nil || err != nil || !d.Create {
		return err
	}
	return d.create(ctx, node, session, columns)
}

func (d *Destination) create(ctx context.Context, node components.Node, session connectors.Session, columns record.Schema) error {
	if err := d.findTypes(ctx, node, session, columns); err != nil {
		return err
	}

	statement, err := d.ddl(session.Dialect()).createStatement(columns)
	if err != nil {
		return err
	}
	if err := d.execDDL(ctx, node, session, statement); err != nil {
		return d.afterFailedCreate(ctx, node, session, err)
	}
	if node.Rehearsing() {
		return d.pretendCreate(ctx, session, columns)
	}

	node.Log(slog.LevelInfo, statement)
	d.Found, err = session.Describe(ctx, d.Name())
	if err != nil || d.Found == nil {
		return err
	}

	return builtinapi.Of(node).CreatedTable(d.Connection, d.Found.Name)
}

// RecreateIfDifferent drops the table that was found and creates it anew, unless it has just these columns.
func (d *Destination) RecreateIfDifferent(
	ctx context.Context, node components.Node, session connectors.Session, columns record.Schema,
) error {
	if d.ddl(session.Dialect()).hasColumns(columns) {
		return nil
	}
	if err := d.execDDL(ctx, node, session, "DROP TABLE "+session.Dialect().QuoteTable(d.Found.Name)); err != nil {
		return err
	}
	return d.create(ctx, node, session, columns)
}

// AddColumns gives the table that was found the columns that it lacks.
func (d *Destination) AddColumns(ctx context.Context, node components.Node, session connectors.Session, fields record.Schema) error {
	sql, err := d.ddl(session.Dialect()).alterScript(fields)
	if err != nil {
		return err
	}

	statements, err := sqltext.Statements(template.Escape(sql), session.Dialect(), nil)
	if err != nil {
		return err
	}

	for _, statement := range statements {
		node.Log(slog.LevelInfo, statement)
		if err := d.execDDL(ctx, node, session, statement); err != nil {
			return err
		}
	}

	d.Found, err = session.Describe(ctx, d.Name())
	return err
}

// execDDL runs DDL where it cannot commit what the transaction has done so far.
func (d *Destination) execDDL(ctx context.Context, node components.Node, session connectors.Session, statement string) (err error) {
	if session.Dialect().DDLCommits && !node.Rehearsing() {
		session, err = node.OpenSession(ctx, d.Connection, false)
		if err != nil {
			return err
		}
		defer session.Close()
	}
	d.hasOpenDDL = !session.Dialect().DDLCommits
	_, err = session.Exec(ctx, statement)
	return err
}

// TakesSpecialValues tells the engine to pass on values such as an infinite date. A Converter rejects those that the table cannot take.
func (*Destination) TakesSpecialValues(string, record.Schema, int) bool { return true }
