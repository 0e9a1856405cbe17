package script

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Source is a data source: a folder on this machine or in a store, or a database, with the schemas of what it holds.
type Source struct {
	Name string `json:"name"`
	// Location is the folder, which may be a URL. For a database, it is the schema that holds the tables, if not the default.
	Location string `json:"location,omitempty"`
	// Connection is the database, or the store of a folder.
	Connection string       `json:"connection,omitempty"`
	Schemas    []DataSchema `json:"schemas"`
}

// DataSchema is one kind of record in a Source. It has either Files or a Table.
type DataSchema struct {
	Name      string        `json:"name"`
	Files     string        `json:"files,omitempty"` // a name in the location, with * and ?
	Table     string        `json:"table,omitempty"`
	Strategy  string        `json:"strategy,omitempty"`  // Full if empty
	Watermark string        `json:"watermark,omitempty"` // the column that the Watermark strategy goes by
	Key       []string      `json:"key,omitempty"`
	Fields    []SourceField `json:"fields"`
	// Options are further properties of Read file, or of Read table.
	Options map[string]json.RawMessage `json:"options,omitempty"`
}

// SourceField is one field of a DataSchema.
type SourceField struct {
	Name     string      `json:"name"`
	Type     record.Type `json:"type"`
	Required bool        `json:"required,omitempty"`
}

// The extraction strategies.
const (
	Full          = "full"
	FileTimestamp = "file_timestamp"
	FileList      = "file_list"
	Watermark     = "watermark"
)

// Strategies returns the extraction strategies that the schema can have.
func (d DataSchema) Strategies() []string {
	if d.Table != "" {
		return []string{Full, Watermark}
	}
	return []string{Full, FileTimestamp, FileList}
}

// TracksFiles tells whether the strategy can skip old files.
func (d DataSchema) TracksFiles() bool { return d.Strategy == FileTimestamp || d.Strategy == FileList }

// Columns returns the fields' names and types.
func (d DataSchema) Columns() record.Schema {
	schema := make(record.Schema, len(d.Fields))
	for i, field := range d.Fields {
		schema[i] = record.Field{Name: field.Name, Type: field.Type}
	}
	return schema
}

// Schema returns the data schema of this name, or nil.
func (s *Source) Schema(name string) *DataSchema {
	if i := slices.IndexFunc(s.Schemas, func(d DataSchema) bool { return d.Name == name }); i >= 0 {
		return &s.Schemas[i]
	}
	return nil
}

// Check returns what is wrong with the source, or nil.
func (s *Source) Check() error {
	if strings.TrimSpace(s.Name) == "" {
		return errcode.InvalidScript.Errorf("a data source needs a name")
	}
	for i := range s.Schemas {
		if problem := s.schemaProblem(&s.Schemas[i]); problem != "" {
			return errcode.InvalidScript.Errorf("data source %s, schema %q: %s", s.Name, s.Schemas[i].Name, problem)
		}
	}
	return nil
}

func (s *Source) schemaProblem(d *DataSchema) string {
	columns := d.Columns()
	names := slices.Compact(slices.Sorted(slices.Values(columns.Names())))
	unknownKey := slices.IndexFunc(d.Key, func(name string) bool { return columns.Index(name) < 0 })
	switch {
	case d.Name == "" || s.Schema(d.Name) != d:
		return "it needs a name of its own"
	case (d.Files == "") == (d.Table == ""):
		return "give either files or a table"
	case d.Table != "" && s.Connection == "":
		return "a table needs the source's connection"
	case d.Strategy != "" && !slices.Contains(d.Strategies(), d.Strategy):
		return fmt.Sprintf("its strategy is %q; use %s", d.Strategy, strings.Join(d.Strategies(), ", "))
	case d.Strategy == Watermark && d.Watermark == "":
		return "the watermark strategy needs watermark: the column that grows with each change"
	case len(names) == 0 || len(names) < len(columns) || names[0] == "":
		return "it needs fields, each with a name of its own"
	case unknownKey >= 0:
		return fmt.Sprintf("its key has %q, which is not one of its fields", d.Key[unknownKey])
	}

	return ""
}

// SourceNames returns the data sources that the script's nodes name.
func (s *Script) SourceNames() (names []string) {
	for _, node := range s.Nodes {
		var name string
		if json.Unmarshal(node.Properties["source"], &name) == nil && name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
