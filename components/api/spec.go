package api

import (
	"encoding/json"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/expr/template"
	"stevedore/internal/formats"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

func readSpec() components.Spec {
	return components.Spec{
		Type: "http.read", Title: "Read API", Summary: "Rows from a web API, page by page", Icon: "api",
		Category: components.Sources, Role: components.Source, Caption: "path",
		Help: "Reads JSON, JSON Lines, CSV or XML over HTTP, with the same types and rejects as Read file. " +
			"With rows linked to `in`, it makes a request for each, and adds the reply's columns to the row.",
		Keywords: []string{"http", "https", "rest", "web service", "json", "graphql", "odata", "url", "enrich", "rest client", "trest"},
		Inputs:   []components.Port{{Name: script.In, Label: "Once for each", Optional: true}},
		Outputs:  []components.Port{{Name: script.Out, Label: "Rows"}},
		Properties: slices.Concat(
			requestProperties(),
			inGroup("Pages", pagingProperties()),
			inGroup("Reply", replyProperties()),
			inGroup("Only new records", watermarkProperties()),
			inGroup("For each input row", rowProperties()),
			valueProperties(),
			inGroup("Advanced", advancedProperties()),
		),
		New:        func() components.Step { return &reader{} },
		NewForRows: func() components.Step { return &rowReader{} },
	}
}

func requestProperties() []components.Property {
	columns := fileProperty("columns")
	columns.Help = "Correct a proposed type here. With input rows, list the reply's columns to add; if none is listed, it is added whole."
	columns.Fields = append(slices.Clip(columns.Fields), components.Property{
		Name: "optional", Label: "Optional", Kind: components.Boolean, Help: "With input rows: it may be missing from every reply.",
	})

	return []components.Property{
		{
			Name: "connection", Label: "Connection", Kind: components.Connection, Needs: connectors.HTTPRequests,
			Required: true, Variables: true, Help: "The API's base URL and login.",
		},
		templated(text("path", "Path", "What follows the connection's URL, such as orders. With input rows: customers/${row.id}.")),
		pairs("query", "Query parameters", "Values are escaped for you.", "Such as status."),
		choice("method", "Method", "Some searches, and GraphQL, need POST.", "GET", "GET", "POST", "POST"),
		when("method", []string{"POST"}, multiline(templated(text("body", "Body",
			"JSON, unless a Content-Type header says otherwise. Variables and ${row.id} are escaped for you.")))),
		when("method", []string{"POST"}, flag("read_only", "The POST only reads", "false",
			"Otherwise it is never sent twice, nor in a preview or a rehearsal.")),
		columns,
	}
}

func pagingProperties() []components.Property {
	paged := []string{byLink, byNextURL, byCursor, byPage, byOffset}
	return []components.Property{
		choice("pages", "Next page", "A reply that plainly has further pages stops the run, if they are not read.",
			onePage, "There is only one", byLink, "In the Link header", byNextURL, "A URL in the reply",
			byCursor, "By a cursor", byPage, "By page number", byOffset, "By offset"),
		when("pages", []string{byNextURL, byCursor}, text("next", "Place in the reply",
			"Where the URL or cursor is, such as meta.next_cursor. If empty, it is found.")),
		when("pages", []string{byNextURL, byCursor}, text("next_header", "Or a header", "The header that has the URL or cursor.")),
		when("pages", []string{byCursor}, text("next_key", "Or the last record's key",
			"JSON: the key, such as id, whose value in a page's last record is the cursor.")),
		when("pages", []string{byCursor, byPage, byOffset}, text("page_parameter", "Parameter",
			"It takes the cursor, page number or offset. If empty: cursor, page or offset.")),
		when("pages", []string{byPage, byOffset}, number("first_page", "First number", "", 0,
			"If empty: 1 for pages, and 0 for offsets.")),
		when("pages", paged, number("page_size", "Page size", "", 1, "If empty, the server chooses. It may give fewer in any case.")),
		when("pages", paged, text("size_parameter", "Page size's parameter", "If empty: per_page for Link and page numbers, else limit.")),
	}
}

func replyProperties() []components.Property {
	return []components.Property{
		text("records", "Records", "JSON: the array or object that holds the rows, such as data.items. XML: the element that is a row. "+
			"A dot is the top level. If empty, it is found."),
		choice("format", "Format", "A web page is never taken for data.", auto, "By the reply's Content-Type",
			formats.JSON, "JSON", formats.JSONLines, "JSON Lines", formats.CSV, "Delimited text (CSV)", formats.XML, "XML"),
		{
			Name: "key", Label: "Key", Kind: components.Names, Variables: true,
			Help: "The columns that identify a record, such as id. They show one that comes twice, and tell a changed one from a new one.",
		},
		fileProperty("flatten"),
		when("format", []string{formats.XML}, fileProperty("lists")),
		when("format", []string{formats.CSV}, fileProperty("delimiter")),
		when("format", []string{formats.CSV}, fileProperty("header")),
		when("format", []string{formats.CSV}, number("skip_lines", "Lines above the header", "0", 0, "CSV: on each page.")),
		when("format", []string{formats.CSV}, fileProperty("extra_rows")),
	}
}

func watermarkProperties() []components.Property {
	dependent := []components.Property{
		text("watermark_parameter", "Parameter", "It asks for the records from a value on, such as updated_since. "+
			"If empty, all are fetched, and the old ones left out."),
		text("watermark_text", "Parameter's text", "For a filter such as modified ge {value}. If empty, it is the value alone."),
		choice("watermark_format", "Times are sent as", "A time with a zone is sent in UTC.",
			auto, "ISO, or the column's unix format", isoTime, "2026-01-31T10:00:00Z", sqlTime, "2026-01-31 10:00:00",
			dateOnly, "2026-01-31", unixSeconds, "Unix seconds", unixMilliseconds, "Unix milliseconds"),
		number("look_back_minutes", "Look back, in minutes", "120", 0, "For a time: how late a record may appear. None is loaded twice."),
		number("look_back_rows", "Look back, in records", "100", 0, "The same for a number, such as an id."),
		flag("take_changed_rows", "Load changed records again", "false",
			"For a record within the margin that changes and keeps its value. An upsert always takes it."),
		choice("on_change", "If the request changes", "For a run that cannot tell which records a target has had.",
			watermark.Stop, "Stop the run", watermark.SameMark, "Go on from the same mark", watermark.NewMark, "Keep a mark for each"),
		choice("after_failure", "New records of a failed run", "For a file or a work table that a later step has yet to use.",
			watermark.Auto, "Decide from the script", watermark.ReadAgain, "Read them again", watermark.GoOn, "Go on without them"),
	}
	for i := range dependent {
		dependent[i].Applies = func(properties map[string]json.RawMessage) bool { return len(properties["watermark"]) > len(`""`) }
	}

	column := text("watermark", "Watermark", "A column of times or numbers that grows with each change. Each run gives only new records.")
	column.Applies = func(properties map[string]json.RawMessage) bool { return !usesRow(properties) }
	return append([]components.Property{column}, dependent...)
}

// usesRow tells a node that is meant to have input rows, since a form cannot see its links.
func usesRow(properties map[string]json.RawMessage) bool {
	hasReference := func(name string) bool { return strings.Contains(string(properties[name]), "${"+template.RowPrefix) }
	return slices.ContainsFunc([]string{"path", "query", "body", "headers"}, hasReference)
}

func rowProperties() []components.Property {
	properties := []components.Property{
		choice("no_match", "If there is no record", "For a 404, an empty list, or a NULL in the path or query.",
			rejectRow, "Reject the row", fillNulls, "Add NULLs", dropRow, "Leave the row out"),
		choice("on_failure", "If the request fails", "A refused login, or a server that fails for five rows running, stops the run.",
			rejectRow, "Reject the row", fillNulls, "Add NULLs", stopRun, "Stop the run"),
	}
	for i := range properties {
		properties[i].Applies = usesRow
	}
	return properties
}

func valueProperties() (properties []components.Property) {
	for _, name := range valueOptions {
		properties = append(properties, fileProperty(name))
	}
	return properties
}

func advancedProperties() []components.Property {
	return []components.Property{
		pairs("headers", "Headers", "A login belongs in the connection.", "Such as Accept."),
		when("method", []string{"POST"}, choice("parameters_in", "Paging parameters go in",
			"The watermark's too. In JSON, a name may be a path, such as variables.after.",
			auto, "A JSON or form body, else the query", inQuery, "The query")),
		number("max_pages", "Read only so many pages", "", 1, "The rest are left out on purpose."),
		number("end_status", "Status past the last page", "", 400, "Such as 404, for an API that gives no empty page."),
		flag("check_total", "Check the reply's total", "true",
			"Stops the run if fewer records come than the API says it has, or if they move between numbered pages."),
		{
			Name: "ignore_signs", Label: "Ignore these signs", Kind: components.Names, Variables: true,
			Help: "Keys, such as meta.token, and headers that only look like a sign of more pages or of an error.",
		},
		when("pages", []string{byNextURL, byCursor}, flag("next_optional", "Next may be missing", "false",
			"For an API whose last page leaves out the whole object that holds the URL or cursor.")),
		flag("records_optional", "Records may be missing", "false", "JSON: for an API that leaves the array out when it is empty."),
		flag("allow_unframed", "Allow a reply of no stated length", "false",
			"CSV and JSON Lines: without Content-Length or chunks, a reply that is cut cannot be told from a whole one."),
		text("encoding", "Encoding", "Such as windows-1252. If empty, it is the reply's own, or UTF-8."),
		fileProperty("missing_keys"),
	}
}

func text(name, label, help string) components.Property {
	return components.Property{Name: name, Label: label, Kind: components.Text, Variables: true, Help: help}
}

func flag(name, label, initial, help string) components.Property {
	return components.Property{Name: name, Label: label, Kind: components.Boolean, Variables: true, Default: initial, Help: help}
}

func number(name, label, initial string, least int, help string) components.Property {
	p := text(name, label, help)
	p.Kind = components.Integer
	p.Default = initial
	p.Min = least
	return p
}

// choice takes each value and then its label. The first is the default.
func choice(name, label, help string, valuesAndLabels ...string) components.Property {
	p := text(name, label, help)
	p.Kind = components.Choice
	p.Default = valuesAndLabels[0]
	p.ChoiceLabels = map[string]string{}
	for pair := range slices.Chunk(valuesAndLabels, 2) {
		p.Choices = append(p.Choices, pair[0])
		p.ChoiceLabels[pair[0]] = pair[1]
	}
	return p
}

func pairs(name, label, help, nameHelp string) components.Property {
	itemName := text("name", "Name", nameHelp)
	itemName.Required = true
	value := templated(text("value", "Value", "It may hold variables and ${row.id}."))
	return components.Property{Name: name, Label: label, Kind: components.List, Help: help, Fields: []components.Property{itemName, value}}
}

// templated has the step put in the property's variables, since each place has its own escapes.
func templated(p components.Property) components.Property {
	p.RowValues = true
	return p
}

// when makes a property apply if another has one of some values, or depends on a variable.
func when(other string, values []string, p components.Property) components.Property {
	p.Applies = func(properties map[string]json.RawMessage) bool {
		written := strings.Trim(string(properties[other]), `"`)
		isWritten := func(value string) bool { return strings.EqualFold(value, written) }
		return strings.Contains(written, "{") || slices.ContainsFunc(values, isWritten)
	}
	return p
}

func inGroup(group string, properties []components.Property) []components.Property {
	for i := range properties {
		properties[i].Group = group
	}
	return properties
}

func multiline(p components.Property) components.Property {
	p.Multiline = true
	return p
}
