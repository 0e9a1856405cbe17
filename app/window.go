//go:build !headless

package app

import (
	"errors"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"

	"stevedore/app/internal/background"
	"stevedore/app/internal/designer"
	"stevedore/app/internal/quietinit"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/diagram"
	"stevedore/assets"
	"stevedore/canvas/draw"
	"stevedore/internal/base/release"
	"stevedore/internal/cli"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

const appID = "app.stevedore.designer"

// observers are told of the window before it opens. Only a build for the end-to-end tests has any.
var observers []func(window fyne.Window, checking func() bool)

func init() { quietinit.End() }

func newWindow(toolbox workspace.Toolbox) cli.Window {
	return cli.Window{
		Open: func(projectPath string) error { return openDesigner(toolbox, projectPath) },
		Render: func(s *script.Script, out io.Writer) error {
			return png.Encode(out, diagram.Render(diagram.Graph(s, toolbox.Components)))
		},
	}
}

func openDesigner(toolbox workspace.Toolbox, projectPath string) error {
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" { // Fyne would panic
		return errors.New("there is no display for the designer; `stevedore --help` lists the commands that need none")
	}

	p, err := openProject(toolbox, projectPath)
	if err != nil {
		return err
	}

	// FyneApp.toml says the same, but only to a packaged build.
	metadata := fyne.AppMetadata{
		Name: "Stevedore", Version: release.Version(), Icon: fyne.NewStaticResource("logo.svg", assets.Icon("logo")),
		Migrations: map[string]bool{"fyneDo": true},
	}
	fyneapp.SetMetadata(metadata)
	// An app made with an id gets a preferences file, which we do not use.
	// Fyne rewrites it on exit, and may read it half-written and log an error.
	application := fyneapp.NewWithID("")
	metadata.ID = appID
	fyneapp.SetMetadata(metadata)
	dropStoppedHook(application)
	application.Settings().SetTheme(draw.Theme{})
	background.Dispatch = fyne.Do

	window := application.NewWindow("Stevedore")
	checking := designer.Fill(window, p, openPrefs())
	fitToScreen(window)
	for _, observe := range observers {
		observe(window, checking)
	}

	window.ShowAndRun()
	return nil
}

// dropStoppedHook removes the step in which Fyne saves its preferences on exit. Fyne 2.7.1 queues that step for the
// event loop while the loop is ending. If the loop misses it, the window closes but the program waits for ever.
// The assertion has no fallback, so that a Fyne without this method fails every end-to-end test.
func dropStoppedHook(application fyne.App) {
	lifecycle := application.Lifecycle().(interface{ SetOnStoppedHookExecuted(func()) })
	lifecycle.SetOnStoppedHookExecuted(nil)
}

func openPrefs() *prefs.Store {
	dir, err := os.UserConfigDir()
	if err != nil {
		return &prefs.Store{} // a user with no home has nowhere to keep it
	}
	return prefs.Open(filepath.Join(dir, "stevedore"))
}

func openProject(toolbox workspace.Toolbox, path string) (*project.Project, error) {
	if path == "" {
		return project.Untitled(toolbox)
	}
	return project.Open(toolbox, path)
}
