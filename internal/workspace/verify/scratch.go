package verify

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

const tablePrefix = "stevedore_verify_"

// scratch runs one check's scripts, and remembers its tables.
type scratch struct {
	*Verifier
	viaStore bool
	tables   []string
	stores   []connectors.Store
}

var _ connectors.Scratch = (*scratch)(nil)

func (s *scratch) NewTable() string {
	name := tablePrefix + strings.ToLower(rand.Text()[:10])
	s.tables = append(s.tables, name)
	return name
}

// create makes a new table. Its columns may be of the type integer on any database.
func (s *scratch) create(ctx context.Context, columns string) (table string, err error) {
	table = s.NewTable()
	columns = strings.ReplaceAll(columns, " integer", " "+cmp.Or(s.driver.Traits.Integer, "integer"))
	return table, s.Exec(ctx, "CREATE TABLE "+table+" ("+columns+")")
}

// dropTables goes on after a cancel, and returns the tables that may still be there.
func (s *scratch) dropTables(ctx context.Context) (leftBehind []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for _, name := range slices.Backward(s.tables) {
		if s.drop(ctx, name) != nil {
			leftBehind = append(leftBehind, name)
		}
	}
	return leftBehind
}

func (s *scratch) drop(ctx context.Context, name string) error {
	session, err := s.OpenSession(ctx)
	if err != nil {
		return err
	}
	defer session.Close()

	table, err := session.Describe(ctx, connectors.TableName{Name: name})
	if table == nil || err != nil {
		return err
	}

	statement := "DROP TABLE "
	if table.IsView {
		statement = "DROP VIEW "
	}

	_, err = session.Exec(ctx, statement+s.dialect.QuoteTable(table.Name))
	return err
}

func (s *scratch) OpenSession(ctx context.Context) (connectors.Session, error) {
	driver, url, err := s.engine.Host.Connection(ctx, s.connection)
	if err != nil {
		return nil, err
	}
	return driver.Open(ctx, connectors.Endpoint{URL: url})
}

func (s *scratch) OpenStore(ctx context.Context) (connectors.Store, error) {
	store, err := s.openStore(ctx)
	if err != nil {
		return nil, err
	}

	s.stores = append(s.stores, store)
	return store, nil
}

func (s *scratch) closeStores() {
	for _, store := range s.stores {
		closeStore(store)
	}
}

// settings are the properties of the components that the checks use.
type settings struct {
	Connection  string        `json:"connection,omitempty"`
	SQL         string        `json:"sql,omitempty"`
	Autocommit  bool          `json:"autocommit,omitempty"`
	Query       string        `json:"query,omitempty"`
	Columns     record.Schema `json:"columns,omitempty"`
	Rows        [][]*string   `json:"rows,omitempty"`
	Table       string        `json:"table,omitempty"`
	Create      bool          `json:"create,omitempty"`
	Mode        string        `json:"mode,omitempty"`
	Key         []string      `json:"key,omitempty"`
	ExplicitIDs bool          `json:"explicit_ids,omitempty"`
	PostSQL     string        `json:"post_sql,omitempty"`
	Store       string        `json:"s3_connection,omitempty"`
	MaxErrors   int           `json:"max_errors,omitempty"`
}

// step is one node of a script.
type step struct {
	component string
	settings  settings
}

// newScript links the steps one after another. Each node is named after its place, from 0.
func newScript(steps ...step) (*script.Script, error) {
	s := script.New("verify")
	s.Retries = new(0)
	for i, step := range steps {
		node := script.Node{ID: fmt.Sprint("step", i), Type: step.component}
		encoded, err := json.Marshal(step.settings)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(encoded, &node.Properties); err != nil {
			return nil, err
		}
		if i > 0 {
			s.Links = append(s.Links, script.Link{From: s.Nodes[i-1].ID, To: node.ID})
		}
		s.Nodes = append(s.Nodes, node)
	}

	return s, nil
}

// run returns the rejects in the order of their rows.
func (s *scratch) run(ctx context.Context, steps ...step) (rejects []record.Reject, err error) {
	document, err := newScript(steps...)
	if err != nil {
		return nil, err
	}

	report := s.engine.NewRun(document, engine.RunOptions{OnReject: func(reject record.Reject) error {
		rejects = append(rejects, reject)
		return nil
	}}).Execute(ctx)
	slices.SortFunc(rejects, func(a, b record.Reject) int { return cmp.Compare(a.Line, b.Line) })
	if report.Error != nil {
		_, withoutNode, _ := strings.Cut(report.Error.Message, report.Error.Node+": ")
		return rejects, errors.New(cmp.Or(withoutNode, report.Error.Message))
	}

	if !report.Balanced() {
		return rejects, fmt.Errorf("the counts do not add up: %+v", report.Counts)
	}

	return rejects, nil
}

func (s *scratch) Exec(ctx context.Context, sql string) error {
	_, err := s.run(ctx, step{"sql", settings{Connection: template.Escape(s.connection), SQL: template.Escape(sql)}})
	return err
}

// write loads rows, with no limit on the rejects.
func (s *scratch) write(
	ctx context.Context, schema record.Schema, rows [][]*string, target settings, viaStore bool,
) ([]record.Reject, error) {
	target.Connection = template.Escape(s.connection)
	target.MaxErrors = -1
	if viaStore {
		target.Store = template.Escape(s.store)
	}
	return s.run(ctx, step{"rows", settings{Columns: schema, Rows: rows}}, step{"table.write", target})
}

func (s *scratch) Load(ctx context.Context, load connectors.ScratchLoad) (rejected []int, err error) {
	target := settings{Table: load.Table, Mode: load.Mode, Key: load.Key, ExplicitIDs: load.ExplicitIDs}
	rejects, err := s.write(ctx, textColumns(load.Columns...), load.Rows, target, load.ViaStore)
	for _, reject := range rejects {
		rejected = append(rejected, int(reject.Line)-1)
	}
	return rejected, err
}

func textColumns(names ...string) record.Schema {
	schema := make(record.Schema, len(names))
	for i, name := range names {
		schema[i].Name = name
	}
	return schema
}

func (s *scratch) read(ctx context.Context, query string) (*record.Batch, error) {
	document, err := newScript(step{"table.read", settings{Connection: template.Escape(s.connection), Query: template.Escape(query)}})
	if err != nil {
		return nil, err
	}

	preview, err := s.engine.Preview(ctx, document, document.Nodes[0].ID, engine.PreviewOptions{Whole: true})
	if err != nil {
		return nil, err
	}

	if len(preview.Rejects) > 0 {
		first := preview.Rejects[0]
		return nil, fmt.Errorf("a row could not be read back: %s %.60q %s", first.Field, first.Value, first.Reason)
	}

	return preview.Rows, nil
}

// null stands for NULL among the texts of a row.
const null = "NULL"

func (s *scratch) Query(ctx context.Context, query string) ([][]string, error) {
	batch, err := s.read(ctx, query)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, batch.Len())
	for i := range rows {
		for _, value := range batch.Row(i) {
			rows[i] = append(rows[i], *cmp.Or(value, new(null)))
		}
	}
	return rows, nil
}

// expectRows compares a table's rows, in the order of its first column.
func (s *scratch) expectRows(ctx context.Context, table string, expected ...[]string) error {
	rows, err := s.Query(ctx, "SELECT * FROM "+table+" ORDER BY 1")
	if err != nil {
		return err
	}
	if !slices.EqualFunc(rows, expected, slices.Equal) {
		return fmt.Errorf("the table holds %q, and should hold %q", rows, expected)
	}
	return nil
}
