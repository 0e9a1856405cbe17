package operationsview

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/runlist"
)

// historyList shows each script's recent runs as a strip, with the newest at the right. One script is selected.
type historyList struct {
	card      *fyne.Container
	list      *kit.List
	actions   RunActions
	onSelect  func(runlist.History)
	histories []runlist.History
	selected  string
}

func newHistoryList(actions RunActions, onSelect func(runlist.History)) *historyList {
	const rowHeight = 36
	h := &historyList{actions: actions, onSelect: onSelect}
	h.list = kit.NewList(rowHeight, h.paintRow)
	h.card = newCard(kit.NewLabel("Recent runs", draw.Strong), kit.NewLabel("The newest is at the right", draw.Small), h.list.Container)
	return h
}

func (h *historyList) set(histories []runlist.History, emptyText string) {
	h.histories = histories
	h.list.EmptyText = emptyText
	if len(histories) == 0 {
		h.list.SetCount(0)
		h.onSelect(runlist.History{})
		return
	}

	index := slices.IndexFunc(histories, func(history runlist.History) bool { return history.Script == h.selected })
	if index < 0 {
		index = longest(histories)
	}
	h.selectRow(index)
}

// longest returns the index of the history that has the most to chart.
func longest(histories []runlist.History) (index int) {
	for i, history := range histories {
		if len(history.Runs) > len(histories[index].Runs) {
			index = i
		}
	}
	return index
}

func (h *historyList) selectRow(index int) {
	h.selected = h.histories[index].Script
	h.list.SetCount(len(h.histories))
	h.onSelect(h.histories[index])
}

func (h *historyList) paintRow(f *kit.Frame, row draw.Rect, index int) {
	const timeWidth = 122
	history := h.histories[index]
	y := row.Center().Y
	font := draw.Body
	hovered := f.Zone(kit.Zone{Area: row, Tap: func() { h.selectRow(index) }})
	switch {
	case history.Script == h.selected:
		f.Box(row, draw.Selected, 6)
		font = draw.Strong.In(draw.Blue)
	case hovered:
		f.Box(row, draw.Backdrop, 6)
	}

	nameWidth := draw.Round(min(row.W*0.26, 240))
	f.Text(font.FitBothEnds(history.Script, nameWidth-16), row.X+8, y, font)
	f.TextBefore(nearTime(history.Runs[0].Started), row.Right()-8, y, draw.Small)
	h.paintStrip(f, draw.Rect{X: row.X + nameWidth, Y: row.Y, W: row.W - nameWidth - timeWidth, H: row.H}, history.Runs)
}

// paintStrip gives each result its icon as well as its colour. A plain success is pale, so that the others stand out.
func (h *historyList) paintStrip(f *kit.Frame, strip draw.Rect, runs []runlist.Run) {
	const side, pitch = 20, 23
	for i, run := range runs[:min(len(runs), max(int(strip.W/pitch), 0))] {
		outcome := outcomeOf(run)
		cell := draw.Square(strip.Right()-pitch*(float32(i)+0.5), strip.Center().Y, side)
		outline := draw.None
		if f.Zone(kit.Zone{Area: cell, Cursor: desktop.PointerCursor, Tip: h.actions.tipOf(run), Tap: func() { h.actions.Open(run) }}) {
			outline = draw.Ink
		}

		if outcome.Color == draw.Green {
			f.Frame(cell, draw.Mix(draw.Green, draw.Surface, 0.18), outline, 1, 5)
			f.Icon(outcome.Icon, cell.Inset(3), draw.Green)
			continue
		}
		f.Frame(cell, outcome.Color, outline, 1, 5)
		f.Icon(outcome.Icon, cell.Inset(3), draw.Surface)
	}
}
