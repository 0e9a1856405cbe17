package engine_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// requireHidden fails if a secret is in the project's files, or in a result's report, log or error data.
func requireHidden(t require.TestingT, f *scripttest.Folder, secret string, results ...scripttest.Result) {
	files, err := filepath.Glob(f.Path(scripttest.ProjectName + "*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		require.False(t, strings.Contains(string(content), secret), "%s holds %s", file, secret)
	}

	for _, result := range results {
		shown, err := json.Marshal([]any{result.Report, result.Rejects, result.Log})
		require.NoError(t, err)
		require.NotContains(t, string(shown), secret)
	}
}

func resumeWith(t *testing.T, f *scripttest.Folder, earlier scripttest.Result, variables map[string]string) scripttest.Result {
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		given := workspace.Setup{Connections: f.Connections, Variables: variables}
		return jobs.Of(f.Workspace).Resume(t.Context(), *earlier.Run, given, jobs.Resumption{}, options)
	})
}

func replayWith(t *testing.T, f *scripttest.Folder, parent scripttest.Result, variables map[string]string) scripttest.Result {
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		given := workspace.Setup{Connections: f.Connections, Variables: variables}
		return jobs.Of(f.Workspace).Replay(t.Context(), projectstore.RejectQuery{Run: *parent.Run}, given, commit.NoVerdict, options)
	})
}

func setting(id, name, expression string) string {
	return node(id, "variables.set", `"variables": [{"name": "`+name+`", "value": "`+expression+`"}]`)
}

// gate fails until the table gate exists.
var gate = sql("gate", "select * from gate")

func TestASecretVariableIsUsedAndNeverShownOrKept(t *testing.T) {
	t.Setenv("PLAIN", "Zebra666")
	for name, c := range map[string]struct{ declaration, given, first string }{
		"given, secret by name":  {`"name": "db_password"`, "Zebra666", ""},
		"given, declared secret": {`"name": "pin", "secret": true`, "Zebra666", ""},
		"a typed default":        {`"name": "api-key", "default": "Zebra666"`, "", ""},
		"a constant formula":     {`"name": "token", "default": {"expr": "'Zebra666'"}`, "", ""},
		"from the environment":   {`"name": "token", "default": "${env:PLAIN}"`, "", ""},
		"assigned a constant":    {`"name": "token"`, "", setting("set", "token", "'Zebra666'")},
		"assigned a result":      {`"name": "token"`, "", with(`"assign": {"result": "token"}`, sql("get", "select 'Zebra' || 666"))},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (v text)")
			f.Write("in.csv", "a,b\n1\n1,2\n")
			var variable script.Variable
			require.NoError(t, json.Unmarshal([]byte("{"+c.declaration+"}"), &variable))
			if c.given != "" {
				f.Variables[variable.Name] = c.given
			}

			reference := "${" + variable.Name + "}"
			nodes := []string{
				say("tell", "it is "+reference), sql("use", "insert into t values ("+reference+")"),
				setting("copy", "other", "'<' || "+reference),
				read("read", "in.csv"), load("load", "u", `"create": true, "max_errors": 1`),
				node("stop", "fail", `"message": "x`+reference+`"`),
			}
			if c.first != "" {
				nodes = append([]string{c.first}, nodes...)
			}

			document := scriptOf(`"variables": [{`+c.declaration+`}, {"name": "other"}]`, nodes, "read > load")

			rehearsal := f.Rehearse(document)
			result := f.Record(document)
			require.Equal(t, "Zebra666", f.Rows("select v from t"))
			require.Contains(t, result.Log, "it is ******\n")
			require.Equal(t, "******", result.Variable(variable.Name))
			require.Equal(t, "<******", result.Variable("other"))
			require.Equal(t, "x******", result.Variable("stop.error_message"))
			requireHidden(t, f, "Zebra666", rehearsal, result)
		})
	}
}

func TestAVariableThatIsDeclaredNoSecretIsShownAndResumed(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Variables["sort_key"] = "order_id"
	failed := f.Record(scriptOf(`"variables": [{"name": "sort_key", "secret": false}]`, []string{gate, say("tell", "by ${sort_key}")}))
	require.Equal(t, "order_id", failed.Variable("sort_key"))
	f.Exec("create table gate (n int)")
	require.Contains(t, f.Resume(failed, jobs.Resumption{}).Log, "by order_id")
}

func TestAVariableInAPasswordsPlaceIsSecretWhateverItsDeclaration(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Connections["db"], f.Variables["new"] = testpg.URL(t), `Zebra\666'`
	document := scriptOf(`"variables": [{"name": "new", "secret": false}]`, []string{
		say("tell", "${new}"), sql("mistake", "alter role nobody_at_all password ${new} login ${new}"),
	})
	result := f.Record(document)
	require.Contains(t, result.Error.Message, `syntax error at or near "E'******'"`)
	requireHidden(t, f, "Zebra", result, f.Rehearse(document))
}

func TestAValueOfTheWrongTypeIsNotQuoted(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Variables["pin"] = `Zebra"666`
	result := f.Record(scriptOf(`"variables": [{"name": "pin", "type": "integer", "secret": true}]`, []string{mark("a")}))
	require.Contains(t, result.Error.Message, `${pin} is of type integer, and "******"`)
	requireHidden(t, f, "Zebra", result)
}

func TestAPasswordInAURLIsHidden(t *testing.T) {
	f := scripttest.New(t).WithProject()
	typed := f.Record(scriptOf("", []string{read("read", "sftp://ann:Zebra666@host/in.csv"), write("write", "out.csv")}, "read > write"))
	require.NotNil(t, typed.Error)
	f.Variables["url"] = "postgres://ann:Zebra777@db/shop"
	given := f.Record(scriptOf(`"variables": [{"name": "url"}]`, []string{say("tell", "${url}")}))
	require.Equal(t, "postgres://ann:******@db/shop", given.Variable("url"))
	requireHidden(t, f, "Zebra", typed, given)
}

func TestAResumedRunNeverUsesTheMask(t *testing.T) {
	use := sql("use", "insert into t values (${token})")
	for name, c := range map[string]struct{ variables, first, last, want string }{
		"a literal": {"", mark("a"), sql("use", "insert into t values ('alter role ann password ''Zebra666''')"),
			"alter role ann password 'Zebra666'"},
		"a URL":     {"", mark("a"), sql("use", "insert into t values ('ftp://ann:Zebra666@host')"), "ftp://ann:Zebra666@host"},
		"a default": {`{"name": "token", "default": "Zebra666"}`, mark("a"), use, "Zebra666"},
		"a number":  {`{"name": "token", "type": "integer", "default": 97531}`, mark("a"), use, "97531"},
		"a default of it": {`{"name": "token", "default": "Zebra666"}, {"name": "b", "default": "x${token}"}`, mark("a"),
			sql("use", "insert into t values (${b})"), "xZebra666"},
		"a URL in a default": {`{"name": "b", "default": "ftp://ann:Zebra666@host"}`, mark("a"),
			sql("use", "insert into t values (${b})"), "ftp://ann:Zebra666@host"},
		"a constant": {`{"name": "token"}`, mark("a"), setting("set", "token", "'Zebra666'") + "," + use, "Zebra666"},
		"a constant in a call": {"", mark("a"),
			node("call", "script.run", `"script": "one.json", "variables": [{"name": "token", "value": "'Zebra666'"}]`), "Zebra666"},
		"a called script": {"", node("call", "script.run", `"script": "two.json"`), mark("a"), "Zebra666"},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (v text)")
			called(f, "one.json", scriptOf(`"variables": [{"name": "token"}]`, []string{use}))
			called(f, "two.json", scriptOf(`"variables": [{"name": "token", "default": "Zebra666"}]`, []string{gate, use}))
			document := scriptOf(`"name": "s", "variables": [`+c.variables+`]`, []string{c.first, gate, c.last})
			failed := f.Record(document)
			f.Exec("create table gate (n int)")

			refused := f.Resume(failed, jobs.Resumption{})
			require.Equal(t, "secret_not_kept", refused.FailureType())
			require.Contains(t, refused.Error.Message, "--latest")
			require.Empty(t, f.Rows("select v from t"))

			f.Unsaved = map[string]*script.Script{"s": f.Parse(document)}
			resumed := f.Resume(failed, jobs.Resumption{Latest: true})
			require.Nil(t, resumed.Error)
			require.Equal(t, c.want, f.Rows("select v from t"))
			requireHidden(t, f, "Zebra666", failed, refused, resumed)
		})
	}
}

func TestAnAssignedSecretIsNeverReplacedByTheValueThatItStartedWith(t *testing.T) {
	t.Setenv("API_TOKEN", "first")
	for name, given := range map[string]map[string]string{"its default": {}, "the given one": {"token": "first"}} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (v text)")
			f.Variables = given
			failed := f.Record(scriptOf(`"variables": [{"name": "token", "default": "${env:API_TOKEN}"}]`, []string{
				setting("set", "token", "upper(${token})"), gate, sql("use", "insert into t values (${token})"),
			}))
			f.Exec("create table gate (n int)")
			require.Equal(t, "secret_not_kept", resumeWith(t, f, failed, given).FailureType())
			require.Empty(t, f.Rows("select v from t"))

			if len(given) == 0 { // only then can --var mean nothing but the assigned value
				require.Nil(t, resumeWith(t, f, failed, map[string]string{"token": "FIRST"}).Error)
				require.Equal(t, "FIRST", f.Rows("select v from t"))
			}
		})
	}
}

func TestAnEnvironmentDoesNotStandInForASecretThatWasGiven(t *testing.T) {
	t.Setenv("PLAIN", "of the environment")
	f := scripttest.New(t).WithProject()
	require.NoError(t,
		f.Workspace.SaveEnvironment(projectstore.Environment{Name: "live", Variables: map[string]string{"token": "${env:PLAIN}"}}, nil))
	f.Exec("create table t (v text)")
	f.Environment = "live"
	document := scriptOf(`"variables": [{"name": "token"}]`, []string{gate, sql("use", "insert into t values (${token})")})
	fromEnvironment := f.Record(document)
	f.Variables["token"] = "given"
	given := f.Record(document)
	f.Exec("create table gate (n int)")

	require.Equal(t, "secret_not_kept", f.Resume(given, jobs.Resumption{}).FailureType())
	require.Nil(t, f.Resume(fromEnvironment, jobs.Resumption{}).Error)
	require.Equal(t, "of the environment", f.Rows("select v from t"))
	requireHidden(t, f, "of the environment")
}

func TestACorrectedPasswordDoesNotRepeatACommittedCall(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (v text)")
	called(f, "one.json", scriptOf(`"variables": [{"name": "p"}]`,
		[]string{sql("first", "insert into t values ('once')"), gate, sql("use", "insert into t values (${p})")}))
	f.Variables["password"] = "mistyped"
	failed := f.Record(scriptOf(`"variables": [{"name": "password"}]`, []string{
		node("call", "script.run", `"script": "one.json", "variables": [{"name": "p", "value": "${password}"}]`),
	}))
	f.Exec("create table gate (n int)")
	require.Nil(t, resumeWith(t, f, failed, map[string]string{"password": "right"}).Error)
	require.Equal(t, "once right", f.Rows("select v from t order by v"))
}

// stamping reads in.csv, adds a column v, and loads t. A row whose n is no number is rejected before v is worked out.
func stamping(variables, expression string) string {
	return scriptOf(`"variables": [`+variables+`]`, []string{
		node("read", "file.read", `"path": "in.csv", "columns": [{"name": "n", "type": "integer"}]`),
		node("map", "mapper", `"keep_input": true, "columns": [{"name": "v", "expr": "`+expression+`"}]`),
		load("load", "t", `"max_errors": -1`),
	}, "read > map", "map > load")
}

func fixFirstReject(t *testing.T, f *scripttest.Folder, run scripttest.Result, field, text string) {
	var id int64
	require.NoError(t, f.Workspace.Project.Rejects.Each(projectstore.RejectQuery{Run: *run.Run}, 0, 1, func(r projectstore.Reject) error {
		id = r.ID
		return nil
	}))
	_, err := errordata.Of(
		f.Workspace,
	).Fix(
		projectstore.RejectQuery{Run: *run.Run, IDs: []int64{id}},
		errordata.Fix{Field: field, Text: text},
	)
	require.NoError(t, err)
}

func TestAReplayInACalledScriptNeverUsesTheMaskOrADefault(t *testing.T) {
	t.Setenv("API_TOKEN", "the default")
	const own = `{"name": "token", "default": "${env:API_TOKEN}"}, {"name": "derived", "default": "x${token}"}`
	for name, c := range map[string]struct{ call, expression, replayed string }{
		"inherited":        {``, "${password}", "Zebra666 Zebra666"},
		"passed":           {`, "variables": [{"name": "token", "value": "${password}"}]`, "${token}", ""},
		"passed, derived":  {`, "variables": [{"name": "token", "value": "${password}"}]`, "${derived}", ""},
		"passed, not read": {`, "variables": [{"name": "token", "value": "${password}"}]`, "'a'", "a a"},
		"injected": {`, "inject": [{"node": "load", "property": "post_sql", "value": "'select ''' || ${password} || ''''"}]`,
			"'a'", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (n integer, v text)")
			f.Write("in.csv", "n\n1\nx\n")
			called(f, "one.json", stamping(own+`, {"name": "password"}`, c.expression))
			f.Variables["password"] = "Zebra666"
			parent := f.Record(
				scriptOf(`"variables": [{"name": "password"}]`, []string{node("call", "script.run", `"script": "one.json"`+c.call)}))
			require.Nil(t, parent.Error)
			fixFirstReject(t, f, parent, "n", "2")

			replayed := replayWith(t, f, parent, f.Variables)
			if c.replayed == "" {
				require.Contains(t, replayed.Error.Message, "a secret, which was not kept")
				require.Equal(t, "1", f.Rows("select n from t"))
			} else {
				require.Equal(t, c.replayed, f.Rows("select v from t"))
			}

			requireHidden(t, f, "Zebra666", parent, replayed)
		})
	}
}

func TestASecretInARowIsLoadedButNotKeptAsErrorData(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer primary key, v text)")
	f.Write("in.csv", "n\n1\n1\n")
	f.Variables["token"] = "Zebra666"
	document := stamping(`{"name": "token"}`, "'a' || ${token}")
	parent := f.Record(document)
	require.EqualValues(t, 1, parent.Rejected)

	fixFirstReject(t, f, parent, "n", "2")
	require.Equal(t, "secret_not_kept", replayWith(t, f, parent, f.Variables).FailureType())
	require.Equal(t, "1,aZebra666", f.Rows("select * from t"))
	requireHidden(t, f, "Zebra666", parent)

	preview, err := f.Engine().Preview(t.Context(), f.Parse(document), "map", engine.PreviewOptions{Limit: 1})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1", "a******"}}, scripttest.Texts(preview.Rows))
}

func TestHeldRowsWithASecretAreLoadedButNotKept(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Write("in.csv", "n\n1\n")
	f.Variables["token"] = "Zebra666"
	document := scriptOf(`"variables": [{"name": "token"}]`, []string{
		read("read", "in.csv"), node("map", "mapper", `"columns": [{"name": "v", "expr": "${token}"}]`), load("load", "t", ""),
	}, "read > map", "map >> load")
	failed := f.Record(document)
	f.Exec("create table t (v text)")
	require.Equal(t, "secret_not_kept", resumeWith(t, f, failed, f.Variables).FailureType())
	require.Nil(t, f.Record(document).Error)
	require.Equal(t, "Zebra666", f.Rows("select v from t"))
	requireHidden(t, f, "Zebra666")
}

func TestNoLoadedValueChangesBecauseItLooksLikeASecret(t *testing.T) {
	// So few texts make the secret, the other variable and the data hold one another often.
	text := rapid.SampledFrom([]string{"1", "2", "ab", "abab", "ababab", "1111", "******", "x abab"})
	rapid.Check(t, func(r *rapid.T) {
		password := text.Draw(r, "password")
		other := text.Draw(r, "other")
		cell := text.Draw(r, "cell")
		f := scripttest.New(t).WithProject()
		f.Exec("create table t (n integer check (n > 0), cell text, v text)")
		f.Write("in.csv", "n,cell\n1,"+cell+"\n0,"+cell+"\n")
		f.Variables = map[string]string{"password": password, "other": other}
		failed := f.Record(scriptOf(`"variables": [{"name": "password"}, {"name": "other"}, {"name": "copy"}]`, []string{
			setting("set", "copy", "${other}"),
			node("read", "file.read", `"path": "in.csv", "columns": [{"name": "cell", "type": "text"}]`), gate,
			node("map", "mapper", `"keep_input": true, "columns": [{"name": "v", "expr": "${copy}"}]`),
			load("load", "t", `"max_errors": 1`),
		}, "read >> map", "map > load", "gate.success > map"))
		require.Equal(r, "table_not_found", failed.FailureType())
		f.Exec("create table gate (n int)")

		resumed := resumeWith(t, f, failed, f.Variables)
		looksSecret := password == "******" || other == "******" || len(password) >= 4 && strings.Contains(other, password)
		if looksSecret && resumed.Error != nil {
			require.Contains(r, resumed.Error.Message, "a secret, which was not kept")
			require.Empty(r, f.Rows("select * from t"))
			return
		}

		require.Nil(r, resumed.Error)
		fixFirstReject(t, f, resumed, "n", "2")
		require.Nil(r, replayWith(t, f, resumed, f.Variables).Error)
		require.Equal(r, "1,"+cell+","+other+" 2,"+cell+","+other, f.Rows("select * from t order by n"))
	})
}

func TestAStageThatIsTriedAgainStillHasItsSecrets(t *testing.T) {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	f.Exec("create sequence tries; create table t (v text)")
	f.MustRun(scriptOf(`"retries": 1, "variables": [{"name": "token", "default": "first"}]`, []string{
		setting("set", "token", "upper(${token})"),
		sql("use", "select pg_terminate_backend(pg_backend_pid()) where nextval('tries') = 1; "+
			"insert into t values (${token} || currval('tries'))"),
	}))
	require.Equal(t, "FIRST2", f.Rows("select v from t"))
}

func TestAShortSecretLeavesCountsAlone(t *testing.T) {
	f := scripttest.New(t)
	f.Variables["passenger_count"] = "1"
	result := f.MustRun(scriptOf(`"variables": [{"name": "passenger_count", "type": "integer"}, {"name": "n", "default": "1"}]`,
		[]string{sql("one", "select 7")}))
	require.Equal(t, "******", result.Variable("passenger_count"))
	require.Equal(t, "1", result.Variable("n"))
	require.Equal(t, "1", result.Variable("one.row_count"))
}

func TestAHalfTypedSecretIsNotMaskedInLaterRuns(t *testing.T) {
	f := scripttest.New(t)
	design := f.Engine().Describe(t.Context(),
		f.Parse(scriptOf(`"variables": [{"name": "date_key", "type": "integer", "default": 2026}]`, []string{mark("a")})), false)
	shown, err := design.Lookup("date_key")
	require.NoError(t, err)
	require.Equal(t, "******", shown.Text)
	typed, err := design.TypedLookup("date_key")
	require.NoError(t, err)
	require.Equal(t, "integer true", fmt.Sprint(typed.Type, " ", typed.Null))

	require.Contains(t, f.MustRun(scriptOf("", []string{say("tell", "in 2026")})).Log, "in 2026")
}
