package fileaction

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

var deleteSpec = components.Spec{
	Type: "files.delete", Title: "Delete files", Summary: "Remove files for good", Icon: "trash",
	Category: components.Flow, Role: components.Action, Caption: "path", Inputs: fileInput,
	Keywords: []string{"remove", "clean up", "purge", "sftp", "s3", "tfiledelete"},
	Help: "Deletes the files of a path, or the file of each input row. It deletes no folder, and a missing file is no fault. " +
		"A file that came too late for one of the run's sources stays where it is.",
	Properties: []components.Property{pathProperty, connectionProperty, pathColumnProperty},
	Variables:  []components.Variable{counter("file_count", "The files that it deleted, or that were gone already."), leftCount},
	New:        func() components.Step { return &deleter{} },
}

type deleter struct{ selection }

var _ builtinapi.FileRemover = (*deleter)(nil)

func (d *deleter) Removes() builtinapi.PathUse { return d.pathUse() }

func (d *deleter) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return nil, d.prepare(node)
}

func (d *deleter) Run(ctx context.Context, node components.Node) error {
	list := newTaskList(node, true)
	if err := list.fill(ctx, &d.selection, nil); err != nil {
		return err
	}

	return list.run(ctx, func(ctx context.Context, t task, now *builtinapi.File) (bool, error) {
		if now == nil {
			return true, nil
		}

		store, err := list.stores.of(ctx, t.from)
		if err == nil && !node.Rehearsing() {
			err = store.Delete(ctx, []string{t.from.path})
		}
		if err != nil {
			return false, err
		}

		list.report("delete", "deleted", t.from.path)
		return true, nil
	})
}
