package edit

import (
	"slices"

	"stevedore/components"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
)

// ChangePaths changes each path that a script's nodes read, write or call. A path that is an expression is left alone.
func ChangePaths(specs *components.Registry, change func(path string) string) Command {
	return changeKinds(specs, change, components.InputPath, components.OutputPath, components.ScriptName)
}

// ChangeCalls changes the name, or the path, of each script that is called.
func ChangeCalls(specs *components.Registry, change func(called string) string) Command {
	return changeKinds(specs, change, components.ScriptName)
}

// Paths returns those that a script's nodes read or write, as they are written.
func Paths(specs *components.Registry, s *script.Script) (paths []string) {
	Applied(changeKinds(specs, func(path string) string {
		paths = append(paths, path)
		return path
	}, components.InputPath, components.OutputPath), s)
	return paths
}

func changeKinds(specs *components.Registry, change func(string) string, kinds ...components.PropertyKind) Command {
	return Command{label: "change paths", apply: func(s *script.Script) {
		for i := range s.Nodes {
			node := &s.Nodes[i]
			mapProperties(node, specs, func(p components.Property) bool {
				return slices.Contains(kinds, p.Kind) && !rawjson.IsObject(node.Properties[p.Name])
			}, change)
		}
	}}
}
