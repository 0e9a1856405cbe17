package panels

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine"
	"stevedore/internal/formats"
	"stevedore/internal/script"
)

// Schema lists the columns of the selected node, or writes them as XML.
type Schema struct {
	gridTab
	OnRefresh func()
	// OnColumn reports the column that the user picked.
	OnColumn func(name string)

	xml             *textedit.Editor
	toggle, copyXML *kit.Button
	columns         record.Schema
	asXML           bool
}

func newSchema() *Schema {
	s := &Schema{gridTab: newGridTab("Output schema"), xml: textedit.New("", textedit.XML)}
	s.xml.ReadOnly = true
	s.grid.OnSelect = func(row int) { s.OnColumn(s.columns[row].Name) }
	s.Content = kit.Column(0, kit.Grow(container.NewStack(s.grid, s.xml)), s.footer)
	s.copyXML = kit.NewCopyButton("Copy", kit.Quiet, s.xml.Text)
	s.toggle = kit.NewButton("As XML", "code", kit.Quiet, func() {
		s.asXML = !s.asXML
		if s.asXML {
			s.toggle.SetLabel("As table")
		} else {
			s.toggle.SetLabel("As XML")
		}
		s.setColumns(s.columns)
	})
	s.Tools = kit.Row(0, s.copyXML, s.toggle, kit.NewButton("Refresh", "refresh", kit.Quiet, func() { s.OnRefresh() }))
	s.setColumns(nil)
	return s
}

func (s *Schema) setColumns(columns record.Schema) {
	if !slices.Equal(columns.Names(), s.columns.Names()) {
		s.grid.Select(-1)
	}
	s.columns = columns
	showXML := s.asXML && len(columns) > 0
	if showXML {
		s.xml.Set(strings.TrimSpace(formats.SchemaXML(columns)))
	}
	kit.SetVisible(s.xml, showXML)
	kit.SetVisible(s.copyXML, showXML)
	kit.SetVisible(s.grid, !showXML)
}

// ShowEmpty empties the tab, and says what to do to fill it.
func (s *Schema) ShowEmpty(emptyText string) {
	s.setColumns(nil)
	s.gridTab.ShowEmpty(emptyText)
}

// Show lists what a node gives or, if it gives nothing, what it takes. Each column stands beside that of the table it is bound for.
func (s *Schema) Show(title string, node engine.NodeDesign, spec *components.Spec, outlets []components.Port) {
	columns := node.Output
	verb := " gives "
	switch {
	case spec.ErrorSchema != nil:
		verb = " gives error data of "
		node.Wanted = nil
	case len(outlets) == 0:
		columns = node.Inputs[script.In]
		verb = " takes "
	case outlets[0].Files:
		columns = builtinapi.FileSchema()
		verb = " gives a row for each file, with "
		node.Wanted = nil
	case outlets[0].Calls:
		columns = builtinapi.CallSchema()
		verb = " gives a row for each call, with "
		node.Wanted = nil
	case outlets[0].Totals:
		verb = " gives one row of totals, with "
		node.Wanted = nil
	}

	if len(columns) == 0 {
		s.ShowEmpty(title + " has no columns to show. " + kit.Sentence(cmp.Or(node.Unknown, "it handles no rows")))
		return
	}

	s.setColumns(columns)
	headings := kit.Headings("#", "Column", "Type")
	table := connectors.SchemaOf(node.Wanted)
	if len(table) > 0 {
		headings = append(headings, kit.Heading{Title: "In the target table"})
	}

	rows := make([][]kit.Cell, len(columns))
	for i, column := range columns {
		rows[i] = []kit.Cell{number(int64(i + 1)), code(column.Name), code(column.Type.String())}
		if match := table.Index(column.Name); match >= 0 {
			rows[i] = append(rows[i], fit(column.Type, node.Wanted[match]))
		} else if len(table) > 0 {
			rows[i] = append(rows[i], kit.Cell{Text: "No column takes it", Icon: "warning", Color: draw.Amber})
		}
	}

	s.grid.SetRows(headings, rows, "")
	s.setNote(title + verb + kit.Count(len(columns), "column") + ". Select one to see where it comes from, and where it goes.")
}

// Pick selects a column, if it is listed, without reporting it.
func (s *Schema) Pick(name string) { s.grid.Select(s.columns.Index(name)) }

func fit(from record.Type, to connectors.Column) kit.Cell {
	text := cmp.Or(to.Native, to.Type.String())
	if to.NotNull {
		text += ", not null"
	}
	switch from.ConversionTo(to.Type) {
	case record.Always:
		return kit.Cell{Text: text, Icon: "done", Color: draw.Green}
	case record.Sometimes:
		return kit.Cell{Text: text + "; values that do not fit are rejected", Icon: "warning", Color: draw.Amber}
	default:
		return kit.Cell{Text: text + "; cannot be converted", Icon: "fail", Color: draw.Red}
	}
}
