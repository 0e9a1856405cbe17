package compatibility

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/internal/cli"
	"stevedore/internal/message"
	"stevedore/internal/scripttest"
)

var release = flag.Bool("release", false, "add the present names to those that are promised")

func TestEveryReleasedNameIsStillThere(t *testing.T) {
	const path = "testdata/names.txt"
	toolbox := scripttest.Toolbox(t)
	present := slices.Concat(commandNames(cli.Commands(toolbox)), goNames(t))
	for _, spec := range toolbox.Components.Specs() {
		present = append(present, componentNames(spec)...)
	}
	for _, kind := range message.All() {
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
		for _, choice := range p.Choices {
			names = append(names, prefix+p.Name+" takes "+choice)
		}
		names = append(names, propertyNames(prefix+p.Name+".", p.Fields)...)
	}
	return names
}

// goNames lists what other modules can import.
func goNames(t *testing.T) (names []string) {
	const root = "../.."
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == "internal" || entry.Name() == "testdata" || entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && path != "." {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, 0)
		if err == nil && ast.FileExports(file) {
			for _, name := range declaredIn(file) {
				names = append(names, "go "+filepath.Dir(path)+" "+name)
			}
		}
		return err
	}))
	return names
}

func declaredIn(file *ast.File) (names []string) {
	owner := ""
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if strings.Contains(types.ExprString(node.Type), "grid.") {
				break // no other module can name the types of internal/grid, and so none can call it
			}
			if node.Recv == nil {
				names = append(names, node.Name.Name)
			} else if receiver := strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
				names = append(names, receiver+"."+node.Name.Name)
			}
		case *ast.TypeSpec:
			owner, names = node.Name.Name, append(names, node.Name.Name)
			return true
		case *ast.Field:
			for _, field := range node.Names {
				names = append(names, owner+"."+field.Name)
			}
		case *ast.ValueSpec:
			for _, value := range node.Names {
				names = append(names, value.Name)
			}
		case *ast.FuncType:
		default:
			return true
		}
		return false
	})
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}
