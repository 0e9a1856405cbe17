package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/jsonl"
)

// requestTemplate makes the first request of a listing.
type requestTemplate struct {
	options        *options
	path, body     textTemplate
	query, headers []textTemplate // of the items' values
}

// newRequestTemplate takes a nil input if no rows are linked.
func newRequestTemplate(node components.Node, o *options, input record.Schema) (t *requestTemplate, err error) {
	t = &requestTemplate{options: o}
	t.path, err = parseTemplate(node, o.Path, input)
	if err != nil {
		return nil, components.ErrorIn("path", err)
	}

	t.body, err = parseTemplate(node, o.Body, input)
	if err != nil {
		return nil, components.ErrorIn("body", err)
	}

	t.query, err = parseValues(node, "query", o.Query, input)
	if err != nil {
		return nil, err
	}

	t.headers, err = parseValues(node, "headers", o.Headers, input)
	return t, err
}

func parseValues(node components.Node, property string, items []pair, input record.Schema) (values []textTemplate, err error) {
	values = make([]textTemplate, len(items))
	for i, item := range items {
		values[i], err = parseTemplate(node, item.Value, input)
		if err != nil {
			return nil, components.ErrorInItem(property, i+1, err)
		}
	}
	return values, nil
}

// usesColumn tells whether a request depends on a column of the input.
func (t *requestTemplate) usesColumn(column int) bool {
	all := append([]textTemplate{t.path, t.body}, t.query...)
	for _, text := range append(all, t.headers...) {
		for _, part := range text {
			if part.column == column {
				return true
			}
		}
	}
	return false
}

var acceptHeaders = map[string]string{
	auto: "application/json, */*;q=0.5", formats.JSON: "application/json", formats.JSONLines: "application/x-ndjson, */*;q=0.5",
	formats.CSV: "text/csv, */*;q=0.5", formats.XML: "application/xml, text/xml, */*;q=0.5",
}

func (t *requestTemplate) build(row batchRow) (r request, err error) {
	o := t.options
	r.HTTPRequest = connectors.HTTPRequest{Method: o.Method, Query: url.Values{}, Header: http.Header{}, Repeatable: o.isRepeatable()}
	r.Path, err = t.path.expand(row, inPath)
	if err != nil {
		return r, err
	}

	for i, item := range o.Query {
		value, err := t.query[i].expand(row, asParameter)
		if err != nil {
			return r, err
		}
		r.Query.Add(item.Name, value)
	}

	for i, item := range o.Headers {
		value, err := t.headers[i].expand(row, inHeader)
		if err != nil {
			return r, err
		}
		r.Header.Add(item.Name, value)
	}

	if r.Header.Get("Accept") == "" {
		r.Header.Set("Accept", acceptHeaders[o.Format])
	}
	r.Header.Del("Accept-Encoding") // with one of the user's own, net/http would not unpack the reply
	return r, t.addBody(&r, row)
}

func (t *requestTemplate) addBody(r *request, row batchRow) error {
	if len(t.body) == 0 {
		return nil
	}

	contentType := cmp.Or(r.Header.Get("Content-Type"), "application/json")
	r.Header.Set("Content-Type", contentType)
	escape := asItIs
	switch {
	case strings.Contains(contentType, "json"):
		escape = inJSON
		r.parametersIn = jsonBody
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		escape = inForm
		r.parametersIn = formBody
	case strings.Contains(contentType, "xml"):
		escape = inXML
	}

	body, err := t.body.expand(row, escape)
	if err != nil {
		return err
	}

	r.Body = []byte(body)
	if r.parametersIn == jsonBody && !json.Valid(r.Body) {
		return components.InvalidPropertyf("body", "is not valid JSON; correct it, or give its Content-Type in headers")
	}
	if t.options.ParametersIn == inQuery {
		r.parametersIn = queryString
	}
	return nil
}

// parameterPlace is where the parameters of paging and of the watermark go.
type parameterPlace uint8

const (
	queryString parameterPlace = iota
	jsonBody
	formBody
)

// request is an HTTP request to which parameters can be added.
type request struct {
	connectors.HTTPRequest
	parametersIn parameterPlace
}

// parameter is a value to send.
type parameter struct {
	text     string
	isNumber bool // so it has no quotes in JSON
}

func numberParameter(n int64) parameter { return parameter{text: fmt.Sprint(n), isNumber: true} }

// with returns a copy in which a parameter has a value.
func (r request) with(name string, value parameter) (_ request, err error) {
	switch r.parametersIn {
	case queryString:
		r.Query = maps.Clone(r.Query)
		r.Query.Set(name, value.text)
	case formBody:
		var form url.Values
		form, err = url.ParseQuery(string(r.Body))
		form.Set(name, value.text)
		r.Body = []byte(form.Encode())
	case jsonBody:
		encoded := []byte(value.text)
		if !value.isNumber {
			encoded = jsonl.AppendString(nil, encoded)
		}
		r.Body, err = withMember(r.Body, strings.Split(name, "."), encoded)
	}

	if err != nil {
		return r, components.InvalidPropertyf("body", "has no place for the parameter %s; correct it, or set parameters_in to query", name)
	}
	return r, nil
}

// withMember sets a member of a JSON object. The other values stay as text, so that numbers keep their digits.
func withMember(object json.RawMessage, path []string, value json.RawMessage) (_ json.RawMessage, err error) {
	if len(path) == 0 {
		return value, nil
	}

	members := map[string]json.RawMessage{}
	if object != nil && string(object) != "null" {
		if err := json.Unmarshal(object, &members); err != nil {
			return nil, err
		}
	}

	members[path[0]], err = withMember(members[path[0]], path[1:], value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(members)
}

// valueOf returns the value that a parameter has, or nothing.
func (r request) valueOf(name string) string {
	switch r.parametersIn {
	case formBody:
		form, _ := url.ParseQuery(string(r.Body)) // a bad part has no value
		return form.Get(name)
	case jsonBody:
		return strings.Trim(string(memberOf(r.Body, strings.Split(name, ".")...)), `"`)
	case queryString:
	}
	return r.Query.Get(name)
}

// hasValue tells whether a parameter that says where to start, such as an offset, has a value.
func (r request) hasValue(text string) (found bool) {
	look := func(name, value string) { found = found || value == text && pointerWord.MatchString(wordsOf(name)) }
	_, inPath, _ := strings.Cut(r.Path, "?")
	for _, encoded := range []string{inPath, r.Query.Encode(), string(r.Body)} {
		query, _ := url.ParseQuery(encoded) // a body may be no form
		for name := range query {
			look(name, query.Get(name))
		}
	}

	_ = jsonl.EachValue(r.Body, func(name, value []byte) { look(string(name), string(value)) }) // or no JSON
	return found
}

// String is what the request asks for, without its headers.
func (r request) String() string {
	if r.URL != nil {
		return r.URL.String() + " " + string(r.Body)
	}
	return strings.TrimSpace(strings.TrimSuffix(r.Path+"?"+r.Query.Encode(), "?") + " " + string(r.Body))
}
