package designer

import (
	"cmp"
	"context"
	"errors"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/views/dbbrowser"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// This file answers the database browser.

const tableReader = "table.read"

func (d *designer) wireDatabases() {
	tree, palette := d.sidebar.Databases, d.sidebar.Palette
	tree.OnList = d.listCatalog
	tree.OnSample = d.sampleTable
	tree.OnCopy = d.copyTables
	tree.OnRead = func(table starters.Table) { d.onCanvas(func() { d.readTable(table, d.board.FreeSpot()) }) }
	tree.OnDrag = func(table starters.Table, to fyne.Position) {
		palette.Carry(d.toolbox.Components.Spec(tableReader), table.Name, to)
	}
	tree.OnDrop = func(table starters.Table, pointer fyne.Position) {
		palette.Carry(nil, "", pointer)
		if at, inside := d.board.Locate(pointer); inside {
			d.onCanvas(func() { d.readTable(table, at) })
		}
	}
}

func (d *designer) showDatabases() {
	var entries []dbbrowser.Entry
	for _, option := range d.connectionsOf(nil) {
		entries = append(entries, dbbrowser.Entry{Name: option.Value, Note: option.Hint})
	}
	d.sidebar.Databases.Reset(entries)
}

func (d *designer) listCatalog(level dbbrowser.Level, of starters.Table, listed func([]dbbrowser.Entry, error)) {
	if level == dbbrowser.Table {
		d.listColumns(of, listed)
		return
	}
	w, setup := d.project.Workspace, d.project.Setup()
	background.Run(new(background.Job), func(ctx context.Context) (entries []dbbrowser.Entry, err error) {
		var names []string
		err = w.Browse(mayAsk(ctx, true), setup, of.Connection, func(b connectors.Browser) (err error) {
			if level == dbbrowser.Connection {
				names, err = b.Schemas(ctx)
			} else {
				names, err = b.Tables(ctx, of.Schema)
			}
			return err
		})
		for _, name := range names {
			entries = append(entries, dbbrowser.Entry{Name: name})
		}
		return entries, err
	}, listed)
}

func (d *designer) listColumns(table starters.Table, listed func([]dbbrowser.Entry, error)) {
	reader := table.Reader("read")
	withEngine(d, new(background.Job), func(ctx context.Context, e *engine.Engine) (entries []dbbrowser.Entry, err error) {
		design := e.Describe(mayAsk(ctx, true), starters.Chain("Columns", reader), true)
		for _, column := range design.Nodes[reader.ID].Output {
			entries = append(entries, dbbrowser.Entry{Name: column.Name, Note: column.Type.String()})
		}
		if len(entries) == 0 {
			err = errors.New(cmp.Or(design.Nodes[reader.ID].Unknown, "it has no columns that can be read"))
		}
		return entries, err
	}, listed)
}

// firstRows previews a node that is in no script.
func (d *designer) firstRows(job *background.Job, node script.Node, show func(*record.Batch, error)) {
	withEngine(d, job, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		return e.Preview(mayAsk(ctx, true), starters.Chain("Preview", node), node.ID, engine.PreviewOptions{Limit: previewRows})
	}, func(preview engine.Preview, err error) { show(preview.Rows, err) })
}

func (d *designer) sampleTable(table starters.Table) {
	var job background.Job
	d.firstRows(&job, table.Reader("read"), d.dialogs().SampleRows(table, func() { d.sidebar.Databases.OnRead(table) }, job.Cancel))
}

func (d *designer) readTable(table starters.Table, at fyne.Position) {
	d.online = true
	d.place(table.Reader(edit.FreeID(d.document.Script(), tableReader)), at)
}

func (d *designer) startCopying() {
	invite := func(string) {
		d.setWelcome(false)
		d.sidebar.ShowDatabases()
		d.toast.Tell("Open a connection at the left, and tick the tables to copy.")
	}
	if len(d.connectionsOf(nil)) == 0 {
		d.dialogs().AddConnection(d.orDatabases(nil), invite)
	} else {
		invite("")
	}
}

func (d *designer) copyTables(tables []starters.Table) {
	if !d.idle() {
		return
	}
	d.settle(func() {
		d.dialogs().CopyTables(tables, func(to starters.Destination) {
			route := " from " + tables[0].Connection + " to " + to.Connection
			d.addScripts(starters.CopyTables(d.project.FreeName("Copy"+route), d.project.FreeName("One table"+route), tables, to))
			d.sidebar.Databases.Untick()
		})
	})
}
