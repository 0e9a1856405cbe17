package designer

import (
	"errors"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/approvals"
	"stevedore/app/internal/session/checks"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/keptfolder"
	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/operations"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// shared is what every controller has: the models, and the parts of the window that any of them may use.
type shared struct {
	window  fyne.Window
	toast   *kit.Toast
	panels  *panels.Panels
	panes   *panes
	toolbox workspace.Toolbox

	prefs       *prefs.Store
	docs        *documents.Model
	autosave    *documents.Autosave
	kept        *keptfolder.Model
	approvals   *approvals.Model
	checks      *checks.Model
	runs        *runs.Model
	launcher    *runs.Launcher
	rejects     *rejects.Model
	lastResults *runs.Results
	operations  *operations.Model
	server      *schedules.Server
}

func newShared(window fyne.Window, toolbox workspace.Toolbox, store *prefs.Store) *shared {
	s := &shared{window: window, toast: kit.NewToast(), toolbox: toolbox, prefs: store}
	s.docs = &documents.Model{}
	s.autosave = documents.NewAutosave(s.docs, store)
	s.kept = keptfolder.New(s.docs)
	s.runs = runs.New(s.docs)
	s.approvals = approvals.New(s.docs, store)
	s.launcher = runs.NewLauncher(s.runs, s.approvals, runPrompter{s})
	s.checks = checks.New(s.docs, s.runs.Active)
	s.rejects = &rejects.Model{}
	s.lastResults = &runs.Results{}
	s.operations = operations.New(s.docs)
	s.server = schedules.NewServer(s.docs, s.launcher.Approver())
	s.panels = panels.New(s.rejects)
	s.panes = newPanes(&store.Layout)
	s.panels.OnOpen = s.panes.bottom.show
	return s
}

func (s *shared) dialogs() dialogs.Dialogs {
	return dialogs.Dialogs{
		Window:           s.window.Canvas(),
		Project:          s.docs.Project,
		Names:            s.names(),
		OnInfo:           s.toast.Info,
		OnScriptsChanged: func() { s.docs.Notify(documents.Replaced) },
	}
}

// failed shows an error, if there is one, and reports whether there was.
func (s *shared) failed(title string, err error) bool {
	if err != nil {
		kit.ShowMessage(s.window.Canvas(), title, s.sentence(err))
	}
	return err != nil
}

const runIsActive = "Wait for the run to end, or cancel it."

// requireIdle reports whether no run is going on, and tells the user if one is.
func (s *shared) requireIdle() bool {
	if s.runs.Active() {
		s.toast.Warn(runIsActive)
	}
	return !s.runs.Active()
}

// confirmEndOfScheduledRuns calls proceed at once, unless the window has scheduled runs going on, which that would cancel.
func (s *shared) confirmEndOfScheduledRuns(verb string, proceed func()) {
	if s.server.Runs() == 0 {
		proceed()
		return
	}

	text := "This window has " + kit.Count(s.server.Runs(), "scheduled run") + " going on. Whatever is not committed would be rolled back."
	kit.NewMessage(s.window.Canvas(), "Cancel what is running?", text).Cancel("Keep running").Answer(verb, kit.Danger, proceed).Open()
}

// hasOverlay reports whether a dialog or a menu is open.
func (s *shared) hasOverlay() bool { return s.window.Canvas().Overlays().Top() != nil }

// names are what the window calls the parts of the current script.
func (s *shared) names() labels.Names {
	names := s.docs.Project.Names(s.docs.Script())
	names.IsColumn = s.checks.HasColumn
	return names
}

// sentence words an error for the window.
func (s *shared) sentence(err error) string { return kit.Sentence(s.names().Message(err.Error())) }

// reworded is an error in the window's words, for a view that shows it by itself.
func (s *shared) reworded(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(s.names().Message(err.Error()))
}

// title names a node of the current script, or of one that it calls.
func (s *shared) title(id string) string { return s.names().Title(id) }

func (s *shared) specOf(node *script.Node) *components.Spec {
	return diagram.SpecOrUnknown(s.toolbox.Components.Spec(node.Type), node.Type)
}

// outletsOf are a node's row outlets, with those that its properties name.
func (s *shared) outletsOf(node *script.Node) []components.Port {
	return s.specOf(node).OutputsFor(node.Properties)
}
