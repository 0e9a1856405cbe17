package operationsview

import (
	"cmp"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/operations"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
)

// attentionList shows the runs that are running, wait, went wrong or have open rejects, each with its reason.
type attentionList struct {
	card    *fyne.Container
	tally   *kit.Text
	list    *kit.List
	actions RunActions
	runs    []runlist.Run
}

func newAttentionList(actions RunActions) *attentionList {
	const rowHeight = 46
	a := &attentionList{actions: actions, tally: kit.NewLabel("", draw.Small)}
	a.list = kit.NewList(rowHeight, a.paintRow)
	a.card = newCard(kit.NewLabel("Running, or needing attention", draw.Strong), a.tally, a.list.Container)
	return a
}

func (a *attentionList) set(runs []runlist.Run, lastDay operations.Tally, notice string) {
	a.runs = runs
	a.list.EmptyText = cmp.Or(notice, "Nothing is running, has failed, waits for a decision or has open rejects.")
	a.list.SetCount(len(runs))

	succeeded := humanize.Comma(int64(lastDay.Succeeded))
	a.tally.Set(fmt.Sprintf("Last 24 hours: %s succeeded, %s did not", succeeded, humanize.Comma(int64(lastDay.Unsuccessful))))
	kit.SetVisible(a.tally, notice == "")
	a.card.Refresh()
}

func (a *attentionList) paintRow(f *kit.Frame, row draw.Rect, index int) {
	run := a.runs[index]
	outcome := outcomeOf(run)
	if f.Zone(kit.Zone{Area: row, Cursor: desktop.PointerCursor, Tip: a.actions.tipOf(run), Tap: func() { a.actions.Open(run) }}) {
		f.Box(row, draw.Backdrop, 6)
	}
	f.Tile(outcome.Icon, draw.Square(row.X+22, row.Center().Y, 28), outcome.Color)

	left := row.X + 46
	right := a.paintNextStep(f, row, run) - 12
	upper := row.Y + 14
	when := nameOf(run) + separator + nearTime(run.Started)
	nameRoom := right - left - draw.Label.Width(outcome.Word) - draw.Small.Width(when) - 24
	x := f.Text(draw.Strong.Fit(run.Script, nameRoom), left, upper, draw.Strong)
	x = f.Text(outcome.Word, x+12, upper, draw.Label.In(outcome.Color))
	f.Text(when, x+12, upper, draw.Small.In(draw.Faint))

	detail := a.actions.Reason(run)
	if detail == "" || run.Is(runreport.Running) {
		detail = figuresOf(run)
	}
	f.Text(draw.Small.Fit(detail, right-left), left, row.Y+32, draw.Small)

	if run.Is(runreport.Running) && run.Share > 0 {
		track := draw.Rect{X: left, Y: row.Bottom() - 4, W: right - left, H: 3}
		f.Box(track, draw.Border, 1.5)
		track.W *= float32(run.Share)
		f.Box(track, draw.Blue, 1.5)
	}
}

// paintNextStep returns where its button starts.
func (a *attentionList) paintNextStep(f *kit.Frame, row draw.Rect, run runlist.Run) float32 {
	label, do := a.actions.nextStep(run)
	if label == "" {
		label = "Open"
		do = func() { a.actions.Open(run) }
	}

	width := draw.Round(draw.Label.Width(label)) + 22
	button := draw.Rect{X: row.Right() - width - 8, Y: row.Center().Y - 13, W: width, H: 26}
	outline := draw.BorderStrong
	if f.Zone(kit.Zone{Area: button, Tap: do}) {
		outline = draw.Blue
	}
	f.Frame(button, draw.Surface, outline, 1, 6)
	f.TextAround(label, button.Center(), draw.Label.In(draw.Ink))
	return button.X
}
