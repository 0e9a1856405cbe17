// Package fakeapi is a web API on loopback, which gives a list of records by every kind of paging and in every format.
package fakeapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Record has each value as JSON.
type Record map[string]string

// API says what a Server gives. It takes the parameters that Read API sends by default.
type API struct {
	// Count and Record give the list. Record is asked for each one's place, from 0.
	Count  int
	Record func(i int) Record

	Pages    string // as Read API's property
	Format   string // json if empty, or jsonl, csv or xml
	PageSize int    // the most that it gives, whatever is asked for
	HasTotal bool
}

// List returns an API with these records, on one page.
func List(records ...Record) API {
	return API{Count: len(records), Record: func(i int) Record { return records[i] }}
}

// firstCursor is beyond what a float64 holds exactly.
const firstCursor = 1<<60 + 1

func (a API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	number := func(name string, usual int) int {
		value, err := strconv.Atoi(query.Get(name))
		if err != nil {
			return usual
		}
		return value
	}

	size := min(cmp.Or(a.PageSize, a.Count), number("limit", number("per_page", a.Count)))
	start := number("offset", 0) + max(0, number("page", 1)-1)*size + number("cursor", firstCursor) - firstCursor
	start = min(start, a.Count)
	end := min(start+size, a.Count)

	envelope := Record{}
	if a.HasTotal {
		w.Header().Set("X-Total-Count", strconv.Itoa(a.Count))
	}
	if end < a.Count {
		a.pointToNext(w.Header(), envelope, *r.URL, end)
	}

	records := make([]Record, 0, end-start)
	for i := start; i < end; i++ {
		records = append(records, a.Record(i))
	}
	a.write(w, envelope, records)
}

func (a API) pointToNext(header http.Header, envelope Record, address url.URL, next int) {
	query := address.Query()
	query.Set("offset", strconv.Itoa(next))
	address.RawQuery = query.Encode()
	switch a.Pages {
	case "link":
		header.Set("Link", fmt.Sprintf(`</first>; rel="first", <%s>; rel="next"`, &address))
	case "next_url":
		envelope["next"] = strconv.Quote(address.String())
		header.Set("X-Next", address.String())
	case "cursor":
		envelope["next_cursor"] = strconv.Itoa(firstCursor + next)
		header.Set("X-Next", envelope["next_cursor"])
	}
}

func (a API) write(w http.ResponseWriter, envelope Record, records []Record) {
	var items []string
	switch a.Format {
	case "csv":
		w.Header().Set("Content-Type", "text/csv")
		if a.Count > 0 {
			fmt.Fprint(w, strings.Join(a.Record(0).keys(), ","), "\r\n")
		}
		for _, record := range records {
			fmt.Fprint(w, record.csv(), "\r\n")
		}
	case "jsonl":
		w.Header().Set("Content-Type", "application/x-ndjson")
		for _, record := range records {
			fmt.Fprintln(w, record.json(" "))
		}
	case "xml":
		w.Header().Set("Content-Type", "application/xml")
		for _, record := range records {
			items = append(items, "<item>"+record.xml()+"</item>")
		}
		fmt.Fprintf(w, `<response xmlns="urn:test">%s<items>%s</items></response>`, envelope.xml(), strings.Join(items, ""))
	default:
		w.Header().Set("Content-Type", "application/json")
		for _, record := range records {
			items = append(items, record.json("\n  "))
		}
		envelope["items"] = "[" + strings.Join(items, ",") + "]"
		fmt.Fprint(w, envelope.json("\n"))
	}
}

func (r Record) keys() []string { return slices.Sorted(maps.Keys(r)) }

func (r Record) join(separator string, spell func(key, text string) string) string {
	var parts []string
	for _, key := range r.keys() {
		text := r[key]
		if strings.HasPrefix(text, `"`) {
			_ = json.Unmarshal([]byte(r[key]), &text) // a test has written it
		}
		parts = append(parts, spell(key, text))
	}
	return strings.Join(parts, separator)
}

func (r Record) json(space string) string {
	return "{" + r.join(","+space, func(key, _ string) string { return strconv.Quote(key) + ": " + r[key] }) + "}"
}

func (r Record) csv() string {
	return r.join(",", func(key, text string) string {
		if text == r[key] {
			return text
		}
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	})
}

func (r Record) xml() string {
	return r.join("", func(key, text string) string { return fmt.Sprintf("<%s>%s</%[1]s>", key, html.EscapeString(text)) })
}

// Server keeps the requests that it gets.
type Server struct {
	URL string

	mu       sync.Mutex
	handler  http.Handler
	requests []string
}

// Start starts a server that ends with the test.
func Start(t testing.TB, handler http.Handler) *Server {
	s := &Server{handler: handler}
	running := httptest.NewServer(s)
	t.Cleanup(running.Close)
	s.URL = running.URL
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.RequestURI)
	handler := s.handler
	s.mu.Unlock()
	handler.ServeHTTP(w, r)
}

// Serve changes what the server gives.
func (s *Server) Serve(handler http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// TakeRequests returns the path and query of each request since it was last called.
func (s *Server) TakeRequests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}

// Cut sends the first half of a handler's reply, and breaks the connection.
func Cut(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	whole := httptest.NewRecorder()
	handler.ServeHTTP(whole, r)
	maps.Copy(w.Header(), whole.Header())
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2]) // the client may have gone
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}
