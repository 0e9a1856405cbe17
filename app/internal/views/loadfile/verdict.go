package loadfile

import (
	"cmp"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/fileload"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/survey"
)

// verdictStrip says in one line how many rows would be rejected, and why.
type verdictStrip struct {
	onRejects func()

	model   *fileload.Model
	verdict verdict
	picture *kit.Picture
	rejects *kit.Button
	stop    *kit.Button
	resume  *kit.Button
	content *fyne.Container
}

type verdict struct {
	icon             string
	color            draw.Color
	headline, detail string
}

func newVerdictStrip(model *fileload.Model) *verdictStrip {
	s := &verdictStrip{model: model}
	s.picture = kit.NewPicture(0, 34, s.paint)
	s.rejects = kit.NewButton("Show the rejects", "", kit.Link, func() { s.onRejects() })
	s.stop = kit.NewButton("Stop", "", kit.Link, model.Stop)
	s.resume = kit.NewButton("Check every row", "", kit.Link, model.Resume)
	s.content = container.NewStack(s.picture, kit.Pad(8, 0, kit.Row(8, kit.Gap(), s.rejects, s.stop, s.resume)))
	return s
}

func (s *verdictStrip) refresh() {
	stage := s.model.Stage
	s.verdict = verdictOf(s.model)
	kit.SetVisible(s.rejects, s.model.Report.Rejected > 0 && s.model.Err == nil)
	kit.SetVisible(s.stop, stage == fileload.Typing || stage == fileload.Counting)
	kit.SetVisible(s.resume, stage == fileload.Stopped)
	s.content.Refresh()
}

func (s *verdictStrip) paint(pen *draw.Pen) {
	area, v := pen.Area(), s.verdict
	pen.Box(area, draw.Tint(v.color), 6)
	if s.model.Stage == fileload.Counting {
		pen.Box(draw.Rect{Y: area.H - 3, W: area.W * float32(s.model.Report.Progress), H: 3}, v.color, 1)
	}

	right := area.W - 12
	for _, button := range []*kit.Button{s.rejects, s.stop, s.resume} {
		if button.Visible() {
			right -= button.MinSize().Width + 8
		}
	}

	pen.Icon(v.icon, draw.Square(18, area.H/2, 16), v.color)
	left := pen.Text(draw.Strong.Fit(v.headline, right-34), 34, area.H/2, draw.Strong) + 10
	if font := draw.Small.In(draw.Ink); right-left > 40 {
		pen.Text(font.Fit(kit.OneLine(v.detail), right-left), left, area.H/2, font)
	}
}

func verdictOf(m *fileload.Model) verdict {
	report := m.Report
	switch {
	case m.Stage == fileload.Sampling:
		return verdict{"clock", draw.Blue, "Reading the first rows…", ""}
	case m.IsWaiting():
		return verdict{"clock", draw.Blue, "Reading every row for its types…", "The load starts once they are known."}
	case m.Stage == fileload.Typing:
		return verdict{"clock", draw.Blue, "Checking every row…", "The types may still change."}
	case m.Stage == fileload.Stopped:
		return verdict{"pause", draw.Amber, "Not every row has been checked", "More rows may be rejected than are shown."}
	case len(errcode.AnswersOf(m.Err)) > 0:
		return verdict{"help", draw.Amber, "The file can be read in more than one way", "Answer the question below."}
	case m.Err != nil:
		return verdict{"fail", draw.Red, "The file cannot be read with these choices", ""}
	case m.Stage == fileload.Counting:
		soFar := fmt.Sprintf("So far, %s of %s would be rejected.", humanize.Comma(report.Rejected), kit.Count(report.Rows, "row"))
		return verdict{"clock", draw.Blue, fmt.Sprintf("Checking every row… %.0f%%", report.Progress*100), soFar}
	}

	return finalVerdict(m)
}

func finalVerdict(m *fileload.Model) verdict {
	report := m.Report
	rejected := fmt.Sprintf("%s of %s would be rejected", humanize.Comma(report.Rejected), kit.Count(report.Rows, "row"))
	switch table := m.Table(); {
	case table.Err != nil && !table.Unreached:
		return verdict{"fail", draw.Red, "The table cannot take the file with these choices", kit.Sentence(m.TableProblem())}
	case report.Rejected > 0 && !m.Destination().KeepGoing:
		return verdict{"fail", draw.Red, rejected + ", which would stop the load", reasonsOf(report)}
	case report.Rejected*2 > report.Rows:
		return verdict{"fail", draw.Red, rejected, reasonsOf(report)}
	case report.Rejected > 0:
		return verdict{"warning", draw.Amber, rejected, reasonsOf(report)}
	case report.Rows == 0:
		return verdict{"warning", draw.Amber, "The file has no rows", remarksOn(report)}
	case len(report.Questions) > 0:
		return verdict{"help", draw.Amber, kit.Count(report.Rows, "row") + ", none rejected", "A column stays text until you answer below."}
	}

	return verdict{"done", draw.Green, kit.Count(report.Rows, "row") + ", none rejected", remarksOn(report)}
}

func reasonsOf(report survey.Report) string {
	const most = 4 // no more fit on the line
	var parts []string
	for _, reason := range report.Reasons[:min(most, len(report.Reasons))] {
		parts = append(parts, fmt.Sprintf("%s (%s)", causeOf(reason), humanize.Comma(reason.Rows)))
	}
	return strings.Join(parts, "  ·  ")
}

// causeOf leaves out any advice, which follows a semicolon, and the details of one value, which follow a colon.
func causeOf(reason survey.Reason) string {
	if reason.Code == errcode.FieldCount.Name { // the numbers are only those of the first such row
		return "The row has too few or too many fields"
	}
	cause, _, _ := strings.Cut(reason.Text, ";")
	cause, _, _ = strings.Cut(cause, ": ")
	return cmp.Or(reason.Column, "The row") + " " + cause
}

func remarksOn(report survey.Report) string {
	var remarks []string
	if report.LeftOut > 0 {
		remarks = append(remarks, "Left out as titles, totals or notes: "+kit.Count(report.LeftOut, "line")+".")
	}
	if report.Overwritten > 0 {
		remarks = append(remarks, "Overwritten by a later row of the same key: "+kit.Count(report.Overwritten, "row")+".")
	}
	return strings.Join(remarks, " ")
}
