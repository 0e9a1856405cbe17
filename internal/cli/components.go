package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

func init() { register(newComponentsCommand) }

type componentsCommand struct{ *invocation }

func newComponentsCommand(inv *invocation) *cobra.Command {
	return inv.newCommand(commandSpec{
		use:   "components [TYPE]",
		short: "List the components, or one's properties and variables",
		args:  cobra.MaximumNArgs(1),
		run:   componentsCommand{inv}.run,
	})
}

func (c componentsCommand) run(_ context.Context, args []string) error {
	specs := c.workspace.Components.Specs()
	if len(args) == 1 {
		spec := c.workspace.Components.Spec(args[0])
		if spec == nil {
			return usagef("there is no component %q; `stevedore components` lists them", args[0])
		}
		specs = []*components.Spec{spec}
	}

	if c.asJSON {
		described := make([]componentJSON, len(specs))
		for i, spec := range specs {
			described[i] = describeComponent(spec, c.workspace.Drivers)
		}
		return c.printJSON(described)
	}

	if len(args) == 1 {
		return c.printOne(specs[0])
	}

	list := newTable(c.out, "TYPE", "NAME", "CATEGORY", "WHAT IT DOES")
	for _, spec := range specs {
		list.row(spec.Type, spec.Title, string(spec.Category), spec.Summary)
	}

	return list.Flush()
}

func (c componentsCommand) printOne(spec *components.Spec) error {
	list := newTable(c.out, strings.TrimSpace(spec.Title+": "+spec.Help+" "+spec.ReplayRule()))
	list.row()
	list.row("PROPERTY", "KIND", "DEFAULT", "MEANING")
	for _, property := range spec.Properties {
		kind := string(property.Kind)
		initial := property.Default
		if property.Kind == components.Choice {
			kind = strings.Join(property.Choices, "|")
		}
		if property.Required {
			initial = "(required)"
		}
		list.row(property.Name, kind, initial, property.Meaning(func(value string) string { return value }))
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

func describeComponent(spec *components.Spec, drivers []connectors.Driver) componentJSON {
	c := componentJSON{
		Type:       spec.Type,
		Title:      spec.Title,
		Category:   string(spec.Category),
		Help:       spec.Help,
		Inputs:     portNames(spec.Inputs),
		Outputs:    append(portNames(spec.Outputs), spec.Branches...),
		Properties: describeProperties(spec.Properties, drivers),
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

func describeProperties(properties []components.Property, drivers []connectors.Driver) []propertyJSON {
	described := make([]propertyJSON, len(properties))
	for i, p := range properties {
		choices := p.Choices
		if p.Kind == components.Connection {
			choices = p.ConnectionKinds(drivers)
		}

		described[i] = propertyJSON{
			Name:      p.Name,
			Label:     p.Label,
			Kind:      string(p.Kind),
			Default:   record.Value{Type: record.Type{Kind: defaultKinds[p.Kind]}, Null: p.Default == "", Text: p.Default},
			Required:  p.Required,
			Variables: p.Variables || p.Kind == components.SQL || p.Kind == components.Expression,
			Choices:   choices,
			Help:      p.Help,
			Fields:    describeProperties(p.Fields, drivers),
		}
	}

	return described
}
