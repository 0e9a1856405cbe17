package designer

import (
	"path/filepath"
	"slices"
	"strings"

	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// formFiles implements form.Files.
type formFiles struct {
	*shared
	inspector *inspectorController
	node      formNode
}

func (f formFiles) Choose(p components.Property, current string, chosen func(path string)) {
	open := f.docs.Project
	connection := f.connectionProperty(p)
	choice := kit.FileChoice{
		Title: "Choose a file", Verb: "Choose", Folder: open.Folder(), New: p.Kind == components.OutputPath, TakesFolder: p.TakesFolder,
	}
	choice.ChosenIn = func(store, path string) {
		if store == "" {
			path = portableKeepingSlash(open, path)
		}
		if p.Variables {
			path = template.Escape(path)
		}

		chosen(path)
		if store != "" && store != form.Text(f.node.Value(connection.Name)) {
			f.inspector.apply(edit.SetProperty(f.node.id, connection.Name, script.Plain(store)))
			f.inspector.show()
		}
	}

	if connection != nil {
		choice.Stores = f.dialogs().Connections().Stores(open.KindsFor(*connection))
	}

	plain, _, _ := strings.Cut(current, "${")
	if isRemotePath(plain) && connection != nil {
		store := form.Text(f.node.Value(connection.Name))
		if slices.ContainsFunc(choice.Stores, func(s kit.Store) bool { return s.Name == store }) {
			choice.Store = store
			choice.StoreFolder = wildcard.Parse(plain).Root
		}
	} else if current != "" && plain == current && !isRemotePath(current) {
		choice.Folder = filepath.Dir(open.Absolute(current))
		choice.Name = filepath.Base(current)
	}

	kit.ChooseFile(f.window.Canvas(), choice)
}

// connectionProperty returns the property that names the store of a path, or nil. A path named "to" may have a "to_connection".
func (f formFiles) connectionProperty(path components.Property) *components.Property {
	node := f.docs.Script().Node(f.node.id)
	if node == nil {
		return nil
	}
	for _, name := range []string{path.Name + "_connection", "connection"} {
		if p := f.specOf(node).Property(name); p != nil && p.Needs == connectors.FileStore {
			return p
		}
	}
	return nil
}

func portableKeepingSlash(open *project.Project, path string) string {
	if strings.HasSuffix(path, "/") {
		return strings.TrimSuffix(open.Portable(path), "/") + "/"
	}
	return open.Portable(path)
}
