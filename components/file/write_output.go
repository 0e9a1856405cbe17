package file

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"io"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/xlsx"
)

// output is one file, or one sheet, that is being written.
type output interface {
	// Write is that of a formats.Writer.
	Write(batch *record.Batch, refuse func(row, column int, reason error) error) error
	// finish completes it, for the stage to commit.
	finish(ctx context.Context) error
	// abandon frees one that will not be finished.
	abandon()
}

// writeBatch writes the rows that the format can hold, and rejects the others.
func writeBatch(node components.Node, out output, batch *record.Batch) error {
	written := batch.Len()
	err := out.Write(batch, func(row, column int, reason error) error {
		written--
		return node.RejectRow(batch, row, batch.Schema[column].Name, reason)
	})
	if err == nil {
		node.Count(components.Written, written)
	}
	return err
}

// fileOutput is a file that holds only this node's rows.
type fileOutput struct {
	formats.Writer
	file io.Closer // nil if it stays open until the commit
}

func (o fileOutput) finish(context.Context) error {
	if err := o.Close(); err != nil || o.file == nil {
		return err
	}
	return o.file.Close()
}

func (o fileOutput) abandon() { _ = o.Close() } // the stage has failed, so the engine drops the file

// sheetOutput is a sheet of a workbook, which other nodes may write to as well.
type sheetOutput struct {
	*xlsx.Sheet
	node        components.Node
	file        builtinapi.OutputFile
	name        string
	compression string
}

func newSheetOutput(node components.Node, file builtinapi.OutputFile, name, compression string) (output, error) {
	// The workbook is created only after the last row, which is late to learn that it cannot be.
	if file.Store == nil && !file.IsSplit && !node.Rehearsing() {
		if err := atomicfile.Check(node.Path(file.Path)); err != nil {
			return nil, err
		}
	}

	sheet, err := xlsx.NewSheet(node.Input("in").Schema())
	if err != nil {
		return nil, err
	}

	return sheetOutput{Sheet: sheet, node: node, file: file, name: name, compression: compression}, nil
}

func (o sheetOutput) abandon() { o.Close() }

func (o sheetOutput) finish(ctx context.Context) error {
	defer o.Close()
	write := func(out io.Writer, sheets []builtinapi.Sheet, earlier io.Reader) (string, error) {
		return o.writeWorkbook(formats.Cancellable(ctx, out), sheets, earlier)
	}

	err := builtinapi.Of(o.node).AddSheet(ctx, o.file, o.name, write)
	if errors.Is(err, xlsx.ErrSheetGone) || errors.Is(err, zip.ErrFormat) {
		return errcode.OutputConflict.Errorf("%s has changed since this run wrote its other sheets, so they would be lost; start a new run",
			o.file.Path)
	}
	return err
}

func (o sheetOutput) writeWorkbook(out io.Writer, sheets []builtinapi.Sheet, earlier io.Reader) (checksum string, err error) {
	var archive *zip.Reader
	if earlier != nil {
		copied, err := o.copyEarlier(earlier)
		if err != nil {
			return "", err
		}
		defer copied.Close()

		archive, err = zip.NewReader(copied, copied.size)
		if err != nil {
			return "", err
		}
	}

	tabs := make([]xlsx.Tab, len(sheets))
	for i, sheet := range sheets {
		tabs[i] = xlsx.Tab(sheet)
	}

	compressor, err := formats.Compress(out, o.compression)
	if err != nil {
		return "", err
	}

	checksum, err = xlsx.WriteWorkbook(compressor, tabs, o.Sheet, archive)
	closeErr := compressor.Close()
	return checksum, cmp.Or(err, closeErr)
}

// copyEarlier puts a workbook in the temporary folder, since a zip file is read from its end.
func (o sheetOutput) copyEarlier(earlier io.Reader) (tempCopy, error) {
	contents, err := formats.Decompress(earlier, o.compression)
	if err != nil {
		return tempCopy{}, err
	}
	defer contents.Close()
	return copyToTemp(contents)
}
