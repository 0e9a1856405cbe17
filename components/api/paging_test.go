package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/fakeapi"
)

func TestEveryKindOfPagingGivesExactlyTheRecords(t *testing.T) {
	s := newSite(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		var records []fakeapi.Record
		var want []string
		for i, note := range rapid.SliceOfN(rapid.StringMatching(`x[a-cé,"<&\n]{0,4}x`), 1, 12).Draw(t, "notes") {
			id := fmt.Sprint(1<<62 + i)
			quoted, _ := json.Marshal(note)
			records = append(records, fakeapi.Record{"id": id, "note": string(quoted)})
			want = append(want, id+","+note)
		}

		api := fakeapi.List(records...)
		api.Pages = rapid.SampledFrom([]string{"link", "next_url", "cursor", "page", "offset"}).Draw(t, "pages")
		api.Format = rapid.SampledFrom([]string{"json", "jsonl", "csv", "xml"}).Draw(t, "format")
		api.PageSize = rapid.IntRange(1, 5).Draw(t, "the server's cap")
		api.HasTotal = rapid.Bool().Draw(t, "total")
		properties := fmt.Sprintf(`"pages": %q, "page_size": %d`, api.Pages, rapid.IntRange(1, 8).Draw(t, "page_size"))
		if api.Format == "csv" || api.Format == "jsonl" {
			properties += `, "next_header": "X-Next"`
		}

		cutAt := rapid.Int64Range(0, 4).Draw(t, "the request that is cut")
		var requests atomic.Int64
		s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) == cutAt {
				fakeapi.Cut(api, w, r)
			}
			api.ServeHTTP(w, r)
		}))
		require.Equal(t, strings.Join(want, " "), s.read(loading(properties, "")))
	})
}

const one, two, three = `{"id": 1}`, `{"id": 2}`, `{"id": 3}`

func page(envelope string, records ...string) string {
	return `{"data": [` + strings.Join(records, ", ") + `]` + members(envelope) + `}`
}

func TestPagingAsAPIsDoIt(t *testing.T) {
	for name, c := range map[string]struct {
		properties string
		replies    []string
		want       string // the rows, or a part of the error
		requests   string
	}{
		"a Link is not passed over": {"", []string{"Link: </n>; rel=next\n\n[" + one + "]"}, "error: set pages to link", ""},
		"nor a next URL":            {"", []string{page(`"links": {"next": "/n"}`, one)}, "error: set pages to next_url", ""},
		"nor a cursor":              {"", []string{page(`"meta": {"nextCursor": "a"}`, one)}, "error: set pages to cursor", ""},
		"nor has_more":              {"", []string{page(`"has_more": true`, one)}, "error: has_more is true; set pages", ""},
		"nor a total":               {"", []string{page(`"total": 2`, one)}, "error: it has 2 records, and 1 came; set pages", ""},
		"nor a count of pages":      {"", []string{page(`"total_pages": 2`, one)}, "error: set pages to page", ""},
		"the only page":             {"", []string{page(`"total": 1, "next": null, "has_more": false`, one)}, "1", ""},
		"a total of something else": {`"check_total": false`, []string{page(`"total": 120`, one)}, "1", ""},
		"the first on purpose":      {`"max_pages": 1`, []string{page(`"has_more": true, "total": 9`, one)}, "1", ""},
		"the wrong kind":            {`"pages": "link"`, []string{page(`"next": "/n"`, one)}, "error: set pages to next_url", ""},
		"a misspelt next":           {`"pages": "cursor", "next": "nxt"`, []string{page(`"next": "a"`, one)}, "error: more pages", ""},

		"an ignored parameter": {`"pages": "page"`, []string{page("", one)}, "error: same records as page 1", ""},
		"a loop of cursors": {`"pages": "cursor"`, []string{page(`"next": "a"`, one), page(`"next": "b"`, two), page(`"next": "a"`, one)},
			"error: same records as page 1", ""},
		"a cursor that stays": {`"pages": "cursor"`, []string{page(`"next": "a"`, one), page(`"next": "a"`, two)},
			"error: leads to this same page", ""},
		"a cursor for polling": {`"pages": "cursor"`, []string{page(`"cursor": "a"`, one), page(`"cursor": "a"`)}, "1", "?cursor=a"},
		"an empty page between": {`"pages": "cursor"`, []string{page(`"nextPageToken": "a+/"`), page("", one)},
			"1", "?pageToken=a%2B%2F"},
		"the last id as the cursor": {`"pages": "cursor", "next_key": "id", "page_parameter": "after"`,
			[]string{page(`"has_more": true`, one, two), page(`"has_more": false`, three)}, "1 2 3", "?after=2"},
		"a flag of something else": {`"pages": "cursor"`, []string{page(`"tags": {"has_more": false}, "next": "a"`, one), page("", two)},
			"1 2", ""},
		"another array on an empty page": {`"pages": "page"`, []string{page(`"facets": [{"n": 1}]`)}, "error: set records", ""},
		"an array of links": {`"pages": "next_url"`, []string{page(`"links": [{"rel": "next", "href": "?p=2"}]`, one), page("", two)},
			"1 2", "?p=2"},
		"Atom": {`"pages": "next_url", "records": "entry"`, []string{
			"Content-Type: application/atom+xml\n\n" + `<feed><link rel="next" href="?a=1&amp;p=2"/><entry><id>1</id></entry></feed>`,
			"Content-Type: application/atom+xml\n\n<feed><entry><id>2</id></entry></feed>",
		}, "1 2", "?a=1&p=2"},

		"a count of the page's own": {`"pages": "offset"`, []string{page(`"count": 2`, one, two), page(`"count": 1`, three), page("")},
			"1 2 3", "?offset=0 ?offset=2 ?offset=3"},
		"404 past a proven end":  {`"pages": "page"`, []string{page(`"count": 2`, one), page(`"count": 2`, two), "404\n\n"}, "1 2", ""},
		"404 past the only page": {`"pages": "page"`, []string{page(`"count": 1, "next": null`, one), "404\n\n"}, "1", ""},
		"403 is no end":          {`"pages": "page"`, []string{page(`"total": 1`, one), "403\n\n"}, "error: 403", ""},
		"a count is no proof":    {`"pages": "page"`, []string{page(`"count": 1`, one)}, "error: same records", ""},
		"404 with no proof":      {`"pages": "offset"`, []string{page("", one), "404\n\n"}, "error: set end_status to 404", ""},
		"404 as the user says":   {`"pages": "offset", "end_status": 404`, []string{page("", one), "404\n\n"}, "1", ""},
		"the last page again":    {`"pages": "page"`, []string{page(`"total": 2`, one), page(`"total": 2`, two)}, "1 2", ""},
		"a limit on the depth":   {`"pages": "page"`, []string{page(`"total": 5`, one), page("")}, "error: 5 records, and 1 came", ""},
		"pages from 0":           {`"pages": "page"`, []string{page("", two), page(""), page("", one)}, "error: set first_page", ""},
		"a record that has moved on": {`"pages": "offset"`, []string{page("", one, two), page("", two, three), page("")},
			"1 2 3", "?offset=0 ?offset=2 ?offset=4"},
		"equal records with no id": {`"pages": "offset", "first_page": 0`,
			[]string{page("", `{"n": 1}`, `{"n": 2}`), page("", `{"n": 2}`), page("")}, "1 2 2", ""},
		"a list that shrinks": {`"pages": "offset"`, []string{page(`"total": 4`, one), page(`"total": 3`, three)},
			"error: fell from 4 to 3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, replies(c.replies...))
			assertRead(t, c.want, s.read(loading(c.properties, "")))
			if c.requests != "" {
				assert.Equal(t, c.requests, strings.TrimSpace(strings.ReplaceAll(strings.Join(s.TakeRequests(), " "), "/v1/items", "")))
			}
		})
	}
}

func assertRead(t *testing.T, want, got string) {
	t.Helper()
	if part, isError := strings.CutPrefix(want, "error: "); isError {
		assert.Contains(t, got, "error: ")
		assert.Contains(t, got, part)
	} else {
		assert.Equal(t, want, got)
	}
}

func TestAPostPagesInItsBody(t *testing.T) {
	bodies := make(chan string, 2)
	pages := replies(
		`{"data": {"orders": {"nodes": [{"id": 1}], "pageInfo": {"hasNextPage": true, "endCursor": "a\""}}}}`,
		`{"data": {"orders": {"nodes": [{"id": 2}], "pageInfo": {"hasNextPage": false, "endCursor": "b"}}}}`)
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		pages.ServeHTTP(w, r)
	}))

	properties := `"method": "POST", "read_only": true, "pages": "cursor", "page_parameter": "variables.after",
		"body": "{\"variables\": {\"shop\": 9007199254740993}}"`
	require.Equal(t, "1 2", s.read(loading(properties, "")))
	<-bodies
	require.Equal(t, `{"variables":{"after":"a\"","shop":9007199254740993}}`, <-bodies)
}
