package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/formats/xlsx"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// TakeFixes reads exported error data whose value or raw column has been corrected, and returns the open rejects that it lists.
func (w *Workspace) TakeFixes(ctx context.Context, run int64, path string) (ids []int64, err error) {
	rows, err := w.readCorrections(ctx, path)
	if err != nil {
		return nil, err
	}
	f := w.newFixer()
	ids = []int64{}
	listed := map[int64]bool{}
	err = w.Project.EditRejects(func(edit rejectEditor) error {
		for _, row := range rows {
			id, err := w.rejectOf(run, row)
			if err == nil && listed[id] {
				err = errcode.WrongUsage.Errorf("%s line %d is listed twice; keep one", row.File, row.Line)
			}
			listed[id] = true
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			err = edit(projectstore.RejectQuery{Run: run, IDs: []int64{id}, State: projectstore.StateOpen}, func(reject *projectstore.Reject) (bool, error) {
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
func (w *Workspace) rejectOf(run int64, row projectstore.Reject) (id int64, err error) {
	var found []projectstore.Reject
	err = w.Project.EachReject(projectstore.RejectQuery{Run: run, At: &record.Origin{File: row.File, Line: row.Line}}, 0, -1, func(r projectstore.Reject) error {
		if row.ID == 0 || row.ID == r.ID { // a file from --rejects has no ids
			found = append(found, r)
		}
		return nil
	})
	// It may have failed further on since it was exported, and its raw text may be what was corrected.
	for _, differs := range []func(projectstore.Reject) bool{
		func(r projectstore.Reject) bool { return r.Node != row.Node }, func(r projectstore.Reject) bool { return r.Raw != row.Raw },
	} {
		if fewer := slices.DeleteFunc(slices.Clone(found), differs); len(fewer) > 0 {
			found = fewer
		}
	}
	switch {
	case err != nil:
		return 0, err
	case len(found) == 0:
		return 0, errcode.WrongUsage.Errorf("%s line %d is not in the error data of run %d; change only the value and raw columns", row.File, row.Line, run)
	case len(found) > 1:
		return 0, errcode.WrongUsage.Errorf("%s line %d stands for %d rejects; take it out of the file, and fix each with `stevedore fix --id`", row.File, row.Line, len(found))
	}
	return found[0].ID, nil
}

func (f *fixer) correct(reject *projectstore.Reject, row projectstore.Reject) (changed bool, err error) {
	// What the export added is no correction: an apostrophe before a formula, or the spelling out of control characters.
	corrected := func(text, stored string) (string, bool) {
		if bare, guarded := strings.CutPrefix(text, "'"); guarded && text != stored && strings.IndexAny(strings.TrimSpace(bare), "=+-@") == 0 {
			text = bare
		}
		return text, text != stored && text != xlsx.Legible(stored)
	}
	raw, rawChanged := corrected(row.Raw, reject.Raw)
	value, valueChanged := corrected(row.Value, reject.Value)
	rawChanged = rawChanged && raw != ""
	switch {
	case valueChanged && rawChanged && reject.Row != nil:
		return false, errcode.WrongUsage.Errorf("both the value and the raw text of %s line %d differ from this run's; correct only one, in an export of this run", row.File, row.Line)
	case valueChanged && reject.Row != nil && row.Field != "":
		return f.apply(reject, Fix{Field: row.Field, Text: value})
	case rawChanged:
		return f.apply(reject, Fix{Raw: true, Text: raw})
	}
	return false, nil
}

func (w *Workspace) readCorrections(ctx context.Context, path string) (rows []projectstore.Reject, err error) {
	s := script.New("Corrections")
	s.Nodes = []script.Node{{ID: "read", Type: "file.read", Properties: map[string]json.RawMessage{"path": script.Plain(path), "all_text": []byte("true"), "extra_rows": script.Plain("keep")}}}
	e, err := w.Engine(Setup{Dir: "."})
	if err != nil {
		return nil, err
	}
	read, err := e.Preview(ctx, s, "read", engine.PreviewOptions{Whole: true})
	if err != nil {
		return nil, err
	} else if len(read.Rejects) > 0 {
		return nil, errcode.FileLayout.Errorf("%s line %d %s", path, read.Rejects[0].Line, read.Rejects[0].Reason)
	}
	schema := read.Rows.Schema
	if missing := slices.IndexFunc([]string{"file", "line", "field", "value"}, func(name string) bool { return schema.Index(name) < 0 }); missing >= 0 {
		return nil, errcode.FileLayout.Errorf("%s is not exported error data: it needs the columns file, line, field and value", path)
	}
	for i := range read.Rows.Len() {
		text := func(name string) string {
			if at := schema.Index(name); at >= 0 {
				return read.Rows.Columns[at].Value(i).Text
			}
			return ""
		}
		line, err := strconv.ParseInt(strings.TrimSpace(text("line")), 10, 64)
		if err != nil {
			return nil, errcode.FileLayout.Errorf("%s line %d: %q is not a line's number; change only the value and raw columns", path, read.Rows.Origins[i].Line, text("line"))
		}
		id, _ := strconv.ParseInt(strings.TrimSpace(text("id")), 10, 64)
		rows = append(rows, projectstore.Reject{ID: id, Reject: record.Reject{
			Node: text("node"), File: text("file"), Line: line, Field: text("field"), Value: text("value"), Raw: text("raw"),
		}})
	}
	return rows, nil
}
