package panels

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/engine"
)

// Preview shows the first rows of the selected node. For a file, it has the raw text beside them, or the profile of its columns.
type Preview struct {
	gridTab
	// OnRefresh asks for the preview to be read again.
	OnRefresh func()
	// OnMakeTest asks for a test of the previewed node.
	OnMakeTest func()
	// OnColumn reports the column that the user picked.
	OnColumn func(name string)

	Profile  *Profile
	Question *kit.Question

	raw      *kit.Grid
	lines    []int64 // of the rows, in their file
	rawLines int
	columns  []string
	toggle   *kit.Button
	// rows holds the grid, alone or beside the raw text.
	rows, besideRaw, page *fyne.Container
	file, profiled        bool
}

func newPreview() *Preview {
	p := &Preview{gridTab: newGridTab("Preview"), Profile: newProfile(), raw: kit.NewGrid(), rows: container.NewStack()}
	rawPane := kit.Pane{Edge: kit.Left, Extent: new(float32), Usual: usualRawWidth, Least: 120, LeastRest: 120}
	p.besideRaw = rawPane.Dock(p.raw, p.grid)
	p.page = kit.Column(0, kit.Grow(p.rows), p.footer)
	p.Question, p.Content = kit.NewQuestion(container.NewStack(p.page, p.Profile.box))
	p.toggle = kit.NewButton("", "eye", kit.Quiet, func() {
		p.profiled = !p.profiled
		p.OnRefresh()
	})
	makeTest := kit.NewButton("Make a test", "check", kit.Quiet, func() { p.OnMakeTest() })
	p.Tools = kit.Row(0, p.toggle, makeTest, kit.NewButton("Refresh", "refresh", kit.Quiet, func() { p.OnRefresh() }))
	p.grid.OnSelect = func(row int) {
		if line := int(p.lines[row]); line <= p.rawLines {
			p.raw.Select(line - 1)
		}
	}
	p.grid.OnColumn = func(column int) {
		if column > 0 { // the first is the line
			p.OnColumn(p.columns[column-1])
		}
	}
	p.SetFile(false)
	return p
}

func usualRawWidth(total float32) float32 { return min(total/3, 340) }

// SetFile says whether the node reads a file.
func (p *Preview) SetFile(file bool) {
	p.file = file
	p.toggle.SetLabel("Column profile")
	if p.profiled {
		p.toggle.SetLabel("Rows and raw text")
	}

	kit.SetVisible(p.toggle, file)
	kit.SetVisible(p.page, !p.Profiling())
	kit.SetVisible(p.Profile.box, p.Profiling())
	var rows fyne.CanvasObject = p.grid
	if file {
		rows = p.besideRaw
	}
	if !slices.Contains(p.rows.Objects, rows) {
		kit.Replace(p.rows, rows)
	}
}

// Profiling tells whether the profile is in the rows' place.
func (p *Preview) Profiling() bool { return p.file && p.profiled }

// ShowLines shows the start of the file, or emptyText if there is none.
func (p *Preview) ShowLines(lines []string, emptyText string) {
	rows := make([][]kit.Cell, len(lines))
	for i, text := range lines {
		rows[i] = []kit.Cell{number(int64(i + 1)), code(text)}
		if text == "" {
			rows[i][1] = kit.Cell{}
		}
	}
	p.rawLines = len(lines)
	p.raw.SetRows(kit.Headings("#", "Raw text"), rows, emptyText)
}

// Show fills the grid.
func (p *Preview) Show(title string, preview engine.Preview, reword func(string) string) {
	batch := preview.Rows
	p.columns = batch.Schema.Names()
	headings := kit.Headings("Line")
	for _, column := range batch.Schema {
		headings = append(headings, kit.Heading{Title: column.Name, Note: column.Type.String()})
	}

	rows := make([][]kit.Cell, batch.Len())
	p.lines = make([]int64, len(rows))
	for i := range rows {
		p.lines[i] = batch.Origins[i].Line
		rows[i] = []kit.Cell{line(batch.Origins[i].Line)}
		for _, value := range batch.Row(i) {
			rows[i] = append(rows[i], kit.Value(value))
		}
	}

	p.grid.SetRows(headings, rows, "No rows come out of "+title+".")

	notes := []string{"The first " + kit.Count(len(rows), "row") + " of " + title + ". Nothing was written."}
	if preview.Sampled {
		notes = append(notes, "Only the start of the input was read.")
	}

	if len(preview.Rejects) > 0 {
		first := preview.Rejects[0]
		notes = append(notes, fmt.Sprintf("%s would be rejected, such as line %d (%s).",
			kit.Count(len(preview.Rejects), "row"), first.Line, strings.TrimPrefix(first.Field+": "+first.Reason, ": ")))
	}

	for _, note := range slices.Concat(preview.Warnings, preview.Notes) {
		notes = append(notes, kit.Sentence(note))
	}

	const longest = 480 // the rows must keep their room
	p.setNote(fmt.Sprintf("%.*s", longest, kit.OneLine(reword(strings.Join(notes, " ")))))
}

// line is empty for a row that has none, such as a group's total.
func line(n int64) kit.Cell {
	if n == 0 {
		return kit.Cell{}
	}
	return number(n)
}
