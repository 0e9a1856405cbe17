// Package connectortest is the conformance suite that every connector must pass. It runs real scripts through the engine,
// with the built-in components, against the driver that it is given:
//
//	func TestConformance(t *testing.T) {
//		connectortest.Run(t, connectortest.Subject{Driver: mysql.Driver(), URL: os.Getenv("TEST_MYSQL")})
//	}
//
// It allows for what the driver declares in its Traits and its Dialect, and checks what it claims in its Capabilities.
package connectortest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

// Subject is a database connector under test. Only Driver and URL are required.
type Subject struct {
	// Driver takes the place of any built-in driver of the same Kind.
	Driver connectors.Driver
	// URL is a database in which the suite may create and drop tables.
	URL string
	// LoseCommitReply makes the next COMMIT take effect, and its reply get lost. It returns the URL for that load, such as
	// that of a proxy. If it is nil, that test is skipped, which is right only for a database that is a local file.
	LoseCommitReply func(t *testing.T) (url string)
	// StoreURL, if set, is an S3 folder through which Write table loads. The Dialect must have LoadsFromStore.
	StoreURL string
}

var tests = []struct {
	name string
	run  func(*suite)
}{
	{"capabilities are as claimed", capabilitiesAreAsClaimed},
	{"types round trip", typesRoundTrip},
	{"awkward identifiers", awkwardIdentifiers},
	{"nothing is rounded or cut", nothingIsRoundedOrCut},
	{"server rejects keep their lines", serverRejectsKeepTheirLines},
	{"past the limit nothing commits", pastTheLimitNothingCommits},
	{"cancel rolls back", cancelRollsBack},
	{"replace", replaceSwapsTheRows},
	{"a lost commit reply loads nothing twice", lostCommitReply},
	{"a second staging run sends no DDL", secondRunSendsNoDDL},
	{"connections verify", everyCheckHolds},
	{"variables stay values", variablesStayValues},
	{"split gives each row once", splitGivesEachRowOnce},
	{"staging loads each file once", stagingLoadsEachFileOnce},
	{"two machines cannot both stage a file", twoMachinesCannotBothStage},
	{"a late file keeps newer rows", lateFileKeepsNewerRows},
	{"two replaces give one's rows", twoReplacesGiveOnesRows},
	{"rehearse, load and replay", rehearseLoadAndReplay},
	{"a watermark keeps ties apart", watermarkKeepsTiesApart},
}

// Run runs the suite for a database, with a subtest for each rule.
func Run(t *testing.T, subject Subject) {
	require.NotNil(t, subject.Driver.Open, "the driver opens no database; a store is tested with RunStore")
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(newSuite(t, subject)) })
	}
}

// storeConnection is the name under which scripts find the Subject's StoreURL.
const storeConnection = "s3"

// suite is one test's script folder, whose connection "db" is the subject.
type suite struct {
	*scripttest.Folder
	t       *testing.T
	subject Subject
	traits  connectors.Traits
	dialect connectors.Dialect
	table   string // the one that scripts load and read
}

func newSuite(t *testing.T, subject Subject) *suite {
	s := &suite{Folder: scripttest.New(t), t: t, subject: subject, traits: subject.Driver.Traits}
	others := slices.DeleteFunc(s.Workspace.Drivers, func(d connectors.Driver) bool { return d.Kind == subject.Driver.Kind })
	s.Workspace.Drivers = append([]connectors.Driver{subject.Driver}, others...)

	s.Connections["db"] = subject.URL
	if subject.StoreURL != "" {
		s.Connections[storeConnection] = subject.StoreURL
	}

	session := s.openSession()
	defer session.Close()

	s.dialect = session.Dialect()
	s.table = s.newTable("t_")
	return s
}

func (s *suite) openSession() connectors.Session {
	driver, url, err := s.Engine().Host.Connection(s.t.Context(), "db")
	require.NoError(s.t, err)

	session, err := driver.Open(s.t.Context(), connectors.Endpoint{URL: url})
	require.NoError(s.t, err)
	return session
}

// newTable returns an unused name, whose table is dropped when the test ends.
func (s *suite) newTable(prefix string) string {
	name := prefix + strings.ToLower(rand.Text()[:10])
	if s.traits.UpperNames {
		name = strings.ToUpper(strings.ReplaceAll(name, `"`, ""))
	}
	s.dropAtEnd(name)
	return name
}

func (s *suite) dropAtEnd(name string) {
	s.t.Cleanup(func() {
		sql := quoted("DROP TABLE " + s.dialect.Quote(name))
		drop := s.Parse(`{"nodes": [{"id": "drop", "type": "sql", "properties": {"connection": "db", "sql": ` + sql + `}}]}`)
		s.Engine().NewRun(drop, engine.RunOptions{}).Execute(context.WithoutCancel(s.t.Context())) // it may never have been created
	})
}

func quoted(text string) string { return string(script.Text(text)) }

// storable returns a value, or its neighbour if the database reserves it.
func (s *suite) storable(value *string) *string {
	if s.traits.ReservesLowestInteger && value != nil && *value == "-9223372036854775808" {
		return new("-9223372036854775807")
	}
	return value
}

func (s *suite) create(columns string) {
	columns = strings.ReplaceAll(columns, " integer", " "+cmp.Or(s.traits.Integer, "integer"))
	s.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", s.dialect.Quote(s.table), columns))
}

// loading returns a script that loads a source node into the table, with more properties as JSON members.
func (s *suite) loading(source string, members ...string) string {
	if s.subject.StoreURL != "" {
		members = append(members, `"s3_connection": `+quoted(storeConnection))
	}
	members = append(members, `"connection": "db", "table": `+quoted(s.table))
	return `{"nodes": [{"id": "read", ` + source + `}, {"id": "load", "type": "table.write", "properties": {` +
		strings.Join(members, ", ") + `}}],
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
	members = append(members, `"connection": "db", "table": `+quoted(s.table))
	return `{"id": "read", "type": "table.read", "properties": {` + strings.Join(members, ", ") + `}}`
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
