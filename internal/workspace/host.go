package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/filelock"
	"stevedore/internal/script"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// host is the engine.Host of one Setup. The Resolver answers what the engine asks about connections.
type host struct {
	*connections.Resolver
	outputGuard

	toolbox     Toolbox
	project     projectview.View
	sources     library.Sources
	environment projectstore.Environment
	unsaved     map[string]*script.Script
}

func (w *Workspace) newHost(setup Setup) (*host, error) {
	project := w.View()
	environment := projectstore.Environment{Connections: setup.Substitutes}
	if setup.Environment != "" {
		var err error
		environment, err = project.Environment(setup.Environment)
		if err != nil {
			return nil, err
		}
	}

	resolver, err := w.Connections().Resolver(connections.Overrides{
		Substitutes: environment.Connections,
		Given:       setup.Connections,
		Recalled:    setup.Recalled,
	})
	if err != nil {
		return nil, err
	}

	return &host{
		Resolver:    resolver,
		outputGuard: outputGuard{project: project, resolver: resolver},
		toolbox:     w.Toolbox,
		project:     project,
		sources:     w.DataSources(),
		environment: environment,
		unsaved:     setup.Unsaved,
	}, nil
}

func (h *host) Driver(scheme string) *connectors.Driver { return h.toolbox.Driver(scheme) }

func (h *host) Drivers() []connectors.Driver { return h.toolbox.Drivers }

func (h *host) DataSource(name string) (script.Source, error) { return h.sources.Get(name) }

// Script returns a script as it is now. A job wraps the host, to keep to one version of each.
func (h *host) Script(name, dir string) (*script.Script, string, error) {
	s, itsDir := h.unsaved[name], string(h.project.Folder())
	if s == nil {
		var err error
		s, itsDir, err = h.project.FindScript(name, dir)
		if err != nil {
			return nil, "", err
		}
	}

	inlined, _ := sqlfile.Inline(h.toolbox.Components, s, itsDir) // the engine reports a fault
	return inlined, itsDir, nil
}

func (h *host) PeekScript(name, dir string) (*script.Script, string, error) {
	return h.Script(name, dir)
}

func (h *host) FileAddress(path string) string { return h.project.FileAddress(path) }

func (h *host) IsMissingFile(address string) bool {
	_, err := os.Stat(h.project.Folder().Expand(address))
	return errors.Is(err, fs.ErrNotExist)
}

// Lock uses a file in the temporary folder, so that it also keeps apart the runs that share no project.
func (*host) Lock(key string) (release func(), err error) {
	release, err = filelock.Try(filepath.Join(os.TempDir(), fmt.Sprintf("stevedore-%d-%s.lock", os.Getuid(), key)))
	if errcode.FileUnwritable.Is(err) {
		return nil, errcode.SpillFailed.Errorf("cannot use the temporary folder (set TMPDIR to use another): %w", err)
	}
	return release, err
}
