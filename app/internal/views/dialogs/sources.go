package dialogs

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// List lists the data sources.
func (d Sources) List() {
	d.showList(listDialog{
		title: "Data sources",
		emptyText: "The project has no data sources yet. " +
			"One is a folder here, on SFTP or in S3, or a database, which a Staging component loads.",
		headings: kit.Headings("Name", "Location", "Schemas"),
		rows: func() (rows [][]kit.Cell) {
			for _, source := range d.Project.Sources {
				var names []string
				for _, schema := range source.Schemas {
					names = append(names, schema.Name)
				}
				place := source.Location
				if kindOf(source) == database {
					place = path.Join(source.Connection, source.Location)
				}
				rows = append(rows, []kit.Cell{{Text: source.Name}, {Text: place, Style: kit.Dim}, {Text: strings.Join(names, ", ")}})
			}
			return rows
		},
		add:    func(done func()) { d.Edit("", func(string) { done() }) },
		edit:   func(name string, done func()) { d.Edit(name, func(string) { done() }) },
		remove: d.remove,
	})
}

func (d Sources) remove(name string, done func()) {
	text := "Scripts that stage " + name + " will not run until they are given another. Its files and tables are not touched."
	kit.NewMessage(d.Window, "Delete the data source?", text).
		Cancel("Cancel").Answer("Delete", kit.Danger, func() {
		d.Project.ChangeSettings(func(w *workspace.Workspace) error { return w.Project.Sources.Delete(name) }, d.deleted(done))
	}).Open()
}

// The kinds of data source.
const (
	folder   = "Folder"
	prefix   = "SFTP or S3 folder"
	database = "Database"
)

func kindOf(source script.Source) string {
	switch {
	case strings.Contains(source.Location, "://"):
		return prefix
	case source.Connection != "":
		return database
	}
	return folder
}

// sourceForm edits a copy of one data source.
type sourceForm struct {
	Dialogs
	original string // its name, or empty for a new one
	source   script.Source
	kind     string
	schemas  []*schemaDraft
	current  *schemaDraft

	location, names, page *fyne.Container
	outcome               *kit.Text
	sampling              background.Job
}

// Edit changes a data source, or adds one if the project has none of that name.
func (d Sources) Edit(name string, saved func(name string)) {
	f := &sourceForm{Dialogs: d.Dialogs, location: kit.Row(12), names: kit.Column(2), page: kit.Column(12), outcome: kit.NewProblemNote()}
	title := "Add a data source"
	sources := d.Project.Sources
	f.source.Name = name
	if i := slices.IndexFunc(sources, func(s script.Source) bool { return s.Name == name }); i >= 0 {
		title = "Edit the data source"
		f.original = name
		f.source = sources[i]
	}

	for _, schema := range f.source.Schemas {
		f.schemas = append(f.schemas, draftOf(schema))
	}

	f.kind = kindOf(f.source)
	if len(f.schemas) == 0 {
		f.schemas = append(f.schemas, draftOf(script.DataSchema{}))
	}

	nameEntry := boundEntry(&f.source.Name, "Such as shop")
	kind := kit.NewSelect(kit.Options(folder, prefix, database), f.kind, func(kind string) {
		if kind != f.kind {
			f.kind = kind
			f.source.Location = ""
			f.source.Connection = ""
			f.showLocation()
			f.show(f.current)
		}
	})
	f.showLocation()
	f.show(f.schemas[0])
	add := kit.NewButton("Add a schema", "plus", kit.Link, func() {
		f.schemas = append(f.schemas, draftOf(script.DataSchema{}))
		f.show(f.schemas[len(f.schemas)-1])
	})
	list := kit.Pad(10, 10, kit.Column(8, kit.NewLabel("SCHEMAS", draw.Heading), kit.Grow(kit.Scroll(f.names)), kit.Row(0, add)))
	page := kit.Pad(1, 2, kit.Scroll(kit.Pad(16, 10, f.page)))
	nameField := kit.Sized(190, 0, kit.Labelled("Name", nameEntry))
	top := kit.Row(12, nameField, kit.Sized(140, 0, kit.Labelled("Kind", kind)), kit.Grow(f.location))
	body := kit.Column(14,
		kit.Column(5, top, help("Staging finds the source by its name. Each schema below is some files, or a table, in this place.")),
		kit.Grow(kit.Outlined(draw.Surface, kit.Split(kit.Left, new(float32(190)), list, page))))
	dialog := kit.NewDialog(d.Window, title, 960, 760, body).WithNote(f.outcome).Cancel("Cancel")
	dialog.OnDismiss = f.sampling.Cancel
	dialog.Button("Save", kit.Primary, func() {
		f.save(func(name string) {
			dialog.Dismiss()
			saved(name)
		})
	}).Open()
	d.Window.Focus(nameEntry)
}

func (f *sourceForm) showLocation() {
	var options []kit.Option
	if f.kind == prefix {
		options = append(options, kit.Option{Label: "The default credentials"})
	}

	needs := connectors.FileStore
	if f.kind == database {
		needs = connectors.Database
	}

	for _, c := range f.Project.Settings.Connections {
		if driver := f.Project.Driver(c.Kind); driver != nil && driver.Offers(needs) {
			options = append(options, kit.Option{Value: c.Name, Label: c.Name, Hint: c.Title})
		}
	}

	list := kit.NewSelect(options, f.source.Connection, func(name string) { f.source.Connection = name })
	if len(options) == 0 {
		list.Extras = []kit.MenuItem{{Label: "Add a connection first, under File"}}
	}

	connection := kit.Grow(kit.Labelled("Connection", list))
	location := func(label, placeholder string) fyne.CanvasObject {
		return kit.Grow(kit.Labelled(label, boundEntry(&f.source.Location, placeholder)))
	}
	switch f.kind {
	case folder:
		entry := boundEntry(&f.source.Location, "A folder, from the project's own")
		kit.Replace(f.location, kit.Grow(kit.Labelled("Location", entry.WithAction("folder", func() { f.chooseFolder(entry) }))))
	case prefix:
		entry := boundEntry(&f.source.Location, "sftp://host/folder or s3://bucket/prefix")
		kit.Replace(f.location, kit.Grow(kit.Labelled("Location", entry.WithAction("folder", f.chooseInStore))), connection)
	default:
		kit.Replace(f.location, connection, location("Database schema", "The connection's default"))
	}
}

// chooseFolder finds the folder by one of its files, which also starts the schema's pattern.
func (f *sourceForm) chooseFolder(location *kit.Entry) {
	start := f.Project.Absolute(f.source.Location)
	chosen := func(file string) {
		location.SetText(f.Project.Portable(filepath.Dir(file)))
		if f.current.Files == "" {
			f.current.Files = "*" + filepath.Ext(file)
			f.show(f.current)
		}
	}
	kit.ChooseFile(f.Window, kit.FileChoice{Title: "Choose any file in the folder", Verb: "Choose", Folder: start, Chosen: chosen})
}

// chooseInStore also takes the connection in which the folder was chosen.
func (f *sourceForm) chooseInStore() {
	choice := kit.FileChoice{Title: "Choose the folder", Verb: "Choose", Folder: f.Project.Folder(), TakesFolder: true}
	choice.Stores = f.Connections().Stores(f.Project.KindsFor(components.Property{Needs: connectors.FileStore}))
	if len(choice.Stores) == 0 {
		f.fail(errors.New("add an SFTP or S3 connection first, under File"))
		return
	}

	choice.Store = choice.Stores[0].Name
	if slices.ContainsFunc(choice.Stores, func(store kit.Store) bool { return store.Name == f.source.Connection }) {
		choice.Store = f.source.Connection
	}
	choice.ChosenIn = func(store, path string) {
		if store == "" {
			f.fail(errors.New("for a folder on this computer, choose the kind " + folder))
			return
		}
		f.source.Connection = store
		f.source.Location = path[:strings.LastIndex(path, "/")+1]
		f.showLocation()
	}
	kit.ChooseFile(f.Window, choice)
}

func (f *sourceForm) showNames() {
	rows := make([]fyne.CanvasObject, len(f.schemas))
	for i, draft := range f.schemas {
		rows[i] = kit.NewDrawing(0, 28, func(frame *kit.Frame) {
			font := draw.Body
			name := draft.Name
			hovered := frame.Zone(kit.Zone{Area: frame.Area(), Tap: func() { f.show(draft) }})
			if draft == f.current {
				frame.Box(frame.Area(), draw.Selected, 6)
				font = draw.Strong.In(draw.Blue)
			} else if hovered {
				frame.Box(frame.Area(), draw.Backdrop, 6)
			}

			if name == "" {
				name = "New schema"
			}

			frame.Text(font.Fit(name, frame.Area().W-16), 8, 14, font)
		})
	}

	kit.Replace(f.names, rows...)
}

func (f *sourceForm) fail(err error) {
	showFailure(f.outcome, err)
}

func (f *sourceForm) checkLocation() error {
	switch {
	case f.kind == database && f.source.Connection == "":
		return errors.New("choose the database's connection")
	case f.kind == prefix && !strings.Contains(f.source.Location, "://"):
		return errors.New("the location starts with sftp:// or s3://")
	}
	return nil
}

func (f *sourceForm) result() (script.Source, error) {
	source := f.source
	source.Name = strings.TrimSpace(source.Name)
	source.Schemas = nil
	taken := slices.ContainsFunc(f.Project.Sources, func(s script.Source) bool { return s.Name == source.Name })
	if taken && source.Name != f.original {
		return source, fmt.Errorf("the project already has a data source named %q", source.Name)
	}
	if err := f.checkLocation(); err != nil {
		return source, err
	}

	for _, draft := range f.schemas {
		schema, err := draft.schema(f.kind == database)
		if err != nil {
			f.show(draft)
			return source, err
		}
		source.Schemas = append(source.Schemas, schema)
	}

	return source, source.Check()
}

func (f *sourceForm) save(saved func(name string)) {
	source, err := f.result()
	if err != nil {
		f.fail(err)
		return
	}

	write := func() {
		f.Project.ChangeSettings(func(w *workspace.Workspace) error {
			if err := w.DataSources().Save(source); err != nil {
				return err
			}
			if f.original == "" || f.original == source.Name {
				return nil
			}
			return w.Project.Sources.Delete(f.original)
		}, func(err error) {
			if err != nil {
				f.fail(err)
				return
			}
			saved(source.Name)
		})
	}
	if !f.renames(source) {
		write()
		return
	}

	const warning = "The ledger goes by the names of the source and its schemas. Under a new name every file is loaded again, " +
		"and the Staging components that use the old name must be changed."
	kit.NewMessage(f.Window, "Rename it?", warning).Cancel("Cancel").Answer("Rename and save", kit.Danger, write).Open()
}

func (f *sourceForm) renames(source script.Source) bool {
	sourceRenamed := f.original != "" && f.original != source.Name
	schemaRenamed := func(d *schemaDraft) bool { return d.original != "" && d.original != strings.TrimSpace(d.Name) }
	return sourceRenamed || slices.ContainsFunc(f.schemas, schemaRenamed)
}

func setOption(options map[string]json.RawMessage, name string, value json.RawMessage) {
	options[name] = value
	if value == nil {
		delete(options, name)
	}
}
