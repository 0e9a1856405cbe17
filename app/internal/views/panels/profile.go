package panels

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/formats/profile"
)

// Profile describes a file's columns, and offers the fixes for the selected one.
type Profile struct {
	// OnProfileAll asks for every row of the file to be profiled.
	OnProfileAll func()
	// OnApplyFix asks for a change to how a column is read.
	OnApplyFix func(column string, fix profile.Fix)

	box, fixes *fyne.Container
	grid       *kit.Grid
	note       *kit.Text
	whole      *kit.Button
	columns    []profile.Column
}

func newProfile() *Profile {
	p := &Profile{grid: kit.NewGrid(), fixes: kit.Column(0), note: kit.NewLabel("", draw.Small)}
	p.whole = kit.NewButton("Profile every row", "", kit.Link, func() { p.OnProfileAll() })
	p.grid.OnSelect = func(int) { p.showFixes() }
	p.box = kit.Column(0, kit.Grow(p.grid), p.fixes, kit.Rule(), kit.Pad(14, 4, kit.Row(8, kit.Grow(p.note), p.whole)))
	return p
}

// ShowEmpty empties the profile, and says why.
func (p *Profile) ShowEmpty(emptyText string) {
	p.grid.ShowEmpty(emptyText)
	p.note.Set("")
	kit.SetVisible(p.whole, false)
	p.showFixes()
}

// Show lists the columns, and selects the first that has a fix.
func (p *Profile) Show(found profile.Profile) {
	rows := make([][]kit.Cell, len(found.Columns))
	for i, c := range found.Columns {
		rows[i] = profileRow(c)
	}

	p.columns = found.Columns
	headings := kit.Headings("Column", "Read as", "Types seen", "NULLs", "Rejected", "Length", "Range")
	p.grid.SetRows(headings, rows, "The file has no columns.")
	note := "From all " + kit.Count(found.Rows, "row") + "."
	if found.Sampled {
		note = "From the first " + kit.Count(found.Rows, "row") + "."
	}
	if found.Malformed > 0 {
		note += " " + kit.Count(found.Malformed, "row") + " could not be cut into these columns."
	}

	p.note.Set(note)
	kit.SetVisible(p.whole, found.Sampled)
	p.grid.Select(slices.IndexFunc(p.columns, func(c profile.Column) bool { return len(c.Fixes) > 0 }))
	p.showFixes()
}

func profileRow(c profile.Column) []kit.Cell {
	name := kit.Cell{Text: c.Name, Icon: "done", Color: draw.Green}
	misfits := number(c.Misfits)
	if len(c.Fixes) > 0 || c.Misfits > 0 {
		name.Icon = "warning"
		name.Color = draw.Amber
	}

	if c.Misfits > 0 {
		misfits.Style = kit.Bad
	}

	var values int64
	for _, seen := range c.Seen {
		values += seen.Count
	}

	shares := make([]string, len(c.Seen))
	for i, seen := range c.Seen {
		shares[i] = profile.Percent(seen.Count, values) + " " + seen.Kind
	}

	row := []kit.Cell{name, code(c.Type.String()), plain(strings.Join(shares, ", ")), number(c.Nulls), misfits}
	if values > 0 {
		row = append(row, dim(span(fmt.Sprint(c.Shortest), fmt.Sprint(c.Longest))), plain(span(c.Min, c.Max)))
	}

	return row
}

func span(from, to string) string {
	if from == to {
		return from
	}
	return from + " to " + to
}

func (p *Profile) showFixes() {
	const shownExamples = 3
	row := p.grid.Selected()
	p.fixes.Objects = nil
	if row >= 0 {
		column := p.columns[row]
		for _, fix := range column.Fixes {
			var examples []string
			for _, example := range fix.Examples[:min(len(fix.Examples), shownExamples)] {
				examples = append(examples, fmt.Sprintf("line %d: %s", example.Line, kit.OneLine(example.Value)))
			}
			p.fixes.Add(kit.WithBackground(draw.Backdrop, kit.Pad(14, 5, kit.Row(10,
				kit.NewButton("Apply", "check", kit.Link, func() { p.OnApplyFix(column.Name, fix) }),
				kit.NewLabel(kit.OneLine(column.Name+": "+fix.Text), draw.Small.In(draw.Ink)),
				kit.Grow(kit.NewLabel(strings.Join(examples, "  ·  "), draw.Caption))))))
		}
	}

	p.box.Refresh()
	if row >= 0 {
		p.grid.Reveal(row) // the fixes may have covered it
	}
}
