package engine_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

func doubling(mapperSettings string) string {
	return scriptOf("", []string{
		read("read", "in.csv"),
		with(mapperSettings, node("map", "mapper", `"keep_input": true, "columns": [{"name": "twice", "expr": "n * 2"}]`)),
		load("load", "t", `"create": true, "pre_sql": "create table side (n)"`), write("out", "out.csv"),
	}, "read > map", "map > load", "map > out")
}

func TestDescribingAndPreviewingWriteNothing(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n\n1\n2\n3\n")
	s := f.Parse(doubling(`"comment": ""`))
	design := f.Engine().Describe(t.Context(), s, true)
	require.Empty(t, design.Problems)
	require.Equal(t, []string{"n", "twice"}, design.Nodes["load"].Inputs["in"].Names())

	preview, err := f.Engine().Preview(t.Context(), s, "load", engine.PreviewOptions{Limit: 2})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1", "2"}, {"2", "4"}}, scripttest.Texts(preview.Rows))
	left, err := os.ReadDir(f.Dir)
	require.NoError(t, err)
	require.Len(t, left, 1)

	_, err = f.Engine().Preview(t.Context(), f.Parse(doubling(`"execution": "execute_only"`)), "load", engine.PreviewOptions{})
	require.ErrorContains(t, err, "node \"map\" is set to execute only")
}

func TestALinkThatCannotWorkIsRefusedWithItsReason(t *testing.T) {
	f := scripttest.New(t)
	s := f.Parse(doubling(`"comment": ""`))
	for reason, link := range map[string]script.Link{
		"takes no rows":          {From: "map", To: "read"},
		"gives no rows":          {From: "out", To: "load"},
		"already takes its rows": {From: "read", To: "load"},
		"linked already":         {From: "read", To: "map"},
		"to itself":              {From: "map", To: "map"},
		"in one stage":           {From: "load.success", To: "out"},
	} {
		require.ErrorContains(t, plan.CanLink(f.Workspace.Components, s, link), reason)
	}
}

func TestTheDefinitionCreatesATableAndThenAddsWhatItLacks(t *testing.T) {
	f := scripttest.New(t)
	s := f.Parse(scripttest.Loading())
	for _, step := range []struct{ csv, want string }{
		{"n\n1\n", `CREATE TABLE "t"`},
		{"n,${odd}\n1,x\n", `ALTER TABLE "t" ADD COLUMN "${odd}"`},
		{"n\n1\n", "every column already"},
	} {
		f.Write("in.csv", step.csv)
		definition, err := f.Engine().Define(t.Context(), s, "load")
		require.NoError(t, err)
		require.Contains(t, definition.SQL, step.want)
		require.NoError(t, f.Engine().Apply(t.Context(), definition))
		f.MustRun(scripttest.Loading())
	}

	require.Equal(t, "3", f.Exec("select count(*) from t"))
}

func TestHeldRowsSpillOrFailByTheMassDataSetting(t *testing.T) {
	for setting, failure := range map[string]string{"script": "", "on": "", "off": "memory_limit"} {
		f := scripttest.New(t)
		f.Write("in.csv", "n\n1\n2\n3\n")
		e := f.Engine()
		e.MemoryBytes = 10
		s := f.Parse(
			scriptOf("", []string{with(`"mass_data": "`+setting+`"`, read("read", "in.csv")), write("out", "out.csv")}, "read >> out"))
		result := scripttest.Result{Report: e.NewRun(s, engine.RunOptions{}).Execute(t.Context())}
		require.Equal(t, failure, result.FailureType())
		if failure == "" {
			require.Equal(t, f.Read("in.csv"), f.Read("out.csv"))
		}
	}
}
