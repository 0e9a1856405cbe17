package notify_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testseed"
)

// withWebhook returns a folder whose connection "tell" is a webhook, and the bodies that it gets.
func withWebhook(t *testing.T, reply http.HandlerFunc) (*scripttest.Folder, chan string) {
	bodies := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "POST /hook application/json", r.Method+" "+r.URL.Path+" "+r.Header.Get("Content-Type"))
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		reply(w, r)
	}))
	t.Cleanup(server.Close)

	f := scripttest.New(t)
	f.Connections["tell"] = server.URL + "/hook"
	return f, bodies
}

func accept(http.ResponseWriter, *http.Request) {}

func TestAnyTextReachesAWebhookAsTheSameText(t *testing.T) {
	f, bodies := withWebhook(t, accept)
	const variables = `"variables": [{"name": "v"}]`
	plain := scriptOf(variables, []string{notify(`"message": "${v}"`)})
	own := scriptOf(variables, []string{notify(`"body": "{\"inside\": \"<\\\"${v}>\", \"alone\": ${v}}"`)})

	traps := rapid.SampledFrom([]string{`"`, `\`, `", "x": "`, "\n", "${v}", "}", "1"})
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(traps, rapid.String()), 0, 4).Draw(r, "text"), "")
		f.Variables["v"] = text
		for script, want := range map[string]map[string]string{plain: {"text": text}, own: {"inside": `<"` + text + ">", "alone": text}} {
			f.MustRun(script)
			var got map[string]string
			require.NoError(r, json.Unmarshal([]byte(<-bodies), &got))
			require.Equal(r, want, got)
		}
	})
}

func TestABodyKeepsTypesAndLosesSecrets(t *testing.T) {
	f, bodies := withWebhook(t, accept)
	f.Variables["token"] = "a\"b\u2028cd"
	f.Variables["pin"] = "97531"
	const variables = `"variables": [{"name": "n", "type": "integer", "default": 7}, {"name": "ok", "type": "boolean", "default": true},
		{"name": "none"}, {"name": "token"}, {"name": "pin", "type": "integer", "secret": true}]`

	f.MustRun(scriptOf(variables, []string{notify(`"body": "[${n}, ${ok}, ${none}, \"${none}\", \"a ${token}\", ${pin}]"`)}))
	require.JSONEq(t, `[7, true, null, "", "a ******", "******"]`, <-bodies)

	f.MustRun(scriptOf(variables, []string{notify(`"body": {"content": {"text": "${n} rows"}}`)}))
	require.JSONEq(t, `{"content": {"text": "7 rows"}}`, <-bodies)

	f.MustRun(scriptOf(variables, []string{notify(`"message": "${token}"`)}))
	require.JSONEq(t, `{"text": "******"}`, <-bodies)
}

func TestAWebhookThatMayHaveActedFailsTheNodeAndIsNotCalledAgain(t *testing.T) {
	for text, reply := range map[string]http.HandlerFunc{
		"404 Not Found: no such hook": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no such hook", http.StatusNotFound) },
		"500 Internal Server Error":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"may have acted on it":        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		f, bodies := withWebhook(t, reply)
		result := f.Record(scriptOf(`"retries": 3`, []string{notify(`"message": "m"`)}))
		require.Contains(t, result.Error.Message, text)
		require.Len(t, bodies, 1)
	}
}

func TestARefusalWithTheStatus200FailsTheNode(t *testing.T) {
	for body, want := range map[string]string{
		`{"ok": false, "error": "no_channel"}`: "request_refused", `{"errcode": 310000}`: "request_refused",
		`{"errors": ["no"]}`: "request_refused", `{"status": "invalid event"}`: "request_refused",
		`{"ok": true, "errors": []}`: "", `{"errcode": 0, "errmsg": "ok"}`: "", `{"status": "queued"}`: "", "ok": "", "1": "",
	} {
		f, _ := withWebhook(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
		assert.Equal(t, want, f.Run(alone(notify(`"message": "m"`))).FailureType(), body)
	}
}

func TestARehearsalCallsNoWebhook(t *testing.T) {
	f, bodies := withWebhook(t, accept)
	require.Contains(t, f.Rehearse(alone(notify(`"message": "m"`))).Log, `would send to the webhook tell: {"text":"m"}`)
	require.Empty(t, bodies)
}
