package dialogs

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors"
)

// This file is the fields of the connection form, as a Driver declares them.

func (f *connectionForm) showFields() {
	f.testing.Cancel()
	f.outcome.Set("")
	driver := f.Project.Driver(f.address.Kind)
	kit.SetVisible(f.verifyButton, driver.Offers(connectors.Database))
	if driver.File {
		kit.Replace(f.fields, f.fileField())
		return
	}

	fields := []fyne.CanvasObject{f.placeFields(driver), f.loginFields(driver.Labels)}
	offered := []string{}
	for _, option := range driver.Options {
		offered = append(offered, option.Name)
		if f.applies(option) || f.address.Options[option.Name] != "" {
			fields = append(fields, f.optionField(option))
		}
	}

	if driver.Offers(connectors.Tunnelling) {
		offered = append(offered, connectors.TunnelOption)
		fields = append(fields, f.tunnelField())
	}

	for _, name := range slices.Sorted(maps.Keys(f.address.Options)) { // a URL may bring options that the form does not offer
		if !slices.Contains(offered, name) {
			fields = append(fields, f.optionField(connectors.Option{Name: name, Help: "From the URL. Empty it to leave it out."}))
		}
	}

	kit.Replace(f.fields, fields...)
}

func (f *connectionForm) placeFields(driver *connectors.Driver) fyne.CanvasObject {
	a := &f.address
	server := kit.Row(12, kit.Grow(kit.Labelled(cmp.Or(driver.Labels.Host, "Host"), boundEntry(&a.Host, ""))))
	if driver.DefaultPort != 0 {
		server.Add(kit.Sized(110, 0, kit.Labelled("Port", boundEntry(&a.Port, strconv.Itoa(driver.DefaultPort)))))
	}

	place := kit.Column(12, server)
	if driver.Labels.Database != connectors.Unused {
		place.Add(kit.Labelled(cmp.Or(driver.Labels.Database, "Database"), boundEntry(&a.Database, "")))
	}

	reachedBy := "this computer reaches it."
	if driver.Offers(connectors.Tunnelling) {
		reachedBy = "this computer reaches it, or as the server of its SSH tunnel does."
	}
	return kit.Column(5, place, help("Where it is, as "+reachedBy))
}

func (f *connectionForm) loginFields(labels connectors.Labels) fyne.CanvasObject {
	a := &f.address
	password := boundEntry(&a.Password, "")
	password.Password = !strings.HasPrefix(a.Password, "${env:")
	if f.original.HasPassword {
		password.PlaceHolder = "Unchanged"
	}

	login := kit.Row(12)
	if labels.User != connectors.Unused {
		login.Add(kit.Grow(kit.Labelled(cmp.Or(labels.User, "User"), boundEntry(&a.User, ""))))
	}

	passwordLabel := cmp.Or(labels.Password, "Password")
	login.Add(kit.Grow(kit.Labelled(passwordLabel, password)))
	return kit.Column(5, login, help("The "+strings.ToLower(passwordLabel)+" goes to the system's keyring, never into the project. "+
		"Any field may hold ${env:NAME} instead."))
}

// applies tells whether the other options are chosen so that this one matters.
func (f *connectionForm) applies(option connectors.Option) bool {
	options := f.Project.Driver(f.address.Kind).Options
	at := slices.IndexFunc(options, func(other connectors.Option) bool { return other.Name == option.OnlyWith.Name })
	return at < 0 || slices.Contains(option.OnlyWith.Values, cmp.Or(f.address.Options[options[at].Name], options[at].Choices[0]))
}

func (f *connectionForm) tunnelField() fyne.CanvasObject {
	var kinds []string
	for _, driver := range f.Project.Drivers {
		if driver.NewTunnel != nil {
			kinds = append(kinds, driver.Kind)
		}
	}

	chosen := f.address.Options[connectors.TunnelOption]
	options := append([]kit.Option{{Label: "None"}}, f.Connections().Options(kinds)...)
	if !slices.ContainsFunc(options, func(o kit.Option) bool { return o.Value == chosen }) {
		options = append(options, kit.Option{Value: chosen, Label: chosen, Hint: "not in the project"})
	}

	list := kit.NewSelect(options, chosen, func(name string) { f.address.Options[connectors.TunnelOption] = name })
	return kit.Labelled("SSH tunnel", list, help("One of the project's SFTP or SSH connections, through which the database is reached."))
}

func (f *connectionForm) fileField() fyne.CanvasObject {
	path := boundEntry(&f.address.Path, "Such as warehouse.db")
	path.WithAction("folder", func() {
		kit.ChooseFile(f.Window, kit.FileChoice{
			Title: "Choose a database file", Verb: "Choose", New: true, Folder: filepath.Dir(f.Project.Absolute(cmp.Or(path.Text, "-"))),
			Chosen: func(chosen string) { path.SetText(f.Project.Portable(chosen)) },
		})
	})
	return kit.Labelled("Database file", path, help("A missing file is created by the first load."))
}

func (f *connectionForm) optionField(option connectors.Option) fyne.CanvasObject {
	value := f.address.Options[option.Name]
	set := func(value string) { f.address.Options[option.Name] = value }
	label := cmp.Or(option.Label, option.Name)
	if len(option.Choices) > 0 {
		choices := kit.LabelledOptions(option.Choices, option.ChoiceLabels)
		isCondition := func(other connectors.Option) bool { return other.OnlyWith.Name == option.Name }
		choose := func(value string) {
			set(value)
			if slices.ContainsFunc(f.Project.Driver(f.address.Kind).Options, isCondition) {
				f.showFields()
			}
		}
		return kit.Labelled(label, kit.NewSelect(choices, cmp.Or(value, option.Choices[0]), choose), help(option.Help))
	}

	entry := kit.NewEntry(value, "", set)
	if option.Secret {
		entry.PlaceHolder = "${env:NAME}"
		entry.Password = value != "" && !strings.HasPrefix(value, "${env:")
	}

	if option.File {
		entry.WithAction("folder", func() {
			// The path stays absolute, since a run may start in any folder.
			kit.ChooseFile(f.Window, kit.FileChoice{
				Title: label, Verb: "Choose", Folder: filepath.Dir(f.Project.Absolute(cmp.Or(entry.Text, "-"))), Chosen: entry.SetText,
			})
		})
	}

	return kit.Labelled(label, entry, help(option.Help))
}
