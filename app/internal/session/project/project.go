// Package project is an open project as the window holds it: what the file contains, and the edits not yet saved.
// Only its Workspace may be used off the UI thread.
package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/app/internal/background"
	"stevedore/internal/base/fileid"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// Extension ends the name of a project file.
const Extension = ".stv"

// Project is an open project.
type Project struct {
	*workspace.Workspace
	Settings
	Documents []*Document
	// Environment is the one that is chosen, or empty.
	Environment string
	// Unreadable says why some of the file's scripts are not among the Documents.
	Unreadable error
	// OnSettings reports that the Settings have been read again.
	OnSettings func()
	// OnWritten, if set, reports that something which defines the project has been written to its file.
	OnWritten func()

	unreadableNames []string
	// folder is where relative paths start, and tempDir holds the file while the project is untitled.
	folder, tempDir string
	writes          background.Queue
}

// Open reads a project file, and creates it if it is missing.
func Open(toolbox workspace.Toolbox, path string) (*Project, error) {
	store, err := projectstore.OpenOrCreate(path)
	if err != nil {
		return nil, err
	}
	p := &Project{Workspace: &workspace.Workspace{Toolbox: toolbox, Project: store}, folder: filepath.Dir(store.Path())}
	if err := p.read(); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return p, nil
}

// Untitled starts a project in a temporary file, so that it can be run before it has a name.
// Until then its relative paths start from the working directory.
func Untitled(toolbox workspace.Toolbox) (*Project, error) {
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}

	tempDir, err := os.MkdirTemp("", "stevedore-untitled-")
	if err != nil {
		return nil, err
	}

	p, err := Open(toolbox, filepath.Join(tempDir, "Untitled"+Extension))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(tempDir))
	}

	p.folder = folder
	p.tempDir = tempDir
	return p, nil
}

func (p *Project) read() error {
	names, err := p.Project.Scripts.Names()
	if err != nil {
		return err
	}

	for _, name := range names {
		if s, err := p.Scripts().Get(name); err == nil {
			p.Documents = append(p.Documents, &Document{Editor: edit.Open(s), Breakpoints: map[string]bool{}, stored: true})
		} else {
			p.Unreadable = errors.Join(p.Unreadable, fmt.Errorf("%s: %w", name, err))
			p.unreadableNames = append(p.unreadableNames, name)
		}
	}

	if len(p.Documents) == 0 {
		p.addBlank()
	}

	p.Settings, err = readSettings(p.Workspace)
	return err
}

// Close closes the file once every write has ended. An untitled project's file is removed.
func (p *Project) Close(done func(error)) {
	store := p.Project
	tempDir := p.tempDir
	p.writes.Add(func() error { return closeStore(store, tempDir) }, done)
}

func closeStore(store *projectstore.Store, tempDir string) error {
	return errors.Join(store.Close(), os.RemoveAll(tempDir))
}

// Title is the file's name without its extension.
func (p *Project) Title() string {
	return strings.TrimSuffix(filepath.Base(p.Project.Path()), Extension)
}

// IsUntitled reports whether the project has yet to be given a file.
func (p *Project) IsUntitled() bool { return p.tempDir != "" }

// Folder is where relative paths start.
func (p *Project) Folder() string { return p.folder }

// Absolute returns the file that a path in the project stands for.
func (p *Project) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.folder, path)
}

// Portable shortens a path inside the project's folder, so that the folder can be moved whole.
func (p *Project) Portable(path string) string {
	if relative, err := filepath.Rel(p.folder, path); err == nil && filepath.IsLocal(relative) && !p.IsUntitled() {
		return filepath.ToSlash(relative)
	}
	return path
}

// Unsaved reports whether closing would lose anything.
func (p *Project) Unsaved() bool {
	// An untitled project's settings are only in its temporary file.
	hasSettings := len(p.Settings.Connections)+len(p.Environments)+len(p.Sources) > 0
	return slices.ContainsFunc(p.Documents, (*Document).Dirty) || p.IsUntitled() && hasSettings
}

// Setup has the engine see every script as it stands in the window, saved or not.
func (p *Project) Setup() workspace.Setup {
	setup := workspace.Setup{Environment: p.Environment, Dir: p.folder, Unsaved: map[string]*script.Script{}}
	for _, d := range p.Documents {
		setup.Unsaved[d.Name()] = d.Script()
	}
	return setup
}

// prepareSave returns two steps: one, for any goroutine, that writes the scripts as they are now, and one that marks them saved.
// A script that holds a cloud key stays unsaved, and does not hold up the others.
func (p *Project) prepareSave() (write func(*workspace.Workspace) error, mark func()) {
	versions := map[*Document]*script.Script{}
	order := slices.Clone(p.Documents)
	order = slices.DeleteFunc(order, func(d *Document) bool {
		isBlank := !d.stored && d.Name() == blankName // it would only turn up in the project's folder
		return (d.stored || isBlank) && !d.Dirty() || d.Script().LiteralSecret() != nil
	})
	for _, d := range order {
		versions[d] = d.Script()
	}

	write = func(w *workspace.Workspace) error {
		for _, d := range order {
			if _, err := w.Scripts().Save(versions[d]); err != nil {
				return err
			}
		}
		return w.Project.Checkpoint() // also for what a run or a fix has written
	}
	return write, func() {
		for d, version := range versions {
			d.stored = true
			d.MarkSaved(version)
		}
	}
}

// change queues a write. Whatever OnWritten queues then comes before what done does, such as to close the project.
func (p *Project) change(write func() error, done func(error)) {
	p.writes.Add(write, func(err error) {
		if p.OnWritten != nil {
			p.OnWritten()
		}
		done(err)
	})
}

// Save writes the scripts that have changed.
func (p *Project) Save(done func(error)) {
	w := p.Workspace
	write, mark := p.prepareSave()
	p.change(func() error { return write(w) }, func(err error) {
		if err == nil {
			mark()
		}
		done(err)
	})
}

// SaveAs copies the project to another file, saves the changes there, and switches to that file.
// A copy in another folder keeps no folder in step, since its relative paths mean other files.
func (p *Project) SaveAs(path string, done func(error)) {
	old := p.Workspace
	tempDir := p.tempDir
	next := &workspace.Workspace{Toolbox: old.Toolbox, AskPassword: old.AskPassword, TrustHost: old.TrustHost}
	write, mark := p.prepareSave()
	p.writes.Add(func() (err error) {
		if err := copyProject(old, path); err != nil {
			return err
		}

		next.Project, err = projectstore.Open(path)
		if err != nil {
			return err
		}

		if next.Dir() != old.Dir() {
			err = next.Project.Folders.SetKept("")
		}
		if err := cmp.Or(err, write(next)); err != nil {
			_ = next.Project.Close() // the failure to write is the one to report
			return err
		}

		_ = closeStore(old.Project, tempDir) // all that it held is in the new file
		return nil
	}, func(err error) {
		if err == nil {
			p.Workspace = next
			p.folder = next.Dir()
			p.tempDir = ""
			mark()
		}
		done(err)
	})
}

func copyProject(w *workspace.Workspace, path string) error {
	if fileid.Of(path).Same(fileid.Of(w.Project.Path())) {
		return nil
	}
	return w.Backup(context.Background(), workspace.Setup{}, path)
}
