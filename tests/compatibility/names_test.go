package compatibility

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/cli"
	"stevedore/internal/testkit/scripttest"
)

var release = flag.Bool("release", false, "add the present names to those that are promised")

// The names are those that the manual's reference pages show: commands, flags, components and their parts, and error codes.
func TestEveryReleasedNameIsStillThere(t *testing.T) {
	const path = "testdata/names.txt"
	toolbox := scripttest.Toolbox(t)
	present := commandNames(cli.Commands(toolbox))
	for _, spec := range toolbox.Components.Specs() {
		present = append(present, componentNames(spec)...)
	}
	for _, kind := range errcode.All() {
		present = append(present, "message "+kind.Code+" "+kind.Name)
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if *release {
		promised = slices.Compact(slices.Sorted(slices.Values(append(promised, present...))))
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(promised, "\n")+"\n"), 0o644))
	}
	require.NotEmpty(t, promised)
	require.Empty(t, slices.DeleteFunc(promised, func(name string) bool { return slices.Contains(present, name) }))
}

func commandNames(command *cobra.Command) []string {
	names := []string{command.CommandPath()}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) { names = append(names, command.CommandPath()+" --"+f.Name) })
	for _, sub := range command.Commands() {
		names = append(names, commandNames(sub)...)
	}
	return names
}

func componentNames(spec *components.Spec) []string {
	prefix := "component " + spec.Type
	names := propertyNames(prefix+" property ", spec.Properties)
	for _, port := range slices.Concat(spec.Inputs, spec.Outputs) {
		names = append(names, prefix+" port "+port.Name)
	}
	for _, variable := range spec.Variables {
		names = append(names, fmt.Sprint(prefix, " variable ", variable.Name, " ", variable.Type))
	}
	return names
}

func propertyNames(prefix string, properties []components.Property) (names []string) {
	for _, p := range properties {
		names = append(names, strings.TrimSpace(prefix+p.Name+" "+p.Default))
		choices := p.Choices
		if p.Kind == components.Connection {
			choices = p.ConnectionKinds(builtin.Drivers())
		}
		for _, choice := range choices {
			names = append(names, prefix+p.Name+" takes "+choice)
		}
		names = append(names, propertyNames(prefix+p.Name+".", p.Fields)...)
	}
	return names
}
