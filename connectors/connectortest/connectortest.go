// Package connectortest is the one suite that every database connector must pass.
package connectortest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

// Subject is a connector under test, and what its database cannot do.
type Subject struct {
	// URL returns a database in which the suite may create and drop tables.
	URL func(t *testing.T) string
	// Setup, if set, changes each test's folder, as to put a stand-in driver in its toolbox.
	Setup func(*scripttest.Folder)

	// LoseCommitReply makes the next COMMIT on the folder's "db" take effect, and its reply get lost. Only a file database has none.
	LoseCommitReply func(*testing.T, *scripttest.Folder)

	// Writer holds more properties for every Write table, as JSON members.
	Writer string
}

// Run runs the suite.
func Run(t *testing.T, subject Subject) {
	url := subject.URL(t)
	for _, test := range []struct {
		name string
		run  func(*suite)
	}{
		{"types round trip", (*suite).typesRoundTrip},
		{"awkward identifiers", (*suite).awkwardIdentifiers},
		{"nothing is rounded or cut", (*suite).nothingIsRoundedOrCut},
		{"server rejects keep their lines", (*suite).serverRejectsKeepTheirLines},
		{"past the limit nothing commits", (*suite).pastTheLimitNothingCommits},
		{"cancel rolls back", (*suite).cancelRollsBack},
		{"replace", (*suite).replace},
		{"a lost commit reply loads nothing twice", (*suite).lostCommitReply},
		{"a second staging night sends no DDL", (*suite).secondNightSendsNoDDL},
		{"connections verify", (*suite).everyCheckHolds},
		{"variables stay values", (*suite).variablesStayValues},
		{"split gives each row once", (*suite).splitGivesEachRowOnce},
		{"staging loads each file once", (*suite).stagingLoadsEachFileOnce},
		{"two machines cannot both stage a file", (*suite).twoMachinesCannotBothStage},
		{"a late file keeps newer rows", (*suite).lateFileKeepsNewerRows},
		{"two replaces give one's rows", (*suite).twoReplacesGiveOnesRows},
		{"rehearse, load and replay", (*suite).rehearseLoadAndReplay},
		{"a watermark keeps ties apart", (*suite).watermarkKeepsTiesApart},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &suite{Subject: subject, Folder: scripttest.New(t), t: t}
			s.Connections["db"] = url
			if subject.Setup != nil {
				subject.Setup(s.Folder)
			}
			s.learnTraits()
			s.table = s.newTable("t_")
			test.run(s)
		})
	}
}

type suite struct {
	Subject
	connectors.Traits
	connectors.Dialect
	*scripttest.Folder
	t      *testing.T
	table  string
	isFile bool
}

// newTable returns an unused name, whose table is dropped when the test ends.
func (s *suite) newTable(prefix string) string {
	name := prefix + strings.ToLower(rand.Text()[:10])
	if s.UpperNames {
		name = strings.ToUpper(strings.ReplaceAll(name, `"`, ""))
	}
	s.dropAtEnd(name)
	return name
}

func (s *suite) dropAtEnd(name string) {
	s.t.Cleanup(func() {
		drop := s.Parse(`{"nodes": [{"id": "drop", "type": "sql", "properties": {"connection": "db", "sql": ` + quoted("DROP TABLE "+identifier(name)) + `}}]}`)
		s.Engine().NewRun(drop, engine.RunOptions{}).Execute(context.WithoutCancel(s.t.Context())) // it may never have been created
	})
}

func quoted(text string) string     { return string(script.Text(text)) }
func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// storable returns a value, or its neighbour if the database reserves it.
func (s *suite) storable(value *string) *string {
	if s.ReservesLowestInteger && value != nil && *value == "-9223372036854775808" {
		return new("-9223372036854775807")
	}
	return value
}

func (s *suite) create(columns string) {
	columns = strings.ReplaceAll(columns, " integer", " "+cmp.Or(s.Integer, "integer"))
	s.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", identifier(s.table), columns))
}

// loading returns a script that loads a source node into the table, with more properties as JSON members.
func (s *suite) loading(source string, members ...string) string {
	if s.Writer != "" {
		members = append(members, s.Writer)
	}
	members = append(members, `"connection": "db", "table": `+quoted(s.table))
	return `{"nodes": [{"id": "read", ` + source + `}, {"id": "load", "type": "table.write", "properties": {` + strings.Join(members, ", ") + `}}],
		"links": [{"from": "read", "to": "load"}]}`
}

func (s *suite) csv(text string, members ...string) string {
	s.Write("in.csv", text)
	return `"type": "file.read", "properties": {` + strings.Join(append(members, `"path": "in.csv"`), ", ") + `}`
}

func typedIn(schema record.Schema, rows [][]*string) string {
	properties, _ := json.Marshal(struct {
		Columns record.Schema `json:"columns"`
		Rows    [][]*string   `json:"rows"`
	}{schema, rows})
	return `"type": "rows", "properties": ` + string(properties)
}

func (s *suite) reading(members ...string) string {
	return `{"id": "read", "type": "table.read", "properties": {` + strings.Join(append(members, `"connection": "db", "table": `+quoted(s.table)), ", ") + `}}`
}

// contents returns the table's rows, in the order of its first column.
func (s *suite) contents() *record.Batch {
	s.t.Helper()
	read := s.Parse(`{"nodes": [` + s.reading(`"where": "order by 1"`) + `]}`)
	preview, err := s.Engine().Preview(s.t.Context(), read, "read", engine.PreviewOptions{Whole: true})
	require.NoError(s.t, err)
	require.Empty(s.t, preview.Rejects)
	return preview.Rows
}

func (s *suite) requireRows(expected ...[]string) {
	s.t.Helper()
	require.Equal(s.t, append([][]string{}, expected...), scripttest.Texts(s.contents()))
}

func (s *suite) learnTraits() {
	driver, url, err := s.Engine().Host.Connection(s.t.Context(), "db")
	require.NoError(s.t, err)
	session, err := driver.Open(s.t.Context(), connectors.Endpoint{URL: url})
	require.NoError(s.t, err)
	defer session.Close()
	s.Traits = driver.Traits
	s.Dialect = session.Dialect()
	s.isFile = driver.File
}
