package cases

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

// path is one way for rows to get into one kind of database.
type path struct {
	database, component, members string
}

var paths = []path{
	{"sqlite", "table.write", ""},
	{"postgres", "table.write", ""},
	{"postgres", "parallel.load", ""},
	{"redshift", "redshift.write", ""},
	{"redshift", "redshift.write", `"s3_connection": "s3"`},
	{"vertica", "table.write", ""},
	{"vertica", "vertica.load", ""},
	{"oracle", "table.write", ""},
	{"oracle", "oracle.load", ""},
}

// site is an empty database, as the connection "db" of a folder.
type site struct {
	*scripttest.Folder
	path
	t       *testing.T
	cluster *fakeredshift.Cluster
}

func (p path) open(t *testing.T) *site {
	s := &site{Folder: scripttest.New(t), path: p, t: t}
	switch p.database {
	case "postgres":
		s.Connections["db"] = testpg.URL(t)
	case "redshift":
		standIn := fakeredshift.On(t, fakeredshift.Options{})
		s.Folder, s.cluster = standIn.Folder, standIn.Cluster
	case "vertica":
		s.Connections["db"] = fakevertica.Start(t, fakevertica.Options{}).URL()
	case "oracle":
		fakeoracle.New().Serve(s.Folder)
	}

	return s
}

// on returns the site for one subtest.
func (s *site) on(t *testing.T) *site {
	copied := *s
	copied.t = t
	return &copied
}

func (s *site) isStaged() bool { return s.members != "" }

// hasPolicy is true for the components that have modes, and commit all or nothing under max_errors.
func (s *site) hasPolicy() bool { return strings.HasSuffix(s.component, ".write") }

var nativeTypes = map[string]*strings.Replacer{
	"sqlite":   strings.NewReplacer("BYTES(5)", "VARCHAR(5)"),
	"postgres": strings.NewReplacer("BYTES(5)", "VARCHAR(5)"),
	"redshift": strings.NewReplacer("BYTES(5)", "VARCHAR(5)", "TEXT", "VARCHAR(100)"),
	"vertica":  strings.NewReplacer("BYTES(5)", "VARCHAR(5)", "TEXT", "VARCHAR(100)"),
	"oracle": strings.NewReplacer("BYTES(5)", "VARCHAR2(5 BYTE)", "TEXT", "VARCHAR2(100)", "VARCHAR(", "VARCHAR2(", "NUMERIC", "NUMBER",
		"INTEGER", "NUMBER(10)", "BIGINT", "NUMBER(19)", "TIMESTAMPTZ", "TIMESTAMP(6) WITH TIME ZONE"),
}

var tables int

func newName() string {
	tables++
	return fmt.Sprintf("t%d", tables)
}

func (s *site) create(columns string) (table string) {
	table = newName()
	s.Exec("CREATE TABLE " + table + " (" + nativeTypes[s.database].Replace(columns) + ")")
	return table
}

func node(id, component string, members ...string) string {
	members = slices.DeleteFunc(members, func(member string) bool { return member == "" })
	return fmt.Sprintf(`{"id": %q, "type": %q, "properties": {%s}}`, id, component, strings.Join(members, ", "))
}

func (s *site) reading(file string, members ...string) string {
	absolute, err := filepath.Abs(filepath.Join("testdata", file))
	require.NoError(s.t, err)
	return node("read", "file.read", append(members, fmt.Sprintf(`"path": %q`, absolute))...)
}

func readingTable(table string, members ...string) string {
	return node("read", "table.read", append(members, fmt.Sprintf(`"connection": "db", "table": %q`, table))...)
}

// load runs a source into a table, and allows some rejects.
func (s *site) load(source, table string, limit int, members ...string) scripttest.Result {
	rule := fmt.Sprintf(`"max_errors": %d`, limit)
	if s.component == "vertica.load" {
		rule = fmt.Sprintf(`"abort_on_error": %t`, limit == 0)
	}
	target := node("load", s.component, append(members, s.members, rule, fmt.Sprintf(`"connection": "db", "table": %q`, table))...)
	return s.Run(`{"nodes": [` + source + `, ` + target + `], "links": [{"from": "read", "to": "load"}]}`)
}

func (s *site) preview(source string) engine.Preview {
	preview, err := s.Engine().Preview(s.t.Context(), s.Parse(`{"nodes": [`+source+`]}`), "read", engine.PreviewOptions{Whole: true})
	require.NoError(s.t, err)
	require.Empty(s.t, preview.Rejects)
	return preview
}

// rows returns what a source gives, in the order of its first column.
func (s *site) rows(source string) [][]*string {
	batch := s.preview(source).Rows
	rows := make([][]*string, batch.Len())
	for i := range rows {
		rows[i] = batch.Row(i)
	}
	slices.SortFunc(rows, func(a, b []*string) int { return strings.Compare(*a[0], *b[0]) })
	return rows
}

type expectation struct {
	File        string      `json:"file"`
	Rows        [][]*string `json:"rows"`
	RejectLines []int64     `json:"reject_lines"`
}

func expectations(t *testing.T) (all []expectation) {
	text, err := os.ReadFile("testdata/expected.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &all))
	return all
}

// loadAsExpected checks a load's outcome, its rejects and what the table then holds.
func (s *site) loadAsExpected(want expectation, source, table string, members ...string) scripttest.Result {
	s.t.Helper()
	result := s.load(source, table, len(want.RejectLines), members...)
	require.Nil(s.t, result.Error)
	require.Equal(s.t, want.RejectLines, result.RejectLines(), "%+v", result.Rejects)
	require.EqualValues(s.t, len(want.Rows), result.Loaded)
	require.Equal(s.t, want.Rows, s.rows(readingTable(table)))
	return result
}
