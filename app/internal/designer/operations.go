package designer

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/kit"
	"stevedore/app/internal/panels"
	"stevedore/internal/script"
)

// operations is the designer's state for what surrounds a run: its follow-up, the tasks, and the look into a reader's file.
type operations struct {
	runBar *fyne.Container

	listingTasks, readingLines, profiling background.Job
}

// followUps returns the layer under the banner, which offers what can be done about the shown run.
func (d *designer) followUps() fyne.CanvasObject {
	d.runBar = kit.Row(6)
	return kit.Column(0, kit.Sized(0, 54, kit.Gap()), kit.Pad(16, 0, d.runBar))
}

func (d *designer) panelActions() panels.Actions {
	return panels.Actions{
		Check: d.validate, RefreshPreview: func() { d.preview(true) }, ExportErrors: d.exportErrors, Explain: d.explain,
		EditVariables: d.editVariables, ChooseRun: d.chooseRun, GoTo: d.goToProblem,
	}
}

func (d *designer) rehearse()                         {}
func (d *designer) resumeRun()                        {}
func (d *designer) canResume() bool                   { return false }
func (d *designer) replayAll()                        {}
func (d *designer) canReplay() bool                   { return false }
func (d *designer) showReceipt()                      {}
func (d *designer) hasReceipt() bool                  { return false }
func (d *designer) openTasks()                        {}
func (d *designer) showSources()                      {}
func (d *designer) showLedger()                       {}
func (d *designer) showWatermarks()                   {}
func (d *designer) examine(*script.Node, bool)        {}
func (d *designer) dropFiles(fyne.Position, []string) {}
func (d *designer) runCommands() []command            { return nil }
func (d *designer) dataCommands() []command           { return nil }
