package mapping

import (
	"time"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// wires lies over both sides. It draws the lines between the rows in view, and what is being dragged.
type wires struct {
	*kit.Picture
	inputs  *inputPane
	outputs *outputPane

	dragged   *list         // whose chosen rows are being dragged, or nil
	pointer   fyne.Position // in the window
	scrolling background.Job
}

func newWires(inputs *inputPane, outputs *outputPane) *wires {
	w := &wires{inputs: inputs, outputs: outputs}
	w.Picture = kit.NewPicture(0, 0, w.paint)
	return w
}

// drag follows the pointer. Held just above or below the outputs, it scrolls them.
func (w *wires) drag(from *list, to fyne.Position) {
	w.dragged = from
	w.pointer = to
	w.Refresh()
	if !w.scrolling.Busy() {
		w.scrollToPointer()
	}
}

func (w *wires) scrollToPointer() {
	const reach, pause = 30, 50 * time.Millisecond
	l := w.outputs.list
	area := areaInWindow(l)
	if area.Contains(w.pointer) || !area.Inset(-reach).Contains(w.pointer) || w.pointer.X < area.X {
		return
	}

	if w.pointer.Y < area.Y {
		l.scrollTo(l.firstInView() - 1)
	} else if w.pointer.Y > area.Bottom() {
		l.scrollTo(l.firstInView() + 1)
	}
	w.scrolling.After(pause, w.scrollToPointer)
}

func (w *wires) endDrag() {
	w.dragged = nil
	w.scrolling.Cancel()
	w.Refresh()
}

// outputAt returns the place in the list of outputs that is under a point of the window. It may be past the last row.
func (w *wires) outputAt(at fyne.Position) (place int, isOver bool) {
	const beside = 20 // a drop on a row's port counts too
	area := areaInWindow(w.outputs.list)
	area.X -= beside
	area.W += beside
	return w.outputs.list.placeAt(at.Y - area.Y), area.Contains(at)
}

// port is where a line meets a row. That of a row out of view is at the list's top or bottom.
func port(pane *fyne.Container, l *list, place int, x float32) fyne.Position {
	top := pane.Size().Height - l.Size().Height
	return fyne.NewPos(x, top+min(max(l.rowArea(place).Center().Y, 0), l.Size().Height))
}

func (w *wires) outlet(place int) fyne.Position {
	return port(w.inputs.Container, w.inputs.list, place, w.inputs.Size().Width)
}

func (w *wires) inlet(place int) fyne.Position {
	return port(w.outputs.Container, w.outputs.list, place, w.outputs.Position().X)
}

func (w *wires) paint(pen *draw.Pen) {
	left, right := w.inputs.list, w.outputs.list
	isLitInput, isLitOutput := map[int]bool{}, map[int]bool{}
	var lit []draw.Curve
	for to, l := range w.outputs.shown {
		for _, source := range l.sources {
			from := w.inputs.placeOf(source)
			isChosen := right.chosen[to] || left.chosen[from]
			isLitInput[from] = isLitInput[from] || isChosen
			isLitOutput[to] = isLitOutput[to] || isChosen

			// A line to a row out of view is drawn only for a lone chosen row. Two hundred of them would be one blur.
			isAlone := right.chosen[to] && len(right.chosen) == 1 || left.chosen[from] && len(left.chosen) == 1
			isWhole := left.isInView(from) && right.isInView(to)
			isPartly := left.isInView(from) || right.isInView(to)
			switch {
			case from < 0:
			case isChosen && isWhole, isAlone && isPartly:
				lit = append(lit, w.curve(from, to))
			case isWhole:
				pen.Curve(w.curve(from, to), draw.Stroke{Color: draw.Wire, Width: 1.5})
			}
		}
	}
	for _, curve := range lit {
		pen.Curve(curve, draw.Stroke{Color: draw.Blue, Width: 2})
	}

	for place := left.firstInView(); place < left.count && left.isInView(place); place++ {
		paintPort(pen, w.outlet(place), w.inputs.draft.readers[w.inputs.shown[place]] > 0, isLitInput[place])
	}
	for place := right.firstInView(); place < right.count && right.isInView(place); place++ {
		paintPort(pen, w.inlet(place), !w.outputs.shown[place].unmapped, isLitOutput[place])
	}

	if w.dragged != nil {
		w.paintDrag(pen)
	}
}

func (w *wires) curve(from, to int) draw.Curve { return draw.Across(w.outlet(from), w.inlet(to), 16) }

// paintPort fills the port of a row that is mapped, which shows even while the other end is out of view.
func paintPort(pen *draw.Pen, at fyne.Position, isMapped, isLit bool) {
	rim, fill := draw.Wire, draw.Surface
	if isLit {
		rim = draw.Blue
	}
	if isMapped {
		fill = rim
	}
	pen.Frame(draw.Square(at.X, at.Y, 8), fill, rim, 1.5, 4)
}

func (w *wires) paintDrag(pen *draw.Pen) {
	origin := areaInWindow(w.Picture)
	pointer := w.pointer.SubtractXY(origin.X, origin.Y)
	right := w.outputs.list
	place, isOver := w.outputAt(w.pointer)
	place = min(place, right.count)

	target := right.rowArea(place)
	target.X += w.outputs.Position().X
	target.Y += w.outputs.Size().Height - right.Size().Height
	if w.dragged == right {
		if isOver {
			pen.Box(draw.Rect{X: target.X, Y: target.Y - 1, W: target.W, H: 2}, draw.Blue, 1)
		}
		return
	}

	if isOver && place < right.length() {
		target.H *= float32(max(min(len(w.dragged.chosen), right.count-place), 1))
		pen.Frame(target.Intersect(pen.Area()), draw.Fade(draw.Blue, 0.1), draw.Blue, 1.5, 3)
	}
	pen.Curve(draw.Across(w.outlet(w.dragged.cursor), pointer, 24), draw.Stroke{Color: draw.Blue, Width: 2})
	if count := len(w.dragged.chosen); count > 1 {
		pen.Pill(kit.Count(count, "column"), pointer.X+14, pointer.Y+16, draw.Caption.In(draw.OnAccent), draw.Blue, draw.None)
	}
}
