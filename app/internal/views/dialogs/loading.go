package dialogs

import (
	"cmp"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/connurl"
)

// destinationFields edit where rows go. The extra options follow the project's connections.
func (d Loading) destinationFields(to *starters.Destination, extra ...kit.Option) (connection, schema, mode fyne.CanvasObject) {
	list := kit.NewSelect(nil, to.Connection, func(name string) { to.Connection = name })
	list.Options = func() []kit.Option { return append(d.Connections().Options(d.Project.DatabaseKinds()), extra...) }
	list.Extras = []kit.MenuItem{{Label: "Add a connection…", Action: func() {
		d.Connections().Add(d.Project.DatabaseKinds(), func(name string) {
			to.Connection = name
			list.Set(name)
		})
	}}}
	modeOptions := []kit.Option{{Label: "Add to its rows"}, {Value: "replace", Label: "Replace its rows"}}
	modes := kit.NewSelect(modeOptions, "", func(mode string) { to.Replace = mode != "" })
	connection = kit.Labelled("Into", list)
	schema = kit.Labelled("Schema", boundEntry(&to.Schema, "The default"))
	mode = kit.Labelled("If the table exists", modes)
	return connection, schema, mode
}

// showRows fills a grid with a batch, or with the reason why there is none.
func showRows(grid *kit.Grid, batch *record.Batch, err error) {
	if err != nil {
		grid.ShowEmpty(kit.Sentence(err.Error()))
		return
	}

	var headings []kit.Heading
	for _, column := range batch.Schema {
		headings = append(headings, kit.Heading{Title: column.Name, Note: column.Type.String()})
	}

	rows := make([][]kit.Cell, batch.Len())
	for i := range rows {
		for _, value := range batch.Row(i) {
			rows[i] = append(rows[i], kit.Value(value))
		}
	}

	grid.SetRows(headings, rows, "It has no rows.")
}

// SampleRows opens a dialog for a table's first rows, and returns the function that fills it.
func (d Loading) SampleRows(table starters.Table, read, closed func()) func(*record.Batch, error) {
	grid := kit.NewGrid()
	grid.ShowEmpty("Reading the first rows…")
	dialog := kit.NewDialog(d.Window, "First rows of "+table.Name+", in "+table.Connection, 1000, 560, kit.Framed(grid))
	dialog.OnDismiss = closed
	dialog.Cancel("Close").Button("Add to the canvas", kit.Primary, func() {
		dialog.Dismiss()
		read()
	}).Open()
	return func(rows *record.Batch, err error) { showRows(grid, rows, err) }
}

// LoadFile asks where a file is to go, and returns the function that shows its first rows, and the place for a question about them.
// Chosen is told whether to run the script at once.
func (d Loading) LoadFile(
	path string, chosen func(to starters.Destination, run bool), closed func(),
) (func(*record.Batch, error), *kit.Question) {
	to := starters.Destination{Table: starters.Table{Name: starters.TableName(path)}, KeepGoing: true}
	if databases := d.Project.Databases(); len(databases) > 0 {
		to.Connection = databases[0].Name
	}

	beside, offer := d.databaseBeside(path)
	connection, schema, mode := d.destinationFields(&to, offer...)
	grid := kit.NewGrid()
	problem := kit.NewProblemNote()
	table := boundEntry(&to.Name, "Such as orders")
	grid.ShowEmpty("Reading the first rows…")
	question, rows := kit.NewQuestion(grid)
	body := kit.Column(12, kit.Grow(kit.Framed(rows)),
		kit.Row(12, kit.Sized(270, 0, connection), kit.Grow(schema), kit.Grow(kit.Labelled("Table", table)), kit.Grow(mode)),
		kit.NewCheck("Load the good rows, and keep the others as error data to fix and replay", true, func(on bool) { to.KeepGoing = on }))
	dialog := kit.NewDialog(d.Window, "Load "+filepath.Base(path), 960, 580, body).WithNote(problem).Cancel("Cancel")
	dialog.OnDismiss = closed
	finish := func(run bool) func() {
		done := func(err error) {
			if err != nil {
				showFailure(problem, err)
				return
			}
			dialog.Dismiss()
			chosen(to, run)
		}
		return func() {
			to.Name = strings.TrimSpace(to.Name)
			to.Schema = strings.TrimSpace(to.Schema)
			switch {
			case to.Name == "" || to.Connection == "" && offer == nil:
				problem.Set("Choose a connection, and name the table.")
			case to.Connection == "":
				d.connectTo(beside, &to, done)
			default:
				done(nil)
			}
		}
	}
	dialog.AddLeft(kit.NewLabel("A wrong type, a title row or another sheet is put right on the canvas.", draw.Small)).
		Button("Open on the canvas", kit.Secondary, finish(false)).Button("Load", kit.Primary, finish(true)).Open()
	d.Window.Focus(table)
	table.TypedShortcut(&fyne.ShortcutSelectAll{})
	return func(rows *record.Batch, err error) {
		if len(errcode.AnswersOf(err)) > 0 {
			grid.ShowEmpty(kit.AwaitingAnswer)
			return
		}
		showRows(grid, rows, err)
	}, question
}

// databaseBeside is a database file next to a data file, so that a first load needs no server.
func (d Loading) databaseBeside(path string) (connurl.Address, []kit.Option) {
	name := cmp.Or(starters.TableName(path), "data") + ".db"
	for _, driver := range d.Project.Drivers {
		if driver.File && driver.Offers(connectors.Database) {
			return connurl.Address{Kind: driver.Kind, Path: d.Project.Portable(filepath.Join(filepath.Dir(path), name))},
				[]kit.Option{{Label: name + ", beside the file", Hint: driver.Title}}
		}
	}
	return connurl.Address{}, nil
}

// connectTo makes a database file the destination, and adds a connection unless the project has one to it.
func (d Loading) connectTo(file connurl.Address, to *starters.Destination, done func(error)) {
	name := filepath.Base(file.Path)
	for {
		c, taken := d.Project.FindConnection(name)
		if !taken || c.Path == file.Path {
			break
		}
		name = "other " + name
	}

	d.Project.ChangeSettings(func(w *workspace.Workspace) error {
		_, err := w.Connections().Save(name, file)
		return err
	}, func(err error) {
		if err == nil {
			to.Connection = name
		}
		done(err)
	})
}

// CopyTables asks where some tables of one connection are to go.
func (d Loading) CopyTables(tables []starters.Table, chosen func(starters.Destination)) {
	var to starters.Destination
	for _, database := range d.Project.Databases() {
		if database.Name != tables[0].Connection {
			to.Connection = cmp.Or(to.Connection, database.Name)
		}
	}

	connection, schema, mode := d.destinationFields(&to)
	problem := kit.NewProblemNote()
	body := kit.Column(12, connection, kit.Row(12, kit.Grow(schema), kit.Grow(mode)), kit.NewNote(
		"You get a script that lists the tables, and copies one after another, each in a transaction of its own. "+
			"A missing table is created with the same columns; keys and indexes are not copied. "+
			"Nothing runs until you press Run.", draw.Small))
	title := "Copy " + kit.Count(len(tables), "table") + " from " + tables[0].Connection
	dialog := kit.NewDialog(d.Window, title, 520, 0, body).WithNote(problem).Cancel("Cancel")
	dialog.Button("Create the script", kit.Primary, func() {
		to.Schema = strings.TrimSpace(to.Schema)
		switch err := starters.CheckCopy(tables, to); {
		case to.Connection == "":
			problem.Set("Choose the connection to copy into, or add one.")
		case err != nil:
			problem.Set(err.Error() + ".")
		default:
			dialog.Close()
			chosen(to)
		}
	}).Open()
}
