package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/components"
	"stevedore/connectors/record"
)

func (p *program) componentsCommand() *cobra.Command {
	return p.command("components [TYPE]", "List the components, or one's properties and variables", cobra.MaximumNArgs(1), func(_ context.Context, args []string) error {
		specs := p.Components.Specs()
		if len(args) == 1 {
			specs = []*components.Spec{p.Components.Spec(args[0])}
			if specs[0] == nil {
				return usagef("there is no component %q; `stevedore components` lists them", args[0])
			}
		}
		if p.asJSON {
			described := make([]componentJSON, len(specs))
			for i, spec := range specs {
				described[i] = describeComponent(spec)
			}
			return p.printJSON(described)
		}
		if len(args) == 1 {
			return p.printComponent(specs[0])
		}
		list := newTable(p.out, "TYPE", "NAME", "CATEGORY", "WHAT IT DOES")
		for _, spec := range specs {
			list.row(spec.Type, spec.Title, string(spec.Category), spec.Summary)
		}
		return list.Flush()
	})
}

func (p *program) printComponent(spec *components.Spec) error {
	list := newTable(p.out, spec.Title+": "+spec.Help)
	list.row()
	list.row("PROPERTY", "KIND", "DEFAULT", "MEANING")
	for _, property := range spec.Properties {
		kind, initial := string(property.Kind), property.Default
		if property.Kind == components.Choice {
			kind = strings.Join(property.Choices, "|")
		}
		if property.Required {
			initial = "(required)"
		}
		list.row(property.Name, kind, initial, strings.TrimSpace(property.Label+". "+property.Help))
	}
	list.row()
	list.row("VARIABLE", "TYPE", "MEANING")
	for _, variable := range spec.Variables {
		list.row(variable.Name, variable.Type.String(), variable.Help)
	}
	return list.Flush()
}

type componentJSON struct {
	Type       string         `json:"type"`
	Title      string         `json:"title"`
	Category   string         `json:"category"`
	Help       string         `json:"help"`
	Inputs     []string       `json:"inputs"`
	Outputs    []string       `json:"outputs"`
	Properties []propertyJSON `json:"properties"`
	Variables  []variableJSON `json:"variables"`
}

type propertyJSON struct {
	Name      string         `json:"name"`
	Label     string         `json:"label"`
	Kind      string         `json:"kind"`
	Default   record.Value   `json:"default"`
	Required  bool           `json:"required"`
	Variables bool           `json:"accepts_variables"`
	Choices   []string       `json:"choices,omitempty"`
	Help      string         `json:"help"`
	Fields    []propertyJSON `json:"fields,omitempty"`
}

type variableJSON struct {
	Name string      `json:"name"`
	Type record.Type `json:"type"`
	Help string      `json:"help"`
}

func describeComponent(spec *components.Spec) componentJSON {
	c := componentJSON{
		Type: spec.Type, Title: spec.Title, Category: string(spec.Category), Help: spec.Help,
		Inputs: portNames(spec.Inputs), Outputs: append(portNames(spec.Outputs), spec.Branches...), Properties: describeProperties(spec.Properties),
	}
	if spec.HasErrors() {
		c.Outputs = append(c.Outputs, "errors")
	}
	for _, variable := range spec.Variables {
		c.Variables = append(c.Variables, variableJSON{variable.Name, variable.Type, variable.Help})
	}
	return c
}

func portNames(ports []components.Port) []string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = port.Name
	}
	return names
}

var defaultKinds = map[components.PropertyKind]record.Kind{components.Integer: record.Integer, components.Boolean: record.Boolean}

func describeProperties(properties []components.Property) []propertyJSON {
	described := make([]propertyJSON, len(properties))
	for i, p := range properties {
		described[i] = propertyJSON{
			Name: p.Name, Label: p.Label, Kind: string(p.Kind), Required: p.Required, Choices: p.Choices, Help: p.Help, Fields: describeProperties(p.Fields),
			Default:   record.Value{Type: record.Type{Kind: defaultKinds[p.Kind]}, Null: p.Default == "", Text: p.Default},
			Variables: p.Variables || p.Kind == components.SQL || p.Kind == components.Expression,
		}
	}
	return described
}
