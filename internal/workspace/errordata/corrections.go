package errordata

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/formats/xlsx"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// ImportFixes reads exported error data whose value or raw column has been corrected, and applies the corrections, all or none.
// It returns the open rejects that the file lists.
func (m Manager) ImportFixes(ctx context.Context, runID int64, path string) (ids []int64, err error) {
	rows, err := m.readExport(ctx, path)
	if err != nil {
		return nil, err
	}

	f := m.newFixer()
	ids = []int64{} // not nil, which as a query's IDs would pick every reject
	listed := map[int64]bool{}
	err = m.project.Rejects.Edit(func(edit projectstore.EditFunc) error {
		for _, row := range rows {
			id, err := m.rejectOf(runID, row)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			if listed[id] {
				return fmt.Errorf("%s: %w", path, errCannotFix(&row, "is listed twice; keep one"))
			}

			listed[id] = true

			query := projectstore.RejectQuery{Run: runID, IDs: []int64{id}, State: projectstore.StateOpen}
			err = edit(query, func(reject *projectstore.Reject) (bool, error) {
				ids = append(ids, id)
				return f.correct(reject, row)
			})
			if err != nil {
				return err
			}
		}

		return nil
	})
	return ids, err
}

// rejectOf finds the one reject that an exported row stands for.
func (m Manager) rejectOf(runID int64, row projectstore.Reject) (id int64, err error) {
	var found []projectstore.Reject
	sameLine := projectstore.RejectQuery{Run: runID, At: &record.Origin{File: row.File, Line: row.Line}}
	err = m.project.Rejects.Each(sameLine, 0, -1, func(r projectstore.Reject) error {
		if row.ID == 0 || row.ID == r.ID { // a file from --rejects has no ids
			found = append(found, r)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}

	// Neither need match: it may have failed further on since it was exported, and its raw text may be what was corrected.
	found = prefer(found, func(r projectstore.Reject) bool { return r.Node == row.Node })
	found = prefer(found, func(r projectstore.Reject) bool { return r.Raw == row.Raw })

	switch {
	case len(found) == 0:
		return 0, errCannotFix(&row, "is not in the error data of run %d; change only the value and raw columns", runID)
	case len(found) > 1:
		return 0, errCannotFix(&row, "stands for %d rejects; take it out of the file, and fix each with `stevedore fix --id`", len(found))
	}

	return found[0].ID, nil
}

// prefer returns the rejects that match, or all of them if none does.
func prefer(rejects []projectstore.Reject, matches func(projectstore.Reject) bool) []projectstore.Reject {
	var matching []projectstore.Reject
	for _, reject := range rejects {
		if matches(reject) {
			matching = append(matching, reject)
		}
	}
	if len(matching) == 0 {
		return rejects
	}
	return matching
}

// correct applies what was changed in an exported row.
func (f *fixer) correct(reject *projectstore.Reject, row projectstore.Reject) (changed bool, err error) {
	raw, rawChanged := correction(row.Raw, reject.Raw)
	value, valueChanged := correction(row.Value, reject.Value)
	rawChanged = rawChanged && raw != ""
	valueChanged = valueChanged && reject.Row != nil

	switch {
	case valueChanged && rawChanged:
		return false, errcode.WrongUsage.Errorf("both the value and the raw text of %s line %d differ from this run's; "+
			"correct only one, in an export of this run", row.File, row.Line)
	case valueChanged && row.Field != "":
		return f.apply(reject, Fix{Field: row.Field, Text: value})
	case rawChanged:
		return f.apply(reject, Fix{Raw: true, Text: raw})
	}

	return false, nil
}

// correction compares an exported cell with the stored text.
// What the export itself changed does not count: an apostrophe before a formula, and escaped control characters.
func correction(cell, stored string) (text string, changed bool) {
	bare, hasApostrophe := strings.CutPrefix(cell, "'")
	looksLikeFormula := strings.IndexAny(strings.TrimSpace(bare), "=+-@") == 0
	if hasApostrophe && looksLikeFormula && cell != stored {
		cell = bare
	}
	return cell, cell != stored && cell != xlsx.Legible(stored)
}

func (m Manager) readExport(ctx context.Context, path string) (rows []projectstore.Reject, err error) {
	batch, err := m.readAsText(ctx, path)
	if err != nil {
		return nil, err
	}

	for _, name := range []string{"file", "line", "field", "value"} {
		if batch.Schema.Index(name) < 0 {
			return nil, errcode.FileLayout.Errorf("%s is not exported error data: it needs the columns file, line, field and value", path)
		}
	}

	for i := range batch.Len() {
		text := func(name string) string {
			if at := batch.Schema.Index(name); at >= 0 {
				return batch.Columns[at].Value(i).Text
			}
			return ""
		}
		line, err := strconv.ParseInt(strings.TrimSpace(text("line")), 10, 64)
		if err != nil {
			return nil, errcode.FileLayout.Errorf("%s line %d: %q is not a line's number; change only the value and raw columns",
				path, batch.Origins[i].Line, text("line"))
		}

		id, _ := strconv.ParseInt(strings.TrimSpace(text("id")), 10, 64)
		rows = append(rows, projectstore.Reject{ID: id, Reject: record.Reject{
			Node: text("node"), File: text("file"), Line: line, Field: text("field"), Value: text("value"), Raw: text("raw"),
		}})
	}

	return rows, nil
}

// readAsText uses Read file, so that it takes every format that an export can have.
func (m Manager) readAsText(ctx context.Context, path string) (*record.Batch, error) {
	e, err := m.workspace.Engine(workspace.Setup{Dir: "."})
	if err != nil {
		return nil, err
	}

	s := script.New("Corrections")
	s.Nodes = []script.Node{{ID: "read", Type: "file.read", Properties: map[string]json.RawMessage{
		"path":       script.Plain(path),
		"all_text":   []byte("true"),
		"extra_rows": script.Plain("keep"),
	}}}

	read, err := e.Preview(ctx, s, "read", engine.PreviewOptions{Whole: true})
	if err != nil {
		return nil, err
	}
	if len(read.Rejects) > 0 {
		return nil, errcode.FileLayout.Errorf("%s line %d %s", path, read.Rejects[0].Line, read.Rejects[0].Reason)
	}

	return read.Rows, nil
}
