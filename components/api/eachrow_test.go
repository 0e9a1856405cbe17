package api_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// enriching returns a script that makes a request for each row of in.csv.
func enriching(read string) string {
	return `{"name": "Enrich", "nodes": [
		{"id": "file", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "read", "type": "http.read", "properties": {"connection": "api", ` + read + `}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true, "max_errors": 9}}],
		"links": [{"from": "file", "to": "read"}, {"from": "read", "to": "load"}]}`
}

// byName answers by the last part of the path.
func byName(texts map[string]string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, isKnown := texts[path.Base(r.URL.Path)]
		if !isKnown {
			text = "404\n\n"
		}
		replies(text).ServeHTTP(w, r)
	})
}

const withScore = `"path": "users/${row.user}", "columns": [{"name": "score", "type": "integer"}]`

var users = map[string]string{
	"ann": `{"id": 1, "score": 5, "tags": [{"a": 1}]}`, "two": `[{"score": 1}, {"score": 2}]`, "none": "[]",
	"bad": `[{"score": 3}, {"score": "high"}]`, "down": "500\n\n", "odd": `{"note": "no such user"}`,
}

func TestEachRowIsEnrichedOrAccountedFor(t *testing.T) {
	s := newSite(t, byName(users))
	s.Write("in.csv", "n,user\n1,ann\n2,gone\n3,bad\n4,two\n5,none\n6,down\n7,\n")
	for properties, want := range map[string]string{
		``:                     "1,ann,5 4,two,1 4,two,2 | no_record_found invalid_integer no_record_found request_failed no_record_found",
		`, "no_match": "null"`: "1,ann,5 2,gone,NULL 4,two,1 4,two,2 5,none,NULL 7,NULL,NULL | invalid_integer request_failed",
		`, "no_match": "drop", "on_failure": "null"`: "1,ann,5 4,two,1 4,two,2 6,down,NULL | invalid_integer",
	} {
		s.Exec("drop table if exists t")
		result := s.MustRun(enriching(withScore + properties))
		assert.Equal(t, want, s.Rows("select * from t")+" | "+result.RejectCodes(), properties)
	}
	require.Contains(t, s.Run(enriching(withScore+`, "on_failure": "stop"`)).Error.Message, "the request for in.csv line 7")
}

func TestARecordWithNoneOfTheColumnsIsNoRowOfNulls(t *testing.T) {
	s := newSite(t, byName(users))
	s.Write("in.csv", "n,user\n1,odd\n2,bad\n3,ann\n")
	require.Equal(t, "3,ann,5 rejected:invalid_record rejected:invalid_integer", s.read(enriching(withScore)))
}

func TestAReplayAsksAgainOnlyForTheRejectedRows(t *testing.T) {
	s := newSite(t, byName(users))
	s.WithProject()
	s.Write("in.csv", "n,user\n1,ann\n2,bad\n")
	run := s.Record(enriching(withScore))
	require.Contains(t, run.Rejects[0].Reason, `(page 1, record 2): score "high"`)

	s.TakeRequests()
	s.Serve(byName(map[string]string{"bad": `[{"score": 3}, {"score": 4}]`}))
	require.Nil(t, s.Replay(run).Error)
	require.Equal(t, []string{"/v1/users/bad"}, s.TakeRequests())
	require.Equal(t, "1,5 2,3 2,4", s.Rows("select n, score from t"))
}

func TestWhatIsNotAboutOneRowStopsTheRun(t *testing.T) {
	for reply, want := range map[string]string{
		"401\n\n": "login_failed", "429\n\n": "request_failed", "500\n\n": "request_failed", `{"id": 1, "points": 5}`: "unknown_column",
		`{"items": [{"score": 1}], "has_more": true}`: "paging_in_doubt",
	} {
		s := newSite(t, replies(reply))
		s.Write("in.csv", "n,user\n1,a\n2,b\n3,c\n4,d\n5,e\n")
		assert.Equal(t, want, s.Run(enriching(withScore+`, "on_failure": "null"`)).FailureType(), reply)
	}
}

func TestColumnsOfTheReplies(t *testing.T) {
	s := newSite(t, byName(map[string]string{
		"a": `{"n": 7, "day": "01/02/2026"}`, "b": `{"n": 8, "day": "30/01/2026"}`, "x": asXML + "<user><n>9</n><a><b>1</b></a></user>",
	}))
	s.Write("in.csv", "n,user\n1,a\n2,b\n")
	const path = `"path": "${row.user}"`
	for properties, want := range map[string]string{
		``:                             `1,a,{"n": 7, "day": "01/02/2026"} 2,b,{"n": 8, "day": "30/01/2026"}`,
		`, "columns": [{"name": "n"}]`: `error: the rows have a column "n" already`,
		`, "columns": [{"name": "n"}, {"name": "x", "optional": true}], "rename": [{"from": "n", "to": "m"}]`: "1,a,7,NULL 2,b,8,NULL",

		`, "columns": [{"name": "day", "type": "date"}]`: "1,a,2026-02-01 2,b,2026-01-30",
	} {
		assertRead(t, want, s.read(enriching(path+properties)))
	}

	s.Write("in.csv", "user\nx\n")
	assertRead(t, "x,9,1", s.read(enriching(path+`, "flatten": true, "columns": [{"name": "n"}, {"name": "a.b"}]`)))
}

func TestEachRowHasItsOwnPages(t *testing.T) {
	s := newSite(t, numbered(3, "cursor"))
	s.Write("in.csv", "user,n\na,1\nb,2\n")
	got := s.read(enriching(`"path": "${row.user}/orders", "pages": "cursor", "columns": [{"name": "id"}]`))
	require.Equal(t, "a,1,1 a,1,2 a,1,3 b,2,1 b,2,2 b,2,3", got)
}

func TestARowsTextStaysText(t *testing.T) {
	seen := make(chan string, 1)
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- r.RequestURI + " " + string(body)
		fmt.Fprint(w, one)
	}))
	s.Write("in.csv", "n,s\n1,\"../a?b=\"\"c&d #${x}<\"\n2,..\n")
	const post = `"method": "POST", "path": "p/${row.s}?a=${row.s}", "query": [{"name": "q", "value": "${row.s}"}], `
	const inQuery = "..%2Fa%3Fb%3D%22c%26d%20%23%24%7Bx%7D%3C"
	const address = "/v1/p/..%2Fa%3Fb=%22c&d%20%23$%7Bx%7D%3C?a=" + inQuery + "&q=" + inQuery + " "
	for body, want := range map[string]string{
		`"body": "[${row.n}, ${row.s}, \"is ${row.s}\"]"`: `[1, "../a?b=\"c&d #${x}<", "is ../a?b=\"c&d #${x}<"]`,

		`"body": "<s>${row.s}</s>", "headers": [{"name": "content-type", "value": "text/xml"}]`: `<s>../a?b=&#34;c&amp;d #${x}&lt;</s>`,
	} {
		result := s.MustRun(enriching(post + body))
		require.Equal(t, address+want, <-seen)
		require.Equal(t, "invalid_value", result.RejectCodes(), "two dots would leave the path")
	}
}
