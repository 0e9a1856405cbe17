package file

import (
	"cmp"
	"context"
	"io"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/writers"
)

var writeSpec = components.Spec{
	Type: "file.write", Title: "Write file", Summary: "Rows to CSV, JSON, Excel or Parquet", Icon: "file-out",
	Category: components.Targets, Role: components.Target, Caption: "path",
	Help: "Writes a UTF-8 file under a temporary name, and moves it into place when its stage commits. " +
		"In CSV made from error data, text that a spreadsheet would run as a formula gets an apostrophe before it.",
	Keywords: []string{
		"csv", "tsv", "excel", "xlsx", "spreadsheet", "json", "parquet", "s3", "export", "save", "unload",
		"text file output", "flat file destination", "tfileoutputdelimited",
	},
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		{
			Name: "path", Label: "File", Kind: components.OutputPath, Required: true, Variables: true,
			Help: "A path, s3://bucket/key, or - for standard output. A file that is there already is replaced. " +
				"The ending .gz or .zst compresses it.",
		},
		choice("", "format", "Format", "Set it for a path whose ending names no format.", formatLabels,
			append([]string{auto}, writers.Formats...)...),
		onlyFor(csvOnly, option("CSV", "delimiter", "Delimiter", components.Text, "",
			"Any text, or tab. If empty: a tab for .tsv, and otherwise a comma.")),
		onlyFor(csvOnly, option("CSV", "header", "Write the column names", components.Boolean, "true", "They make the first line.")),
		onlyFor(csvOnly, option("CSV", "bom", "Start with a byte order mark", components.Boolean, "false",
			"Excel needs one to open UTF-8 correctly.")),
		storeProperty,
	},
	Variables: []components.Variable{
		{Name: "write_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true, Help: "The rows in the file."},
		{Name: "file_path", Help: "The path, with its variables filled in."},
	},
	New: func() components.Step { return &writer{} },
}

type writer struct {
	Path       string `json:"path"`
	Connection string `json:"connection"`
	Format     string `json:"format"`
	Delimiter  string `json:"delimiter"`
	Header     bool   `json:"header"`
	BOM        bool   `json:"bom"`
}

func (w *writer) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	if w.Format == auto && w.Path == standardStream {
		w.Format = formats.CSV
	} else if w.Format == auto {
		w.Format, err = writers.FormatOf(w.Path)
		if err != nil {
			return nil, components.InvalidPropertyf("path", "%w, or set format", err)
		}
	}
	w.Delimiter, err = delimiterOf(w.Delimiter)
	return node.Input("in").Schema(), err
}

func (w *writer) create(ctx context.Context, node components.Node) (io.Writer, error) {
	node.SetVariable("file_path", record.TextValue(w.Path))
	if w.Path == standardStream {
		return node.CreateObject(standardOutput{}, w.Path)
	}
	if !inStore(w.Path) {
		return node.CreateFile(w.Path)
	}
	store, err := node.OpenStore(ctx, w.Connection, w.Path)
	if err != nil {
		return nil, err
	}
	return node.CreateObject(store, w.Path)
}

func (w *writer) Run(ctx context.Context, node components.Node) error {
	in := node.Input("in")
	file, err := w.create(ctx, node)
	if err != nil {
		return err
	}

	options := delimited.WriteOptions{Delimiter: w.Delimiter, Header: w.Header, BOM: w.BOM, GuardFormulas: in.ErrorData()}
	out, err := writers.NewWriter(formats.Cancellable(ctx, file), w.Path, w.Format, in.Schema(), options)
	if err != nil {
		return err
	}

	err = in.Each(ctx, func(batch *record.Batch) error {
		written := batch.Len()
		err := out.Write(batch, func(row, column int, reason error) error {
			written--
			return node.RejectRow(batch, row, batch.Schema[column].Name, reason)
		})
		if err == nil {
			node.Count(components.Written, written)
		}
		return err
	})
	closeErr := out.Close()
	return cmp.Or(err, closeErr)
}
