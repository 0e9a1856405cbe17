package kit

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/uitest"
	"stevedore/canvas/draw"
)

func TestTheFileChooserMakesAFolderAndGoesIntoIt(t *testing.T) {
	ui := uitest.New(t)
	ui.Show(NewLabel("", draw.Body))
	dir, chosen := t.TempDir(), ""
	ChooseFile(ui.Canvas(), FileChoice{Verb: "Save", Folder: dir, Name: "out.csv", New: true, Chosen: func(path string) { chosen = path }})

	makeFolder := func(name string) {
		ui.Fill("Folder name", name)
		ui.Click("Make the folder")
	}
	ui.Click("New folder…")
	makeFolder("../up")
	ui.Expect("Type the name of one folder")
	makeFolder("May")
	ui.Until("the folder", func() bool { return len(ui.Canvas().Overlays().List()) == 1 })
	ui.Click("Save")
	ui.Until("the choice", func() bool { return chosen != "" })
	require.Equal(t, filepath.Join(dir, "May", "out.csv"), chosen)
	require.DirExists(t, filepath.Join(dir, "May"))

	ChooseFile(ui.Canvas(), FileChoice{Verb: "Save", Folder: dir, New: true})
	ui.Click("New folder…")
	makeFolder("May")
	ui.Expect(`This folder has "May" already`)
}
