package workspace

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/fileid"
	"stevedore/internal/script"
)

// CheckOutput says why no output may go to a path: it is the project, a database, or a file that belongs to one of them.
func (w *Workspace) CheckOutput(setup Setup, path string) error {
	h, err := w.newHost(setup)
	if err != nil {
		return err
	}
	return h.CheckOutput(path)
}

// WriteFile replaces a file's contents whole, unless CheckOutput refuses.
func (w *Workspace) WriteFile(setup Setup, path string, contents []byte) error {
	if err := w.CheckOutput(setup, path); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, contents)
}

// Backup copies the project as it is at one moment, also while runs are writing to it. It replaces only another project.
func (w *Workspace) Backup(ctx context.Context, setup Setup, path string) error {
	h, err := w.newHost(setup)
	if err != nil {
		return err
	}
	if err := h.checkNotInUse(path); err != nil {
		return err
	}
	return w.Project.Backup(ctx, path)
}

func (h *host) CheckOutput(path string) error {
	if err := h.checkNotInUse(path); err != nil {
		return err
	}
	// A script's SQL may attach a database that no connection names.
	if isDatabase(path) {
		return errReplaces(path, "a SQLite database or a project")
	}
	return nil
}

func (h *host) checkNotInUse(path string) error {
	if what := h.titleOf(path); what != "" {
		return errReplaces(path, what)
	}
	resolved := fileid.Resolve(path)
	if project := h.workspace.Project; project != nil && project.IsRunFile(resolved) {
		return errReplaces(path, "a file of the open project")
	}
	for _, ending := range []string{"-wal", "-shm", "-journal"} {
		database, isBeside := strings.CutSuffix(resolved, ending)
		if !isBeside {
			continue
		}
		if what := h.titleOf(database); what != "" {
			return errReplaces(path, "a file of "+what)
		}
		if isDatabase(database) {
			return errReplaces(path, "a file of a SQLite database or a project")
		}
	}
	return nil
}

func errReplaces(path, what string) error {
	return errcode.OutputConflict.Errorf("%s is %s, which no output may replace; choose another path", path, what)
}

// titleOf names the project or the connection whose file this is, whether or not that exists yet.
func (h *host) titleOf(path string) string {
	w, file := h.workspace, fileid.Of(path)
	if w.Project != nil && file.Same(fileid.Of(w.Project.Path())) {
		return "the open project"
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(h.setup.Connections)), slices.Sorted(maps.Keys(h.stored))) {
		_, address, dir, err := h.find(name)
		if err != nil || address.Path == "" {
			continue
		}
		_, url, err := w.endpoint(address, dir)
		_, database, _ := strings.Cut(url, ":")
		if err == nil && file.Same(fileid.Of(database)) {
			return "the database of the connection " + name
		}
	}
	return ""
}

// isDatabase must not be asked about a database that this program has open, since closing a file drops all the program's locks on it.
func isDatabase(path string) bool {
	const signature = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(signature))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == signature
}

// CheckNotInput says why an export of a run may not go to a path: the run's script reads it, or would find it with a wildcard.
func (w *Workspace) CheckNotInput(id int64, path string) error {
	run, err := w.Project.Run(id)
	if err != nil {
		return err
	}
	s, parseErr := script.Parse(run.Document)
	setup, recallErr := w.Recall(run, Setup{})
	e, err := w.Engine(setup)
	if cmp.Or(parseErr, recallErr, err) != nil {
		return nil // a run that could not be repeated can still be exported
	}
	return e.CheckExport(s, run.Started, path)
}
