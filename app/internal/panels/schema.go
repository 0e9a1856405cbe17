package panels

import (
	"cmp"

	"stevedore/app/internal/kit"
	"stevedore/canvas/sketch"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
)

// Schema lists the columns of the selected node.
type Schema struct{ gridTab }

func newSchema() *Schema { return &Schema{newGridTab("Output schema")} }

// Show lists what a node gives or, if it gives nothing, what it takes. Each column stands beside that of the table it is bound for.
func (s *Schema) Show(title string, node engine.NodeDesign, givesRows bool) {
	columns, verb := node.Output, " gives "
	if !givesRows {
		columns, verb = node.Inputs[script.In], " takes "
	}
	if len(columns) == 0 {
		s.Advise(title + " has no columns to show. " + kit.Sentence(cmp.Or(node.Unknown, "it handles no rows")))
		return
	}
	headings, table := kit.Headings("#", "Column", "Type"), connectors.SchemaOf(node.Wanted)
	if len(table) > 0 {
		headings = append(headings, kit.Heading{Title: "In the target table"})
	}
	rows := make([][]kit.Cell, len(columns))
	for i, column := range columns {
		rows[i] = []kit.Cell{number(int64(i + 1)), code(column.Name), code(column.Type.String())}
		if match := table.Index(column.Name); match >= 0 {
			rows[i] = append(rows[i], fit(column.Type, node.Wanted[match]))
		} else if len(table) > 0 {
			rows[i] = append(rows[i], kit.Cell{Text: "No such column", Icon: "warning", Color: sketch.Amber})
		}
	}
	s.grid.SetRows(headings, rows, "")
	s.setRemark(title + verb + kit.Count(len(columns), "column") + ".")
}

func fit(from record.Type, to connectors.Column) kit.Cell {
	text := cmp.Or(to.Native, to.Type.String())
	if to.NotNull {
		text += ", not null"
	}
	switch from.ConversionTo(to.Type) {
	case record.Always:
		return kit.Cell{Text: text, Icon: "done", Color: sketch.Green}
	case record.Sometimes:
		return kit.Cell{Text: text + "; values that do not fit are rejected", Icon: "warning", Color: sketch.Amber}
	default:
		return kit.Cell{Text: text + "; cannot be converted", Icon: "fail", Color: sketch.Red}
	}
}
