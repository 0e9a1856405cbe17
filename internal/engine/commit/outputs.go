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
	target  Target
	writers []*Participant // whose rows it holds
}

// Target is where an output goes.
type Target struct {
	Path       string
	Store      connectors.Store // nil for a file on this machine
	Connection string           // of the store
	// StoreID tells apart the stores that have a path, whatever the connection. It may be empty.
	StoreID string
}

// CreateFile opens a temporary file that takes the path's place when the transaction commits.
func (t *Transaction) CreateFile(p *Participant, path string) (io.Writer, error) {
	return t.addOutput(p, Target{Path: path})
}

// CreateObject is CreateFile for a path in the store of a connection.
func (t *Transaction) CreateObject(p *Participant, store connectors.Store, connection, path string) (io.Writer, error) {
	return t.addOutput(p, Target{Path: path, Store: store, Connection: connection})
}

// Create is CreateFile for one of many files. Closing it frees its descriptor.
func (t *Transaction) Create(p *Participant, target Target) (io.WriteCloser, error) {
	output, err := t.addOutput(p, target)
	if err != nil {
		return nil, err
	}
	return closingOutput{Output: output, stash: &t.stash}, nil
}

type closingOutput struct {
	Output
	stash *stash
}

func (o closingOutput) Close() error {
	if remote, isRemote := o.Output.(*object); isRemote {
		return remote.moveTo(o.stash)
	}
	return o.Flush()
}

func (t *Transaction) addOutput(p *Participant, target Target) (Output, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.indexOf(target); i >= 0 && t.outputs[i].writers[0].StageKey == p.StageKey {
		return nil, errcode.FileUnwritable.Errorf("%s also writes %s; join their rows with a Union",
			runreport.NodeName(t.outputs[i].writers[0].ID), target.Path)
	}

	output, err := t.newOutput(target)
	if err != nil {
		return nil, err
	}

	t.outputs = append(t.outputs, pendingOutput{Output: output, target: target, writers: []*Participant{p}})
	return output, nil
}

func (t *Transaction) newOutput(target Target) (Output, error) {
	switch {
	case t.coordinator.Rehearsal != nil:
		return t.coordinator.Rehearsal.Create(target.Path)
	case target.Store != nil:
		return newObject(target.Store, target.Connection, target.Path)
	}
	return atomicfile.Create(target.Path)
}

// indexOf finds the newest output to a target, or returns -1.
func (t *Transaction) indexOf(target Target) int {
	for i := len(t.outputs) - 1; i >= 0; i-- {
		if other := &t.outputs[i].target; other.Path == target.Path && other.StoreID == target.StoreID {
			return i
		}
	}
	return -1
}

// lastOutputs returns the index of each writer's last output. Its rows are all in place only once that one is.
func (t *Transaction) lastOutputs() map[*Participant]int {
	last := map[*Participant]int{}
	for i, output := range t.outputs {
		for _, writer := range output.writers {
			last[writer] = i
		}
	}
	return last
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
