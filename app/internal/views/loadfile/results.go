package loadfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/fileload"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/survey"
	"stevedore/internal/formats/profile"
)

// resultTabs show the first rows, the rows that would be rejected, and the table's definition.
type resultTabs struct {
	onColumn func(original string)

	model   *fileload.Model
	tabs    *kit.Tabs
	rowsTab *kit.Tab
	rows    *kit.Grid
	shown   []profile.FoundColumn // in the grid of rows, after its line numbers

	rejectsTab *kit.Tab
	rejects    *rejectsPage

	sql      *kit.List
	sqlLines []string
}

func newResultTabs(model *fileload.Model) *resultTabs {
	r := &resultTabs{model: model, rows: kit.NewGrid(), rejects: newRejectsPage(model)}
	r.rows.OnColumn = func(column int) {
		if column > 0 {
			r.onColumn(r.shown[column-1].Original)
		}
	}
	r.sql = kit.NewList(20, func(f *kit.Frame, row draw.Rect, i int) {
		f.Text(draw.Code.Fit(r.sqlLines[i], row.W-12), row.X+6, row.Center().Y, draw.Code)
	})
	r.sql.EmptyText = "The table's definition appears once the file and the table have been looked at."
	r.rowsTab = &kit.Tab{Title: "First rows", Content: r.rows}
	r.rejectsTab = &kit.Tab{Title: "Rejects", Content: r.rejects.content}
	r.tabs = kit.NewTabs(r.rowsTab, r.rejectsTab, &kit.Tab{Title: "SQL", Content: kit.Pad(0, 8, r.sql.Container)})
	return r
}

func (r *resultTabs) refresh() {
	badge := ""
	if rejected := r.model.Report.Rejected; rejected > 0 && r.model.Err == nil {
		badge = humanize.Comma(rejected)
	}

	r.tabs.SetBadge(r.rejectsTab, badge, draw.Red)
	r.refreshRows()
	r.rejects.refresh()
	r.sqlLines = nil
	if sql := strings.TrimSpace(r.model.Table().SQL); sql != "" && r.model.Err == nil {
		r.sqlLines = strings.Split(sql, "\n")
	}
	r.sql.SetCount(len(r.sqlLines))
}

func (r *resultTabs) refreshRows() {
	report, err := r.model.Report, r.model.Err
	r.shown = nil
	switch {
	case len(errcode.AnswersOf(err)) > 0:
		r.rows.ShowEmpty(kit.AwaitingAnswer)
		return
	case err != nil:
		r.rows.ShowEmpty(kit.Sentence(r.model.AboutFile(err.Error())))
		r.tabs.Open(r.rowsTab)
		return
	case report.Columns == nil:
		r.rows.ShowEmpty("Reading the first rows…")
		return
	case len(report.First) == 0:
		r.rows.ShowEmpty("It has no rows.")
		return
	}

	headings := kit.Headings("Line")
	var shown []profile.FoundColumn
	for _, column := range report.Columns {
		if column.Name != "" {
			shown = append(shown, column)
			headings = append(headings, kit.Heading{Title: column.Name, Note: column.Type.String()})
		}
	}

	r.shown = shown
	r.rows.SetSource(headings, len(report.First), func(i int) []kit.Cell { return cellsOf(report.First[i], shown) })
}

// cellsOf marks the value for which a row would be rejected.
func cellsOf(row survey.Row, columns []profile.FoundColumn) []kit.Cell {
	cells := make([]kit.Cell, 1+len(columns))
	cells[0] = kit.Cell{Text: strconv.FormatInt(row.Line, 10), Style: kit.Dim}
	for i, value := range row.Values {
		cells[1+i] = kit.Value(value)
	}

	reject := row.Reject
	if reject == nil {
		return cells
	}

	cells[0].Icon = "fail"
	cells[0].Color = draw.Red
	switch bad := slices.IndexFunc(columns, func(c profile.FoundColumn) bool { return c.Name == reject.Field }); {
	case bad >= 0 && cells[1+bad].Style != kit.Null:
		cells[1+bad] = kit.Cell{Text: reject.Value, Style: kit.Bad}
	case row.Values == nil:
		cells[1] = kit.Cell{Text: fmt.Sprintf("%.24s…", reject.Raw), Style: kit.Bad}
	}

	return cells
}

// showColumn scrolls the rows to a column.
func (r *resultTabs) showColumn(original string) {
	if at := slices.IndexFunc(r.shown, func(c profile.FoundColumn) bool { return c.Original == original }); at >= 0 {
		r.rows.PickColumn(1 + at)
	}
}

// showRejectsOf opens the rejects of one column or, with no name, of all.
func (r *resultTabs) showRejectsOf(column string) {
	r.rejects.filterBy(column)
	r.tabs.Open(r.rejectsTab)
}
