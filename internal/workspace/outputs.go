package workspace

import (
	"context"
	"io"
	"os"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/fileid"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/projectview"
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

// outputGuard keeps an output file from replacing the project or a database.
type outputGuard struct {
	project  projectview.View
	resolver *connections.Resolver
}

func (g outputGuard) CheckOutput(path string) error {
	if err := g.checkNotInUse(path); err != nil {
		return err
	}
	// A script's SQL may attach a database that no connection names.
	if isDatabase(path) {
		return errReplaces(path, "a SQLite database or a project")
	}
	return nil
}

func (g outputGuard) checkNotInUse(path string) error {
	if what := g.describeUse(path); what != "" {
		return errReplaces(path, what)
	}

	resolved := fileid.Resolve(path)
	if g.project.IsRunFile(resolved) {
		return errReplaces(path, "a file of the open project")
	}

	for _, ending := range []string{"-wal", "-shm", "-journal"} {
		database, isBeside := strings.CutSuffix(resolved, ending)
		if !isBeside {
			continue
		}
		if what := g.describeUse(database); what != "" {
			return errReplaces(path, "a file of "+what)
		}
		if isDatabase(database) {
			return errReplaces(path, "a file of a SQLite database or a project")
		}
	}

	return nil
}

// describeUse names the project or the connection whose file this is, whether or not that exists yet.
func (g outputGuard) describeUse(path string) string {
	if g.project.IsProjectFile(path) {
		return "the open project"
	}
	if name := g.resolver.NameOfFile(path); name != "" {
		return "the database of the connection " + name
	}
	return ""
}

func errReplaces(path, what string) error {
	return errcode.OutputConflict.Errorf("%s is %s, which no output may replace; choose another path", path, what)
}

// isDatabase must not be asked about a database that this program has open,
// since closing a file drops all the program's locks on it.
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
