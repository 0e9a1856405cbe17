// Package changeview shows how two versions of a script, or of a project, differ: on a canvas, and value by value.
package changeview

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/base/linediff"
	"stevedore/internal/script"
	"stevedore/internal/script/merge"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
)

// Pane shows one thing's changes. Picking a card lists only its own.
type Pane struct {
	*fyne.Container

	registry  *components.Registry
	board     *canvas.Board
	boardBox  fyne.CanvasObject
	text      *textedit.Editor
	names     labels.Names
	list      []changes.Change
	emptyText string
}

// NewPane returns an empty pane.
func NewPane(registry *components.Registry) *Pane {
	p := &Pane{registry: registry, board: canvas.NewBoard(), text: textedit.New("", textedit.Plain)}
	p.text.ReadOnly = true
	p.board.OnSelect = func(selection canvas.Selection) { p.listChanges(selection.Cards) }
	p.boardBox = kit.Grow(kit.Framed(container.NewClip(p.board)))
	p.Container = kit.Column(10, p.boardBox, kit.Grow(kit.Framed(p.text)))
	return p
}

// Show takes a thing of any kind. Only a script has a canvas.
func (p *Pane) Show(thing changes.Thing) {
	if thing.Kind == definition.Script {
		p.ShowScripts(definition.ScriptIn(thing.Before), definition.ScriptIn(thing.After))
		return
	}

	p.names = labels.Names{Script: &script.Script{}, Registry: p.registry}
	p.list, p.emptyText = thing.Changes, "It holds nothing but its name."
	kit.SetVisible(p.boardBox, false)
	p.listChanges(nil)
	p.Refresh()
}

// ShowScripts compares two versions of a script, and returns the number of changes.
func (p *Pane) ShowScripts(before, after *script.Script) int {
	p.list = changes.OfScripts(p.registry, before, after)
	p.emptyText = "The components, links and settings are the same. Only the layout differs."
	if bytes.Equal(before.JSON(), after.JSON()) {
		p.emptyText = "Nothing differs."
	}
	both := diagram.Overlay(before, after, p.list)
	p.names = labels.Names{Script: both, Registry: p.registry}

	graph := diagram.Graph(both, p.registry)
	graph.Groups = nil // the links of two versions make no stages
	diagram.MarkChanges(graph, p.list)
	kit.SetVisible(p.boardBox, true)
	p.board.SetGraph(graph)
	p.board.Select(canvas.Selection{})
	p.board.Fit()

	p.listChanges(nil)
	p.Refresh()
	return len(p.list)
}

// listFirst moves the changes at some places to the top.
func (p *Pane) listFirst(places []merge.Place) {
	var first, rest []changes.Change
	for _, change := range p.list {
		isThere := func(place merge.Place) bool {
			shared := min(len(place.Path), len(change.Path))
			return place.Node == change.Node && change.Link == nil && slices.Equal(place.Path[:shared], change.Path[:shared])
		}
		if slices.ContainsFunc(places, isThere) {
			first = append(first, change)
		} else {
			rest = append(rest, change)
		}
	}

	p.list = slices.Concat(first, rest)
	p.listChanges(nil)
}

// listChanges lists those of some cards, or with none all.
func (p *Pane) listChanges(cards []string) {
	var lines []string
	marks := map[int]draw.Color{}
	for _, change := range p.list {
		if len(cards) > 0 && !slices.ContainsFunc(cards, func(id string) bool { return concerns(change, id) }) {
			continue
		}

		lines = append(lines, p.names.Place(change)+": "+string(change.Action))
		for _, line := range valueLines(change) {
			lines = append(lines, "  "+string(cmp.Or(line.Sign, ' '))+" "+line.Text)
			if color, isMarked := signColors[line.Sign]; isMarked {
				marks[len(lines)] = color
			}
		}
	}

	switch {
	case lines == nil && len(cards) > 0:
		lines = []string{"This component has not changed."}
	case lines == nil:
		lines = []string{p.emptyText}
	}
	p.text.Numbers = make([]int, len(lines)+1)
	p.text.Set(strings.Join(lines, "\n"))
	p.text.Mark(marks)
}

var signColors = map[byte]draw.Color{'+': draw.Green, '-': draw.Red}

func concerns(change changes.Change, node string) bool {
	return change.Node == node || change.Link != nil && (change.Link.Source().Node == node || change.Link.Target().Node == node)
}

func valueLines(change changes.Change) []linediff.Change {
	lines := change.Lines()
	for i := range lines {
		if lines[i].Sign == 0 {
			lines[i].Text = "..."
		}
	}
	if lines != nil {
		return lines
	}

	if change.Before != "" {
		lines = append(lines, linediff.Change{Sign: '-', Text: change.Before})
	}
	if change.After != "" {
		lines = append(lines, linediff.Change{Sign: '+', Text: change.After})
	}
	return lines
}
