package kit

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/stretchr/testify/require"

	"stevedore/app/internal/uitest"
)

func TestTypingFindsAnItem(t *testing.T) {
	var items []MenuItem
	for _, label := range []string{"customer", "order_date", "order_id", "Owner", "total"} {
		items = append(items, MenuItem{Label: label, Action: func() {}})
	}

	for letters, want := range map[string]string{
		"o": "order_date", "ow": "Owner", "order_i": "order_id", "ooo": "Owner", "ta": "total", "_id": "order_id", "T": "total",
	} {
		var typed typeAhead
		current := -1
		for _, letter := range letters {
			if found := typed.find(letter, time.Unix(100, 0), items, current); found >= 0 {
				current = found
			}
		}
		require.Equal(t, want, items[current].Label, letters)
		require.Zero(t, typed.find('c', time.Unix(102, 0), items, current), "a pause starts a new search")
	}
}

func TestTypingOnADropDownOpensItAtThatOption(t *testing.T) {
	ui := uitest.New(t)
	chosen := ""
	list := NewSelect(Options("date", "integer", "text"), "date", func(value string) { chosen = value })
	ui.Show(Column(0, list))
	ui.Canvas().Focus(list)
	ui.Type("t")
	ui.Key(fyne.KeyReturn)
	require.Equal(t, "text", chosen)
}

func TestAnOpenMenuFollowsThePointerAndTheArrowKeys(t *testing.T) {
	ui := uitest.New(t)
	items := func(label string) func() []MenuItem { return func() []MenuItem { return []MenuItem{{Label: label}} } }
	ui.Show(Column(0, NewMenuBar([]Menu{{"File", items("Save")}, {"Edit", items("Undo")}, {"View", items("Zoom")}}).Container))
	view := ui.Find("View")
	ui.Click("File")
	require.Equal(t, "Save", ui.Text())

	ui.Canvas().Overlays().Top().(*menu).MouseMoved(
		&desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: view, AbsolutePosition: view}})
	require.Equal(t, "Zoom", ui.Text())
	ui.Key(fyne.KeyLeft)
	require.Equal(t, "Undo", ui.Text())
	require.Len(t, ui.Canvas().Overlays().List(), 1)
}

func TestAGridWrapsLongLinesAndStillReachesItsLastRow(t *testing.T) {
	ui := uitest.New(t)
	grid := NewGrid()
	grid.WrapsLast = true
	ui.SetContent(grid)
	ui.Resize(fyne.NewSize(400, 200))

	var rows [][]Cell
	for i := range 20 {
		rows = append(rows, []Cell{{Text: "Error"}, {Text: strings.Repeat("word ", 25) + "end" + strconv.Itoa(i)}})
	}
	grid.SetRows(Headings("Level", "Message"), rows, "")
	ui.Expect("end0")
	require.NotContains(t, ui.Text(), "…")

	ui.Canvas().Focus(grid)
	ui.Key(fyne.KeyEnd)
	ui.Expect("end19")
	ui.ClickAt(fyne.NewPos(200, gridRow+gridRow+wrappedLine/2))
	require.Equal(t, grid.top, grid.Selected(), "the second line of a row belongs to it")
}
