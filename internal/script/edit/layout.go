package edit

import (
	"slices"

	"stevedore/internal/script"
)

// Position is a node's top left corner: x and y.
type Position = [2]float64

const (
	margin        = 40
	columnSpacing = 240
	rowSpacing    = 140
)

// Positions returns where every node stands. Those that the script's layout leaves out are
// arranged below the others, each to the right of all that leads to it.
func Positions(s *script.Script) map[string]Position {
	positions := make(map[string]Position, len(s.Nodes))
	a := arrangement{into: map[string][]script.End{}, cells: map[string]cell{}, taken: map[cell]bool{}}
	top := float64(margin)
	for _, node := range s.Nodes {
		if at, ok := s.Layout[node.ID]; ok {
			positions[node.ID] = at
			top = max(top, at[Y]+rowSpacing)
		} else {
			a.into[node.ID] = nil
		}
	}

	for _, link := range s.Links {
		from, to := link.Source(), link.Target().Node
		if a.arranges(from.Node) && a.arranges(to) {
			a.into[to] = append(a.into[to], from)
		}
	}

	for _, node := range s.Nodes {
		if a.arranges(node.ID) {
			c := a.place(node.ID)
			positions[node.ID] = Position{margin + float64(c.column)*columnSpacing, top + float64(c.row)*rowSpacing}
		}
	}

	return positions
}

type cell struct{ column, row int }

type arrangement struct {
	into  map[string][]script.End // for each node to arrange, the ends that lead to it
	cells map[string]cell
	taken map[cell]bool
}

func (a *arrangement) arranges(id string) bool {
	_, ok := a.into[id]
	return ok
}

func (a *arrangement) place(id string) cell {
	if c, placed := a.cells[id]; placed {
		return c
	}

	a.cells[id] = cell{} // a cycle, which is invalid but must still be shown, stops here
	var c cell
	for _, from := range a.into[id] {
		source := a.place(from.Node)
		if source.column < c.column {
			continue
		}
		c = cell{source.column + 1, source.row}
		if slices.Contains([]string{script.Errors, script.Success, script.Failure, script.Always}, from.Port) {
			c.row++ // these links leave from the bottom edge
		}
	}

	for a.taken[c] {
		c.row++
	}

	a.cells[id] = c
	a.taken[c] = true
	return c
}
