package file_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
)

type folder struct {
	*scripttest.Folder
	t *testing.T
}

func newFolder(t *testing.T) folder { return folder{scripttest.New(t), t} }

func readNode(path, members string) string {
	if members != "" {
		members = ", " + members
	}
	return fmt.Sprintf(`{"id": "read", "type": "file.read", "properties": {"path": %q%s}}`, path, members)
}

func reading(path, members string) string { return `{"nodes": [` + readNode(path, members) + `]}` }

func copying(from, members, to string) string {
	return fmt.Sprintf(`{"nodes": [%s, {"id": "write", "type": "file.write", "properties": {"path": %q, "max_errors": 100}}], `+
		`"links": [{"from": "read", "to": "write"}]}`,
		readNode(from, members), to)
}

func (f folder) preview(path, members string) (engine.Preview, error) {
	return f.Engine().Preview(f.t.Context(), f.Parse(reading(path, members)), "read", engine.PreviewOptions{Whole: true})
}

// typed returns the property that gives columns their types, from pairs such as "a:integer".
func typed(columns ...string) string {
	for i, column := range columns {
		name, rest, _ := strings.Cut(column, ":")
		as, format, _ := strings.Cut(rest, " as ")
		columns[i] = fmt.Sprintf(`{"name": %q, "type": %q, "format": %q}`, name, as, format)
	}
	return `"columns": [` + strings.Join(columns, ", ") + `]`
}

// show puts a result on one line: the columns, each row, and each reject's line and code after a !.
func show(rows *record.Batch, rejects []record.Reject) string {
	var columns []string
	for _, field := range rows.Schema {
		columns = append(columns, strings.TrimSuffix(field.Name+":"+field.Type.String(), ":text"))
	}
	parts := []string{strings.Join(columns, " ")}
	for _, row := range scripttest.Texts(rows) {
		parts = append(parts, strings.Join(row, "|"))
	}
	for _, reject := range rejects {
		parts = append(parts, fmt.Sprintf("!%d %s", reject.Line, reject.Code))
	}
	return strings.Join(parts, " / ")
}

// example is a file, and what reading it gives. With no want, the file is refused.
type example struct {
	name, text, members, want string
	says                      string // is in a note, a warning, a reject's reason or the refusal; if empty, there is no warning
}

func (f folder) check(path string, e example) {
	f.t.Helper()
	preview, err := f.preview(path, e.members)
	if e.want == "" {
		require.ErrorContains(f.t, err, e.says)
		return
	}

	require.NoError(f.t, err)
	require.Equal(f.t, e.want, show(preview.Rows, preview.Rejects))
	said := slices.Concat(preview.Warnings, preview.Notes)
	for _, reject := range preview.Rejects {
		said = append(said, reject.Reason)
	}

	require.Contains(f.t, strings.Join(said, "\n"), e.says)
	if e.says == "" {
		require.Empty(f.t, preview.Warnings)
	}
}

func checkAll(t *testing.T, path string, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			f := newFolder(t)
			f.Write(path, e.text)
			f.check(path, e)
		})
	}
}
