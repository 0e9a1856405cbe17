package testcase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/formats"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
)

// This file finds the rows that a source's stand-in gives.

// The components through which a test reads and captures rows.
const fileReader, fileWriter = "file.read", "file.write"

func (s *standIn) prepareSource(ctx context.Context, node components.Node, isGiven bool) (record.Schema, error) {
	var err error
	switch {
	case s.given.File != "":
		s.reader, err = s.givenReader()
	case isSelfContained(s.original):
		s.reader = s.originalStep()
	case s.readsLocalFiles(node):
		s.reader, err = s.originalStep(), s.checkNotWritten(node)
	case isGiven && node.Drops(script.Out): // only its variables are used
		return nil, nil
	default:
		err = invalid(`%s reads from outside, which a test never does; give it rows, as in "given": {%q: "rows.csv"}`, s.path, s.path)
	}
	if err != nil {
		return nil, s.outcome.noteMisuse(err)
	}

	schema, err := s.reader.Prepare(ctx, node)
	if picker, ok := s.originalStep().(builtinapi.ColumnPicker); ok && err == nil {
		s.picks, err = picker.PickColumns(schema)
	}
	if err != nil {
		return nil, err
	}
	return s.picks.schemaOf(schema), nil
}

func (s *standIn) giveRows(ctx context.Context, node components.Node) error {
	switch {
	case s.reader == nil:
		return nil
	case s.picks != nil:
		return s.reader.Run(ctx, pickingNode{builtinapi.Of(node), s.picks})
	}
	return s.reader.Run(ctx, node)
}

func (s *standIn) readsLocalFiles(node components.Node) bool {
	isElsewhere := func(use builtinapi.PathUse) bool { return use.Path == paths.StandardStream || paths.InStore(use.Path) }
	return s.original.Type == fileReader && !slices.ContainsFunc(s.originalStep().(builtinapi.PathUser).Paths(node), isElsewhere)
}

// givenReader returns a Read file for the given file. Its rows and rejects name that file as the test does.
func (s *standIn) givenReader() (components.Step, error) {
	contents, err := s.outcome.test.readRows("given: "+s.path, s.given.File)
	if err != nil {
		return nil, err
	}

	spec := s.outcome.workspace.Components.Spec(fileReader)
	if err := checkOptions(spec, s.given.Options); err != nil {
		return nil, invalid("given: %s: %w", s.path, err)
	}

	usesOwnOptions := s.original.Type == fileReader && s.given.Columns == nil
	written := resolve.Properties{}
	if !usesOwnOptions {
		written = plainRowOptions(s.given.Columns)
		maps.Copy(written, headerOptions(s.given.Columns, contents))
	}
	maps.Copy(written, s.given.Options)
	written["path"] = script.Plain(s.given.File)
	settings, errs := resolve.Resolver{}.Object(spec.Properties, written)
	if len(errs) > 0 {
		return nil, invalid("given: %s: %w", s.path, errs[0])
	}
	if usesOwnOptions {
		own := s.ownReadOptions(spec)
		maps.DeleteFunc(own, func(name string, _ json.RawMessage) bool { return s.given.Options[name] != nil })
		maps.Copy(settings, own)
	}

	reader := spec.New()
	resolve.Decode(settings, reader)
	listing := builtinapi.FileListing{Contents: io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents)))}
	reader.(builtinapi.ListedFileReader).UseListing(listing)
	return reader, nil
}

// ownReadOptions returns a Read file's settings, less those that find its files. If the given file is of another format, so is its layout.
func (s *standIn) ownReadOptions(spec *components.Spec) resolve.Properties {
	own := s.properties()
	ownFormat := cmp.Or(formats.NamingOf(resolve.String(own["path"])).Format, formats.CSV)
	if named := resolve.String(own["format"]); named != "auto" {
		ownFormat = named
	}
	ending := formats.NamingOf(s.given.File)
	isText := ownFormat == formats.FixedWidth && ending.Ending != ".csv"
	isSameFormat := ending.Format == "" || ending.Format == ownFormat || isText && ending.Format == formats.CSV

	for _, p := range spec.Properties {
		isOfLayout := p.Name == "format" || p.Applies != nil
		if findsFiles(p) || isOfLayout && !isSameFormat {
			delete(own, p.Name)
		}
	}
	return own
}

func findsFiles(p components.Property) bool {
	return p.Group == "Arrival" || slices.Contains([]string{"path", "more_paths", "connection", "compression"}, p.Name)
}

// checkOptions refuses what is no option of Read file, and those that would have it read another file.
func checkOptions(reader *components.Spec, options resolve.Properties) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if p := reader.Property(name); p == nil || findsFiles(*p) {
			return invalid("options: %q does not say how a file is read; `stevedore components %s` lists those that do", name, fileReader)
		}
	}
	return nil
}

// plainRowOptions are those of Read file for a file in which every row is data.
func plainRowOptions(columns []record.Field) resolve.Properties {
	options := resolve.Properties{"extra_rows": script.Text("keep"), "keep_blank_rows": rawjson.Encode(true)}
	if len(columns) > 0 {
		options["columns"] = rawjson.Encode(namesAndTypes(columns))
	}
	return options
}

// headerOptions fix the layout of a file that starts with just these names, so that no row can be taken for a header.
func headerOptions(columns record.Schema, contents []byte) resolve.Properties {
	header, err := csvOf(record.NewBatch(columns))
	rows, hasHeader := bytes.CutPrefix(bytes.Replace(contents, []byte("\r\n"), []byte("\n"), 1), header)
	if err != nil || len(columns) == 0 || !hasHeader || len(bytes.Trim(rows, ",\" \r\n")) == 0 { // a file with no value needs its header
		return nil
	}

	return resolve.Properties{
		"delimiter": script.Text(","), "header": rawjson.Encode(false), "skip_lines": rawjson.Encode(bytes.Count(header, []byte("\n"))),
		"columns": rawjson.Encode(namesAndTypes(columns)),
	}
}

// namesAndTypes leaves out what only the engine needs.
func namesAndTypes(columns []record.Field) []record.Field {
	plain := make([]record.Field, len(columns))
	for i, column := range columns {
		plain[i] = record.Field{Name: column.Name, Type: column.Type}
	}
	return plain
}

// readRows returns the contents of a file of rows. The key says where the test names it.
func (t *Test) readRows(key, name string) ([]byte, error) {
	const maxBytes = 64 << 20
	info, err := os.Stat(t.pathOf(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, invalid("%s: there is no file %s; a path starts from the test's folder", key, t.pathOf(name))
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxBytes):
		return nil, invalid("%s: %s must be a file of at most %d MB", key, name, maxBytes>>20)
	}

	contents, err := os.ReadFile(t.pathOf(name))
	if err != nil {
		return nil, invalid("%s: %w", key, err)
	}
	return contents, scriptfile.CheckMerged(t.pathOf(name), contents)
}
