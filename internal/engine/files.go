package engine

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/atomicfile"
	"stevedore/internal/message"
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
func (n *node) Path(path string) string { return n.tx.currentPath(n.absolute(path)) }

func (n *node) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(n.execution.dir, path)
}

// beside gives a replay's output another name, since the path itself holds the first run's rows.
func (n *node) beside(path string) string {
	if !n.Replaying() {
		return path
	}
	folder, name := filepath.Split(path)
	stem, ending, _ := strings.Cut(name, ".")
	path = strings.TrimSuffix(fmt.Sprintf("%s%s-replay-%d.%s", folder, stem, n.execution.run.options.ID, ending), ".")
	n.Log(slog.LevelInfo, "the replayed rows go to "+path)
	return path
}

func (n *node) RecordFile(file components.InputFile) {
	run := n.execution.run
	for i, line := range file.LeftOutLines {
		file.LeftOutLines[i].Text = run.engine.Secrets.Redact(line.Text)
	}
	run.locked(func() { run.files = append(run.files, file) })
}

func (n *node) CreateFile(path string) (io.Writer, error) {
	path = n.beside(n.absolute(path))
	return n.tx.createFile(n, path, func() (draftFile, error) { return atomicfile.Create(path) })
}

func (n *node) OpenStore(ctx context.Context, connection, path string) (store connectors.Store, err error) {
	run := n.execution.run
	if run.offline {
		return nil, errOffline
	}
	scheme, _, _ := strings.Cut(path, ":")
	driver, url := run.engine.Host.Driver(scheme), scheme+"://"
	if connection != "" {
		if driver, url, err = run.engine.Host.Connection(ctx, connection); err != nil {
			return nil, err
		}
	}
	if driver == nil || driver.OpenStore == nil {
		return nil, message.InvalidProperty.Errorf("files can be reached by a local path, or by s3://bucket/key with an S3 connection")
	}
	return driver.OpenStore(ctx, connectors.Endpoint{URL: url, ReadOnly: run.designing})
}
