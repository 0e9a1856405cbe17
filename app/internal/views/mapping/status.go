package mapping

import (
	"fmt"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

const statusHeight = 46

// status is the strip that has the chosen output's problem and sample results. Its height is fixed, so that the lists never jump.
type status struct {
	*kit.Picture
	lines     []line
	noSamples string // what is said in their place
	hint      string // what is said while no output is chosen
}

func newStatus(hint string) *status {
	s := &status{noSamples: "Reading the first rows…", hint: hint}
	s.Picture = kit.NewPicture(0, statusHeight, s.paint)
	return s
}

func (s *status) show(lines []line) {
	s.lines = lines
	s.Refresh()
}

func (s *status) paint(pen *draw.Pen) {
	const samplesHeight = 26
	area := pen.Area()
	if len(s.lines) != 1 {
		paintLines(pen, area, s.summary(), draw.Small)
		return
	}

	l := s.lines[0]
	switch {
	case l.isError():
		paintProblem(pen, area, l.rowCheck)
	case l.unmapped:
		paintLines(pen, area, "Nothing fills this column of the table, so it gets its default or NULL.", draw.Small)
	default:
		s.paintSamples(pen, draw.Rect{W: area.W, H: samplesHeight}, l.samples)
		if l.label != "" {
			paintProblem(pen, draw.Rect{Y: samplesHeight + 4, W: area.W, H: area.H - samplesHeight - 4}, l.rowCheck)
		}
	}
}

func (s *status) summary() string {
	if len(s.lines) == 0 {
		return s.hint
	}

	var unmapped, lossy, wrong int
	for _, l := range s.lines {
		switch {
		case l.unmapped:
			unmapped++
		case l.isError():
			wrong++
		case l.isLossy:
			lossy++
		}
	}
	return fmt.Sprintf("%d columns are selected: %d unmapped, %d that may not fit, %d with an error.", len(s.lines), unmapped, lossy, wrong)
}

func paintProblem(pen *draw.Pen, area draw.Rect, check rowCheck) {
	const indent = 20
	mark := markOf(check)
	pen.Icon(mark.Icon, draw.Square(area.X+7, area.Y+7.5, 14), mark.Color)
	area.X += indent
	area.W -= indent
	paintLines(pen, area, kit.Sentence(check.problem.Text), draw.Small.In(mark.Color))
}

func (s *status) paintSamples(pen *draw.Pen, area draw.Rect, samples []kit.Cell) {
	const labelWidth = 100
	y := area.Center().Y
	pen.Text("Sample results", 0, y, draw.Label)
	if len(samples) == 0 {
		pen.Text(draw.Small.Fit(s.noSamples, area.W-labelWidth), labelWidth, y, draw.Small.In(draw.Faint))
	}

	for i, sample := range samples {
		width := (area.W - labelWidth + 6) / float32(len(samples))
		box := draw.Rect{X: labelWidth + float32(i)*width, W: width - 6, H: area.H}
		pen.Box(box, draw.Backdrop, 6)
		sample.Paint(pen, draw.Rect{X: box.X + 8, W: box.W - 16, H: box.H})
	}
}
