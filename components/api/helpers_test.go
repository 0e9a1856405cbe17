package api_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakeapi"
	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testseed"
)

// site is a folder whose connection "api" leads to a server, and never waits to try again.
type site struct {
	*scripttest.Folder
	*fakeapi.Server
	t *testing.T
}

func newSite(t *testing.T, handler http.Handler) site {
	s := site{Folder: scripttest.New(t), Server: fakeapi.Start(t, handler), t: t}
	s.Connections["api"] = s.URL + "/v1?max_wait=0&retries=2"
	return s
}

func members(list string) string {
	if list == "" {
		return ""
	}
	return ", " + list
}

// loading returns a script that loads the API's items into the table t, with more properties for each node.
func loading(read, load string) string {
	return `{"name": "Nightly", "nodes": [
		{"id": "read", "type": "http.read", "properties": {"connection": "api", "path": "items"` + members(read) + `}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true` + members(load) + `}}],
		"links": [{"from": "read", "to": "load"}]}`
}

// read returns all the rows of the node "read", with commas between values and spaces between rows, or an error.
func (s site) read(document string) string {
	preview, err := s.Engine().Preview(s.t.Context(), s.Parse(document), "read", engine.PreviewOptions{Whole: true})
	if err != nil {
		return "error: " + err.Error()
	}

	var rows []string
	for _, row := range scripttest.Texts(preview.Rows) {
		rows = append(rows, strings.Join(row, ","))
	}
	for _, reject := range preview.Rejects {
		rows = append(rows, "rejected:"+reject.Code)
	}
	return strings.Join(rows, " ")
}

// replies gives its texts in turn, and then the last again. A text may start with a status or with headers, and then a blank line.
func replies(texts ...string) http.Handler {
	next := make(chan string, len(texts))
	for _, text := range texts {
		next <- text
	}

	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		text := texts[len(texts)-1]
		select {
		case text = <-next:
		default:
		}

		status := http.StatusOK
		w.Header().Set("Content-Type", "application/json")
		if head, body, hasHead := strings.Cut(text, "\n\n"); hasHead {
			text = body
			for line := range strings.SplitSeq(head, "\n") {
				if name, value, isHeader := strings.Cut(line, ": "); isHeader {
					w.Header().Set(name, value)
				} else {
					status, _ = strconv.Atoi(line)
				}
			}
		}
		w.WriteHeader(status)
		fmt.Fprint(w, text)
	})
}

// numbered gives the ids from 1, two to a page.
func numbered(count int, pages string) fakeapi.API {
	record := func(i int) fakeapi.Record { return fakeapi.Record{"id": strconv.Itoa(i + 1)} }
	return fakeapi.API{Count: count, Record: record, Pages: pages, PageSize: 2}
}
