package canvas

import (
	"slices"
	"strconv"
	"testing"

	"fyne.io/fyne/v2"
	primitives "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/canvas/draw"
)

func TestAnOutlineHoldsItsOwnCardsAndNoOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := Graph{Groups: make([]Group, 3)}
		for _, cell := range rapid.SliceOfNDistinct(rapid.IntRange(0, 24), 1, 25, rapid.ID).Draw(t, "cells") {
			id := strconv.Itoa(cell)
			g.Cards = append(g.Cards, card(id, float32(cell%5*240), float32(cell/5*140)))
			group := &g.Groups[rapid.IntRange(0, 2).Draw(t, "group")]
			if len(group.Cards) > 0 {
				g.Wires = append(g.Wires, Wire{Link: Link{From: End{Card: group.Cards[len(group.Cards)-1]}, To: End{Card: id}}})
			}
			group.Cards = append(group.Cards, id)
		}
		g.Groups = slices.DeleteFunc(g.Groups, func(group Group) bool { return len(group.Cards) == 0 })

		var s scene
		s.setGraph(g)
		for i, group := range g.Groups {
			for _, c := range g.Cards {
				inside := slices.ContainsFunc(s.placedOutlines()[i].parts,
					func(part draw.Rect) bool { return part.Contains(c.bounds().Center()) })
				require.Equal(t, slices.Contains(group.Cards, c.ID), inside, "card %s, group %d", c.ID, i)
			}
		}
	})
}

func TestThirtyCardsKeepTheirNamesAtEveryZoom(t *testing.T) {
	var g Graph
	for i := range 30 {
		g.Cards = append(g.Cards, card("Step"+strconv.Itoa(i), float32(i%6*240), float32(i/6*140)))
	}
	b := show(t, g)
	b.Resize(fyne.NewSize(3000, 1600))

	for level := range zoomLevels {
		b.SetViewport(Viewport{view: view{level: level, origin: fyne.NewPos(20, 20)}})
		sizes := map[string]float32{}
		for _, o := range test.WidgetRenderer(b).Objects() {
			if text, ok := o.(*primitives.Text); ok {
				sizes[text.Text] = text.TextSize
			}
		}
		for _, c := range g.Cards {
			require.GreaterOrEqual(t, sizes[c.Title], float32(9), "%s at the zoom %v", c.Title, zoomLevels[level])
		}
	}
}
