// Package jsonschema makes the JSON Schema of scripts from the components' Specs, and that of schedules.
// An editor then completes and checks them. It uses draft 7, which the most editors know.
package jsonschema

import (
	"encoding/json"
	"slices"

	"stevedore/components"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
)

const draft7 = "http://json-schema.org/draft-07/schema#"

// schema has the keywords that are used here.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Ref         string            `json:"$ref,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Const       string            `json:"const,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Examples    []string          `json:"examples,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Minimum     *int              `json:"minimum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	// Others is false, or the schema of every key that is not among the Properties.
	Others      json.RawMessage   `json:"additionalProperties,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	AllOf       []schema          `json:"allOf,omitempty"`
	If          *schema           `json:"if,omitempty"`
	Then        *schema           `json:"then,omitempty"`
	Definitions map[string]schema `json:"definitions,omitempty"`
}

func of(types ...string) schema { return schema{Type: types} }
func ref(name string) schema    { return schema{Ref: "#/definitions/" + name} }
func listOf(item schema) schema { return schema{Type: []string{"array"}, Items: &item} }

func mapOf(value schema) schema {
	return schema{Type: []string{"object"}, Others: rawjson.Encode(value)}
}

func object(properties map[string]schema, required ...string) schema {
	return schema{Type: []string{"object"}, Properties: properties, Required: required, Others: json.RawMessage("false")}
}

func oneOf[T string | int](values ...T) (s schema) {
	for _, value := range values {
		s.Enum = append(s.Enum, rawjson.Encode(value))
	}
	return s
}

func (s schema) meaning(text string) schema {
	s.Description = text
	return s
}

// OfScripts returns the schema of a script file.
func OfScripts(registry *components.Registry) []byte {
	whole := scriptSchema()
	whole.Dialect = draft7
	whole.Title = "Stevedore script"
	whole.Definitions = map[string]schema{
		"lines": object(map[string]schema{"lines": listOf(of("string")).meaning("A text of several lines.")}, "lines"),
		"text":  {AnyOf: []schema{of("string", "number", "boolean", "null"), ref("lines")}},
		"computed": {AnyOf: []schema{
			{Type: []string{"string"}, Pattern: `\$\{`},
			object(map[string]schema{"expr": ref("text")}, "expr").meaning("An expression over variables."),
		}},
		"node": nodeSchema(registry),
	}
	for _, spec := range registry.Specs() {
		whole.Definitions["node:"+spec.Type] = propertiesSchema(spec.Properties, false).meaning(spec.Help)
	}

	return rawjson.Format(rawjson.Encode(whole), func(path []string, _ json.RawMessage) rawjson.Spacing {
		if len(path) <= 1 || len(path) <= 3 && path[0] == "definitions" {
			return rawjson.OwnLines
		}
		return rawjson.OneLine
	})
}

var dataType = schema{
	Type: []string{"string"},
	Examples: []string{
		"text", "integer", "decimal(10,2)", "float", "boolean", "date", "time", "timestamp", "timestamptz", "json", "binary",
	},
}

func scriptSchema() schema {
	position := listOf(of("number"))
	variable := object(map[string]schema{
		"name": of("string"), "type": dataType, "comment": of("string"),
		"default":  {AnyOf: []schema{ref("text"), ref("computed")}},
		"required": of("boolean").meaning("A run must be given its value."),
		"secret":   of("boolean").meaning("Its value is never shown or saved. If left out, the name decides."),
	}, "name")
	link := object(map[string]schema{
		"from":    of("string").meaning("A node's id, or id.port, such as load.errors or load.success."),
		"to":      of("string").meaning("A node's id, or id.port."),
		"held":    of("boolean").meaning("The rows wait for a later stage."),
		"recover": of("boolean").meaning("The run goes on after the failure."),
	}, "from", "to")

	return object(map[string]schema{
		"$schema":     of("string"),
		"format":      oneOf(script.Format, script.NewestFormat),
		"name":        of("string"),
		"folder":      of("string").meaning("Where it stands in the designer's list of scripts."),
		"comment":     of("string"),
		"transaction": oneOf(script.PerStage, script.WholeScript).meaning("Whether each stage commits, or the script as one."),
		"mass_data":   oneOf(script.MassDataOn, script.MassDataOff).meaning("Whether rows may spill to disk."),
		"memory_mb":   of("integer").meaning("The budget for the rows that nodes hold."),
		"time_zone":   of("string").meaning("In which ${today} is worked out, such as Europe/Paris."),
		"retries":     of("integer").meaning("Of a stage whose connection has failed."),
		"sources":     listOf(sourceSchema()),
		"variables":   listOf(variable),
		"nodes":       listOf(ref("node")),
		"links":       listOf(link),
		"notes":       listOf(object(map[string]schema{"text": of("string"), "at": position})),
		"layout":      mapOf(position).meaning("Where each card stands, by its node's id."),
	}, "format")
}

func sourceSchema() schema {
	field := object(map[string]schema{"name": of("string"), "type": dataType, "required": of("boolean")}, "name")
	data := object(map[string]schema{
		"name": of("string"), "files": of("string"), "table": of("string"), "watermark": of("string"),
		"strategy": oneOf(script.Full, script.FileTimestamp, script.FileList, script.Watermark),
		"key":      listOf(of("string")), "fields": listOf(field),
		"options": of("object").meaning("Further properties of Read file, or of Read table."),
	}, "name")
	return object(map[string]schema{
		"name": of("string"), "location": of("string"), "connection": of("string"), "schemas": listOf(data),
	}, "name")
}

func nodeSchema(registry *components.Registry) schema {
	var types schema
	var byType []schema
	for _, spec := range registry.Specs() {
		types.AnyOf = append(types.AnyOf, schema{Const: spec.Type, Description: spec.Title + ": " + spec.Summary})
		byType = append(byType, schema{
			If:   &schema{Properties: map[string]schema{"type": {Const: spec.Type}}, Required: []string{"type"}},
			Then: &schema{Properties: map[string]schema{"properties": ref("node:" + spec.Type)}},
		})
	}

	node := object(map[string]schema{
		"id": of("string").meaning("Links and variables name the node by it."), "type": types,
		"name": of("string"), "comment": of("string"), "properties": of("object"),
		"execution": oneOf(script.ValidateAndExecute, script.ExecuteOnly, script.Disabled),
		"mass_data": oneOf(script.MassDataScript, script.MassDataOn, script.MassDataOff),
		"assign":    mapOf(of("string")).meaning("The script variable that takes each of the node's own, when its stage ends."),
		"sql_files": mapOf(of("string")).meaning("The .sql file in which a project's folder keeps a property's text."),
	}, "id", "type")
	node.AllOf = byType
	return node
}

// propertiesSchema requires none of a node's own properties, since a caller may inject them.
func propertiesSchema(declared []components.Property, isItem bool) schema {
	whole := object(map[string]schema{})
	for _, p := range declared {
		whole.Properties[p.Name] = propertySchema(p)
		if isItem && p.Required && p.Default == "" {
			whole.Required = append(whole.Required, p.Name)
		}
	}
	return whole
}

func propertySchema(p components.Property) schema {
	single := []schema{ref("text")}
	if p.Variables {
		single = append(single, ref("computed"))
	}

	var forms []schema
	switch {
	case p.Fields != nil:
		forms = []schema{listOf(propertiesSchema(p.Fields, true))}
	case p.Kind == components.Grid:
		forms = []schema{listOf(listOf(of("string", "number", "boolean", "null")))}
	case p.Kind == components.Texts:
		forms = []schema{listOf(schema{AnyOf: single})}
	case p.Kind == components.Names, p.Kind == components.InputColumns:
		forms = append([]schema{listOf(schema{AnyOf: single})}, single...)
	case p.Kind == components.Integer:
		forms = slices.Replace(single, 0, 1, schema{Type: []string{"integer", "string"}, Minimum: &p.Min, Pattern: `^\s*-?\d*\s*$`})
	case p.Kind == components.Boolean:
		forms = slices.Replace(single, 0, 1, of("boolean"), schema{Type: []string{"string"}, Pattern: "^(true|false)$"})
	case p.Kind == components.Choice:
		forms = slices.Replace(single, 0, 1, oneOf(p.Choices...))
	case p.Kind == components.DataType:
		forms = slices.Replace(single, 0, 1, dataType)
	default:
		forms = single
	}

	return schema{AnyOf: forms, Default: defaultOf(p), Description: p.Meaning(func(value string) string { return value })}
}

func defaultOf(p components.Property) json.RawMessage {
	switch {
	case p.Default == "":
		return nil
	case (p.Kind == components.Integer || p.Kind == components.Boolean) && json.Valid([]byte(p.Default)):
		return json.RawMessage(p.Default)
	}
	return script.Text(p.Default)
}
