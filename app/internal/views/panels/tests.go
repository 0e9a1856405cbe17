package panels

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/scripttests"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/testcase"
)

// Tests lists the project's tests, and shows the rows in which the picked one differs.
type Tests struct {
	kit.Tab
	// OnRun asks for all the tests to be run or, while they run, stopped.
	OnRun func()

	tests   []scripttests.Test
	namesIn func(script string) labels.Names
	picked  string // a test's path

	list        *pickList
	empty, rows *kit.Grid
	message     *kit.Text
	body        *fyne.Container
	run         *kit.Button
}

func newTests() *Tests {
	const tallestMessage = 90
	t := &Tests{empty: kit.NewGrid(), rows: kit.NewGrid(), message: kit.NewNote("", draw.Small.In(draw.Ink))}
	t.list = newPickList(t.pick)
	t.run = kit.NewButton("Run all", "play", kit.Quiet, func() { t.OnRun() })
	details := kit.Column(0, kit.Pad(14, 8, kit.ScrollPast(tallestMessage, t.message)), kit.Rule(), kit.Grow(t.rows))
	t.body = kit.Split(kit.Left, new(float32(pickListWidth+40)), t.list.box, details)
	t.body.Hidden = true
	t.Tab = kit.Tab{Title: "Tests", Content: container.NewStack(t.empty, t.body), Tools: t.run}
	return t
}

// ShowTests counts the failed tests on the tab, or else those that have passed.
func (p *Panels) ShowTests(model *scripttests.Model, namesIn func(script string) labels.Names) {
	t := p.Tests
	t.tests, t.namesIn = model.Tests, namesIn
	t.run.SetLabel(map[bool]string{false: "Run all", true: "Stop"}[model.IsRunning])
	if passed, failed := model.Counts(); failed > 0 {
		p.count(&t.Tab, int64(failed), draw.Red)
	} else {
		p.count(&t.Tab, int64(passed), draw.Green)
	}

	emptyText := "The project has no tests. To make one, select a component, open Preview, and press Make a test."
	if model.Err != nil {
		emptyText = kit.Sentence(model.Err.Error())
	}
	t.empty.ShowEmpty(emptyText)
	kit.SetVisible(t.empty, len(t.tests) == 0)
	kit.SetVisible(t.body, len(t.tests) > 0)
	t.Pick(t.picked)
}

// Pick selects the test at a path, or else the first.
func (t *Tests) Pick(path string) {
	if len(t.tests) > 0 {
		t.pick(max(slices.IndexFunc(t.tests, func(test scripttests.Test) bool { return test.Path == path }), 0))
	}
}

func (t *Tests) pick(index int) {
	items := make([]pickItem, len(t.tests))
	for i, test := range t.tests {
		items[i] = pickItem{title: testcase.NameOf(test.Path), note: "Not run yet", count: "–", color: draw.Muted}
		switch {
		case test.Result == nil:
		case test.Result.Passed:
			items[i].note, items[i].count, items[i].color = test.Result.Script, "passed", draw.Green
		default:
			items[i].note, items[i].count, items[i].color = test.Result.Script, "failed", draw.Red
		}
	}

	t.list.set(items, index)
	t.picked = t.tests[index].Path
	t.showResult(t.tests[index])
	t.body.Refresh()
}

func (t *Tests) showResult(test scripttests.Test) {
	result := test.Result
	t.rows.ShowEmpty(test.Path)
	switch {
	case result == nil:
		t.message.Set("Press Run all. A test opens no connection, and writes nothing.")
		return
	case result.Passed:
		t.message.Set("It passed in " + kit.Elapsed(result.Seconds) + ".")
		return
	case result.Error != "":
		t.message.Set("It could not be run. " + kit.Sentence(result.Error))
		return
	}

	names := t.namesIn(result.Script)
	var messages []string
	for _, failure := range result.Failures {
		message := kit.Sentence(failure.Message)
		if failure.Node != "" {
			message = names.Title(failure.Node) + ": " + failure.Message + "."
		}
		messages = append(messages, message)
	}
	t.message.Set(strings.Join(messages, "\n"))

	if at := slices.IndexFunc(result.Failures, func(f testcase.Failure) bool { return f.Rows != nil }); at >= 0 {
		t.showRows(result.Failures[at])
	}
}

// showRows puts the columns that differ first, since the others may fill the panel's width.
func (t *Tests) showRows(failure testcase.Failure) {
	var order []int
	for _, difference := range failure.Rows {
		order = append(order, difference.Cells...)
	}
	order = slices.Compact(slices.Sorted(slices.Values(order)))
	for i := range failure.Columns {
		if !slices.Contains(order, i) {
			order = append(order, i)
		}
	}

	headings := kit.Headings("Row", "Line")
	for _, i := range order {
		headings = append(headings, kit.Heading{Title: failure.Columns[i]})
	}

	var rows [][]kit.Cell
	for _, difference := range failure.Rows {
		row := []kit.Cell{dim(difference.Kind()), line(difference.Line)}
		texts := difference.Texts()
		for _, i := range order {
			cell := code(texts[i])
			if slices.Contains(difference.Cells, i) {
				cell.Icon, cell.Color = "fail", draw.Red
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	t.rows.SetRows(headings, rows, "")
}
