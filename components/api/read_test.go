package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakeapi"
	"stevedore/internal/testkit/scripttest"
)

const asCSV, asXML, asLines = "Content-Type: text/csv\n\n", "Content-Type: text/xml\n\n", "Content-Type: application/x-ndjson\n\n"

func TestWhatAReplyIsTakenFor(t *testing.T) {
	for _, c := range []struct{ properties, reply, want string }{
		{"", `[{"id": 12345678901234567890123, "p": 0.10}]`, "12345678901234567890123,0.10"},
		{"", `{"base": "EUR", "rate": 1.5, "total": 7}`, "EUR,1.5,7"},
		{`"records": "data.user"`, `{"data": {"user": {"id": 1}}}`, "1"},
		{`"flatten": true`, `[{"id": 1, "a": {"b": 2}}]`, "1,2"},
		{"", `[{"id": 1}, 7]`, "1 rejected:invalid_record"},
		{"", "Content-Type: text/plain\n\n\uFEFF" + `[{"id": 1}]`, "1"},
		{"", `{"a": [{"id": 1}], "b": [{"id": 2}]}`, "error: set records"},
		{`"records": "itms"`, `{"items": [{"id": 1}], "has_more": false}`, `error: nothing at "itms"`},
		{"", `{"items": [{"id": 1}, {"id"`, "error: cut short"},
		{"", `[{"id": 1}, {"id": 2}`, "error: cut short"},
		{"", "", "error: cut short"},

		{"", `{"error": {"code": 7, "message": "quota"}}`, "error: reports an error"},
		{`"records": "."`, `{"error": "quota"}`, "error: quota"},
		{`"records": "items"`, `{"ok": false, "items": []}`, "error: ok is false"},
		{`"records": "data"`, `{"data": null, "errors": [{"message": "no"}]}`, "error: reports an error"},
		{`"records": "data"`, `{"data": [{"id": 1}], "errors": [], "error": null}`, "1"},
		{"", `{"id": 1, "status": "failed", "error": "declined"}`, "1,failed,declined"},
		{"", `{"message": "Slow down"}`, "error: Slow down"},
		{`"records": "items"`, `{"message": "Slow down"}`, "error: Slow down"},
		{`"format": "csv"`, "Content-Type: text/html\n\n<!DOCTYPE html><p>Log in", "error: a web page"},
		{"", "Content-Type: text/plain\n\nTry later", "error: names no format"},
		{`"format": "csv"`, "Content-Type: text/plain\n\nTry later", "error: not CSV"},
		{"", asCSV + `{"error": "quota"}`, "error: not CSV"},
		{"", "202\n\n[]", "error: yet to make the data"},
		{"", asLines + "{\"id\": 1}\n{\"error\": \"timeout\"}\n", "error: ends with an error"},
		{"", asLines + "{\"id\": 1}\n{\"id\n{\"id\": 3}\n", "1 3 rejected:invalid_record"},
		{"", asXML + "<Error><Code>Denied</Code><Why>No</Why></Error>", "error: reports an error"},
		{"", asXML + "<items><item><id>1</id></item>", "error: cut short"},

		{"", "Content-Type: text/csv; charset=windows-1252\n\nid;city\n1;K\xf6ln\n", "1,Köln"},
		{"", asCSV + "id,city\n1,K\xf6ln\n2,Bonn\n", "2,Bonn rejected:invalid_encoding"},
		{`"header": false`, asCSV + "1,a\n2,b\n", "1,a 2,b"},
		{"", asXML + `<?xml version="1.0" encoding="ISO-8859-1"?><a:items xmlns:a="urn:a"><a:item id="1"><a:c>K` + "\xf6" +
			`ln</a:c></a:item></a:items>`, "1,Köln"},
	} {
		t.Run(c.reply, func(t *testing.T) {
			assertRead(t, c.want, newSite(t, replies(c.reply)).read(loading(c.properties, "")))
		})
	}
}

func TestAReplyOfNoStatedLengthIsNotTakenAsWhole(t *testing.T) {
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\nContent-Type: text/csv\r\n\r\nid,n\n1,2\n")
		conn.Close()
	}))
	assertRead(t, "error: allow_unframed", s.read(loading("", "")))
	assertRead(t, "1,2", s.read(loading(`"allow_unframed": true`, "")))
}

func TestAPageThatIsAlwaysCutLoadsNothing(t *testing.T) {
	api := numbered(4, "link")
	s := newSite(t, api)
	s.MustRun(loading(`"pages": "link"`, ""))

	s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("offset") {
			fakeapi.Cut(api, w, r)
		}
		api.ServeHTTP(w, r)
	}))
	result := s.Run(loading(`"pages": "link"`, `"mode": "replace"`))
	require.Equal(t, "request_failed", result.FailureType())
	require.Contains(t, result.Log, "trying again")
	require.Equal(t, "1 2 3 4", s.Rows("select id from t"))
}

func TestAnEmptyResultIsAnOrdinaryNight(t *testing.T) {
	toFile := strings.Replace(loading("", ""), `"table.write", "properties": {"connection": "db", "table": "t", "create": true`,
		`"file.write", "properties": {"path": "out.csv"`, 1)
	empties := []string{"[]", "null", "{}", "204\n\n", `{"items": [], "total": 0}`, `{"count": 0}`, asXML + "<items/>", asLines}
	for _, empty := range empties {
		s := newSite(t, replies(empty))
		s.WithProject()
		require.Nil(t, s.Record(loading("", "")).Error, "with no table yet: %s", empty)
		require.Contains(t, s.Record(toFile).Error.Message, "its columns are not known", "last night's file would stay")

		s.Exec("create table t (id integer); insert into t values (1)")
		require.Nil(t, s.Record(loading("", `"mode": "replace", "allow_empty": true`)).Error, empty)
		require.Equal(t, "0", s.Exec("select count(*) from t"))
	}

	s := newSite(t, replies(`[{"id": 1, "n": 2}]`, "[]"))
	s.WithProject()
	require.Nil(t, s.Record(toFile).Error)
	require.Nil(t, s.Record(toFile).Error)
	require.Equal(t, "id,n\n", s.Read("out.csv"), "the columns are those of the last run")
}

func TestTheLinksOfAnEmptyFirstNightFire(t *testing.T) {
	s := newSite(t, replies("[]"))
	result := s.MustRun(`{"nodes": [
		{"id": "read", "type": "http.read", "properties": {"connection": "api", "path": "items"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}},
		{"id": "errors", "type": "file.write", "properties": {"path": "errors.csv"}},
		{"id": "next", "type": "log", "properties": {"message": "loaded ${load.insert_count}"}},
		{"id": "end", "type": "log", "properties": {"message": "the end"}},
		{"id": "alarm", "type": "fail"}],
		"links": [{"from": "read", "to": "load"}, {"from": "load.success", "to": "next"}, {"from": "load.always", "to": "end"},
			{"from": "load.failure", "to": "alarm"}, {"from": "load.errors", "to": "errors"}]}`)
	require.Contains(t, result.Log, "loaded 0")
	require.Contains(t, result.Log, "the end")
	require.NotContains(t, result.Log, "no file")
	require.Contains(t, s.Read("errors.csv"), "reason")
}

func TestASyncBlanksAKeyThatNoRecordHasAnyMore(t *testing.T) {
	s := newSite(t, replies(`[{"id": 1, "Own Er": "ann"}]`, `[{"id": 1}]`))
	s.WithProject()
	s.Exec("create table t (id integer primary key, own_er text, note text default 'mine')")
	script := loading(`"tidy_names": true`, `"mode": "sync"`)
	require.Nil(t, s.Record(script).Error)
	require.Nil(t, s.Record(script).Error)
	require.Equal(t, "1,NULL,mine", s.Rows("select * from t"))

	s.Exec("alter table t drop column own_er")
	require.Nil(t, s.Record(script).Error)
}

func TestAnObjectThatIsNullInEveryRecordBlanksItsColumns(t *testing.T) {
	s := newSite(t, replies(`[{"id": 1, "owner": {"name": "ann"}}]`, `[{"id": 1, "owner": null}]`))
	s.WithProject()
	script := loading(`"flatten": true, "tidy_names": true`, `"mode": "upsert", "key": ["id"]`)
	require.Nil(t, s.Record(script).Error)
	require.Nil(t, s.Record(script).Error)
	require.Equal(t, "1,NULL", s.Rows("select id, owner_name from t"))

	s.Write("in.csv", "n,user\n1,a\n")
	s.Exec("drop table t")
	require.Equal(t, "1,a,NULL", s.read(enriching(`"path": "${row.user}", "flatten": true, "columns": [{"name": "owner.name"}]`)))
}

func TestARejectGivesItsPageAndRecordAndCanBeReplayed(t *testing.T) {
	for _, format := range []string{"json", "csv", "xml"} {
		api := fakeapi.List(
			fakeapi.Record{"id": "1", "n": "10", "s": `"two\nlines"`}, fakeapi.Record{"id": "2", "n": "20", "s": `"a"`},
			fakeapi.Record{"id": "3", "n": "-1", "s": `"b\nc"`}, fakeapi.Record{"id": "4", "n": `"many"`, "s": `"d"`})
		api.Pages, api.PageSize, api.Format = "link", 2, format
		s := newSite(t, api)
		s.WithProject()
		s.Exec("create table t (id integer, n integer check (n > 0), s text)")

		run := s.Record(loading(`"pages": "link"`, `"max_errors": 5`))
		require.Nil(t, run.Error)
		require.Len(t, run.Rejects, 2)
		assert.Equal(t, "items (page 2, record 2)", run.Rejects[0].Place(), format)
		assert.Equal(t, "items (page 2, record 1)", run.Rejects[1].Place(), "the table's own reject, in %s", format)

		s.TakeRequests()
		s.Fix(run, "many", "n", "40")
		require.Nil(t, s.Replay(run).Error)
		require.Equal(t, "1,10 2,20 4,40", s.Rows("select id, n from t"))
		require.Empty(t, s.TakeRequests())
	}
}

func TestItIsTheReferenceOfALookup(t *testing.T) {
	api := numbered(7, "cursor")
	api.Record = func(i int) fakeapi.Record {
		return fakeapi.Record{"id": fmt.Sprint(i + 1), "name": fmt.Sprintf(`"n%d"`, i+1)}
	}
	s := newSite(t, api)
	s.WithProject()
	s.Write("in.csv", "k,id\na,7\nb,1\nc,x\n")
	run := s.Record(`{"name": "Enrich", "nodes": [
		{"id": "file", "type": "file.read", "properties": {"path": "in.csv", "columns": [{"name": "id", "type": "integer"}]}},
		{"id": "read", "type": "http.read", "properties": {"connection": "api", "path": "items", "pages": "cursor"}},
		{"id": "look", "type": "lookup", "properties": {"keys": [{"column": "id", "reference": "id"}]}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true, "max_errors": 1}}],
		"links": [{"from": "file", "to": "look"}, {"from": "read", "to": "look.reference"}, {"from": "look", "to": "load"}]}`)
	require.Nil(t, run.Error)

	s.Fix(run, "x", "id", "3")
	require.Nil(t, s.Replay(run).Error)
	require.Equal(t, "a,n7 b,n1 c,n3", s.Rows("select k, name from t"))
}

func TestDesigningCallsNothingUntilAPreviewIsAskedFor(t *testing.T) {
	s := newSite(t, numbered(100, "link"))
	script := s.Parse(loading(`"pages": "link"`, ""))
	preview := func(automatic bool) (engine.Preview, error) {
		return s.Engine().Preview(t.Context(), script, "load", engine.PreviewOptions{Limit: 50, Automatic: automatic})
	}

	design := s.Engine().Describe(t.Context(), script, true)
	require.Empty(t, design.Problems)
	require.Contains(t, design.Nodes["read"].Unknown, "only for a preview")
	_, err := preview(true)
	require.ErrorIs(t, err, engine.ErrNotCalled)
	require.Empty(t, s.TakeRequests())

	asked, err := preview(false)
	require.NoError(t, err)
	require.True(t, asked.Sampled)
	require.Len(t, s.TakeRequests(), 3)

	script = s.Parse(loading(`"pages": "link", "rename": [{"from": "id", "to": "key"}]`, ""))
	require.Equal(t, []string{"key"}, s.Engine().Describe(t.Context(), script, false).Nodes["read"].Output.Names())
	again, err := preview(true)
	require.NoError(t, err)
	require.Equal(t, scripttest.Texts(asked.Rows), scripttest.Texts(again.Rows))
	require.Empty(t, s.TakeRequests())
}

func TestAPreviewTakesTheStartOfAHugeReply(t *testing.T) {
	filler := `"` + strings.Repeat("x", 5000) + `"`
	for _, format := range []string{"json", "jsonl", "csv", "xml"} {
		record := func(i int) fakeapi.Record { return fakeapi.Record{"id": fmt.Sprint(i), "s": filler} }
		s := newSite(t, fakeapi.API{Count: 1000, Record: record, Format: format})
		preview, err := s.Engine().Preview(t.Context(), s.Parse(loading("", "")), "read", engine.PreviewOptions{Limit: 5000})
		require.NoError(t, err, format)
		require.True(t, preview.Sampled, format)
		require.Empty(t, preview.Rejects, format)
		require.InDelta(t, 830, preview.Rows.Len(), 10, format)
	}
}

func TestAPostIsSentOnceUnlessItOnlyReads(t *testing.T) {
	s := newSite(t, replies("503\n\n"))
	s.WithProject()
	s.Exec("create table t (id integer)")
	post := loading(`"method": "POST"`, "")

	assertRead(t, "error: read_only", s.read(post))
	require.Nil(t, s.Rehearse(post).Error)
	require.Empty(t, s.TakeRequests())
	require.NotNil(t, s.Record(post).Error)
	require.Len(t, s.TakeRequests(), 1)

	s.Serve(replies("503\n\n", "["+one+"]"))
	require.EqualValues(t, 1, s.Rehearse(loading(`"method": "POST", "read_only": true`, "")).Loaded)
}
