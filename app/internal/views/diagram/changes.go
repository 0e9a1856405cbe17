package diagram

import (
	"math"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace/changes"
)

// Overlay returns the newer version of a script, with the nodes and links that it has lost since the older one.
func Overlay(before, after *script.Script, list []changes.Change) *script.Script {
	both := after.Clone()
	both.Layout = edit.Positions(after)
	was := edit.Positions(before)
	for _, change := range list {
		switch {
		case change.Action != changes.Removed || change.Path != nil:
		case change.Link != nil:
			both.Links = append(both.Links, *change.Link)
		default:
			both.Nodes = append(both.Nodes, *before.Node(change.Node))
			both.Layout[change.Node] = clearOf(both.Layout, was[change.Node])
		}
	}
	return both
}

// clearOf moves a card down until it covers no other.
func clearOf(others map[string]edit.Position, at edit.Position) edit.Position {
	for _, other := range others {
		if math.Abs(other[edit.X]-at[edit.X]) < canvas.CardWidth && math.Abs(other[edit.Y]-at[edit.Y]) < canvas.CardHeight {
			return clearOf(others, edit.Position{at[edit.X], other[edit.Y] + canvas.CardHeight + 32})
		}
	}
	return at
}

// MarkChanges says on each card and wire of an Overlay whether it was added, removed or changed.
func MarkChanges(g canvas.Graph, list []changes.Change) {
	byNode := map[string][]changes.Change{}
	byLink := map[canvas.Link]changes.Action{}
	for _, change := range list {
		if change.Link != nil {
			byLink[WireOf(*change.Link)] = change.Action
		} else {
			byNode[change.Node] = append(byNode[change.Node], change)
		}
	}

	for i := range g.Cards {
		markChanged(&g.Cards[i], byNode[g.Cards[i].ID])
	}
	for i := range g.Wires {
		if action, isChanged := byLink[g.Wires[i].Link]; isChanged {
			g.Wires[i].Label = string(action)
			g.Wires[i].Disabled = action == changes.Removed
		}
	}
}

func markChanged(card *canvas.Card, own []changes.Change) {
	switch {
	case len(own) == 0:
		card.State, card.Status = canvas.Idle, "Unchanged"
	case own[0].Path != nil:
		card.State, card.Status = canvas.Changed, kit.Count(len(own), "change")
	case own[0].Action == changes.Added:
		card.State, card.Status = canvas.Added, "Added"
	default:
		card.State, card.Status = canvas.Removed, "Removed"
		card.Disabled = true
	}
}
