package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/fakeapi"
	"stevedore/internal/workspace/loadstate"
)

var start = time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)

// changed returns a record that was changed so many minutes after the start.
func changed(id, minutes int, note string) fakeapi.Record {
	at := start.Add(time.Duration(minutes) * time.Minute).Format(time.RFC3339)
	return fakeapi.Record{"id": fmt.Sprint(id), "at": `"` + at + `"`, "note": `"` + note + `"`}
}

// after gives the records whose time is after the parameter since, and not at it, in pages.
func after(records ...fakeapi.Record) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isOld := func(record fakeapi.Record) bool { return strings.Trim(record["at"], `"`) <= r.URL.Query().Get("since") }
		api := fakeapi.List(slices.DeleteFunc(slices.Clone(records), isOld)...)
		api.Pages, api.PageSize = "link", 3
		api.ServeHTTP(w, r)
	})
}

const byTime = `"pages": "link", "watermark": "at", "watermark_parameter": "since"`

func newProjectSite(t *testing.T, records ...fakeapi.Record) site {
	s := newSite(t, after(records...))
	s.WithProject()
	return s
}

func (s site) loads(script, want string) {
	s.t.Helper()
	require.Nil(s.t, s.Record(script).Error)
	require.Equal(s.t, want, s.Rows("select id from t order by 1"))
}

func TestTiesAndLateRecordsArriveOnce(t *testing.T) {
	records := []fakeapi.Record{changed(1, 0, "a"), changed(2, 600, "b")}
	s := newProjectSite(t, records...)
	script := loading(byTime, "")
	s.loads(script, "1 2")

	s.TakeRequests()
	s.loads(script, "1 2")
	require.Regexp(t, `^/v1/items\?since=2026-01-10T19%3A59%3A5\dZ$`, s.TakeRequests()[0], "two hours before the mark")

	future := changed(5, 200*365*24*60, "e")
	records = append(records, changed(3, 600, "tie"), changed(4, 500, "late"), future)
	s.Serve(after(records...))
	require.EqualValues(t, 3, s.Rehearse(script).Loaded)
	require.NotNil(t, s.Record(loading(byTime, `"post_sql": "select broken"`)).Error)
	s.loads(script, "1 2 3 4 5")

	s.Serve(after())
	s.loads(script, "1 2 3 4 5")
	s.Serve(after(append(records, changed(6, 601, "f"))...))
	s.loads(script, "1 2 3 4 5 6")

	marks, err := loadstate.Of(s.Workspace).Watermarks()
	require.NoError(t, err)
	require.Equal(t, "items at 2026-01-10T22:01:00Z", fmt.Sprint(marks[0].Table, " ", marks[0].Column, " ", *marks[0].Value))
	require.NoError(t, loadstate.Of(s.Workspace).SetWatermark(marks[0], "2026-01-10T22:00:00Z"))
	s.loads(script, "1 2 2 3 3 4 5 5 6 6")
}

func TestAnyRunOfNightsLoadsEachRecordOnce(t *testing.T) {
	s := newProjectSite(t)
	s.Exec("create table t (id integer, at text, note text)")
	var records []fakeapi.Record
	var want []string
	now := 0
	for night := range 12 {
		for _, step := range rapid.SliceOfN(rapid.IntRange(-2, 2), 0, 5).Example(night) {
			now += max(0, step) * 50
			records = slices.Insert(records, 0, changed(len(records)+1, now+min(0, step)*50, "x"))
			want = append(want, fmt.Sprint(len(records)))
		}

		api := after(records...)
		s.Serve(api)
		if night%4 == 1 {
			s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fakeapi.Cut(api, w, r) }))
			require.NotNil(t, s.Record(loading(byTime, "")).Error)
			continue
		}
		s.loads(loading(byTime, ""), strings.Join(want, " "))
	}
}

func TestLargeIdsAsTheWatermark(t *testing.T) {
	s := newSite(t, replies(`[{"id": 9007199254740993}, {"id": 9007199254740995}]`))
	s.WithProject()
	script := loading(`"watermark": "id", "watermark_parameter": "f", "watermark_text": "id>{value}", "look_back_rows": 1`, "")
	s.loads(script, "9007199254740993 9007199254740995")

	s.Serve(replies(`[{"id": 9007199254740993}, {"id": 9007199254740995}, {"id": 9007199254740996}]`))
	s.loads(script, "9007199254740993 9007199254740995 9007199254740996")
	require.Equal(t, "/v1/items?f=id%3E9007199254740994", s.TakeRequests()[1])
}

func TestARecordIsKnownInAnySpellingAndRejectedOnce(t *testing.T) {
	s := newSite(t, replies(`[{"id": 1, "n": 5}, {"id": 2, "n": "x"}]`, `[{"n":5,"id":1}, {"n":"x","id":2}]`))
	s.WithProject()
	s.Exec("create table t (id integer, n integer)")
	script := loading(`"watermark": "id"`, `"max_errors": 1`)
	require.Len(t, s.Record(script).Rejects, 1)
	second := s.Record(script)
	require.Nil(t, second.Error)
	require.Zero(t, second.Read)
}

func TestAnUpsertEndsWithTheNewestRecordOfEachKey(t *testing.T) {
	for _, key := range []string{"", `, "key": ["id"]`} {
		records := []fakeapi.Record{changed(1, 30, "newest"), changed(1, 10, "old")}
		s := newProjectSite(t, records...)
		s.Exec("create table t (id integer primary key, at text, note text)")
		script := loading(byTime+key, `"mode": "upsert"`)
		s.loads(script, "1")
		require.Equal(t, "newest", s.Exec("select note from t"), key)

		s.Serve(after(append(records, changed(1, 20, "late"))...))
		s.loads(script, "1")
		require.Equal(t, "newest", s.Exec("select note from t"), key)
	}
}

func TestWithNoKeyANewRecordIsNotTakenForTheOneThatHadItsValue(t *testing.T) {
	for _, minutes := range []int{0, 5} {
		s := newProjectSite(t, changed(1, minutes, "a"), changed(2, 5-minutes, "b"))
		s.loads(loading(byTime, ""), "1 2")
		s.Serve(after(changed(3, minutes, "c"), changed(2, 5-minutes, "b")))
		require.Equal(t, "watermark_in_doubt", s.Record(loading(byTime, "")).FailureType())
		s.loads(loading(byTime+`, "take_changed_rows": true`, ""), "1 2 3")
	}
}

func TestAChangedRecordThatIsLeftOutIsCounted(t *testing.T) {
	s := newProjectSite(t, changed(1, 0, "a"))
	script := loading(byTime+`, "key": ["id"]`, "")
	s.loads(script, "1")
	s.Serve(after(changed(1, 0, "edited")))
	require.Contains(t, s.Record(script).Log, "changed and kept their at: 1")
}

func TestAnEarlierFirstStartStopsTheRun(t *testing.T) {
	s := newProjectSite(t, changed(1, 0, "a"), changed(2, 3000, "b"))
	from := func(day, more string) string {
		return loading(byTime+`, "query": [{"name": "since", "value": "2026-01-`+day+`"}]`+more, "")
	}
	s.loads(from("11", ""), "2")
	s.loads(from("12", ""), "2")
	s.loads(from("11", ""), "2")
	require.Equal(t, "watermark_in_doubt", s.Record(from("09", "")).FailureType())
	require.Equal(t, "watermark_in_doubt", s.Record(loading(byTime, "")).FailureType(), "no start is the earliest")
	s.loads(from("09", `, "on_change": "same_mark"`), "2")
	s.loads(from("09", ""), "2")
}

func TestAKeyTellsAChangedRecordFromANewOne(t *testing.T) {
	for key, want := range map[string]string{`, "key": ["id"]`: "", "": "watermark_in_doubt"} {
		s := newProjectSite(t, changed(1, 0, "a"), changed(2, 0, "b"))
		s.loads(loading(byTime+key, ""), "1 2")
		s.Serve(after(changed(1, 0, "a"), changed(2, 0, "edited")))
		require.Equal(t, want, s.Record(loading(byTime+key, "")).FailureType())
		require.Equal(t, "1 2", s.Rows("select id from t"))
	}
}

func TestAnotherRequestStopsTheRunButALaterDateDoesNot(t *testing.T) {
	s := newProjectSite(t, changed(1, 0, "a"))
	with := func(value, more string) string {
		return loading(byTime+`, "query": [{"name": "q", "value": "`+value+`"}]`+more, "")
	}
	s.loads(with("open until 2026-01-11", ""), "1")
	s.loads(with("open until 2026-01-12", ""), "1")
	require.Equal(t, "watermark_in_doubt", s.Record(with("open until 2026-01-01", "")).FailureType())
	require.Equal(t, "watermark_in_doubt", s.Record(with("all until 2026-01-12", "")).FailureType())
	s.loads(with("all until 2026-01-12", `, "on_change": "same_mark"`), "1")
	s.loads(with("closed", `, "on_change": "new_mark"`), "1 1")
}

func TestEachTargetHasItsOwnMarkAndALimitLeavesTheRest(t *testing.T) {
	s := newProjectSite(t, changed(1, 0, "a"), changed(2, 500, "b"), changed(3, 900, "c"))
	script := `{"name": "Nightly", "nodes": [
		{"id": "read", "type": "http.read", "properties": {"connection": "api", "path": "items", ` + byTime + `}},
		{"id": "limit", "type": "limit", "properties": {"count": 2}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}},
		{"id": "all", "type": "table.write", "properties": {"connection": "db", "table": "u", "create": true}}],
		"links": [{"from": "read", "to": "limit"}, {"from": "limit", "to": "load"}, {"from": "read", "to": "all"}]}`
	s.loads(script, "1 2")
	s.loads(script, "1 2 3")
	s.loads(script, "1 2 3")
	require.Equal(t, "1 2 3", s.Rows("select id from u"))
}

func TestAWatermarkOfOtherTextIsRefused(t *testing.T) {
	s := newProjectSite(t, changed(1, 0, "Monday"))
	require.Contains(t, s.Record(loading(`"watermark": "note"`, "")).Error.Message, "must hold only times or only numbers")
}
