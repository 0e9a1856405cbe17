package canvas

import (
	"errors"
	"fmt"
	"testing"

	"fyne.io/fyne/v2"
	primitives "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"github.com/stretchr/testify/require"

	"stevedore/canvas/draw"
)

func card(id string, x, y float32) Card {
	return Card{
		ID: id, Title: id, Position: fyne.NewPos(x, y),
		Inputs:  []Port{{Name: "in"}, {Name: "lookup"}},
		Outputs: []Port{{Name: "out"}},
		Exits:   []Port{{Name: "success", Style: Dashed}},
	}
}

func show(t *testing.T, g Graph) *Board {
	test.NewTempApp(t).Settings().SetTheme(draw.Theme{})
	b := NewBoard()
	b.Resize(fyne.NewSize(900, 600))
	b.SetGraph(g)
	return b
}

func twoCards(t *testing.T) *Board {
	return show(t, Graph{Cards: []Card{card("a", 100, 100), card("b", 500, 100)}})
}

func press(b *Board, button desktop.MouseButton, x, y float32) {
	b.MouseDown(&desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: fyne.NewPos(x, y)}, Button: button})
}

func dragTo(b *Board, x, y float32) {
	b.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{Position: fyne.NewPos(x, y)}})
}

func drag(b *Board, x1, y1, x2, y2 float32) {
	press(b, desktop.MouseButtonPrimary, x1, y1)
	dragTo(b, x2, y2)
	b.MouseUp(nil)
	b.DragEnd()
}

func texts(b *Board) (shown []string) {
	for _, o := range test.WidgetRenderer(b).Objects() {
		if text, ok := o.(*primitives.Text); ok {
			shown = append(shown, text.Text)
		}
	}
	return shown
}

func TestRubberBandThenMoveReportsOnce(t *testing.T) {
	b := twoCards(t)
	var moves []map[string]fyne.Position
	b.OnMove = func(to map[string]fyne.Position) { moves = append(moves, to) }
	drag(b, 800, 300, 200, 50)
	require.Equal(t, []string{"a", "b"}, b.Selection().Cards)
	drag(b, 150, 120, 191, 140)
	require.Equal(t, []map[string]fyne.Position{{"a": {X: 140, Y: 120}, "b": {X: 540, Y: 120}}}, moves)
}

func TestAWireTakesTheNearestInput(t *testing.T) {
	b := twoCards(t)
	var links []Link
	b.OnLink = func(l Link) { links = append(links, l) }
	drag(b, 268, 142, 560, 175)
	drag(b, 184, 184, 560, 175)
	drag(b, 268, 142, 400, 400)
	require.Equal(t, []Link{{End{"a", "out"}, End{"b", "lookup"}}, {End{"a", "success"}, End{Card: "b"}}}, links)
}

func TestARefusalShowsWhileDragging(t *testing.T) {
	b := twoCards(t)
	b.CheckLink = func(Link) error { return errors.New("that would loop") }
	press(b, desktop.MouseButtonPrimary, 268, 142)
	dragTo(b, 560, 120)
	require.Contains(t, texts(b), "that would loop")
	dragTo(b, 400, 400)
	require.NotContains(t, texts(b), "that would loop")
}

func TestClickingAWireSelectsItUntilItIsGone(t *testing.T) {
	link := Link{End{"a", "out"}, End{"b", "in"}}
	g := Graph{Cards: []Card{card("a", 100, 100), card("b", 500, 100)}, Wires: []Wire{{Link: link}}}
	b := show(t, g)
	press(b, desktop.MouseButtonPrimary, 384, 137)
	require.Equal(t, &link, b.Selection().Link)
	b.SetGraph(Graph{Cards: g.Cards})
	require.Nil(t, b.Selection().Link)
}

func TestZoomKeepsThePointUnderThePointer(t *testing.T) {
	b := twoCards(t)
	pointer := fyne.NewPos(520, 130)
	press(b, desktop.MouseButtonTertiary, 10, 10)
	dragTo(b, 0, 0)
	b.DragEnd()
	b.zoomAround(-3, pointer)
	require.Contains(t, texts(b), "70%")
	require.Less(t, draw.Distance(fyne.NewPos(530, 140), b.view.toGraph(pointer)), float32(1.5))
}

func TestOnlyWhatIsInViewIsDrawn(t *testing.T) {
	var g Graph
	for i := range 1000 {
		g.Cards = append(g.Cards, card(fmt.Sprint("n", i), float32(i%40)*240, float32(i/40)*140))
	}
	b := show(t, g)
	require.Contains(t, texts(b), "n0")
	require.Less(t, len(texts(b)), 40)
	b.Reveal("n999")
	require.Contains(t, texts(b), "n999")
	require.NotContains(t, texts(b), "n0")
}

func TestFitShowsEveryCardAndFreeSpotCoversNone(t *testing.T) {
	b := show(t, Graph{Cards: []Card{card("a", -600, 0), card("b", -376, 0), card("c", 500, 400)}})
	b.Fit()
	require.Subset(t, texts(b), []string{"a", "b", "c"})
	b.Select(Selection{Cards: []string{"a"}})
	require.Equal(t, fyne.NewPos(-376, 140), b.FreeSpot())
}

func TestADraggedCardLinesUpWithAnotherOrGoesIntoAWire(t *testing.T) {
	link := Link{End{"a", "out"}, End{"b", "in"}}
	b := show(t, Graph{Cards: []Card{card("a", 10, 101), card("b", 700, 101), card("c", 300, 400)}, Wires: []Wire{{Link: link}}})
	var moved map[string]fyne.Position
	var into []Link
	b.OnMove = func(to map[string]fyne.Position) { moved = to }
	b.OnInsert = func(_ string, _ fyne.Position, l Link) { into = append(into, l) }
	drag(b, 350, 420, 62, 420)
	require.Equal(t, fyne.NewPos(10, 400), moved["c"])
	drag(b, 60, 420, 400, 120)
	require.Equal(t, []Link{link}, into)
}
