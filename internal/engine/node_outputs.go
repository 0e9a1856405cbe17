package engine

import (
	"context"
	"io"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
)

// nodeOutputs gives a step its split files, and its sheets in the workbooks that it shares.
type nodeOutputs struct {
	node   *node
	sheets []history.Sheet // for the stage's checkpoint
}

func (o *nodeOutputs) CreateSplitFile(file builtinapi.OutputFile) (io.WriteCloser, error) {
	_, target, err := o.reserve(file, "")
	if err != nil {
		return nil, err
	}
	return o.node.tx.Create(o.node.participant, target)
}

func (o *nodeOutputs) AddSheet(ctx context.Context, file builtinapi.OutputFile, name string, write builtinapi.WorkbookFunc) error {
	n := o.node
	use, target, err := o.reserve(file, name)
	if err != nil {
		return err
	}

	book, err := n.execution.run.workbooks.Find(use, target.Path)
	if err != nil {
		return err
	}
	target.Path = book.Path

	sheet := history.Sheet{Workbook: use.Path, Stage: n.stageKey(), Position: positionOf(n)}
	sheet, err = book.Add(n.tx, sheet, func(sheets []history.Sheet) (string, error) { return o.writeWorkbook(ctx, target, sheets, write) })
	if err != nil {
		return err
	}

	o.sheets = append(o.sheets, sheet)
	return nil
}

// reserve checks a path that the step could not declare, since its rows have chosen it, and says where the file goes.
func (o *nodeOutputs) reserve(file builtinapi.OutputFile, sheet string) (*paths.Use, commit.Target, error) {
	files := o.node.files
	if file.IsSplit {
		file.Path = files.outputPath(file.Path)
	} else {
		file.Path = files.announce(file.Path)
	}

	target := commit.Target{Path: file.Path, Store: file.Store, Connection: file.Connection}
	if file.Store == nil {
		target.Path = files.absolute(file.Path)
	}

	use := files.newUse(builtinapi.PathUse{Path: file.Path, Connection: file.Connection, Writes: true, Sheet: sheet})
	target.StoreID = use.Store
	if !file.IsSplit {
		return use, target, nil
	}
	if err := files.claimOutput(use); err != nil {
		return nil, target, err
	}
	return use, target, files.run().paths.AddSplit(use)
}

func (o *nodeOutputs) writeWorkbook(
	ctx context.Context, target commit.Target, sheets []history.Sheet, write builtinapi.WorkbookFunc,
) (checksum string, err error) {
	var earlier io.ReadCloser
	if len(sheets) > 1 {
		earlier, err = o.node.tx.OpenCurrent(ctx, target)
		if err != nil {
			return "", errcode.Of(err).Errorf("the run's earlier sheets cannot be read from %s: %w; "+
				"set transaction to script, so that the workbook is put in place only once", target.Path, err)
		}
		defer earlier.Close()
	}

	listed := make([]builtinapi.Sheet, len(sheets))
	for i, sheet := range sheets {
		listed[i] = builtinapi.Sheet{Name: sheet.Workbook.Sheet, Checksum: sheet.Checksum}
	}

	err = o.node.tx.Rewrite(o.node.participant, target, func(out io.Writer) (err error) {
		checksum, err = write(out, listed, earlier)
		if earlier != nil {
			_ = earlier.Close() // it is about to be discarded, and Windows removes no open file
		}
		return err
	})
	return checksum, err
}

// positionOf returns the Position of a node's sheets, which does not depend on the order in which stages succeed.
func positionOf(n *node) []int {
	var position []int
	if caller := n.execution.caller; caller != nil {
		position = positionOf(caller)
	}
	return append(position, slices.Index(n.execution.plan.Nodes, n.Node))
}
