package dialogs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/connurl"
)

// connectionForm is generated from a Driver, so a new connector needs no dialog of its own.
type connectionForm struct {
	Dialogs
	original project.Connection
	name     string
	address  connurl.Address
	kind     *kit.Select
	url      *kit.Entry
	fields   *fyne.Container
	outcome  *kit.Text
	testing  background.Job

	verifyButton *kit.Button
}

func (d Connections) openForm(title string, c project.Connection, kinds []string, saved func(name string)) {
	var options []kit.Option
	for _, driver := range d.Project.Drivers {
		if kinds == nil || slices.Contains(kinds, driver.Kind) {
			options = append(options, kit.Option{Value: driver.Kind, Label: driver.Title})
		}
	}

	if len(options) == 0 {
		kit.ShowMessage(d.Window, title, "This program has no connector for "+cmp.Or(strings.Join(kinds, " or "), "this component")+".")
		return
	}

	f := &connectionForm{
		Dialogs: d.Dialogs, original: c, name: c.Name, address: c.Address, fields: kit.Column(12), outcome: kit.NewProblemNote(),
	}
	f.address.Kind = cmp.Or(c.Kind, options[0].Value)
	f.address.Options = map[string]string{}
	maps.Copy(f.address.Options, c.Options)
	f.verifyButton = kit.NewButton("Verify…", "", kit.Secondary, f.verify)
	f.fillInitialOptions()
	f.showFields()
	name := boundEntry(&f.name, "Such as warehouse")
	f.kind = kit.NewSelect(options, f.address.Kind, func(kind string) {
		f.address.Kind = kind
		clear(f.address.Options)
		if kind == c.Kind {
			maps.Copy(f.address.Options, c.Options)
		}
		f.fillInitialOptions()
		f.showFields()
	})
	top := kit.Row(12, kit.Grow(kit.Labelled("Name", name)), kit.Grow(kit.Labelled("Kind", f.kind)))
	nameHelp := help("Scripts and commands call the connection by this name.")
	body := kit.Column(12, kit.Column(5, top, nameHelp), f.urlField(), f.fields)
	test := kit.NewButton("Test", "check", kit.Secondary, f.test)
	dialog := kit.NewDialog(d.Window, title, 560, 0, body).WithNote(f.outcome).AddLeft(f.verifyButton).AddLeft(test).Cancel("Cancel")
	dialog.OnDismiss = f.testing.Cancel
	dialog.Button("Save", kit.Primary, func() {
		f.save(func(name string) {
			dialog.Dismiss()
			saved(name)
		})
	}).Open()
	d.Window.Focus(name)
}

// fillInitialOptions gives a new connection the safe choices, such as checking certificates. One that was saved keeps its meaning.
func (f *connectionForm) fillInitialOptions() {
	if f.address.Kind == f.original.Kind {
		return
	}
	for _, option := range f.Project.Driver(f.address.Kind).Options {
		if option.Initial != "" && f.address.Options[option.Name] == "" {
			f.address.Options[option.Name] = option.Initial
		}
	}
}

// urlField fills in the form from a URL: at once if it is pasted, and on Enter, Test or Save if it is typed.
func (f *connectionForm) urlField() fyne.CanvasObject {
	before := 0
	f.url = kit.NewEntry("", "Paste a URL or a JDBC URL to fill in the form", func(text string) {
		pasted := utf8.RuneCountInString(text) > before+1
		before = utf8.RuneCountInString(text)
		if pasted {
			f.applyURL()
			before = utf8.RuneCountInString(f.url.Text)
		}
	})
	f.url.OnSubmitted = func(string) {
		f.applyURL()
		before = utf8.RuneCountInString(f.url.Text)
	}
	return kit.Labelled("URL", f.url, help("Optional. Its parts move to the fields below."))
}

// applyURL moves the URL's parts to their fields, so that its password does not stay in view. It reports whether all is well.
func (f *connectionForm) applyURL() bool {
	if strings.TrimSpace(f.url.Text) == "" {
		return true
	}

	address, err := f.Project.ParseAddress(f.url.Text)
	if err == nil && !slices.ContainsFunc(f.kind.Options(), func(o kit.Option) bool { return o.Value == address.Kind }) {
		err = fmt.Errorf("the URL is for %s, which this component cannot use", f.Project.Driver(address.Kind).Title)
	}

	if err != nil {
		f.fail(err)
		return false
	}

	if address.User == "" && address.Password == "" { // a JDBC URL seldom has them
		address.User = f.address.User
		address.Password = f.address.Password
	}

	f.address = address
	if address.Options == nil {
		f.address.Options = map[string]string{}
	}

	f.fillInitialOptions()
	f.url.Set("")
	f.kind.Set(address.Kind)
	f.showFields()
	f.outcome.SetStyled("Filled in from the URL.", draw.Small)
	return true
}

// typedAddress is the address as it stands, without what was typed for another kind.
func (f *connectionForm) typedAddress() (connurl.Address, error) {
	a := f.address
	if driver := f.Project.Driver(a.Kind); !driver.File {
		a.Path = ""
		a.Options = maps.Clone(a.Options)
		if driver.DefaultPort == 0 {
			a.Port = ""
		}
		return a, nil
	}

	if strings.TrimSpace(a.Path) == "" {
		return a, errors.New("choose a database file, or type its name")
	}
	if f.Project.IsUntitled() && !strings.HasPrefix(a.Path, "${") { // its own folder is a temporary one
		a.Path = f.Project.Absolute(a.Path)
	}

	return connurl.Address{Kind: a.Kind, Path: a.Path}, nil
}

func (f *connectionForm) fail(err error) { showFailure(f.outcome, err) }

// validAddress returns the address as it stands, or shows what is wrong with it.
func (f *connectionForm) validAddress() (address connurl.Address, ok bool) {
	if !f.applyURL() {
		return address, false
	}
	address, err := f.typedAddress()
	if err != nil {
		f.fail(err)
	}
	return address, err == nil
}

func (f *connectionForm) verify() {
	if address, ok := f.validAddress(); ok {
		openVerification(f.Dialogs, address)
	}
}

func (f *connectionForm) test() {
	address, ok := f.validAddress()
	if !ok {
		return
	}

	w := f.Project.Workspace
	f.outcome.SetStyled("Connecting…", draw.Small)
	background.Run(&f.testing, func(ctx context.Context) (string, error) {
		return w.Connections().Test(project.AllowPrompt(ctx, true), address)
	}, func(version string, err error) {
		if err != nil {
			f.fail(err)
			return
		}
		f.outcome.SetStyled("It works: "+kit.Sentence(version), draw.Small.In(draw.Green))
	})
}

func (f *connectionForm) save(done func(name string)) {
	if !f.applyURL() {
		return
	}

	name := strings.TrimSpace(f.name)
	former := f.original.Name
	address, err := f.typedAddress()
	if _, taken := f.Project.FindConnection(name); taken && name != former {
		err = fmt.Errorf("the project already has a connection named %q", name)
	}

	if err != nil {
		f.fail(err)
		return
	}

	if former == "" || former == name {
		f.store(name, address, done)
		return
	}

	f.store(name, address, func(name string) {
		f.Project.RenameConnection(former, name, func(err error) {
			f.OnScriptsChanged()
			if err != nil {
				f.fail(err)
				return
			}
			done(name)
		})
	})
}

func (f *connectionForm) store(name string, address connurl.Address, done func(name string)) {
	var inKeyring bool
	f.Project.ChangeSettings(func(w *workspace.Workspace) (err error) {
		inKeyring, err = w.Connections().Save(name, address)
		return err
	}, func(err error) {
		if err != nil {
			f.fail(err)
			return
		}
		done(name)
		if !inKeyring {
			f.OnInfo("There is no keyring here, so the password is kept only until the project is closed. " +
				"It is then asked for when needed.")
		}
	})
}
