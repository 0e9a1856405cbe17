package fileaction

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

var listSpec = components.Spec{
	Type: "files.list", Title: "List files", Summary: "A row for each file", Icon: "folder",
	Category: components.Sources, Role: components.Source, Caption: "path",
	Inputs: rowInput, Outputs: []components.Port{{Name: "out", Label: "Files"}},
	Keywords: []string{"get file names", "directory", "folder", "sftp", "s3", "tfilelist"},
	Help: "Gives the `path`, `name`, `size`, `modified`, `subfolder`, `connection` and `version` of each file of a path, " +
		"or of the path in each input row.",
	Properties: []components.Property{pathProperty, connectionProperty, pathColumnProperty},
	New:        func() components.Step { return &lister{} },
}

type lister struct{ selection }

var _ builtinapi.FileLister = (*lister)(nil)

func (l *lister) Lists() builtinapi.PathUse { return l.pathUse() }

func (l *lister) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return builtinapi.FileSchema(), l.prepare(node)
}

func (l *lister) Run(ctx context.Context, node components.Node) error {
	const batchRows = 1000
	tracker := builtinapi.Of(node)
	if _, err := tracker.TrackFiles(ctx, nil, ""); err != nil { // a file that comes from now on is not one of those listed
		return err
	}

	stores := newStores(node)
	batch := record.NewBatch(builtinapi.FileSchema())
	err := l.each(ctx, node, func(asked request) error {
		if asked.batch != nil {
			node.Count(components.Consumed, 1)
		}

		origin := record.Origin{File: asked.path}
		err := stores.each(ctx, asked.place, func(file builtinapi.File) error {
			origin.Line++
			tracker.OfferFile(file)
			file.AppendTo(batch, origin)
			if batch.Len() < batchRows {
				return nil
			}
			return node.Emit(ctx, "out", batch)
		})
		if _, isPattern := asPattern(asked.place); !isPattern && errcode.FileNotFound.Is(err) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}

	return node.Emit(ctx, "out", batch)
}
