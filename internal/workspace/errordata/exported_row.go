package errordata

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// exportedRow is one row of a file that has come back.
type exportedRow struct {
	*correctedFile
	row int
}

// line is the row's place in that file.
func (r exportedRow) line() int64 { return r.batch.Origins[r.row].Line }

// column finds a heading, or returns -1.
func (r exportedRow) column(heading string) int {
	at := r.batch.Schema.Index(heading)
	if at < 0 {
		at = r.batch.Schema.Index("'" + heading) // it looks like a formula
	}
	return at
}

// cell returns false if the file has no such column, or a JSON record no such key.
func (r exportedRow) cell(heading string) (text string, ok bool) {
	at := r.column(heading)
	if at < 0 || r.batch.Columns[at].IsUnset(r.row) {
		return "", false
	}
	return r.batch.Columns[at].Value(r.row).Text, true
}

func (r exportedRow) text(heading string) string {
	text, _ := r.cell(heading)
	return text
}

var wholeNumber = regexp.MustCompile(`^(\d+|\d{1,3}(?:[,.'\s\x{a0}\x{202f}]\d{3})+)(?:[.,]0{1,2})?$`)

// number reads a whole number, however a spreadsheet has formatted it.
func (r exportedRow) number(heading string) (n int64, ok bool) {
	parts := wholeNumber.FindStringSubmatch(strings.TrimSpace(r.text(heading)))
	if parts == nil {
		return 0, false
	}
	n, err := strconv.ParseInt(nonDigits.ReplaceAllString(parts[1], ""), 10, 64)
	return n, err == nil
}

// hasOwnColumns is false of a file from --rejects, or from a release whose exports had only the value and the raw text.
func hasOwnColumns(export record.Schema) bool {
	return export.Index(idColumn) >= 0 || export.Index(checkColumn) >= 0
}

// readExport uses Read file, so that it takes every format that an export can have.
func (m Manager) readExport(ctx context.Context, path string) (*correctedFile, error) {
	e, err := m.workspace.Engine(workspace.Setup{Dir: "."})
	if err != nil {
		return nil, err
	}

	s := script.New("Corrections")
	s.Nodes = []script.Node{{ID: "read", Type: "file.read", Properties: map[string]json.RawMessage{
		"path":         script.Plain(path),
		"all_text":     []byte("true"),
		"missing_keys": script.Plain("keep"),
		"extra_rows":   script.Plain("keep"),
	}}}

	read, err := e.Preview(ctx, s, "read", engine.PreviewOptions{Whole: true})
	if err != nil {
		return nil, withoutPropertyAdvice(err)
	}
	if len(read.Rejects) > 0 {
		return nil, errUnreadable(path, read.Rejects[0])
	}

	needed := []string{"file", "line", "field", "value"}
	if hasOwnColumns(read.Rows.Schema) {
		needed = []string{idColumn, checkColumn}
	}
	for _, name := range needed {
		if read.Rows.Schema.Index(name) < 0 {
			return nil, errcode.FileLayout.Errorf("%s is not exported error data, or has lost a column: it needs the columns %s",
				path, strings.Join(needed, ", "))
		}
	}

	return examine(path, read.Rows)
}
