package api

import (
	"encoding/xml"
	"net/url"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr/template"
	"stevedore/internal/formats/jsonl"
)

// textTemplate is a property's text, with the values of its variables and the places of its ${row.column} references.
type textTemplate []templatePart

type templatePart struct {
	template.Part
	variable record.Value
	column   int // in the input; -1 for a variable
}

// parseTemplate takes a nil input if no rows are linked.
func parseTemplate(node components.Node, text string, input record.Schema) (textTemplate, error) {
	parts, err := template.Parse(text)
	if err != nil {
		return nil, err
	}

	parsed := make(textTemplate, len(parts))
	for i, part := range parts {
		parsed[i] = templatePart{Part: part, column: -1}
		column, isOfRow := part.RowColumn()
		switch {
		case isOfRow && input != nil:
			parsed[i].column, err = components.FindColumn(input, column)
		case part.Name != "":
			parsed[i].variable, err = node.Variable(part.Name)
			builtinapi.Of(node).NoteSent(parsed[i].variable.Text)
		}
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// batchRow is one row of a batch. The zero value stands for none.
type batchRow struct {
	batch *record.Batch
	index int
}

// reference is a value on its way into a text.
type reference struct {
	record.Value
	isOfRow bool
	before  string // the text so far
}

// escaper spells a value so that it stays one value where it stands.
type escaper func(reference) (string, error)

// valueError is a value of the input row that cannot go into a request.
type valueError struct {
	error
	column string
}

func (e *valueError) Unwrap() error { return e.error }

func (t textTemplate) expand(row batchRow, escape escaper) (string, error) {
	var out strings.Builder
	for _, part := range t {
		if part.Name == "" {
			out.WriteString(part.Text)
			continue
		}

		value := reference{Value: part.variable, isOfRow: part.column >= 0, before: out.String()}
		if value.isOfRow {
			value.Value = row.batch.Columns[part.column].Value(row.index)
		}
		if part.Style == template.AsRaw {
			out.WriteString(value.Text)
			continue
		}

		escaped, err := escape(value)
		if err != nil && value.isOfRow {
			return "", &valueError{error: err, column: row.batch.Schema[part.column].Name}
		}
		if err != nil {
			return "", errcode.InvalidVariable.Errorf("${%s} %w", part.Name, err)
		}
		out.WriteString(escaped)
	}
	return out.String(), nil
}

// An empty value would ask for the whole list in place of one record.
var errNoValue = errcode.NoRecordFound.Errorf("has no value, so no request is made for the row")

func asParameter(value reference) (string, error) {
	if value.isOfRow && value.Text == "" {
		return "", errNoValue
	}
	return value.Text, nil
}

func inHeader(value reference) (string, error) {
	if strings.ContainsFunc(value.Text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return "", errcode.InvalidValue.Errorf("has a line break or another control character, which a header cannot hold")
	}
	return asParameter(value)
}

func inPath(value reference) (string, error) {
	text, err := asParameter(value)
	switch {
	case err != nil:
		return "", err
	case strings.Contains(value.before, "?"):
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), nil
	case !value.isOfRow: // a variable may stand for several parts of the path
		return (&url.URL{Path: text}).EscapedPath(), nil
	case text == ".", text == "..":
		return "", errcode.InvalidValue.Errorf("would be taken for a step in the path, and not for a name")
	}
	return url.PathEscape(text), nil
}

// inJSON gives a whole JSON value, unless the reference stands within quotes.
func inJSON(value reference) (string, error) {
	quoted := string(jsonl.AppendString(nil, []byte(value.Text)))
	kind := value.Type.Kind
	switch {
	case isInString(value.before):
		return quoted[1 : len(quoted)-1], nil
	case value.Null:
		return "null", nil
	case kind.IsNumeric(), kind == record.Boolean, kind == record.JSON:
		return value.Text, nil
	}
	return quoted, nil
}

func isInString(json string) (inString bool) {
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	return inString
}

func inForm(value reference) (string, error) { return url.QueryEscape(value.Text), nil }

func inXML(value reference) (string, error) {
	var out strings.Builder
	err := xml.EscapeText(&out, []byte(value.Text))
	if strings.Count(out.String(), "\uFFFD") > strings.Count(value.Text, "\uFFFD") {
		return "", errcode.InvalidValue.Errorf("has a character that XML forbids")
	}
	return out.String(), err
}

func asItIs(value reference) (string, error) { return value.Text, nil }
