package edit

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/internal/script"
)

// Command is one edit. One that names a node or a link that is gone does nothing.
type Command struct {
	label string
	field string // what is being typed in, if quick repeats make one undo step
	apply func(*script.Script)
}

// All makes several commands one step of the history.
func All(label string, commands ...Command) Command {
	return Command{label: label, apply: func(s *script.Script) {
		for _, c := range commands {
			c.apply(s)
		}
	}}
}

// Replace puts another version in the script's place. The script keeps its name.
func Replace(label string, version *script.Script) Command {
	return Command{label: label, apply: func(s *script.Script) {
		name := s.Name
		*s = *version.Clone()
		s.Name = name
	}}
}

// Applied returns what a command would make of a script, which is left alone.
func Applied(c Command, s *script.Script) *script.Script {
	next := s.Clone()
	c.apply(next)
	return normalize(next)
}

// graphCommand is a command that changes the graph. It first stores the automatic
// positions, so that the other nodes do not move.
func graphCommand(label string, apply func(*script.Script)) Command {
	return Command{label: label, apply: func(s *script.Script) {
		s.Layout = Positions(s)
		apply(s)
	}}
}

// FreeID returns an id for a new node of this type, such as "read" or "read_2".
func FreeID(s *script.Script, componentType string) string {
	return freeID(s, componentType[strings.LastIndexByte(componentType, '.')+1:])
}

// numbered is the ending that freeID adds.
var numbered = regexp.MustCompile(`_\d+$`)

func freeID(s *script.Script, base string) string {
	id := base
	for n := 2; s.Node(id) != nil; n++ {
		id = base + "_" + strconv.Itoa(n)
	}
	return id
}

// AddNode adds a node whose id is free.
func AddNode(node script.Node, at Position) Command {
	return graphCommand("add component", func(s *script.Script) {
		if s.Node(node.ID) == nil {
			s.Nodes = append(s.Nodes, node)
			s.Layout[node.ID] = at
		}
	})
}

// RemoveNodes removes nodes with their links, and notes.
func RemoveNodes(ids ...string) Command {
	return graphCommand("delete", func(s *script.Script) {
		keepOnly(s, func(id string) bool { return !slices.Contains(ids, id) })
	})
}

// MoveNodes gives nodes and notes new positions.
func MoveNodes(to map[string]Position) Command {
	return graphCommand("move", func(s *script.Script) {
		for id, position := range to {
			if s.Node(id) != nil {
				s.Layout[id] = position
			} else if note := Note(s, id); note != nil {
				note.At = position
			}
		}
	})
}

// Arrange lays the whole script out afresh.
func Arrange() Command {
	return Command{label: "arrange", apply: func(s *script.Script) {
		s.Layout = nil
		s.Layout = Positions(s)
	}}
}

// FindLink returns the index of the link between two ends, or -1.
func FindLink(s *script.Script, from, to script.End) int {
	return slices.IndexFunc(s.Links, func(l script.Link) bool { return l.Source() == from && l.Target() == to })
}

// PutLink adds a link, or replaces the one with the same ends.
func PutLink(link script.Link) Command {
	return graphCommand("link", func(s *script.Script) {
		if i := FindLink(s, link.Source(), link.Target()); i >= 0 {
			s.Links[i] = link
		} else if s.Node(link.Source().Node) != nil && s.Node(link.Target().Node) != nil {
			s.Links = append(s.Links, link)
		}
	})
}

// RemoveLink removes the link with the same ends.
func RemoveLink(link script.Link) Command {
	return graphCommand("delete link", func(s *script.Script) {
		if i := FindLink(s, link.Source(), link.Target()); i >= 0 {
			s.Links = slices.Delete(s.Links, i, i+1)
		}
	})
}

// ChangeNode changes the named setting of a node.
func ChangeNode(id, setting string, change func(*script.Node)) Command {
	return Command{label: "change " + setting, field: id + "." + setting, apply: func(s *script.Script) {
		if node := s.Node(id); node != nil {
			change(node)
		}
	}}
}

// SetProperty gives a node's property a value, or removes it if the value is nil.
func SetProperty(id, property string, value json.RawMessage) Command {
	return ChangeNode(id, strings.ReplaceAll(property, "_", " "), func(n *script.Node) { n.Set(property, value) })
}

// Assign copies a node's variable to a script variable, or stops doing so if that is empty.
func Assign(id, variable, scriptVariable string) Command {
	return ChangeNode(id, "assignment of "+variable, func(n *script.Node) {
		if n.Assign == nil {
			n.Assign = map[string]string{}
		}
		n.Assign[variable] = scriptVariable
		if scriptVariable == "" {
			delete(n.Assign, variable)
		}
	})
}

// ChangeScript changes the named setting of the script itself.
func ChangeScript(setting string, change func(*script.Script)) Command {
	return Command{label: "change " + setting, field: setting, apply: change}
}
