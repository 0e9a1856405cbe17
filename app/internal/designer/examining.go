package designer

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/template"
)

// This file makes a reader for a dropped file, and looks into a reader's file.

const (
	readerType   = "file.read"
	profiledRows = 20_000
)

// dropFiles adds a reader for each file, at a point of the window, and previews the last.
func (d *designer) dropFiles(at fyne.Position, paths []string) {
	if len(paths) == 0 || d.window.Canvas().Overlays().Top() != nil {
		return
	}
	d.onCanvas(func() {
		position, inside := d.board.Locate(at)
		if !inside {
			position = d.board.FreeSpot()
		}
		for _, path := range paths {
			node := script.Node{ID: edit.FreeID(d.document.Script(), readerType), Type: readerType}
			node.Name, _, _ = strings.Cut(filepath.Base(path), ".")
			node.Set("path", script.Text(template.Escape(d.project.Portable(path))))
			d.do(edit.AddNode(node, edit.Position{float64(position.X), float64(position.Y)}))
			d.goTo(node.ID)
			position.Y += canvas.CardHeight + 24
		}
		d.panels.Open(&d.panels.Preview.Tab)
	})
}

// examine fills the parts of the Preview tab that only a reader of files has. The node is nil if there is none to preview.
func (d *designer) examine(node *script.Node, asked bool) {
	tab, s := d.panels.Preview, d.document.Script()
	d.readingLines.Cancel()
	d.profiling.Cancel()
	file := node != nil && node.Type == readerType && d.active == nil && d.panels.Current() == &tab.Tab
	tab.SetFile(file)
	switch {
	case tab.Profiling():
		d.profileNode(node.ID, profiledRows, asked)
	case file:
		if node.ID != d.examined { // or the text stays, so that it does not blink as options are typed
			tab.ShowLines(nil, "")
		}
		d.examined = node.ID
		withEngine(d, &d.readingLines, func(ctx context.Context, e *engine.Engine) ([]string, error) {
			return e.FirstLines(mayAsk(ctx, asked), s, node.ID, previewRows)
		}, func(lines []string, err error) {
			tab.ShowLines(lines, "The file is empty.")
			if err != nil {
				tab.ShowLines(nil, "No raw text. "+kit.Sentence(err.Error()))
			}
		})
	}
}

func (d *designer) profileWhole() { d.profileNode(d.selectedNode().ID, 0, true) }

func (d *designer) profileNode(id string, limit int, asked bool) {
	tab, s := d.panels.Preview.Profile, d.document.Script()
	tab.Advise("Reading the values…")
	withEngine(d, &d.profiling, func(ctx context.Context, e *engine.Engine) (profile.Profile, error) {
		return e.Profile(mayAsk(ctx, asked), s, id, limit)
	}, func(found profile.Profile, err error) {
		if err != nil {
			tab.Advise("No profile. " + kit.Sentence(err.Error()))
			return
		}
		tab.Show(found)
	})
}

// applyFix changes the selected reader as its profile suggests, in one edit.
func (d *designer) applyFix(column string, fix profile.Fix) {
	node := d.selectedNode()
	if node == nil { // the code that was just taken has removed it
		return
	}
	spec := d.specOf(node)
	fields := spec.Property("columns").Fields
	items := form.Items(node.Properties["columns"])
	find := func() int {
		return slices.IndexFunc(items, func(item form.Values) bool { return form.Text(item["name"]) == column })
	}
	if find() < 0 && form.Text(node.Properties["header"]) == "false" { // the list then names the columns by their places
		names := d.design.Nodes[node.ID].Output.Names()
		for _, name := range names[min(len(items), len(names)):] {
			items = append(items, form.Values{"name": script.Text(name)})
		}
	}
	if find() < 0 {
		items = append(items, form.Values{"name": script.Text(column)})
	}
	for name, text := range fix.Column {
		items[find()][name] = valueOf(fields, name, text)
	}
	d.do(edit.ChangeNode(node.ID, "reading of "+column, func(n *script.Node) {
		if len(fix.Column) > 0 {
			n.Set("columns", form.FromItems(fields, items))
		}
		n.Properties = withSettings(d.toolbox.Components.Spec(readerType).Properties, n.Properties, fix.Properties)
	}))
	d.showSelection()
}

// valueOf returns a property's value for a text, which may come from a file and so must not be read as a variable.
func valueOf(properties []components.Property, name, text string) json.RawMessage {
	switch p := properties[slices.IndexFunc(properties, func(p components.Property) bool { return p.Name == name })]; {
	case p.Kind == components.Boolean, p.Kind == components.Integer:
		return json.RawMessage(text)
	case p.Variables:
		return script.Text(template.Escape(text))
	}
	return script.Text(text)
}
