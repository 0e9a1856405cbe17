package edit

import (
	"encoding/json"
	"slices"

	"stevedore/components"
	"stevedore/internal/script"
)

// SetPropertyOf is SetProperty for a node whose properties may name its outlets. If one is renamed, its links follow it.
func SetPropertyOf(spec *components.Spec, id, property string, value json.RawMessage) Command {
	command := SetProperty(id, property, value)
	set := command.apply
	command.apply = func(s *script.Script) {
		before := outletNames(spec, s.Node(id))
		set(s)
		after := outletNames(spec, s.Node(id))

		added := slices.DeleteFunc(slices.Clone(after), func(name string) bool { return slices.Contains(before, name) })
		if len(added) == 1 {
			moveLooseLinks(s, slices.Concat(after, spec.Branches), script.End{Node: id, Port: added[0]})
		}
	}
	return command
}

func outletNames(spec *components.Spec, node *script.Node) (names []string) {
	if node == nil {
		return nil
	}
	for _, outlet := range spec.OutputsFor(node.Properties) {
		names = append(names, outlet.Name)
	}
	return names
}

// moveLooseLinks moves the links of the one port that a node no longer has. It may have lost that some edits ago,
// as when a name is emptied and typed again.
func moveLooseLinks(s *script.Script, ports []string, to script.End) {
	ports = append(ports, script.Errors, script.Success, script.Failure, script.Always)
	var loose []int
	for i, link := range s.Links {
		if from := link.Source(); from.Node == to.Node && !slices.Contains(ports, from.Port) {
			loose = append(loose, i)
		}
	}

	if slices.ContainsFunc(loose, func(i int) bool { return s.Links[i].From != s.Links[loose[0]].From }) {
		return
	}
	for _, i := range loose {
		s.Links[i].From = script.NewLink(to, s.Links[i].Target()).From
	}
}
