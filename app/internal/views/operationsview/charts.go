package operationsview

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/runlist"
)

// measure is what one chart shows of each run.
type measure struct {
	title  string
	color  draw.Color
	of     func(runlist.Run) float64
	format func(float64) string
}

var measures = []measure{
	{"Rows loaded", draw.Blue, func(run runlist.Run) float64 { return float64(run.Counts.Loaded) }, humanize.Commaf},
	{"Rows rejected", draw.Amber, func(run runlist.Run) float64 { return float64(run.Counts.Rejected) }, humanize.Commaf},
	{"Time", draw.Violet, func(run runlist.Run) float64 { return run.Outline().Seconds }, kit.Elapsed},
}

// charts shows one script's runs as bars, oldest first. Each run has one column, through all the charts.
type charts struct {
	card         *fyne.Container
	title, count *kit.Text
	drawing      *kit.Drawing
	actions      RunActions
	runs         []runlist.Run
}

func newCharts(actions RunActions) *charts {
	c := &charts{actions: actions, title: kit.NewName("", draw.Strong), count: kit.NewLabel("", draw.Small)}
	c.drawing = kit.NewDrawing(0, 0, c.paint)
	c.card = newCard(c.title, c.count, kit.Pad(15, 2, c.drawing))
	c.set(runlist.History{})
	return c
}

func (c *charts) set(history runlist.History) {
	c.runs = slices.Clone(history.Runs)
	slices.Reverse(c.runs)

	c.title.Set("Rows, rejects and time")
	c.count.Set("")
	if len(c.runs) > 0 {
		c.title.Set(history.Script)
		c.count.Set(kit.Count(len(c.runs), "run"))
	}
	c.card.Refresh()
}

// The heights of the lines of text.
const chartTitleHeight, axisHeight = 30, 36

func (c *charts) paint(f *kit.Frame) {
	const widestColumn = 28
	area := f.Area()
	if len(c.runs) == 0 {
		kit.PaintEmptyText(f.Pen, area, "A script's runs are charted here.")
		return
	}

	pitch := min(area.W/float32(len(c.runs)), widestColumn)
	columns := make([]draw.Rect, len(c.runs))
	pointed := len(c.runs) - 1
	for i, run := range c.runs {
		columns[i] = draw.Rect{X: pitch * float32(i), W: pitch, H: area.H - axisHeight/2}
		open := func() { c.actions.Open(run) }
		if f.Zone(kit.Zone{Area: columns[i], Cursor: desktop.PointerCursor, Tip: c.actions.tipOf(run), Tap: open}) {
			f.Box(columns[i], draw.Selected, 3)
			pointed = i
		}
	}

	height := draw.Round((area.H - axisHeight) / float32(len(measures)))
	for i, m := range measures {
		c.paintChart(f.Pen, draw.Rect{Y: height * float32(i), W: area.W, H: height}, m, columns, pointed)
	}
	c.paintAxis(f.Pen, columns, pointed)
}

// paintChart gives the figure of the pointed run, and the highest, which is the top of the scale.
func (c *charts) paintChart(pen *draw.Pen, area draw.Rect, m measure, columns []draw.Rect, pointed int) {
	var highest float64
	for _, run := range c.runs {
		highest = max(highest, m.of(run))
	}

	y := area.Y + chartTitleHeight/2 + 2
	x := pen.Text(m.title, 0, y, draw.Label)
	pen.Text(m.format(m.of(c.runs[pointed])), x+8, y, draw.Label.In(draw.Ink))
	pen.TextBefore("highest "+m.format(highest), area.W, y, draw.Caption.In(draw.Faint))
	pen.Rule(draw.Rect{Y: area.Bottom(), W: area.W, H: 1})

	for i, run := range c.runs {
		value := m.of(run)
		if value <= 0 {
			continue
		}

		fill := draw.Mix(m.color, draw.Surface, 0.6)
		if i == pointed {
			fill = m.color
		}
		height := max(draw.Round((area.H-chartTitleHeight)*float32(value/highest)), 2)
		pen.Box(draw.Rect{X: columns[i].X + 1, Y: area.Bottom() - height, W: max(columns[i].W-2, 1), H: height}, fill, 1.5)
	}
}

// paintAxis marks the runs that went wrong, whose missing bars would otherwise pass for quiet nights.
func (c *charts) paintAxis(pen *draw.Pen, columns []draw.Rect, pointed int) {
	area := pen.Area()
	for i, run := range c.runs {
		if outcome := outcomeOf(run); run.WentWrong() {
			pen.Icon(outcome.Icon, draw.Square(columns[i].Center().X, area.H-axisHeight+9, 12), outcome.Color)
		}
	}

	y := area.H - 10
	run := c.runs[pointed]
	pen.Text("From "+kit.Timestamp(c.runs[0].Started), 0, y, draw.Caption.In(draw.Faint))
	pen.TextBefore(nameOf(run)+separator+nearTime(run.Started), area.W, y, draw.Caption.In(draw.Ink))
}
