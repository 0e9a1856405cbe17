package edit

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/internal/script"
)

// notePrefix cannot start a node's id, so notes and nodes can be selected and moved together.
const notePrefix = "#note"

// NoteID is the id of the note with that index.
func NoteID(index int) string { return notePrefix + strconv.Itoa(index) }

// Note returns the note with an id, or nil.
func Note(s *script.Script, id string) *script.Note {
	number, isNote := strings.CutPrefix(id, notePrefix)
	if !isNote {
		return nil
	}
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(s.Notes) {
		return nil
	}
	return &s.Notes[i]
}

// AddNote adds an empty note.
func AddNote(at Position) Command {
	return Command{label: "add note", apply: func(s *script.Script) { s.Notes = append(s.Notes, script.Note{At: at}) }}
}

// WriteNote changes a note's text.
func WriteNote(id, text string) Command {
	return Command{label: "change note", field: id, apply: func(s *script.Script) {
		if note := Note(s, id); note != nil {
			note.Text = text
		}
	}}
}

// keepOnly drops the nodes and notes that are not wanted, with their links.
func keepOnly(s *script.Script, wanted func(id string) bool) {
	s.Nodes = slices.DeleteFunc(s.Nodes, func(n script.Node) bool { return !wanted(n.ID) })
	s.Links = slices.DeleteFunc(s.Links, func(l script.Link) bool { return !wanted(l.Source().Node) || !wanted(l.Target().Node) })
	maps.DeleteFunc(s.Layout, func(id string, _ Position) bool { return !wanted(id) })
	var notes []script.Note
	for i, note := range s.Notes {
		if wanted(NoteID(i)) {
			notes = append(notes, note)
		}
	}
	s.Notes = notes
}

// Copy returns some nodes and notes as a script of their own, with the links between them and the variables that they use.
func Copy(s *script.Script, specs *components.Registry, ids []string) *script.Script {
	whole := s.Clone()
	part := script.New(s.Name)
	part.Nodes = whole.Nodes
	part.Links = whole.Links
	part.Notes = whole.Notes
	part.Layout = Positions(s)
	keepOnly(part, func(id string) bool { return slices.Contains(ids, id) })
	for found := true; found; { // a variable's default may use another
		used := UsedVariables(part, specs)
		count := len(part.Variables)
		part.Variables = slices.DeleteFunc(slices.Clone(s.Variables), func(v script.Variable) bool { return !used[v.Name] })
		found = len(part.Variables) > count
	}

	return part
}

// Corner is the top left corner of all that a script shows.
func Corner(s *script.Script) Position {
	corner := Position{math.Inf(1), math.Inf(1)}
	for _, at := range allPositions(s) {
		corner = Position{min(corner[0], at[0]), min(corner[1], at[1])}
	}
	return corner
}

// allPositions returns the positions of the nodes and the notes.
func allPositions(s *script.Script) map[string]Position {
	all := Positions(s)
	for i, note := range s.Notes {
		all[NoteID(i)] = note.At
	}
	return all
}

// Paste adds a copied part to a script, with its corner at a position. It also returns the ids that the part gets there.
func Paste(into, part *script.Script, specs *components.Registry, at Position) (Command, []string) {
	part = part.Clone()
	taken := into.Clone()
	corner := Corner(part)
	ids := map[string]string{}
	shifted := func(p Position) Position { return Position{p[0] - corner[0] + at[0], p[1] - corner[1] + at[1]} }
	var pasted []string
	for _, node := range part.Nodes {
		id := node.ID
		if taken.Node(id) != nil {
			id = freeID(taken, numbered.ReplaceAllString(id, ""))
		}
		ids[node.ID] = id
		pasted = append(pasted, id)
		taken.Nodes = append(taken.Nodes, script.Node{ID: id})
	}

	for i := range part.Notes {
		part.Notes[i].At = shifted(part.Notes[i].At)
		pasted = append(pasted, NoteID(len(into.Notes)+i))
	}

	part.Layout = Positions(part)
	changeIDs(part, specs, ids)
	return graphCommand("paste", func(s *script.Script) {
		s.Nodes = append(s.Nodes, part.Nodes...)
		s.Links = append(s.Links, part.Links...)
		s.Notes = append(s.Notes, part.Notes...)
		for id, p := range part.Layout {
			s.Layout[id] = shifted(p)
		}
		for _, v := range part.Variables {
			if !declares(s, v.Name) {
				s.Variables = append(s.Variables, v)
			}
		}
	}), pasted
}

// Axis is an index of a Position.
type Axis int

// The axes.
const (
	X Axis = iota
	Y
)

// Align gives nodes and notes the least position that any of them has on an axis.
func Align(ids []string, axis Axis) Command {
	return reposition("align", ids, axis, func(first, _, _ float64) float64 { return first })
}

// Distribute spaces nodes and notes evenly between the outer two.
func Distribute(ids []string, axis Axis) Command {
	return reposition("distribute", ids, axis, func(first, last, share float64) float64 {
		return math.Round(first + share*(last-first))
	})
}

func reposition(label string, ids []string, axis Axis, place func(first, last, share float64) float64) Command {
	return graphCommand(label, func(s *script.Script) {
		if len(ids) < 2 {
			return
		}

		all := allPositions(s)
		to := map[string]Position{}
		order := slices.SortedStableFunc(slices.Values(ids), func(a, b string) int { return cmp.Compare(all[a][axis], all[b][axis]) })
		first := all[order[0]][axis]
		last := all[order[len(order)-1]][axis]
		for i, id := range order {
			at := all[id]
			at[axis] = place(first, last, float64(i)/float64(len(order)-1))
			to[id] = at
		}

		MoveNodes(to).apply(s)
	})
}

// Splice puts a node into a link. What follows it moves right, if that is needed to make room.
func Splice(link script.Link, inlet, outlet script.End) Command {
	return graphCommand("insert", func(s *script.Script) {
		i := FindLink(s, link.Source(), link.Target())
		if i < 0 || s.Node(inlet.Node) == nil {
			return
		}

		first := script.NewLink(link.Source(), inlet)
		first.Held = s.Links[i].Held
		s.Links = slices.Replace(s.Links, i, i+1, first, script.NewLink(outlet, link.Target()))

		at := s.Layout[inlet.Node]
		from := s.Layout[link.Source().Node]
		to := s.Layout[link.Target().Node]
		if to[X] <= from[X] || math.Abs(to[Y]-from[Y]) >= rowSpacing {
			return
		}

		at[X] = max(at[X], from[X]+columnSpacing)
		for id, other := range s.Layout {
			if other[X] >= to[X] {
				s.Layout[id] = Position{other[X] + max(at[X]+columnSpacing-to[X], 0), other[Y]}
			}
		}

		s.Layout[inlet.Node] = at
	})
}
