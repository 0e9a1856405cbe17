package formats

import (
	"encoding/xml"

	"stevedore/connectors/record"
)

// SchemaXML returns a schema as a table of one row, with a column for each field.
func SchemaXML(schema record.Schema) string {
	type column struct {
		Name string `xml:"name,attr"`
		Type string `xml:"type,attr"`
	}
	var table struct {
		XMLName xml.Name `xml:"table"`
		Columns []column `xml:"row>column"`
	}
	for _, field := range schema {
		table.Columns = append(table.Columns, column{field.Name, field.Type.String()})
	}

	text, _ := xml.MarshalIndent(table, "", "  ") // it holds only strings
	return xml.Header + string(text) + "\n"
}
