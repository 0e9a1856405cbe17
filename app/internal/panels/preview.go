package panels

import (
	"fmt"
	"strings"

	"stevedore/app/internal/kit"
	"stevedore/internal/engine"
)

// Preview shows the first rows of the selected node.
type Preview struct{ gridTab }

func newPreview() *Preview { return &Preview{newGridTab("Preview")} }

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
