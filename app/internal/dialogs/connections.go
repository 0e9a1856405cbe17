package dialogs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/kit"
	"stevedore/app/internal/project"
	"stevedore/canvas/sketch"
	"stevedore/connectors"
	"stevedore/internal/workspace"
)

// Connections lists the project's connections.
func (d Dialogs) Connections() {
	d.showRoster(roster{
		title: "Connections", advice: "The project has no connections yet. Add one to load into a database.",
		headings: kit.Headings("Name", "Kind", "Address"),
		rows: func() (rows [][]kit.Cell) {
			for _, c := range d.Project.Connections {
				rows = append(rows, []kit.Cell{{Text: c.Name}, {Text: c.Title, Style: kit.Dim}, {Text: c.Connection.URL, Style: kit.Data}})
			}
			return rows
		},
		add:  func(done func()) { d.AddConnection(nil, func(string) { done() }) },
		edit: d.EditConnection, remove: d.DeleteConnection,
	})
}

// AddConnection asks for a new connection of one of these kinds, or of any if there are none.
func (d Dialogs) AddConnection(kinds []string, added func(name string)) {
	d.openConnection("Add a connection", project.Connection{}, kinds, added)
}

// EditConnection changes a connection.
func (d Dialogs) EditConnection(name string, done func()) {
	if c, found := d.Project.FindConnection(name); found {
		d.openConnection("Edit the connection", c, nil, func(string) { done() })
	}
}

// DeleteConnection removes a connection, after asking.
func (d Dialogs) DeleteConnection(name string, done func()) {
	kit.NewMessage(d.Window, "Delete the connection?", "Scripts that use "+name+" will not run until they are given another. The database itself is not touched.").
		Cancel("Cancel").Answer("Delete", kit.Danger, func() {
		d.Project.ChangeSettings(func(w *workspace.Workspace) error { return w.DeleteConnection(name) }, d.deleted(done))
	}).Open()
}

// connectionForm is generated from a Driver, so a new connector needs no dialog of its own.
type connectionForm struct {
	Dialogs
	original project.Connection
	name     string
	address  workspace.Address
	fields   *fyne.Container
	outcome  *kit.Text
	testing  background.Job
}

func (d Dialogs) openConnection(title string, c project.Connection, kinds []string, saved func(name string)) {
	var options []kit.Option
	for _, driver := range d.Project.Drivers {
		if len(kinds) == 0 || slices.Contains(kinds, driver.Kind) {
			options = append(options, kit.Option{Value: driver.Kind, Label: driver.Title})
		}
	}
	if len(options) == 0 {
		kit.Tell(d.Window, title, "This program has no connector for "+strings.Join(kinds, " or ")+".")
		return
	}
	f := &connectionForm{Dialogs: d, original: c, name: c.Name, address: c.Address, fields: kit.Column(12), outcome: kit.NewProblemNote()}
	f.address.Kind, f.address.Options = cmp.Or(c.Kind, options[0].Value), map[string]string{}
	maps.Copy(f.address.Options, c.Options)
	f.showFields()
	name := bound(&f.name, "Such as warehouse")
	kind := kit.NewSelect(options, f.address.Kind, func(kind string) {
		f.address.Kind = kind
		clear(f.address.Options)
		f.showFields()
	})
	body := kit.Column(12, kit.Row(12, kit.Grow(kit.Labelled("Name", name)), kit.Grow(kit.Labelled("Kind", kind))), f.fields, f.outcome)
	dialog := kit.NewDialog(d.Window, title, 540, 0, body).Aside(kit.NewButton("Test", "check", kit.Secondary, f.test)).Cancel("Cancel")
	dialog.OnDismiss = f.testing.Cancel
	dialog.Button("Save", kit.Primary, func() {
		f.save(func(name string) {
			dialog.Dismiss()
			saved(name)
		})
	}).Open()
	d.Window.Focus(name)
}

func (f *connectionForm) showFields() {
	f.testing.Cancel()
	f.outcome.Set("")
	driver := f.Project.Driver(f.address.Kind)
	if driver.File {
		kit.Replace(f.fields, f.fileField())
		return
	}
	a, port := &f.address, ""
	if driver.DefaultPort != 0 {
		port = strconv.Itoa(driver.DefaultPort)
	}
	password := bound(&a.Password, "")
	if password.Password = !strings.HasPrefix(a.Password, "${env:"); f.original.HasPassword {
		password.PlaceHolder = "Unchanged"
	}
	fields := []fyne.CanvasObject{
		kit.Row(12, kit.Grow(kit.Labelled("Host", bound(&a.Host, ""))), kit.Sized(110, 0, kit.Labelled("Port", bound(&a.Port, port)))),
		kit.Labelled("Database", bound(&a.Database, "")),
		kit.Column(5, kit.Row(12, kit.Grow(kit.Labelled("User", bound(&a.User, ""))), kit.Grow(kit.Labelled("Password", password))),
			help("The password goes to the system's keyring, never into the project. Any field may hold ${env:NAME} instead.")),
	}
	for _, option := range driver.Options {
		fields = append(fields, f.optionField(option))
	}
	kit.Replace(f.fields, fields...)
}

func (f *connectionForm) fileField() fyne.CanvasObject {
	path := bound(&f.address.Path, "Such as warehouse.db")
	path.Beside("folder", func() {
		kit.ChooseFile(f.Window, kit.FileChoice{
			Title: "Choose a database file", Verb: "Choose", New: true, Folder: filepath.Dir(f.Project.Absolute(cmp.Or(path.Text, "-"))),
			Chosen: func(chosen string) { path.SetText(f.Project.Portable(chosen)) },
		})
	})
	return kit.Labelled("Database file", path, help("A missing file is created by the first load."))
}

func (f *connectionForm) optionField(option connectors.Option) fyne.CanvasObject {
	value, set := f.address.Options[option.Name], func(value string) { f.address.Options[option.Name] = value }
	var editor fyne.CanvasObject = kit.NewEntry(value, "", set)
	if len(option.Choices) > 0 {
		editor = kit.NewSelect(kit.Options(option.Choices...), cmp.Or(value, option.Choices[0]), set)
	}
	return kit.Labelled(cmp.Or(option.Label, option.Name), editor, help(option.Help))
}

// typed is the address as it stands, without what was typed for another kind.
func (f *connectionForm) typed() (workspace.Address, error) {
	a := f.address
	if !f.Project.Driver(a.Kind).File {
		a.Path, a.Options = "", maps.Clone(a.Options)
		return a, nil
	}
	if strings.TrimSpace(a.Path) == "" {
		return a, errors.New("choose a database file, or type its name")
	}
	if f.Project.IsUntitled() && !strings.HasPrefix(a.Path, "${") { // its own folder is a temporary one
		a.Path = f.Project.Absolute(a.Path)
	}
	return workspace.Address{Kind: a.Kind, Path: a.Path}, nil
}

func (f *connectionForm) fail(err error) {
	f.outcome.SetStyled(kit.Sentence(err.Error()), sketch.Small.In(sketch.Red))
}

func (f *connectionForm) test() {
	address, err := f.typed()
	if err != nil {
		f.fail(err)
		return
	}
	w := f.Project.Workspace
	f.outcome.SetStyled("Connecting…", sketch.Small)
	background.Run(&f.testing, func(ctx context.Context) (string, error) { return w.TestConnection(ctx, address) }, func(version string, err error) {
		if err != nil {
			f.fail(err)
			return
		}
		f.outcome.SetStyled("It works: "+kit.Sentence(version), sketch.Small.In(sketch.Green))
	})
}

func (f *connectionForm) save(done func(name string)) {
	name, former := strings.TrimSpace(f.name), f.original.Name
	address, err := f.typed()
	if _, taken := f.Project.FindConnection(name); taken && name != former {
		err = fmt.Errorf("the project already has a connection named %q", name)
	}
	if err != nil {
		f.fail(err)
		return
	}
	var inKeyring bool
	f.Project.ChangeSettings(func(w *workspace.Workspace) (err error) {
		if inKeyring, err = w.SaveConnection(name, address); err != nil || former == "" || former == name {
			return err
		}
		return w.DeleteConnection(former)
	}, func(err error) {
		if err != nil {
			f.fail(err)
			return
		}
		if done(name); !inKeyring {
			f.Tell("There is no keyring here, so the password is kept only until the project is closed. It is then asked for when needed.")
		}
	})
}
