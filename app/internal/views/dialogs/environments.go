package dialogs

import (
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/secret"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

// List lists the project's environments.
func (d Environments) List() {
	d.showList(listDialog{
		title: "Environments",
		emptyText: "An environment, such as production, gives other values to variables and connections. " +
			"Add one, then choose it beside Run.",
		headings: kit.Headings("Name", "Variables", "Connections"),
		rows: func() (rows [][]kit.Cell) {
			for _, e := range d.Project.Environments {
				variables := workspace.MaskedVariables(e, d.secretVariables())
				rows = append(rows, []kit.Cell{{Text: e.Name}, pairs(variables, " = "), pairs(e.Connections, " → ")})
			}
			return rows
		},
		add: func(done func()) { d.openForm("Add an environment", projectstore.Environment{}, done) },
		edit: func(name string, done func()) {
			i := slices.IndexFunc(d.Project.Environments, func(e projectstore.Environment) bool { return e.Name == name })
			d.openForm("Edit the environment", d.Project.Environments[i], done)
		},
		remove: func(name string, done func()) {
			thing := definition.Key{Kind: definition.Environment, Name: name}
			d.ConfirmDelete(thing, "The values that "+name+" gives will be lost.", func() {
				remove := func(w *workspace.Workspace) error { return w.Project.Environments.Delete(name) }
				d.Project.ChangeSettings(remove, d.deleted(done))
			})
		},
	})
}

// secretVariables returns the test of whether the project's scripts take a variable as secret.
func (d Environments) secretVariables() func(name string) bool {
	return workspace.SecretAmong(slices.Collect(maps.Values(d.Project.Setup().Unsaved)))
}

func pairs(values map[string]string, separator string) kit.Cell {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, name+separator+values[name])
	}
	return kit.Cell{Text: strings.Join(all, ", "), Style: kit.Dim}
}

// overrides edits some of a set of names, each of which keeps its own value while it is left empty.
func overrides(
	values map[string]string, names []string, none string, editor func(name string, set func(string)) fyne.CanvasObject,
) fyne.CanvasObject {
	names = slices.AppendSeq(names, maps.Keys(values))
	slices.Sort(names)
	rows := kit.Column(10)
	for _, name := range slices.Compact(names) {
		rows.Add(kit.Labelled(name, editor(name, func(value string) {
			values[name] = value
			if value == "" {
				delete(values, name)
			}
		})))
	}

	if len(names) == 0 {
		rows.Add(kit.NewNote(none, draw.Small))
	}

	return rows
}

func (d Environments) variableOverrides(values map[string]string) fyne.CanvasObject {
	var names []string
	for _, document := range d.Project.Documents {
		for _, variable := range document.Script().Variables {
			if variable.Name != "" {
				names = append(names, variable.Name)
			}
		}
	}

	isSecret := d.secretVariables()
	return overrides(values, names, "No script has variables yet.", func(name string, set func(string)) fyne.CanvasObject {
		return variableEntry(values[name], isSecret(name), "The script's default", set)
	})
}

func variableEntry(value string, isSecret bool, placeholder string, set func(string)) *kit.Entry {
	entry := kit.NewEntry(value, placeholder, set)
	if isSecret {
		entry.PlaceHolder = "Secret, so only ${env:NAME}"
		entry.Password = secret.IsLiteral(value)
	}
	return entry
}

func (d Environments) connectionOverrides(values map[string]string) fyne.CanvasObject {
	var names []string
	for _, c := range d.Project.Settings.Connections {
		names = append(names, c.Name)
	}

	return overrides(values, names, "The project has no connections yet.", func(name string, set func(string)) fyne.CanvasObject {
		options := []kit.Option{{Label: "As it is"}}
		for _, c := range d.Project.Settings.Connections {
			if c.Name != name {
				options = append(options, kit.Option{Value: c.Name, Label: "Use " + c.Name, Hint: c.Title})
			}
		}
		return kit.NewSelect(options, values[name], set)
	})
}

func (d Environments) openForm(title string, original projectstore.Environment, done func()) {
	e := projectstore.Environment{Name: original.Name, Variables: map[string]string{}, Connections: map[string]string{}}
	maps.Copy(e.Variables, original.Variables)
	maps.Copy(e.Connections, original.Connections)
	name := boundEntry(&e.Name, "Such as production")
	problem := kit.NewProblemNote()
	variablesHelp := help("Values are kept in the project. For a secret, write ${env:NAME}.")
	values := kit.Column(14,
		kit.Section("Variables", true, kit.Column(8, d.variableOverrides(e.Variables), variablesHelp)),
		kit.Section("Connections", true, d.connectionOverrides(e.Connections)))
	nameHelp := help("Choose it beside Run, or with --env on the command line.")
	body := kit.Column(12, kit.Labelled("Name", name, nameHelp), kit.Grow(kit.Scroll(values)))
	dialog := kit.NewDialog(d.Window, title, 520, 600, body).WithNote(problem).Cancel("Cancel")
	dialog.Button("Save", kit.Primary, func() {
		saved := projectstore.Environment{
			Name: strings.TrimSpace(e.Name), Variables: maps.Clone(e.Variables), Connections: maps.Clone(e.Connections),
		}
		if saved.Name == "" || saved.Name != original.Name && d.Project.HasEnvironment(saved.Name) {
			problem.Set("Give it a name that no other environment has.")
			return
		}

		unsaved := d.Project.Setup().Unsaved
		d.Project.ChangeSettings(func(w *workspace.Workspace) error {
			if err := w.SaveEnvironment(saved, unsaved); err != nil {
				return err
			}
			if original.Name == "" || original.Name == saved.Name {
				return nil
			}
			err := scheduler.Of(w).FollowRename(definition.Key{Kind: definition.Environment, Name: original.Name}, saved.Name)
			if err != nil {
				return err
			}
			return w.Project.Environments.Delete(original.Name)
		}, func(err error) {
			if err != nil {
				problem.Set(kit.Sentence(err.Error()))
				return
			}
			dialog.Close()
			done()
		})
	}).Open()
	d.Window.Focus(name)
}
