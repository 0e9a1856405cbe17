package fileaction

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// selection is the properties by which every action is given its files: a path, or the rows of its inlet.
type selection struct {
	Connection string `json:"connection"`
	Path       string `json:"path"`
	PathColumn string `json:"path_column"`

	in   components.Inlet // nil unless rows name the files
	path int
	// describes says that the rows have the FileSchema's columns, so each is of one version of a file.
	describes bool
}

// request is one path that an action is asked to work on.
type request struct {
	place
	// seen is the file as its row describes it, if it does.
	seen *builtinapi.File
	// batch and row are nil and 0 for the node's own path.
	batch *record.Batch
	row   int
}

func (s *selection) pathUse() builtinapi.PathUse {
	return builtinapi.PathUse{Property: "path", Path: s.Path, Connection: s.Connection}
}

func (s *selection) prepare(node components.Node) (err error) {
	s.in = node.Input("in")
	switch {
	case s.in == nil && s.Path == "":
		return components.InvalidPropertyf("path", "name the files, or link rows that name them, such as those of a files outlet")
	case s.in == nil:
		return nil
	case s.Path != "":
		return components.InvalidPropertyf("path", "the input rows name the files, so leave it empty; "+
			"to work on this path afterwards, link from a success port")
	}

	schema := s.in.Schema()
	s.path, err = textColumn(schema, "path_column", cmp.Or(s.PathColumn, "path"))
	s.describes = err == nil && s.path == schema.Index("path") && !slices.ContainsFunc(builtinapi.FileSchema(), func(f record.Field) bool {
		at := schema.Index(f.Name)
		return at < 0 || schema[at].Type.Kind != f.Type.Kind
	})
	return err
}

func textColumn(schema record.Schema, property, name string) (int, error) {
	at := schema.Index(name)
	if at < 0 || schema[at].Type.Kind != record.Text {
		err := errcode.UnknownColumn.Errorf("the input has no text column %q; name one that holds a path", name)
		return 0, components.ErrorIn(property, err)
	}
	return at, nil
}

// each passes on the node's own path, or that of each row.
func (s *selection) each(ctx context.Context, node components.Node, use func(request) error) error {
	if s.in == nil {
		return use(request{place: newPlace(node, s.Path, s.Connection)})
	}

	return s.in.Each(ctx, func(batch *record.Batch) error {
		for row := range batch.Len() {
			asked, err := s.requestOf(node, batch, row)
			if err == nil {
				err = use(asked)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *selection) requestOf(node components.Node, batch *record.Batch, row int) (request, error) {
	path, err := pathIn(batch, row, s.path)
	if err != nil || !s.describes {
		return request{place: newPlace(node, path, s.Connection), batch: batch, row: row}, err
	}

	column := func(name string) *record.Column { return &batch.Columns[batch.Schema.Index(name)] }
	at := newPlace(node, path, cmp.Or(string(column("connection").Bytes(row)), s.Connection))
	seen := &builtinapi.File{
		Path: at.path, Connection: at.connection, Size: column("size").Ints[row],
		Subfolder: string(column("subfolder").Bytes(row)), Version: string(column("version").Bytes(row)),
	}
	if !filepath.IsLocal(seen.Subfolder + "file") {
		return request{}, errInRow(batch, row, "its subfolder leads out of the folder")
	}
	return request{place: at, seen: seen, batch: batch, row: row}, nil
}

// pathIn refuses an empty path, which would stand for the script's own folder.
func pathIn(batch *record.Batch, row, column int) (string, error) {
	values := &batch.Columns[column]
	if values.Nulls[row] || len(values.Bytes(row)) == 0 {
		return "", errInRow(batch, row, "its "+batch.Schema[column].Name+" is empty")
	}
	return string(values.Bytes(row)), nil
}

func errInRow(batch *record.Batch, row int, fault string) error {
	origin := batch.Origins[row]
	return errcode.FileNotFound.Errorf("%s line %d names no file: %s; leave such rows out with a Filter", origin.File, origin.Line, fault)
}
