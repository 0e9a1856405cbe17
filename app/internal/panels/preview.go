package panels

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/kit"
	"stevedore/internal/engine"
)

// Preview shows the first rows of the selected node. For a file, it has the raw text beside them, or the profile of its columns.
type Preview struct {
	gridTab
	Profile *Profile

	raw *kit.Grid
	// pages holds one of alone, which is the rows, rows, which is those beside the raw text, and the profile.
	pages, alone, rows *fyne.Container
	toggle             *kit.Button
	file, profiled     bool
}

func newPreview(actions Actions) *Preview {
	const rawWidth = 340
	p := &Preview{gridTab: newGridTab("Preview"), Profile: newProfile(actions), raw: kit.NewGrid(), alone: container.NewStack(), pages: container.NewStack()}
	p.rows = kit.Split(kit.Left, new(float32(rawWidth)), p.raw, p.alone)
	p.toggle = kit.NewButton("", "", kit.Quiet, func() {
		p.profiled = !p.profiled
		actions.RefreshPreview()
	})
	p.alone.Add(p.Content)
	p.Content = p.pages
	p.arrange()
	return p
}

// arrange shows the page that fits the node.
func (p *Preview) arrange() {
	page, label := p.alone, "Column profile"
	switch {
	case p.Profiling():
		page, label = p.Profile.box, "Rows and raw text"
	case p.file:
		page = p.rows
	}
	p.toggle.SetLabel(label)
	kit.SetVisible(p.toggle, p.file)
	if len(p.pages.Objects) == 0 || p.pages.Objects[0] != page {
		kit.Replace(p.pages, page)
	}
}

// SetFile says whether the node reads a file.
func (p *Preview) SetFile(file bool) {
	p.file = file
	p.arrange()
}

// Profiling tells whether the profile is in the rows' place.
func (p *Preview) Profiling() bool { return p.file && p.profiled }

// ShowLines shows the start of the file, or the advice if there is none.
func (p *Preview) ShowLines(lines []string, advice string) {
	rows := make([][]kit.Cell, len(lines))
	for i, text := range lines {
		if rows[i] = []kit.Cell{number(int64(i + 1)), code(text)}; text == "" {
			rows[i][1] = kit.Cell{}
		}
	}
	p.raw.SetRows(kit.Headings("#", "Raw text"), rows, advice)
}

// Show fills the grid.
func (p *Preview) Show(title string, preview engine.Preview) {
	batch, headings := preview.Rows, kit.Headings("Line")
	for _, column := range batch.Schema {
		headings = append(headings, kit.Heading{Title: column.Name, Note: column.Type.String()})
	}
	rows := make([][]kit.Cell, batch.Len())
	for i := range rows {
		rows[i] = []kit.Cell{line(batch.Origins[i].Line)}
		for _, value := range batch.Row(i) {
			rows[i] = append(rows[i], kit.Value(value))
		}
	}
	p.grid.SetRows(headings, rows, "No rows come out of "+title+".")

	remarks := []string{"The first " + kit.Count(len(rows), "row") + " of " + title + ". Nothing was written."}
	if preview.Sampled {
		remarks = append(remarks, "Only the start of the input was read.")
	}
	if len(preview.Rejects) > 0 {
		first := preview.Rejects[0]
		remarks = append(remarks, fmt.Sprintf("%s would be rejected, such as line %d (%s).",
			kit.Count(len(preview.Rejects), "row"), first.Line, strings.TrimPrefix(first.Field+": "+first.Reason, ": ")))
	}
	for _, warning := range preview.Warnings {
		remarks = append(remarks, kit.Sentence(warning))
	}
	p.setRemark(kit.OneLine(strings.Join(remarks, " ")))
}

// line is empty for a row that has none, such as a group's total.
func line(n int64) kit.Cell {
	if n == 0 {
		return kit.Cell{}
	}
	return number(n)
}
