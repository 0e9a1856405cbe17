package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPastedURLSurvives(t *testing.T) {
	t.Setenv("API_TOKEN", "hush-hush")
	s := newSite(t, replies("["+one+"]"))
	for pasted, want := range map[string]string{
		"/a%2Fb/%40me/":                           "/a%2Fb/%40me/items",
		"/v1?z=1&retries=0&a=&z=2&user=a@b&flag":  "/v1/items?z=1&a=&z=2&user=a@b&flag",
		"?query=timeout%3D5&timeout=9":            "/items?timeout=5",
		"/?v=2&api_key=a%2Bb":                     "/items?v=2&api_key=a%2Bb",
		"/?key=public-key&token=${env:API_TOKEN}": "/items?token=hush-hush&key=public-key",
	} {
		address, err := s.Workspace.ParseAddress(s.URL + pasted)
		require.NoError(t, err)
		s.Connections["api"] = address.URL() // as a project stores it
		require.Equal(t, "1", s.read(loading("", "")))
		assert.Equal(t, []string{want}, s.TakeRequests())
	}

	address, err := s.Workspace.ParseAddress("https://api.invalid/users/@me?sig=hush-hush")
	require.NoError(t, err)
	require.NotContains(t, s.Workspace.Connections().Portable(address, "").URL(), "hush")

	_, err = s.Workspace.ParseAddress("https://:one@api.invalid/?api_key=two")
	require.ErrorContains(t, err, "write it as ${env:NAME}")
	_, err = s.Workspace.ParseAddress("https://ann:12/hush@api.invalid")
	require.ErrorContains(t, err, "must look like")
}

func TestNoSecretReachesTheLogTheErrorDataOrTheProject(t *testing.T) {
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "users") {
			http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusBadGateway)
			return
		}
		replies(`[{"id": 1}]`).ServeHTTP(w, r)
	}))
	s.WithProject()
	s.Connections["api"] = strings.Replace(s.URL, "//", "//:hush-hush@", 1) + "?auth=query&max_wait=0"
	s.Write("in.csv", "n,user\n1,a\n")
	const typed = `"headers": [{"name": "X-API-Key", "value": "hush-typed"}], "query": [{"name": "token", "value": "hush-query"}]`

	for _, script := range []string{enriching(withScore + ", " + typed), loading(`"watermark": "id", `+typed, "")} {
		s.Exec("drop table if exists t")
		result := s.Record(script)
		require.Nil(t, result.Error)
		shown, _ := json.Marshal(result)
		require.NotContains(t, string(shown), "hush")
		require.ErrorContains(t, s.Parse(script).CheckStorable(), "holds a secret key")
	}
	require.NotContains(t, s.Read("project.stv")+s.Read("project.stv-wal"), "hush")

	inPath := strings.Replace(loading("", ""), `"items"`, `"items?api_key=hush"`, 1)
	require.ErrorContains(t, s.Parse(inPath).CheckStorable(), "holds a secret key")
	require.NoError(t, s.Parse(loading(`"query": [{"name": "sort_key", "value": "id"}]`, "")).CheckStorable())
	require.True(t, s.Parse(loading(`"headers": [{"name": "Authorization", "value": "Bearer ${t}"}]`, "")).Secrecy().IsSecret("t"))
}

func TestAKeyThatARejectedRecordRepeatsIsNotKept(t *testing.T) {
	s := newSite(t, replies(`[{"id": "x", "self": "?api_key=hush\/hush"}, {"id": -1, "self": "hush%2fvariable"}]`))
	s.WithProject()
	s.Connections["api"] = strings.Replace(s.URL, "//", "//:hush%2Fhush@", 1) + "?auth=query"
	t.Setenv("API_TOKEN", "hush/variable")
	s.Exec("create table t (id integer check (id > 0), self text)")

	run := s.Record(loading(`"query": [{"name": "t", "value": "${env:API_TOKEN}"}]`, `"max_errors": 2`))
	require.Len(t, run.Rejects, 2)
	require.NotContains(t, s.Read("project.stv")+s.Read("project.stv-wal"), "hush")
	for _, reject := range run.Rejects {
		require.Equal(t, "****** (not kept)", *reject.Row[1], "so that a replay loads no mask")
	}

	s.Fix(run, "x", "self", "a")
	s.Fix(run, "x", "id", "5")
	s.Fix(run, run.Rejects[1].Value, "self", "b")
	s.Fix(run, run.Rejects[1].Value, "id", "6")
	require.Nil(t, s.Replay(run).Error)
	require.Equal(t, "5,a 6,b", s.Rows("select * from t order by 1"))
}

func TestASecretInThePathIsNoPartOfTheMark(t *testing.T) {
	s := newSite(t, replies("["+one+"]"))
	s.WithProject()
	script := strings.Replace(loading(`"watermark": "id"`, ""), `"items"`, `"items/${env:API_TOKEN}"`, 1)
	for _, token := range []string{`hush 1/2"3`, "hush/4 5/"} {
		t.Setenv("API_TOKEN", token)
		s.loads(script, "1")
	}
	require.NotContains(t, s.Read("project.stv")+s.Read("project.stv-wal"), "hush")
}
