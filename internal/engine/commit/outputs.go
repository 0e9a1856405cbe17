package commit

import (
	"context"
	"io"
	"os"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
)

// Output is a file that nobody sees until its transaction commits.
type Output interface {
	io.Writer
	Path() string
	TemporaryPath() string
	Flush() error
	Commit() error
	// Discard drops it, unless it has been committed.
	Discard()
}

type pendingOutput struct {
	Output
	writer *Participant
}

// CreateFile opens a temporary file that takes the path's place when the transaction commits.
func (t *Transaction) CreateFile(p *Participant, path string) (io.Writer, error) {
	return t.addOutput(p, path, func() (Output, error) { return atomicfile.Create(path) })
}

// CreateObject is CreateFile for a path in the store of a connection.
func (t *Transaction) CreateObject(p *Participant, store connectors.Store, connection, path string) (io.Writer, error) {
	return t.addOutput(p, path, func() (Output, error) { return newObject(store, connection, path) })
}

func (t *Transaction) addOutput(p *Participant, path string, create func() (Output, error)) (io.Writer, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, other := range t.outputs {
		if other.Path() == path && other.writer.StageKey == p.StageKey {
			return nil, errcode.FileUnwritable.Errorf("%s also writes %s; join their rows with a Union",
				runreport.NodeName(other.writer.ID), path)
		}
	}

	if rehearsal := t.coordinator.Rehearsal; rehearsal != nil {
		create = func() (Output, error) { return rehearsal.Create(path) }
	}

	output, err := create()
	if err != nil {
		return nil, err
	}

	t.outputs = append(t.outputs, pendingOutput{Output: output, writer: p})
	return output, nil
}

// CurrentPath returns where a file's newest contents are, which may not be committed yet.
func (t *Transaction) CurrentPath(path string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, output := range slices.Backward(t.outputs) {
		if output.Path() == path {
			return output.TemporaryPath()
		}
	}
	if rehearsal := t.coordinator.Rehearsal; rehearsal != nil {
		return rehearsal.Current(path)
	}
	return path
}

// prepare does all that can fail without making the output visible.
func (o pendingOutput) prepare(ctx context.Context) error {
	if remote, isRemote := o.Output.(*object); isRemote {
		return remote.upload(ctx)
	}
	return o.Flush()
}

func (o pendingOutput) describe() history.PendingFile {
	file := history.PendingFile{To: o.Path()}
	if remote, isRemote := o.Output.(*object); isRemote {
		file.Connection = remote.connection
		file.Upload = remote.uploadID
	} else if info, err := os.Stat(o.TemporaryPath()); err == nil {
		file.From = o.TemporaryPath()
		file.Written = info.ModTime()
	}
	return file
}

// leaveForRecovery frees what this process holds, and keeps what Recovery needs in order to make the output visible.
func (o pendingOutput) leaveForRecovery() {
	if remote, isRemote := o.Output.(*object); isRemote {
		_ = remote.Close()
	}
}
