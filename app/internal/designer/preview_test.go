package designer

import (
	"fmt"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"
)

// dropWindow keeps the handler of dropped files, which Fyne's test window throws away.
type dropWindow struct {
	fyne.Window
	dropped func(fyne.Position, []fyne.URI)
}

func (w *dropWindow) SetOnDropped(dropped func(fyne.Position, []fyne.URI)) { w.dropped = dropped }

func dropOnCanvas(t *testing.T, name, content string) *fixture {
	f := newFixture(t, `"name": "Load", "nodes": [{"id": "log", "type": "log"}]`)
	window := &dropWindow{Window: f.Window}
	f.Window = window
	f.writeFile(name, content)
	f.show()
	window.dropped(fyne.NewPos(700, 400), []fyne.URI{storage.NewFileURI(f.path(name))})
	return f
}

func TestADroppedFileShowsItsRawTextBesideItsRows(t *testing.T) {
	f := dropOnCanvas(t, "towns.csv", "town;people\nK\xf6ln;1087\nBonn;336\n")
	f.Expect("2 K\uFFFDln;1087")
	f.Expect("3 Bonn 336")
	f.requireProperty(f.script().Nodes[1].ID, "path", `"towns.csv"`)
	f.Fill("Encoding", "latin1")
	f.Expect("2 Köln;1087")
	f.Expect("2 Köln 1087")
}

func TestTheProfileOffersAFix(t *testing.T) {
	var file strings.Builder
	file.WriteString("name,qty\nodd,n/a\n")
	for i := range 199 {
		fmt.Fprintf(&file, "item,%d\n", i)
	}

	f := dropOnCanvas(t, "stock.csv", file.String())
	f.Click("Column profile")
	f.Expect("qty text 99% integer")
	f.Expect("line 2: n/a")
	f.Expect(`read "n/a" as NULL`)
	f.Click("Apply")
	f.requireProperty(f.script().Nodes[1].ID, "columns", `[{"name": "qty", "type": "integer", "null": "n/a"}]`)
	f.Expect("qty integer 100% integer 1 0")
	f.Click("Rows and raw text")
	f.Expect("2 odd NULL")
}
