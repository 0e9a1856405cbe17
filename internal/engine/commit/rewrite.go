package commit

import (
	"context"
	"io"
	"os"

	"stevedore/connectors/errcode"
)

// This file is for an output that several nodes add to, each by writing it anew from the one before.

// OpenCurrent reads a target's newest contents, which may not be committed yet.
func (t *Transaction) OpenCurrent(ctx context.Context, target Target) (io.ReadCloser, error) {
	if remote := t.pendingObject(target); remote != nil {
		contents, err := remote.contents()
		return io.NopCloser(contents), err
	}

	if target.Store != nil && t.coordinator.Rehearsal == nil {
		found, err := target.Store.Stat(ctx, target.Path)
		if err != nil {
			return nil, err
		}
		return target.Store.Open(ctx, found, 0)
	}

	file, err := os.Open(t.CurrentPath(target.Path))
	if err != nil {
		return nil, errcode.FileUnreadable.Errorf("%w", err)
	}
	return file, nil
}

func (t *Transaction) pendingObject(target Target) *object {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := t.indexOf(target)
	if i < 0 {
		return nil
	}
	remote, _ := t.outputs[i].Output.(*object)
	return remote
}

// Rewrite writes a whole output. It takes the place of the transaction's earlier one to that target, whose rows it must hold too.
func (t *Transaction) Rewrite(p *Participant, target Target, write func(io.Writer) error) error {
	t.mu.Lock()
	output, err := t.newOutput(target)
	t.mu.Unlock()
	if err != nil {
		return err
	}

	err = write(output)
	if err == nil {
		err = closingOutput{Output: output, stash: &t.stash}.Close()
	}
	if err != nil {
		output.Discard()
		return err
	}

	t.replaceOutput(pendingOutput{Output: output, target: target, writers: []*Participant{p}})
	return nil
}

func (t *Transaction) replaceOutput(output pendingOutput) {
	t.mu.Lock()
	defer t.mu.Unlock()

	i := t.indexOf(output.target)
	if i < 0 {
		t.outputs = append(t.outputs, output)
		return
	}

	t.outputs[i].Discard()
	output.writers = append(output.writers, t.outputs[i].writers...)
	t.outputs[i] = output
}
