package fileload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/uitest/modeltest"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

type fixture struct {
	*modeltest.Fixture
	*Model
	t *testing.T
}

func start(t *testing.T, content string) fixture {
	f := modeltest.New(t)
	f.WriteFile("in.csv", content)
	m := New(f.Project, f.Project.Absolute("in.csv"))
	t.Cleanup(m.Close)
	m.Start()
	return fixture{f, m, t}
}

func (f fixture) reach(stage Stage) {
	f.t.Helper()
	f.Until("the stage", func() bool { return f.Stage == stage })
}

func (f fixture) pressLoad() (s *script.Script, err error) {
	f.FinishToRun(func(finished *script.Script, failure error) { s, err = finished, failure })
	f.Until("the answer", func() bool { return s != nil || err != nil })
	return s, err
}

// load presses Load, and returns how many rows the script loads.
func (f fixture) load() int64 {
	f.t.Helper()
	s, err := f.pressLoad()
	require.NoError(f.t, err)
	f.Project.Add(s)
	report := f.Run(s.Name)
	require.Nil(f.t, report.Error)
	return report.Loaded
}

func TestLoadWaitsForTheWholeFileAndStopsIfItChangesAType(t *testing.T) {
	f := start(t, "n,note\n"+strings.Repeat("1,a\n", 20_000)+"01234,b\n")
	f.reach(Typing)
	require.Equal(t, "integer", f.Columns()[0].Type.String())
	require.NotEmpty(t, f.Report.First, "the first rows do not wait")

	f.Stop()
	_, err := f.pressLoad()
	require.ErrorContains(t, err, "the column n has turned out to be text, and not integer")
	require.Contains(t, f.Columns()[0].Doubt, `"01234" on line 20002 looks like a code`)
	require.EqualValues(t, 20_001, f.load())
}

func TestLoadStopsAtAKeyThatTheFirstRecordsLacked(t *testing.T) {
	f := start(t, strings.Repeat(`{"a": 1}`+"\n", 20_000)+`{"a": 1, "b": 2}`)
	f.SetOptions(map[string]string{"format": "jsonl"})
	f.reach(Typing)
	_, err := f.pressLoad()
	require.ErrorContains(t, err, "more columns than its first rows showed")
	require.Len(t, f.Columns(), 2)
}

func TestTheFileIsCheckedEvenIfTheTableCannotBeLookedAt(t *testing.T) {
	f := start(t, "n,note\n1,a\n2,b,c\n3,d\n")
	f.ChangeDestination(func(to *starters.Destination) { to.Connection = "gone" })
	f.reach(Finished)
	require.True(t, f.Table().Unreached)
	require.Error(t, f.Table().Err)
	require.EqualValues(t, 1, f.Report.Rejected)
}

func TestTheScriptStatesOnlyTheTypesThatTheUserChose(t *testing.T) {
	f := start(t, "a,b,c\n1,2,3\n4,x,6\n7,8,9\n1,1,1\n")
	f.reach(Finished)
	f.SetType("c", &record.Type{Kind: record.Float})
	f.Rename("a", "c")
	f.reach(Finished)
	require.ErrorContains(t, f.Err, `two columns would be named "c"`)
	require.Len(t, f.Columns(), 3, "so that the mistake can be mended")

	f.Rename("c", "a")
	f.SetKey("c", true)
	f.SetKey("a", true)
	s, err := f.pressLoad()
	require.NoError(t, err)
	require.JSONEq(t, `[{"name": "a", "type": "float"}]`, string(s.Nodes[0].Properties["columns"]))
	require.JSONEq(t, `["a", "c"]`, string(s.Nodes[1].Properties["key"]))
	require.Contains(t, f.Table().SQL, "\"c\" INTEGER NOT NULL,\n  \"b\" INTEGER,\n  \"a\" REAL NOT NULL")
}

func TestATableThatExistsOverridesTheTypesAndNamesAFileWithNoHeader(t *testing.T) {
	f := start(t, "id,qty\n1,5\n2,6\n")
	f.reach(Finished)
	f.load()

	f.WriteFile("in.csv", "3,7\n4,none\n")
	f.SetOptions(map[string]string{"header": "false"})
	f.reach(Finished)
	f.SetType("column_1", &record.Type{Kind: record.Date})
	f.SetNullMarker("column_2", "none")
	require.EqualValues(t, 2, f.load())
	require.Equal(t, Column{Original: "column_1", Name: "id", Type: record.Type{Kind: record.Integer}, TypeIsFixed: true}, f.Columns()[0])
}

func TestTheDatabaseBesideTheFileIsMadeOnlyByTheLoad(t *testing.T) {
	f := start(t, "id,qty\n1,5\n2,6\n")
	f.ChangeDestination(func(to *starters.Destination) {
		to.Connection = ""
		to.Mode = starters.Upsert
	})
	f.reach(Finished)
	require.Contains(t, f.TableProblem(), "tick Key")
	require.NoFileExists(t, f.Project.Absolute("in.db"))
	require.Len(t, f.Project.Databases(), 1)

	f.SetKey("id", true)
	require.EqualValues(t, 2, f.load())
	require.FileExists(t, f.Project.Absolute("in.db"))
}
