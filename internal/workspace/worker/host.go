package worker

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/paths"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/workspace/exchange"
	"stevedore/internal/workspace/projectview"
)

// host has the worker's own connections, and the job's scripts and data sources.
// It names tables and files as the run does, so that watermarks and ledgers are the same wherever a call is made.
type host struct {
	engine.Host
	worker *Worker
	job    exchange.Job
	folder projectview.Folder // stands for the project's
	dir    string             // stands for the run's
}

// engineFor sees the worker's connections as they are now.
func (w *Worker) engineFor(job exchange.Job) (*engine.Engine, error) {
	setup := w.Setup
	setup.Substitutes = job.Substitutes
	e, err := w.Workspace.Engine(setup)
	if err != nil {
		return nil, err
	}

	folder := projectview.Absolute(cmp.Or(w.Limits.Folder, w.Workspace.Dir()))
	e.Dir = filepath.Join(folder, job.Dir)
	e.Variables = job.Variables
	e.Limits = &w.Limits
	e.Host = &host{Host: e.Host, worker: w, job: job, folder: projectview.Folder(folder), dir: e.Dir}
	return e, nil
}

func (h *host) Script(name, dir string) (*script.Script, string, error) {
	for _, sent := range h.job.Scripts {
		if sent.Name == name && sent.CallerDir == paths.Relative(h.dir, dir) {
			return sent.Script, filepath.Join(h.dir, sent.Dir), nil
		}
	}
	return nil, "", errcode.NotForWorkers.Errorf("the script %q was not sent to the worker; call it by a name with no variable in it", name)
}

func (h *host) PeekScript(name, dir string) (*script.Script, string, error) {
	return h.Script(name, dir)
}

func (h *host) DataSource(name string) (script.Source, error) {
	for _, source := range h.job.Sources {
		if source.Name == name {
			return source, nil
		}
	}
	return script.Source{}, errcode.InvalidProperty.Errorf("the project has no data source %q", name)
}

func (h *host) FileAddress(path string) string { return h.folder.FileAddress(path) }

func (h *host) IsMissingFile(address string) bool {
	_, err := os.Stat(h.folder.Expand(address))
	return errors.Is(err, fs.ErrNotExist)
}

func (h *host) Location(name string) watermark.Location {
	if theirs := h.job.Connections[name]; theirs.Location.Address != "" {
		return theirs.Location
	}
	return h.Host.Location(name)
}

func (h *host) Store(name string) string {
	if theirs := h.job.Connections[name]; theirs.Location.Address != "" {
		return theirs.Store
	}
	return h.Host.Store(name)
}

// OverrideURL is nothing, since a worker's connection is always the run's.
func (*host) OverrideURL(string) string { return "" }

func (h *host) ConnectionKind(name string) (string, error) {
	kind, err := h.Host.ConnectionKind(name)
	return kind, h.explain(name, err)
}

func (h *host) explain(name string, err error) error {
	if !errcode.UnknownConnection.Is(err) {
		return err
	}
	return errcode.UnknownConnection.Errorf("the worker %s has no connection %q; add it to the worker's project, "+
		"or start it with --connection %[2]s=URL", h.worker.Name, cmp.Or(h.job.Substitutes[name], name))
}

func (h *host) Connection(ctx context.Context, name string) (*connectors.Driver, string, error) {
	driver, target, err := h.Host.Connection(ctx, name)
	if err != nil {
		return nil, "", h.explain(name, err)
	}
	return driver, target, h.checkSamePlace(name, driver, target)
}

// checkSamePlace keeps a call from loading another database than the one that its run means.
func (h *host) checkSamePlace(name string, driver *connectors.Driver, target string) error {
	theirs, isKnown := h.job.Connections[name]
	ownName := cmp.Or(h.job.Substitutes[name], name)
	if !isKnown || slices.Contains(h.worker.Trusted, ownName) {
		return nil
	}

	own := exchange.Describe(h.Host, name, h.worker.Workspace.View().Folder()).Address
	machine, _ := os.Hostname() // with no name, it is taken for another machine
	parsed, err := url.Parse(target)
	isLocal := driver.File || err == nil && cleartext.IsLocalHost(parsed.Hostname())
	if own == theirs.Address && (!isLocal || machine != "" && machine == h.job.Machine) {
		return nil
	}

	return errcode.NotForWorkers.Errorf("the connection %s is %s for the worker %s, and %s for the run on %s; "+
		"if those are one, start the worker with --same-as-run %[1]s", ownName, own, h.worker.Name, theirs.Address, h.job.Machine)
}
