// Package manual writes the reference pages, from the Specs, the commands and the message catalogue.
package manual

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

const generated = "<!-- `make docs` writes this page. Its introduction is in tests/manual/introductions. -->\n"

// introductions holds the top of each page, with its example.
//
//go:embed introductions/*.md
var introductions embed.FS

type page struct{ strings.Builder }

func newPage(name string) *page {
	introduction, err := introductions.ReadFile("introductions/" + name)
	if err != nil {
		panic(err) // the names are constants, and the files are compiled in
	}
	p := &page{}
	p.printf("%s%s", generated, introduction)
	return p
}

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func (p *page) table(headings ...string) {
	p.printf("\n")
	p.row(headings...)
	p.printf("%s|\n", strings.Repeat("|---", len(headings)))
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.printf("| %s ", strings.NewReplacer("|", `\|`, "\n", " ", "*", `\*`, "<", "&lt;").Replace(cell))
	}
	p.printf("|\n")
}

func code(texts ...string) string {
	if len(texts) == 0 || texts[0] == "" {
		return ""
	}
	return "`" + strings.Join(texts, "`, `") + "`"
}

// Components returns the component reference.
func Components(registry *components.Registry, drivers []connectors.Driver) string {
	p := newPage("components.md")
	p.table("Type", "Name", "Category", "What it does")
	specs := registry.Specs()
	for _, spec := range specs {
		link := fmt.Sprintf("[`%s`](#%s)", spec.Type, strings.ReplaceAll(spec.Type, ".", ""))
		p.row(link, spec.Title, string(spec.Category), spec.Summary)
	}

	common := slices.DeleteFunc(slices.Clone(specs[0].Variables), func(v components.Variable) bool {
		return slices.ContainsFunc(specs, func(spec *components.Spec) bool { return !slices.Contains(spec.Variables, v) })
	})
	p.printf("\nEvery component has these variables, which are NULL until an error sets them.\n")
	p.variables(common)
	for _, spec := range specs {
		p.printf("\n## %s\n\n**%s.** %s\n", spec.Type, spec.Title, strings.TrimSpace(spec.Help+" "+spec.ReplayRule()))
		p.ports(spec)
		p.table("Property", "Takes", "Default", "Meaning")
		p.properties("", spec.Properties, drivers)
		p.variables(slices.DeleteFunc(slices.Clone(spec.Variables), func(v components.Variable) bool { return slices.Contains(common, v) }))
	}

	return p.String()
}

func (p *page) ports(spec *components.Spec) {
	var inlets, outlets []string
	for _, port := range spec.Inputs {
		inlets = append(inlets, port.Name)
	}

	for _, port := range spec.Outputs {
		outlets = append(outlets, port.Name)
	}

	outlets = append(outlets, spec.Branches...)
	if spec.HasErrors() {
		outlets = append(outlets, "errors")
	}
	if len(inlets) > 0 {
		p.printf("\nInlets: %s.", code(inlets...))
	}
	if len(outlets) > 0 {
		p.printf("\nOutlets: %s.", code(outlets...))
	}
	if len(inlets)+len(outlets) > 0 {
		p.printf("\n")
	}
}

func (p *page) properties(prefix string, properties []components.Property, drivers []connectors.Driver) {
	for _, property := range properties {
		takes := strings.ReplaceAll(string(property.Kind), "_", " ")
		initial := code(property.Default)
		if property.Kind == components.Choice {
			takes = code(property.Choices...)
		}
		if property.Kind == components.Connection {
			takes += kindsOf(property, drivers)
		}
		if property.Variables || property.Kind == components.SQL || property.Kind == components.Expression {
			takes += " ${}"
		}
		if property.Required && initial == "" {
			initial = "required"
		}

		p.row(code(prefix+property.Name), takes, initial, property.Meaning(func(value string) string { return code(value) }))
		p.properties(prefix+property.Name+"[].", property.Fields, drivers)
	}
}

// kindsOf lists the kinds of connection that a property takes, unless it takes any.
func kindsOf(property components.Property, drivers []connectors.Driver) string {
	kinds := property.ConnectionKinds(drivers)
	if len(kinds) == 0 {
		return ""
	}
	return " (" + code(kinds...) + ")"
}

func (p *page) variables(variables []components.Variable) {
	if len(variables) > 0 {
		p.table("Variable", "Type", "Meaning")
	}
	for _, variable := range variables {
		p.row(code(variable.Name), variable.Type.String(), variable.Help)
	}
}

// Commands returns the command reference.
func Commands(root *cobra.Command) string {
	p := newPage("commands.md")
	p.printf("\n```\n%s```\n", root.PersistentFlags().FlagUsagesWrapped(120))
	p.commands(root)
	return p.String()
}

func (p *page) commands(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		name := strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
		p.printf("\n## %s\n\n%s.\n", name, command.Short)
		p.printf("\n```\n%s %s\n%s```\n", parent.CommandPath(), command.Use, command.LocalFlags().FlagUsagesWrapped(120))
		p.commands(command)
	}
}

// Messages returns the list of messages.
func Messages() string {
	p := newPage("messages.md")
	category := ""
	for _, kind := range errcode.All() {
		if kind.Category != category {
			category = kind.Category
			p.printf("\n## %s\n", category)
			p.table("Code", "Name", "Meaning", "Remedy")
		}
		p.row(kind.Code, code(kind.Name), kind.Meaning, kind.Remedy)
	}
	return p.String()
}
