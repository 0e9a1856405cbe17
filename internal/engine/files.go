package engine

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/atomicfile"
)

// draftFile is an output that nobody sees until its transaction commits.
type draftFile interface {
	io.Writer
	Path() string
	TemporaryPath() string
	Flush() error
	Commit() error
	Discard()
}

// Path finds a file that an earlier stage wrote even while its transaction is still open.
func (n *node) Path(path string) string {
	path = n.absolute(path)
	written := n.execution.run.asWritten(path)
	if current := n.tx.currentPath(written); current != written {
		return current
	}
	return path
}

func (n *node) absolute(path string) string { return joined(n.execution.dir, path) }

// replayPath gives a replay's output another name, since the path itself holds the first run's rows.
func (n *node) replayPath(path string) string {
	if !n.Replaying() {
		return path
	}
	folder, name := filepath.Split(path)
	stem, ending, _ := strings.Cut(name, ".")
	return strings.TrimSuffix(fmt.Sprintf("%s%s-replay-%d.%s", folder, stem, n.execution.run.options.ID, ending), ".")
}

// beside is replayPath, and says where the rows go.
func (n *node) beside(path string) string {
	path = n.replayPath(path)
	if n.Replaying() {
		n.Log(slog.LevelInfo, "the replayed rows go to "+path)
	}
	return path
}

func (n *node) RecordFile(file components.InputFile) {
	run := n.execution.run
	for i, line := range file.LeftOutLines {
		file.LeftOutLines[i].Text = run.engine.Secrets.Redact(line.Text)
	}
	run.locked(func() { run.files = append(run.files, file) })
	n.noteInputFile(file)
}

func (n *node) CreateFile(path string) (io.Writer, error) {
	if err := n.claimOutput(n.replayPath(path)); err != nil {
		return nil, err
	}
	path = n.beside(n.absolute(path))
	return n.tx.createFile(n, path, func() (draftFile, error) { return atomicfile.Create(path) })
}
