// Package scripttest runs scripts for tests, with the built-in components, in a folder of their own.
package scripttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// Folder is where scripts run. Its connection "db" is a SQLite file until a test changes it.
type Folder struct {
	workspace.Setup
	Workspace *workspace.Workspace
	t         testing.TB
}

// Toolbox returns the built-in components and connectors.
func Toolbox(t testing.TB) workspace.Toolbox {
	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	return workspace.Toolbox{Components: registry, Drivers: builtin.Drivers()}
}

// New returns an empty folder.
func New(t testing.TB) *Folder {
	dir := t.TempDir()
	return &Folder{t: t, Workspace: &workspace.Workspace{Toolbox: Toolbox(t)}, Setup: workspace.Setup{
		Dir: dir, Variables: map[string]string{}, Connections: map[string]string{"db": "sqlite:" + filepath.Join(dir, "db.sqlite")},
	}}
}

// Path returns the path of a file in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Write puts a file in the folder.
func (f *Folder) Write(name, contents string) {
	require.NoError(f.t, os.WriteFile(f.Path(name), []byte(contents), 0o600))
}

// Read returns a file of the folder.
func (f *Folder) Read(name string) string {
	f.t.Helper()
	contents, err := os.ReadFile(f.Path(name))
	require.NoError(f.t, err)
	return string(contents)
}

// Parse reads a script's JSON, in which the format may be left out.
func (f *Folder) Parse(document string) *script.Script {
	f.t.Helper()
	if !strings.Contains(document, `"format": 1`) {
		document = strings.Replace(document, "{", `{"format": 1, `, 1)
	}
	s, err := script.Parse([]byte(document))
	require.NoError(f.t, err)
	if s.Retries == nil { // most tests of a fault are about its first effect
		s.Retries = new(0)
	}
	return s
}

// Engine returns an engine with the folder's present set-up.
func (f *Folder) Engine() *engine.Engine {
	e, err := f.Workspace.Engine(f.Setup)
	require.NoError(f.t, err)
	return e
}

// Result is what a run gave.
type Result struct {
	runreport.Report
	Rejects []record.Reject
	Log     string
}

// Run runs a script, and checks that its counts balance.
func (f *Folder) Run(document string) Result {
	f.t.Helper()
	var result Result
	result.Report = f.Engine().NewRun(f.Parse(document), engine.RunOptions{
		OnReject: func(reject record.Reject) error {
			result.Rejects = append(result.Rejects, reject)
			return nil
		},
		OnLog: func(entry runreport.LogEntry) { result.Log += entry.Node + ": " + entry.Message + "\n" },
	}).Execute(f.t.Context())
	c := result.Counts
	require.Equal(f.t, c.Read+c.Copied, c.Loaded+c.Rejected+c.Filtered+c.Consumed+c.RolledBack+c.Unattempted+c.InDoubt,
		"the counts must balance: %+v", c)
	return result
}

// MustRun runs a script that must succeed.
func (f *Folder) MustRun(document string) Result {
	f.t.Helper()
	result := f.Run(document)
	require.Nil(f.t, result.Error)
	return result
}

// Exec runs SQL on "db", and returns the first value of its last statement, or "NULL".
func (f *Folder) Exec(sql string) string {
	f.t.Helper()
	result := f.MustRun(`{"nodes": [{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": ` +
		string(script.Text(sql)) + `}}]}`)
	return result.Variable("sql.result")
}

// Loading returns a script that loads in.csv into the table t of "db", with more properties as JSON members.
func Loading(members ...string) string {
	properties := strings.Join(append(members, `"connection": "db", "table": "t"`), ", ")
	return `{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "table.write", "properties": {` + properties + `}}],
		"links": [{"from": "read", "to": "load"}]}`
}

// Load runs the script of Loading on some CSV.
func (f *Folder) Load(csv string, members ...string) Result {
	f.t.Helper()
	f.Write("in.csv", csv)
	return f.Run(Loading(members...))
}

// FailureType returns the error_type with which the run failed, or nothing.
func (r Result) FailureType() string {
	if r.Error == nil {
		return ""
	}
	return r.Error.Type
}

// RejectCodes returns the codes of the rejects, in the order of their lines, with spaces between.
func (r Result) RejectCodes() string {
	var codes []string
	for _, reject := range slices.SortedFunc(slices.Values(r.Rejects), func(a, b record.Reject) int { return int(a.Line - b.Line) }) {
		codes = append(codes, reject.Code)
	}
	return strings.Join(codes, " ")
}

// Variable returns the text of a variable, such as "load.insert_count", or "NULL".
func (r Result) Variable(name string) string {
	value, known := r.Variables[name]
	if node, variable, dotted := strings.Cut(name, "."); dotted {
		value, known = r.Nodes[node].Variables[variable]
	}
	switch {
	case !known:
		return "no such variable"
	case value.Null:
		return "NULL"
	}
	return value.Text
}

// RejectLines returns the lines of the rejects, in order.
func (r Result) RejectLines() []int64 {
	lines := []int64{}
	for _, reject := range r.Rejects {
		lines = append(lines, reject.Line)
	}
	slices.Sort(lines)
	return lines
}

// Texts returns a batch's rows as text, with "NULL" for NULL.
func Texts(batch *record.Batch) [][]string {
	rows := make([][]string, batch.Len())
	for i := range rows {
		for _, value := range batch.Row(i) {
			if value == nil {
				value = new("NULL")
			}
			rows[i] = append(rows[i], *value)
		}
	}
	return rows
}
