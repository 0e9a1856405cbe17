package api_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEverySignOfMoreStopsTheRunUntilItIsIgnored(t *testing.T) {
	s := newSite(t, nil)
	for name, reply := range map[string]string{
		"offset":                page(`"offset": "itr/rec3"`, one),
		"cursor":                page(`"cursor": "a"`, one),
		"next_page.path":        page(`"next_page": {"path": "/x"}`, one),
		"metadata.continue":     page(`"metadata": {"continue": "a"}`, one),
		"a.b.c.more_items":      page(`"a": {"b": {"c": {"more_items": true}}}`, one),
		"moreResult":            page(`"moreResult": true`, one),
		"exceededTransferLimit": page(`"exceededTransferLimit": true`, one),
		"complete":              page(`"complete": false`, one),
		"ns:view.ns:next":       page(`"ns:view": {"ns:next": "/x"}`, one),
		"LastEvaluatedKey.id.S": page(`"LastEvaluatedKey": {"id": {"S": "a"}}`, one),
		"search_after":          page(`"search_after": [7, "a"]`, one),
		"link.next":             page(`"link": [{"relation": "next", "url": "/x"}]`, one),
		"info.nbPages":          page(`"info": {"nbPages": 2}`, one),
		"hits.total.value":      page(`"hits": {"total": {"value": 2}}`, one),
		"a.b.numFound":          page(`"a": {"b": {"numFound": 2}}`, one),
		"data_count":            page(`"data_count": 2`, one),
		"incomplete_results":    page(`"incomplete_results": true, "has_more": false`, one),
		"timed_out":             page(`"timed_out": true`, one),
		"_shards.failed":        page(`"_shards": {"failed": 1}`, one),
		"X-Continuationtoken":   "x-continuationtoken: a\n\n" + page("", one),
		"X-Has-More":            "X-Has-More: true\n\n" + page("", one),
		"X-Result-Count":        "X-Result-Count: 2\n\n" + page("", one),
		"Job-Locator":           "Job-Locator: a\n" + asCSV + "id\n1\n",
		"resumptionToken":       asXML + "<list><data><id>1</id></data><resumptionToken>a</resumptionToken></list>",
	} {
		t.Run(name, func(t *testing.T) {
			s.Serve(replies(reply))
			assertRead(t, "error: add "+name+" to ignore_signs", s.read(loading(`"records": "data"`, "")))
			assertRead(t, "1", s.read(loading(`"records": "data", "ignore_signs": ["`+name+`"]`, "")))
		})
	}
}

func TestAnOrdinaryOnlyPageNeedsNoOption(t *testing.T) {
	s := newSite(t, nil)
	for _, reply := range []string{
		page(`"offset": 0, "limit": 50, "total": 1, "cursor": null, "timed_out": false, "incomplete_results": false`, one),
		page(`"pagination": {"more_items": false, "next_start": 1}`, one),
		page(`"cursor": "own", "next": null, "prev_cursor": "a"`, one),
		page(`"nextSyncToken": "a", "csrf_token": "b", "utc_offset": 3600, "next_update": "2026-01-01"`, one),
		page(`"_shards": {"total": 5, "failed": 0}, "facets": {"red": {"count": 9}}, "total_price": 70, "total_tokens": 9`, one),
		page(`"code": 200, "status": "OK", "message": "no limit", "errcode": 0, "errmsg": "ok", "quota": {"remaining": 9}`, one),
		"X-RateLimit-Remaining: 9\nX-CSRF-Token: a\nRetry-After: 1\nJob-Locator: null\nX-Total-Time: 35\n\n" + page("", one),
	} {
		s.Serve(replies(reply))
		require.Equal(t, "1", s.read(loading(`"records": "data"`, "")), reply)
	}

	s.Serve(replies(page(`"offset": 40`, one)))
	require.Equal(t, "1", s.read(loading(`"query": [{"name": "offset", "value": "40"}]`, "")), "it is the request's own")
}

type pagingCase struct {
	properties string
	replies    []string
	want       string // the rows, or a part of the error
}

func runPagingCases(t *testing.T, cases map[string]pagingCase) {
	s := newSite(t, nil)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s.Serve(replies(c.replies...))
			assertRead(t, c.want, s.read(loading(c.properties, "")))
		})
	}
}

func TestPagingThatIsNeverFound(t *testing.T) {
	const nested = `"pages": "cursor", "next": "paging.next.after"`
	runPagingCases(t, map[string]pagingCase{
		"a misspelt key":    {`"pages": "cursor", "next": "ofset"`, []string{page(`"offset": "a"`, one)}, "error: next to offset"},
		"a misspelt header": {`"pages": "cursor", "next_header": "X-Cnt"`, []string{"X-Cont: a\n\n[" + one + "]"}, "error: X-Cont"},
		"on an empty page":  {`"pages": "link"`, []string{page(`"continue": "a"`)}, "error: next to continue"},
		"no parent":         {nested, []string{page("", one)}, "error: next_optional"},
		"as the user says":  {nested + `, "next_optional": true`, []string{page("", one)}, "1"},
		"a null parent":     {nested, []string{page(`"paging": null`, one)}, "1"},
		"an empty parent":   {nested, []string{page(`"paging": {}`, one)}, "1"},
		"found before":      {nested, []string{page(`"paging": {"next": {"after": "a"}}`, one), page("", two)}, "1 2"},
		"ignored":           {nested + `, "ignore_signs": "paging.next.after"`, []string{page("", one)}, "error: leads to the next page"},
		"named as its parameter": {`"pages": "cursor", "page_parameter": "offset"`,
			[]string{page(`"offset": "a"`, one), page("", two)}, "1 2"},
		"a uri": {`"pages": "next_url"`, []string{page(`"next_page": {"uri": "/n"}`, one), page(`"next_page": null`, two)}, "1 2"},
	})
}

func TestOnlyAnEmptyPageEndsThePages(t *testing.T) {
	const byNumber, byCursor = `"pages": "offset"`, `"pages": "cursor"`
	first, promising := page(`"code": 1`, one), page(`"has_more": true, "next": "a"`, one)
	runPagingCases(t, map[string]pagingCase{
		"an HTTP code":      {`"records": "data"`, []string{`{"code": 500, "data": null}`}, "error: code is 500"},
		"a status word":     {`"records": "data"`, []string{page(`"status": "OVER_QUERY_LIMIT"`)}, "error: reports an error"},
		"a code of its own": {byNumber, []string{first, page(`"code": 7`)}, "error: code is 7"},
		"a new message":     {byNumber, []string{first, page(`"code": 1, "msg": "wait"`)}, "error: add msg to ignore_signs"},
		"an ignored one":    {byNumber + `, "ignore_signs": "msg"`, []string{first, page(`"code": 1, "msg": "wait"`)}, "1"},
		"a plain end":       {byNumber, []string{first, page(`"code": 1, "msg": "No more records."`)}, "1"},
		"a null list":       {byNumber, []string{first, `{"code": 1, "data": null}`}, "1"},
		"null":              {byNumber, []string{first, "null"}, "error: records_optional"},
		"an empty object":   {byNumber, []string{first, "{}"}, "error: records_optional"},
		"as the user says":  {byNumber + `, "records_optional": true`, []string{first, "{}"}, "1"},
		"after an array":    {byNumber, []string{"[" + one + "]", page("")}, "error: the page before was an array"},
		"null for []":       {byNumber, []string{"[" + one + "]", "null"}, "1"},
		"204":               {byNumber, []string{first, "204\n\n"}, "1"},
		"a promised list":   {byCursor, []string{promising, `{"data": null}`}, "error: has_more is true"},
		"a promised body":   {byCursor, []string{promising, "204\n\n"}, "error: has_more is true"},
		"an empty list":     {byCursor, []string{promising, page("")}, "1"},
		"another root": {byNumber + `, "records": "item"`, []string{asXML + "<items><item><id>1</id></item></items>", asXML + "<busy/>"},
			"error: <busy>"},
	})
}

func TestARecordThatComesTwice(t *testing.T) {
	const byNumber, edited = `"pages": "offset"`, `{"id": 1, "v": 2}`
	pushed := func(key string) []string {
		record := func(n string) string { return `{"` + key + `": ` + n + `}` }
		return []string{page("", record("1"), record("2")), page("", record("2"), record("3")), page("")}
	}
	runPagingCases(t, map[string]pagingCase{
		"under Id":      {byNumber, pushed("Id"), "1 2 3"},
		"under _id":     {byNumber, pushed("_id"), "1 2 3"},
		"under a key":   {byNumber + `, "key": ["order_no"], "tidy_names": true`, pushed("Order No"), "1 2 3"},
		"a renamed key": {byNumber + `, "key": ["n"], "rename": [{"from": "k", "to": "n"}]`, pushed("k"), "1 2 3"},
		"a wrong key":   {byNumber + `, "key": ["n"]`, pushed("k"), "error: key"},
		"in CSV":        {byNumber, []string{asCSV + "id\n1\n2\n", asCSV + "id\n2\n3\n", asCSV + "id\n"}, "1 2 3"},
		"in XML": {byNumber + `, "records": "r"`,
			[]string{asXML + `<l><r id="1"/><r id="2"/></l>`, asXML + `<l><r id="2"/><r id="3"/></l>`, asXML + "<l/>"}, "1 2 3"},
		"fills no total": {`"pages": "next_url"`, []string{page(`"total": 3, "next": "/n"`, one, two), page(`"total": 3`, edited)},
			"error: 3 records, and 2 came"},
		"has moved": {byNumber, []string{page("", one, two), page("", three, edited), page("")}, "error: have come twice"},
		"at a risk": {byNumber + `, "check_total": false`, []string{page("", one, two), page("", three, one), page("")}, "1 2 3 1"},
		"is no key": {byNumber, []string{page("", one, one, two), page("", three, one), page("")}, "1 1 2 3 1"},
	})
}

func TestAReplyThatCannotBeTheListStopsTheRun(t *testing.T) {
	const overlapping = `[{"n": 2}, {"n": 3}]`
	runPagingCases(t, map[string]pagingCase{
		"a notice":            {``, []string{`{"Note": "Slow down"}`}, "error: add Note to ignore_signs"},
		"an error in a list":  {``, []string{`[{"message": "Expired", "errorCode": "X"}]`}, "error: errorCode is"},
		"a note that is data": {`"ignore_signs": ["note"]`, []string{`[{"note": 7}]`}, "7"},
		"a note among data":   {``, []string{`[{"id": 1, "note": 7}]`}, "1,7"},
		"no place for a next": {`"pages": "cursor"`, []string{`[{"id": 1}]`}, "error: set next_key or next_header"},
		"a bare last page":    {`"pages": "cursor", "next_optional": true`, []string{`[{"id": 1}]`}, "1"},
		"offsets from 1":      {`"pages": "offset"`, []string{`[{"n": 1}, {"n": 2}]`, overlapping, `[]`}, "error: set first_page"},
	})
}
