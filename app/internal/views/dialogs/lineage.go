package dialogs

import (
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/engine/lineage"
)

var sideWords = map[lineage.Side]string{lineage.Upstream: "Before", lineage.Selected: "Selected", lineage.Downstream: "After"}

// Lineage lists each step of a column's path. Opening one closes the dialog, and goes to its node.
func (d Dialogs) Lineage(column string, trace lineage.Trace, goTo func(node string)) {
	grid := kit.NewGrid()
	grid.WrapsLast = true
	grid.SetSource(kit.Headings("", "Component", "Column", "What happens"), len(trace.Steps), func(row int) []kit.Cell {
		step := trace.Steps[row]
		name := kit.Cell{Text: step.Name, Style: kit.Data}
		if step.Name == "" {
			name = kit.Cell{}
		}
		return []kit.Cell{{Text: sideWords[step.Side], Style: kit.Dim}, {Text: d.Names.Title(step.Node)}, name, {Text: step.Summary()}}
	})

	dialog := kit.NewDialog(d.Window, "The path of "+column, 940, 520, kit.Framed(grid))
	grid.OnOpen = func(row int) {
		dialog.Close()
		goTo(trace.Steps[row].Node)
	}
	dialog.AddLeft(help("Double-click a step to go to its component.")).Answer("Close", kit.Primary, nil).Open()
	d.Window.Focus(grid)
}
