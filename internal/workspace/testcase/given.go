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
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/builtinapi"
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
	case isSelfContained(s.original), s.readsLocalFiles():
		s.reader = s.originalStep()
	case isGiven && node.Drops(script.Out): // only its variables are used
		return nil, nil
	default:
		err = invalid(`%s reads from outside, which a test never does; give it rows, as in "given": {%q: "rows.csv"}`, s.path, s.path)
	}
	if err != nil {
		return nil, s.outcome.noteMisuse(err)
	}

	return s.reader.Prepare(ctx, node)
}

func (s *standIn) readsLocalFiles() bool {
	var settings struct {
		Path      string
		MorePaths []string `json:"more_paths"`
	}
	_ = json.Unmarshal(s.settings, &settings) // another component's may not fit
	isLocal := settings.Path != "-" && !strings.Contains(settings.Path+strings.Join(settings.MorePaths, ""), "://")
	return s.original.Type == fileReader && isLocal
}

// givenReader returns a Read file for the given file. Its rows and rejects name that file as the test does.
func (s *standIn) givenReader() (components.Step, error) {
	contents, err := s.outcome.test.readRows("given: "+s.path, s.given.File)
	if err != nil {
		return nil, err
	}

	spec := s.outcome.workspace.Components.Spec(fileReader)
	written := plainRowOptions(s.given.Columns, true)
	written["path"] = script.Plain(s.given.File)
	settings, errs := resolve.Resolver{}.Object(spec.Properties, written)
	if len(errs) > 0 {
		return nil, invalid("given: %s: %w", s.path, errs[0])
	}
	if s.original.Type == fileReader && s.given.Columns == nil {
		maps.Copy(settings, s.ownReadOptions(spec, settings))
	}

	reader := spec.New()
	resolve.Decode(settings, reader)
	listing := builtinapi.FileListing{Contents: io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents)))}
	reader.(builtinapi.ListedFileReader).UseListing(listing)
	return reader, nil
}

// ownReadOptions returns a Read file's settings, less those that find its files. If the given file is of another format, so is its layout.
func (s *standIn) ownReadOptions(spec *components.Spec, given resolve.Properties) resolve.Properties {
	var own resolve.Properties
	_ = json.Unmarshal(s.settings, &own) // it is an object

	ownFormat := cmp.Or(formats.NamingOf(resolve.String(own["path"])).Format, formats.CSV)
	if named := resolve.String(own["format"]); named != "auto" {
		ownFormat = named
	}
	ending := formats.NamingOf(s.given.File)
	isText := ownFormat == formats.FixedWidth && ending.Ending != ".csv"
	isSameFormat := ending.Format == "" || ending.Format == ownFormat || isText && ending.Format == formats.CSV

	for _, p := range spec.Properties {
		findsFiles := p.Group == "Arrival" || slices.Contains([]string{"path", "more_paths", "connection", "compression"}, p.Name)
		isOfLayout := p.Name == "format" || p.Applies != nil
		if findsFiles || isOfLayout && !isSameFormat {
			delete(own, p.Name)
		} else if own[p.Name] == nil {
			delete(given, p.Name)
		}
	}
	return own
}

// plainRowOptions are those of Read file for a file in which every row is data.
func plainRowOptions(columns []record.Field, keepsBlankRows bool) resolve.Properties {
	options := resolve.Properties{"extra_rows": script.Text("keep"), "keep_blank_rows": rawjson.Encode(keepsBlankRows && columns != nil)}
	if len(columns) > 0 {
		options["columns"] = rawjson.Encode(namesAndTypes(columns))
	}
	return options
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
