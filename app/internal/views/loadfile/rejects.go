package loadfile

import (
	"fmt"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/fileload"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/survey"
)

// rejectsPage lists the first rows that would be rejected for each reason.
type rejectsPage struct {
	model   *fileload.Model
	chosen  string // the key of one reason, or empty for all
	reasons *kit.Select
	asNull  *kit.Button
	tools   *fyne.Container
	grid    *kit.Grid
	content *fyne.Container
}

func keyOf(reason survey.Reason) string { return reason.Code + " " + reason.Column }

func newRejectsPage(model *fileload.Model) *rejectsPage {
	p := &rejectsPage{model: model, grid: kit.NewGrid(), asNull: kit.NewButton("", "", kit.Secondary, nil)}
	p.grid.WrapsLast = true
	p.reasons = kit.NewSelect(nil, "", func(key string) {
		p.chosen = key
		p.refresh()
	})
	p.reasons.Options = p.options
	p.tools = kit.Pad(8, 6, kit.Row(8, kit.Grow(p.reasons), p.asNull))
	p.content = kit.Column(0, p.tools, kit.Grow(p.grid))
	return p
}

func (p *rejectsPage) options() []kit.Option {
	report := p.model.Report
	all := kit.Option{Label: "All reasons: " + kit.Count(report.Rejected, "row")}
	if slices.ContainsFunc(report.Reasons, func(r survey.Reason) bool { return r.Rows > survey.MostExamples }) {
		all.Label += fmt.Sprintf(", with the first %d of each reason listed", survey.MostExamples)
	}

	options := []kit.Option{all}
	for _, reason := range report.Reasons {
		label := fmt.Sprintf("%s: %.80s", kit.Count(reason.Rows, "row"), causeOf(reason))
		options = append(options, kit.Option{Value: keyOf(reason), Label: label})
	}

	return options
}

// filterBy chooses a column's commonest reason.
func (p *rejectsPage) filterBy(column string) {
	p.chosen = ""
	reasons := p.model.Report.Reasons
	if at := slices.IndexFunc(reasons, func(r survey.Reason) bool { return r.Column == column }); at >= 0 && column != "" {
		p.chosen = keyOf(reasons[at])
	}
	p.refresh()
}

func (p *rejectsPage) refresh() {
	reasons := p.model.Report.Reasons
	if p.model.Err != nil {
		reasons = nil
	}

	if at := slices.IndexFunc(reasons, func(r survey.Reason) bool { return keyOf(r) == p.chosen }); at >= 0 {
		reasons = reasons[at : at+1]
	} else {
		p.chosen = ""
	}

	var rows [][]kit.Cell
	reworded := map[string]string{} // most examples have the same text
	for _, reason := range reasons {
		for _, example := range reason.Examples {
			if reworded[example.Reason] == "" {
				reworded[example.Reason] = p.model.AboutFile(example.Reason)
			}
			rows = append(rows, []kit.Cell{
				{Text: strconv.FormatInt(example.Line, 10), Style: kit.Dim}, {Text: reason.Column},
				{Text: example.Value, Style: kit.Bad}, {Text: reworded[example.Reason]},
			})
		}
	}

	emptyText := "None so far."
	if p.model.Stage == fileload.Finished && p.model.Err == nil {
		emptyText = "No row would be rejected."
	}

	p.grid.SetRows(kit.Headings("Line", "Column", "Value", "Reason"), rows, emptyText)
	p.reasons.Set(p.chosen)
	p.offerNullMarker(reasons)
	kit.SetVisible(p.tools, len(rows) > 0)
	p.content.Refresh()
}

// offerNullMarker is for the first of these reasons whose values are all one word.
func (p *rejectsPage) offerNullMarker(reasons []survey.Reason) {
	for _, reason := range reasons {
		if original, marker, ok := p.model.NullMarkerFor(reason); ok {
			label := fmt.Sprintf("Read %q as NULL", marker)
			if len(reasons) > 1 {
				label += " in " + draw.Body.FitBothEnds(reason.Column, 140)
			}
			p.asNull.SetLabel(label)
			p.asNull.OnTap = func() { p.model.SetNullMarker(original, marker) }
			kit.SetVisible(p.asNull, true)
			return
		}
	}
	kit.SetVisible(p.asNull, false)
}
