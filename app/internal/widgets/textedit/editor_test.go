package textedit

import (
	"strings"
	"testing"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/app/internal/uitest"
)

func open(t *testing.T, text string) (*uitest.UI, *Editor) {
	ui := uitest.New(t)
	e := New(text, JSON)
	ui.SetContent(e)
	ui.Resize(fyne.NewSize(600, 300))
	e.GoTo(1)
	return ui, e
}

func TestKeysMoveSelectAndIndent(t *testing.T) {
	ui, e := open(t, "  one 港 two\nx\n  three four")
	ui.Key(fyne.KeyEnd)
	ui.Key(fyne.KeyDown)
	ui.Key(fyne.KeyDown)
	ui.Key(fyne.KeyReturn)
	ui.Type("five")
	require.Equal(t, "  one 港 two\nx\n  three four\n  five", e.Text(), "the column is kept across a short line")

	e.GoTo(1)
	ui.Shortcut(&desktop.CustomShortcut{KeyName: fyne.KeyRight, Modifier: fyne.KeyModifierControl})
	e.KeyDown(&fyne.KeyEvent{Name: desktop.KeyShiftLeft})
	ui.Key(fyne.KeyRight)
	ui.Key(fyne.KeyRight)
	ui.Shortcut(&fyne.ShortcutCut{})
	require.Equal(t, " 港", fyne.CurrentApp().Clipboard().Content())
	ui.Shortcut(&fyne.ShortcutUndo{})
	ui.Shortcut(&fyne.ShortcutUndo{})
	require.Equal(t, "  one 港 two\nx\n  three four\n  ", e.Text())
}

func TestDraggingSelectsAndReadOnlyTextStays(t *testing.T) {
	ui, e := open(t, "\tab\ncd 港e")
	e.ReadOnly = true
	ui.Drag(e.point(0, 5).AddXY(1, 4), e.point(1, 5).AddXY(1, 4))
	ui.Shortcut(&fyne.ShortcutCut{})
	require.Equal(t, "b\ncd 港", fyne.CurrentApp().Clipboard().Content())
	ui.Type("x")
	ui.Key(fyne.KeyDelete)
	ui.Shortcut(&fyne.ShortcutPaste{})
	require.Equal(t, "\tab\ncd 港e", e.Text())
}

func TestOnlyWhatIsInViewIsPainted(t *testing.T) {
	ui, e := open(t, strings.Repeat("[1],\n", 100_000)+strings.Repeat("x", 100_000)+"end")
	ui.Shortcut(&desktop.CustomShortcut{KeyName: fyne.KeyEnd, Modifier: fyne.KeyModifierControl})
	ui.Expect("xxend")
	ui.Expect("100001")
	require.Less(t, len(ui.Text()), 500)
	e.GoTo(50_000)
	ui.Expect("50000")
}

func TestAnyEditingIsUndoneAndRedone(t *testing.T) {
	ui, e := open(t, "")
	texts := rapid.StringOfN(rapid.RuneFrom([]rune("ab \n\t\"é港\u00a0")), 0, 12, -1)
	keys := rapid.SampledFrom([]fyne.KeyName{
		fyne.KeyLeft, fyne.KeyRight, fyne.KeyUp, fyne.KeyDown, fyne.KeyHome, fyne.KeyEnd, fyne.KeyBackspace, fyne.KeyDelete, fyne.KeyReturn,
	})
	rapid.Check(t, func(t *rapid.T) {
		original := texts.Draw(t, "original")
		e.Set(original)
		e.GoTo(1)
		for range rapid.IntRange(0, 8).Draw(t, "steps") {
			e.shift = rapid.Bool().Draw(t, "shift")
			ui.Key(keys.Draw(t, "key"))
			if rapid.Bool().Draw(t, "types") {
				ui.Type(texts.Draw(t, "typed"))
			}
			require.True(t, utf8.ValidString(e.text[:e.cursor]))
			require.Equal(t, e.cursor, e.offset(e.position(e.cursor)))
		}

		edited := e.Text()
		for len(e.undo) > 0 {
			e.revert(&e.undo, &e.redo)
		}

		require.Equal(t, original, e.Text())
		for len(e.redo) > 0 {
			e.revert(&e.redo, &e.undo)
		}

		require.Equal(t, edited, e.Text())
	})
}

func TestWrappingLosesNoTextAndFillsNoRowPastItsWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := buffer{wrapAt: rapid.IntRange(5, 12).Draw(t, "width")}
		b.setText(rapid.StringOf(rapid.SampledFrom([]rune("ab \t\n港"))).Draw(t, "text"))
		var rows strings.Builder
		for i := range b.starts {
			rows.WriteString(b.line(i))
			require.LessOrEqual(t, cellsOf(b.line(i)), b.wrapAt)
			line, _ := b.position(b.lineEnd(i))
			require.Equal(t, i, line)
		}
		require.Equal(t, strings.ReplaceAll(b.text, "\n", ""), rows.String())
	})
}

func TestFindGoesRoundTheMatches(t *testing.T) {
	_, e := open(t, "a.b A.B axb a.b")
	for _, step := range [][2]int{{0, 1}, {1, 2}, {1, 3}, {1, 1}, {-1, 3}} {
		number, total := e.Find("a.b", step[0])
		require.Equal(t, []int{step[1], 3}, []int{number, total})
	}
	require.Equal(t, 12, e.anchor)
}
