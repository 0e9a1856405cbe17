package file

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/splitpath"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/writers"
	"stevedore/internal/formats/xlsx"
)

var writeSpec = components.Spec{
	Type: "file.write", Title: "Write file", Summary: "Rows to CSV, JSON, Excel or Parquet", Icon: "file-out",
	Category: components.Targets, Role: components.Target, Caption: "path",
	Help: "Writes a UTF-8 file under a temporary name, and moves it into place when its stage commits. " +
		"In CSV made from error data, text that a spreadsheet would run as a formula gets an apostrophe before it.",
	Keywords: []string{
		"csv", "tsv", "excel", "xlsx", "spreadsheet", "json", "parquet", "s3", "export", "save", "unload",
		"sheet", "workbook", "partition", "zip", "sftp",
		"text file output", "flat file destination", "tfileoutputdelimited",
	},
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		{
			Name: "path", Label: "File", Kind: components.OutputPath, Required: true, Variables: true,
			Help: "A path, s3://bucket/key, sftp://host/absolute/path, or - for standard output. " +
				"A file that is there already is replaced. The ending .gz, .zst or .zip compresses it.",
		},
		choice("", "format", "Format", "Set it for a path whose ending names no format.", formatLabels,
			append([]string{auto}, writers.Formats...)...),
		onlyFor(excelOnly, option("", builtinapi.SheetProperty, "Sheet", components.Text, "",
			"If empty, Sheet1. Nodes that write different sheets to one path make one workbook.")),
		{
			Name: "split_by", Label: "One file for each value of", Kind: components.InputColumns,
			Help: "The value takes the place of {column} in the path, or else goes before the ending: sales_east.csv. " +
				"An earlier run's files for other values stay.",
		},
		onlyFor(csvOnly, option("CSV", "delimiter", "Delimiter", components.Text, "",
			"Any text, or tab. If empty: a tab for .tsv, and otherwise a comma.")),
		onlyFor(csvOnly, option("CSV", "header", "Write the column names", components.Boolean, "true", "They make the first line.")),
		onlyFor(csvOnly, option("CSV", "bom", "Start with a byte order mark", components.Boolean, "false",
			"Excel needs one to open UTF-8 correctly.")),
		storeProperty,
	},
	Variables: []components.Variable{
		{Name: "write_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true, Help: "The rows in its file or files."},
		{Name: "file_count", Type: record.Type{Kind: record.Integer}, Help: "The files that it wrote."},
		{Name: "file_path", Help: "The path, with its variables filled in. That of split files keeps its {column}."},
	},
	New: func() components.Step { return &writer{} },
}

type writer struct {
	Path       string   `json:"path"`
	Connection string   `json:"connection"`
	Format     string   `json:"format"`
	Sheet      string   `json:"sheet"`
	SplitBy    []string `json:"split_by"`
	Delimiter  string   `json:"delimiter"`
	Header     bool     `json:"header"`
	BOM        bool     `json:"bom"`

	template     *splitpath.Template // nil unless it splits
	splitColumns []int
	store        connectors.Store // nil for a path on this machine
}

func (w *writer) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	w.Format, err = w.format()
	if err != nil {
		return nil, components.InvalidPropertyf("path", "%w, or set format", err)
	}
	if err := w.checkSheet(); err != nil {
		return nil, err
	}

	schema := node.Input("in").Schema()
	if len(w.SplitBy) > 0 {
		if err := w.prepareSplit(schema); err != nil {
			return nil, err
		}
		node.Note("split_by", "The files are "+w.template.String())
	}

	w.Delimiter, err = delimiterOf(w.Delimiter)
	return schema, err
}

// CheckOffline is Prepare, which opens nothing.
func (w *writer) CheckOffline(ctx context.Context, node components.Node) ([]builtinapi.PickedColumn, error) {
	_, err := w.Prepare(ctx, node)
	return nil, err
}

func (w *writer) format() (string, error) {
	switch {
	case w.Format != auto && w.Format != "":
		return w.Format, nil
	case w.Path == standardStream:
		return formats.CSV, nil
	}
	return writers.FormatOf(w.Path)
}

func (w *writer) sheetName() string { return cmp.Or(w.Sheet, xlsx.DefaultSheet) }

func (w *writer) checkSheet() error {
	if w.Format == formats.Excel && formats.NamingOf(w.Path).Compression == formats.Zip {
		return components.InvalidPropertyf("path", "a workbook is a zip archive already; end the path with .xlsx")
	}
	if w.Sheet != "" && w.Format != formats.Excel {
		return components.InvalidPropertyf("sheet", "only a workbook has sheets; end the path with .xlsx, or leave sheet empty")
	}
	if err := xlsx.CheckSheetName(w.sheetName()); err != nil {
		return components.InvalidPropertyf("sheet", "%w", err)
	}
	return nil
}

func (w *writer) prepareSplit(schema record.Schema) (err error) {
	if w.Path == standardStream {
		return components.InvalidPropertyf("split_by", "standard output cannot be split; set path to a file")
	}

	w.splitColumns, err = components.FindColumns(schema, "split_by", w.SplitBy)
	if err != nil {
		return err
	}

	w.template, err = splitpath.Parse(w.Path, w.SplitBy)
	if err != nil {
		return components.InvalidPropertyf("path", "%w", err)
	}
	return nil
}

func (w *writer) Run(ctx context.Context, node components.Node) (err error) {
	node.SetVariable("file_path", record.TextValue(w.Output().Path))
	if inStore(w.Path) {
		w.store, err = node.OpenStore(ctx, w.Connection, w.Path)
		if err != nil {
			return err
		}
	}

	files := 1
	if w.template == nil {
		err = w.writeWhole(ctx, node)
	} else {
		open := func(path string) (output, error) { return w.open(ctx, node, path) }
		split := splitter{node: node, columns: w.splitColumns, namer: splitpath.NewNamer(w.template), open: open}
		files, err = split.run(ctx)
	}
	if err != nil {
		return err
	}

	node.SetVariable("file_count", record.IntValue(int64(files)))
	return nil
}

func (w *writer) writeWhole(ctx context.Context, node components.Node) error {
	out, err := w.open(ctx, node, w.Path)
	if err != nil {
		return err
	}

	err = node.Input("in").Each(ctx, func(batch *record.Batch) error { return writeBatch(node, out, batch) })
	if err != nil {
		out.abandon()
		return err
	}

	return out.finish(ctx)
}

// open starts the file or the sheet at a path. The format and the compression follow w.Path, so that no value has a say in them.
func (w *writer) open(ctx context.Context, node components.Node, path string) (output, error) {
	in := node.Input("in")
	target := builtinapi.OutputFile{Path: path, Store: w.store, Connection: w.Connection, IsSplit: w.template != nil}
	if w.Format == formats.Excel && path != standardStream {
		return newSheetOutput(node, target, w.sheetName(), formats.NamingOf(w.Path).Compression)
	}

	file, closer, err := createFile(node, target)
	if err != nil {
		return nil, err
	}

	file = formats.Cancellable(ctx, file)
	out := fileOutput{file: closer}
	if w.Format == formats.Excel {
		out.Writer, err = xlsx.NewWriter(file, in.Schema(), w.sheetName())
		return out, err
	}

	options := delimited.WriteOptions{Delimiter: w.Delimiter, Header: w.Header, BOM: w.BOM, GuardFormulas: in.ErrorData()}
	out.Writer, err = writers.NewWriter(file, w.namingPath(path), w.Format, in.Schema(), options)
	return out, err
}

// namingPath returns the path that a writer goes by. Only an archive needs a split file's own, to name its member.
func (w *writer) namingPath(path string) string {
	if formats.NamingOf(w.Path).Compression != formats.Zip {
		return w.Path
	}
	if formats.NamingOf(w.Path).Format == "" {
		return strings.TrimSuffix(path, filepath.Ext(path)) + "." + w.Format + ".zip"
	}
	return path
}

// createFile returns a closer only for a split file.
func createFile(node components.Node, target builtinapi.OutputFile) (file io.Writer, closer io.Closer, err error) {
	switch {
	case target.IsSplit:
		split, err := builtinapi.Of(node).CreateSplitFile(target)
		return split, split, err
	case target.Path == standardStream:
		file, err = node.CreateObject(standardOutput{}, target.Path)
	case target.Store != nil:
		file, err = node.CreateObject(target.Store, target.Path)
	default:
		file, err = node.CreateFile(target.Path)
	}
	return file, nil, err
}
