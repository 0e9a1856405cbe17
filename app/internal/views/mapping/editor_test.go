package mapping

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"github.com/stretchr/testify/require"

	"stevedore/app/internal/uitest"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
)

// emptyNode is a node with no properties, in a script with no variables.
type emptyNode struct {
	form.Node
	form.Variables
}

func (emptyNode) Value(string) json.RawMessage { return nil }
func (emptyNode) Options() []kit.Option        { return nil }

// wideName has 60 characters, of which only the last differ.
func wideName(i int) string {
	return fmt.Sprintf("%s%03d", strings.Repeat("customer_address_", 4)[:57], i)
}

// openWide shows 200 text columns on a laptop's screen, with a table in which each tenth has another name, and each seventh is an integer.
func openWide(window fyne.Window, nameOf func(int) string) *Editor {
	window.SetContent(kit.Column(0))
	window.Resize(fyne.NewSize(1280, 720))
	e := Open(window.Canvas(), "Mapper", components.Property{Name: "columns", Kind: components.Mapping},
		form.Context{Node: emptyNode{}, Variables: emptyNode{}}, Events{Drafted: func(form.Values) {}, Closed: func(form.Values) {}})

	var design engine.NodeDesign
	var columns record.Schema
	for i := range 200 {
		columns = append(columns, record.Field{Name: nameOf(i)})
		design.Wanted = append(design.Wanted, tableOf(nameOf(i))...)
		if i%10 == 0 {
			design.Wanted[i].Name = nameOf(i + 500)
		} else if i%7 == 0 {
			design.Wanted[i].Type = integer
		}
	}
	design.Inputs = map[string]record.Schema{"in": columns}
	e.SetDesign(design, noVariables)
	return e
}

func newWide(t *testing.T) (*uitest.UI, *Editor) {
	ui := uitest.New(t)
	e := openWide(ui.Window, wideName)
	ui.Click("Match by name")
	return ui, e
}

func press(ui *uitest.UI, keys ...fyne.KeyName) {
	for _, key := range keys {
		ui.Key(key)
	}
}

func TestBothSidesShowWholeNamesAndScrollApart(t *testing.T) {
	ui, e := newWide(t)
	require.Equal(t, 2, strings.Count(ui.Text(), wideName(11)+" "))

	e.inputs.list.Scrolled(&fyne.ScrollEvent{Scrolled: fyne.NewDelta(0, -8000)})
	require.Equal(t, 1, strings.Count(ui.Text(), wideName(11)))
	require.Equal(t, 1, strings.Count(ui.Text(), wideName(199)))
}

func TestANameTooLongForALineIsWrapped(t *testing.T) {
	ui := uitest.New(t)
	long := func(i int) string { return strings.Repeat("W", 100) + fmt.Sprintf("%03d", i) }
	openWide(ui.Window, long)
	require.Equal(t, 2, strings.Count(strings.ReplaceAll(ui.Text(), " ", ""), long(1)))
}

func TestFiltersAndSearchesNarrowEachSide(t *testing.T) {
	ui, e := newWide(t)
	ui.Click("All (200)", "May not fit (26)")
	require.Len(t, e.outputs.shown, 26)
	ui.Type("address 14")
	require.Equal(t, wideName(14), e.outputs.shown[0].name)
	ui.Expect("2 of 200")
	require.Len(t, e.inputs.shown, 200)

	press(ui, fyne.KeyEscape)
	ui.Click("May not fit (26)", "Unmapped (20)", "All (200)", "Unmapped (20)")
	ui.Shortcut(&fyne.ShortcutSelectAll{})
	press(ui, fyne.KeyRight)
	ui.Shortcut(&fyne.ShortcutSelectAll{})
	ui.Click("Map")
	require.Equal(t, wideName(190), e.draft.lines[190].source)
	require.Empty(t, e.inputs.shown)
	require.Len(t, e.outputs.shown, 20, "the rows that were just edited stay in view")
}

func TestTheLastRowIsMappedAndEditedByKeyboardAlone(t *testing.T) {
	ui, e := newWide(t)
	press(ui, fyne.KeyEnd, fyne.KeyLeft)
	ui.Type("123")
	press(ui, fyne.KeyDown, fyne.KeyReturn, fyne.KeyRight, fyne.KeyReturn)
	ui.Type(" ||")
	press(ui, fyne.KeyReturn)
	ui.Type("'x'")
	press(ui, fyne.KeyEscape, fyne.KeyF2)
	ui.Type("last")
	press(ui, fyne.KeyReturn)

	last := e.draft.outputs()[179]
	require.Equal(t, []string{"last", wideName(123) + " ||\n'x'"}, []string{last.name, last.source})

	for _, want := range []string{wideName(123) + " ||\n'x'", wideName(123), ""} {
		ui.Shortcut(&fyne.ShortcutUndo{})
		require.Equal(t, wideName(199), e.detail.name.Text)
		require.Equal(t, want, e.detail.expression.Text())
	}
	ui.Shortcut(&fyne.ShortcutRedo{})
	require.Equal(t, wideName(123), e.draft.lines[199].source)
}

func TestSeveralOutputsAreRewrittenRetypedMovedAndDropped(t *testing.T) {
	ui, e := newWide(t)
	ui.Click(wideName(2))
	e.outputs.list.KeyDown(&fyne.KeyEvent{Name: desktop.KeyShiftLeft})
	press(ui, fyne.KeyDown, fyne.KeyDown)
	ui.Expect("3 selected")

	ui.Click("Find a function")
	ui.Type("trim")
	press(ui, fyne.KeyDown, fyne.KeyReturn)
	ui.Click("Apply to 3 columns", "As computed")
	press(ui, fyne.KeyDown)
	ui.Click("text(50)")
	ui.Shortcut(&desktop.CustomShortcut{KeyName: fyne.KeyHome, Modifier: fyne.KeyModifierAlt})
	for i, r := range e.draft.outputs()[:3] {
		require.Equal(t, []string{"trim(" + wideName(i+2) + ")", "text(50)"}, []string{r.source, r.declaredType})
	}

	press(ui, fyne.KeyDelete)
	require.Len(t, e.draft.outputs(), 177)
	ui.Click("Undo")
	require.Len(t, e.draft.outputs(), 180)
	ui.Expect("3 selected")
}

func TestDoneKeepsAnExpressionTypedForSeveralOutputs(t *testing.T) {
	ui, e := newWide(t)
	ui.Click(wideName(2))
	e.outputs.list.KeyDown(&fyne.KeyEvent{Name: desktop.KeyShiftLeft})
	press(ui, fyne.KeyDown)
	e.detail.expression.Focus()
	ui.Type("upper(@)")

	var closed form.Values
	e.events.Closed = func(changes form.Values) { closed = changes }
	ui.Click("Done")
	require.Contains(t, string(closed["columns"]), "upper("+wideName(2)+")")
	require.Contains(t, string(closed["columns"]), "upper("+wideName(3)+")")
}

func TestOnlyOutputsInViewOfTheSearchAreDropped(t *testing.T) {
	ui, e := newWide(t)
	ui.Shortcut(&fyne.ShortcutSelectAll{})
	ui.Type("199")
	press(ui, fyne.KeyDown, fyne.KeyDelete)
	require.Len(t, e.draft.outputs(), 179)
}

func TestOutputsAreDraggedToAnotherPlace(t *testing.T) {
	ui, e := newWide(t)
	ui.Drag(ui.Find(wideName(5)), ui.Find(wideName(2)))
	require.Equal(t, []string{wideName(1), wideName(5), wideName(2)}, namesOf(e.draft.outputs()[:3]))
}

func BenchmarkAKeystrokeAmong200Columns(b *testing.B) {
	app := test.NewApp()
	app.Settings().SetTheme(draw.Theme{})
	e := openWide(app.NewWindow(""), wideName)
	e.commands.matchByName()
	e.outputs.list.TypedKey(&fyne.KeyEvent{Name: fyne.KeyEnd})

	for b.Loop() {
		e.detail.expression.SelectAll()
		e.detail.expression.TypedRune('1')
		e.detail.expression.TypedRune('2')
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(2*b.N), "ms/key")
}
