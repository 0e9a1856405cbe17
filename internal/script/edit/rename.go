package edit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/script"
)

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

const changeIDLabel, renameVariableLabel = "change id", "rename variable"

// IsRename tells by its label whether a step of the history changed a name that a calling script may use.
func IsRename(label string) bool { return label == changeIDLabel || label == renameVariableLabel }

func checkName(name string, taken bool) error {
	switch {
	case !identifier.MatchString(name):
		return fmt.Errorf("%q will not do: start with a letter, and go on with letters, digits, _ or -", name)
	case taken:
		return fmt.Errorf("the script already uses the name %s; choose another", name)
	}
	return nil
}

// CheckID says why a node cannot be given this id.
func CheckID(s *script.Script, id string) error { return checkName(id, s.Node(id) != nil) }

// CheckVariableName says why a variable cannot be given this name.
func CheckVariableName(s *script.Script, specs *components.Registry, name string) error {
	return checkName(name, declares(s, name) || UsedVariables(s, specs)[name])
}

func declares(s *script.Script, name string) bool {
	return slices.ContainsFunc(s.Variables, func(v script.Variable) bool { return v.Name == name })
}

// ChangeID gives a node another id, in its links and in references to its variables too.
func ChangeID(specs *components.Registry, from, to string) Command {
	return graphCommand(changeIDLabel, func(s *script.Script) { changeIDs(s, specs, map[string]string{from: to}) })
}

// changeIDs makes all the changes at once, so one node may take the id that another gives up.
func changeIDs(s *script.Script, specs *components.Registry, ids map[string]string) {
	next := func(id string) string { return cmp.Or(ids[id], id) }
	layout := make(map[string]Position, len(s.Layout))
	for id, at := range s.Layout {
		layout[next(id)] = at
	}

	s.Layout = layout
	for i := range s.Nodes {
		s.Nodes[i].ID = next(s.Nodes[i].ID)
	}

	qualified := func(name string) string {
		id, _, _ := strings.Cut(name, ".")
		return next(id) + name[len(id):]
	}
	for i := range s.Links {
		s.Links[i].From = qualified(s.Links[i].From)
		s.Links[i].To = qualified(s.Links[i].To)
	}

	mapReferences(s, specs, func(name string) string {
		if !strings.Contains(name, ".") { // a script variable, which may be named like a node
			return name
		}
		return qualified(name)
	})
}

// RenameVariable renames a script variable wherever the script uses it.
func RenameVariable(specs *components.Registry, from, to string) Command {
	rename := func(name string) string {
		if name == from {
			return to
		}
		return name
	}
	return Command{label: renameVariableLabel, apply: func(s *script.Script) {
		mapVariables(s, specs, rename)
		for i := range s.Variables {
			s.Variables[i].Name = rename(s.Variables[i].Name)
		}
	}}
}

// FollowRenamesInCalled has a script that calls another keep up with the ids and variables that were renamed in it.
// A name counts as renamed if a new one stands in its place in a list of the same length.
func FollowRenamesInCalled(specs *components.Registry, before, after *script.Script) Command {
	return Command{label: "rename in " + after.Name, apply: func(s *script.Script) {
		ids := renamed(before.Nodes, after.Nodes, func(n script.Node) string { return n.ID })
		variables := renamed(before.Variables, after.Variables, func(v script.Variable) string { return v.Name })
		for i := range s.Nodes {
			node := &s.Nodes[i]
			if !calls(node, specs, after.Name) {
				continue
			}
			for from, to := range ids {
				replaceName(node, specs, components.CalledNode, from, to)
			}
			for from, to := range variables {
				replaceName(node, specs, components.CalledVariable, from, to)
			}
		}
	}}
}

func calls(node *script.Node, specs *components.Registry, name string) (found bool) {
	mapProperties(node, specs, func(p components.Property) bool { return p.Kind == components.ScriptName }, func(text string) string {
		found = found || text == name
		return text
	})
	return found
}

func renamed[T any](before, after []T, name func(T) string) map[string]string {
	names := map[string]string{}
	if len(before) != len(after) {
		return names
	}

	for i := range before {
		from, to := name(before[i]), name(after[i])
		if from == to || from == "" || to == "" {
			continue
		}
		onlyMoved := slices.ContainsFunc(after, func(other T) bool { return name(other) == from })
		if !onlyMoved {
			names[from] = to
		}
	}

	return names
}

// RenameReferences has a script use the new name of a connection or of another script.
func RenameReferences(specs *components.Registry, kind components.PropertyKind, from, to string) Command {
	return Command{label: "rename " + string(kind), apply: func(s *script.Script) {
		for i := range s.Nodes {
			replaceName(&s.Nodes[i], specs, kind, from, to)
		}
		s.Sources = slices.Clone(s.Sources)
		for i := range s.Sources {
			if kind == components.Connection && s.Sources[i].Connection == from {
				s.Sources[i].Connection = to
			}
		}
	}}
}
