package testcase

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/writers"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/projectview"
)

// A source gives a new test its first rows. One that is looked up or joined gives more, so that the others find their matches.
const sampledRows, sampledReferenceRows = 20, 1000

// Maker makes a test from a preview: the first rows of each source that leads to a node, and what the script makes of them now.
type Maker struct {
	Workspace *workspace.Workspace
	Setup     workspace.Setup
	Script    *script.Script
	Node      string
}

// FreePath returns a path for the test among the project's others.
func (m Maker) FreePath() (string, error) {
	home, err := HomeOf(m.Workspace)
	first := filepath.Join(home, subfolder, projectdir.FileStem(m.Script.Name)+"-"+projectdir.FileStem(m.Node))
	stem := first
	for n := 2; exists(stem) || exists(stem+projectdir.TestEnding); n++ {
		stem = first + "-" + strconv.Itoa(n)
	}
	return stem + projectdir.TestEnding, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Make writes the test at a path, and its rows in a folder of the same name. It replaces nothing, and leaves nothing if it fails.
// The gaps are sentences that say what the test does not check. They are its comment too.
func (m Maker) Make(ctx context.Context, path string) (gaps string, err error) {
	rowsDir := filepath.Join(filepath.Dir(path), NameOf(path))
	switch {
	case !isTestFile(path) || NameOf(path) == "":
		return "", invalid("the name of a test ends in %s", projectdir.TestEnding)
	case exists(path) || exists(rowsDir):
		return "", invalid("%s or the folder %s is there already; choose another name", path, rowsDir)
	}

	defer func() {
		if err != nil {
			_ = os.RemoveAll(rowsDir) // it was made here
		}
	}()

	t := &Test{Script: m.reference(path), path: path, Given: map[string]PerCall[Given]{}, Expect: map[string]PerCall[Expected]{}}
	if len(cutUpTo(m.Script, m.Node).Nodes) < len(m.Script.Nodes) || m.emitsRows() {
		t.UpTo = m.Node
	}
	if err := m.addGiven(ctx, t); err != nil {
		return "", err
	}
	if err := m.addExpected(ctx, t); err != nil {
		return "", err
	}
	return t.Comment, atomicfile.WriteFile(path, format(rawjson.Encode(t)))
}

// MadeMessage tells the user of a new test.
func MadeMessage(name, gaps string) string {
	return strings.TrimSpace("Made " + name + ". It holds real rows, so read them before you commit it. " + gaps)
}

func (t *Test) noteGap(format string, args ...any) {
	t.Comment = strings.TrimSpace(t.Comment + " " + fmt.Sprintf(format, args...))
}

func (m Maker) subjectOf(t *Test) *subject {
	setup := workspace.Setup{Dir: m.Setup.Dir, Unsaved: m.Setup.Unsaved, Variables: t.variableTexts()}
	return &subject{test: t, workspace: m.Workspace, script: m.Script, setup: setup}
}

func (m Maker) emitsRows() bool {
	spec := m.Workspace.Components.Spec(m.Script.Node(m.Node).Type)
	return spec != nil && (spec.Role == components.Source || spec.Role == components.Transformer)
}

// reference names a project's script, and gives the path of any other.
func (m Maker) reference(testPath string) string {
	if _, isInFolder := projectdir.RootOf(m.Script.Path); m.Script.Path == "" || isInFolder {
		return m.Script.Name
	}
	absolute := projectview.Absolute(m.Script.Path)
	if relative, err := filepath.Rel(projectview.Absolute(filepath.Dir(testPath)), absolute); err == nil {
		return filepath.ToSlash(relative)
	}
	return absolute
}

func (m Maker) addGiven(ctx context.Context, t *Test) error {
	e, err := m.Workspace.Engine(m.Setup)
	if err != nil {
		return err
	}
	t.Variables = m.variables(e)

	cut := cutUpTo(m.Script, m.Node)
	fileRows := map[string]*record.Batch{}
	for _, node := range cut.Nodes {
		spec := m.Workspace.Components.Spec(node.Type)
		if spec == nil || spec.Role != components.Source || isSelfContained(spec) || node.Execution == script.Disabled {
			continue
		}

		preview, err := e.Preview(ctx, m.Script, node.ID, engine.PreviewOptions{Limit: rowsToSample(cut, node.ID)})
		if err != nil {
			return err
		}
		file, err := t.writeRows(node.ID+".given.csv", preview.Rows)
		if err != nil {
			return err
		}
		t.Given[node.ID] = PerCall[Given]{Entries: []Given{{File: file, Columns: namesAndTypes(preview.Rows.Schema)}}}
		if node.Type == fileReader {
			fileRows[node.ID] = preview.Rows
		}
	}

	for _, id := range slices.Sorted(maps.Keys(fileRows)) {
		isGiven, err := m.subjectOf(t).giveOwnFile(ctx, e.Dir, id, fileRows[id], fileRows[id].Len() == rowsToSample(cut, id))
		if err != nil {
			return err
		}
		if !isGiven {
			t.noteGap("No part of the file of %s could be copied, so its options are not tested.", id)
		}
	}
	return nil
}

// variables returns those that the preview was given, but for secrets, and the day if the script may use it.
func (m Maker) variables(e *engine.Engine) map[string]Value {
	values := map[string]Value{}
	secrecy := m.Script.Secrecy()
	for _, variable := range m.Script.Variables {
		text, isGiven := e.Variables[variable.Name]
		switch {
		case isGiven && (secrecy.IsSecret(variable.Name) || e.Secrets.Holds(text)):
			values[variable.Name] = Value{Text: "0"}
		case isGiven:
			values[variable.Name] = Value{Text: text}
		}
	}

	written := string(m.Script.JSON())
	if strings.Contains(written, "today") || strings.Contains(written, "bizdate") {
		values["today"] = Value{Text: cmp.Or(e.Variables["today"], time.Now().Format(time.DateOnly))}
	}
	if strings.Contains(written, "run_start") {
		values["run_start"] = Value{Text: time.Now().UTC().Format(time.RFC3339)}
	}
	return values
}

// rowsToSample follows a source's rows, to see whether they come to an inlet such as a lookup's reference.
func rowsToSample(s *script.Script, source string) int {
	reached := []string{source}
	for i := 0; i < len(reached); i++ {
		for _, link := range s.Links {
			switch target := link.Target(); {
			case link.Source().Node != reached[i] || slices.Contains(reached, target.Node):
			case target.Port != script.In && target.Port != "left":
				return sampledReferenceRows
			default:
				reached = append(reached, target.Node)
			}
		}
	}
	return sampledRows
}

// addExpected runs the test twice, to find the columns that differ each time, such as the time of the load.
func (m Maker) addExpected(ctx context.Context, t *Test) error {
	s := m.subjectOf(t)
	var runs [2]*outcome
	for i := range runs {
		var err error
		runs[i], err = s.execute(ctx)
		if err != nil {
			return err
		}
		if failure := runs[i].report.Error; failure != nil {
			return invalid("the script fails on the first rows of its sources: %s", failure.Message)
		}
	}

	for _, path := range slices.Sorted(maps.Keys(runs[0].deliveries)) {
		if err := t.expectAgain(path, runs[0].deliveries[path], runs[1].deliveries[path]); err != nil {
			return err
		}
	}
	t.expectRejects(runs[0])
	if last := runs[0].deliveries[m.Node]; len(last) == 1 && last[0].rows.Len() == 0 {
		t.noteGap("None of the first rows gets as far as %s; add some that do.", m.Node)
	}

	failures, err := runs[1].check(ctx)
	if err == nil && len(failures) > 0 {
		return invalid("the test would not pass as it is made: %s: %s", failures[0].Node, failures[0].Message)
	}
	return err
}

func (t *Test) expectAgain(path string, deliveries, again []delivery) error {
	all := PerCall[Expected]{IsList: len(deliveries) > 1}
	for i, d := range deliveries {
		name := strings.ReplaceAll(path, "/", ".")
		if all.IsList {
			name = fmt.Sprintf("%s.%d", name, i+1)
		}

		file, err := t.writeRows(name+".expected.csv", d.rows)
		if err != nil {
			return err
		}
		entry := Expected{File: file}
		if i < len(again) {
			entry.Ignore = changingColumns(tableOf(d.rows, nil), tableOf(again[i].rows, nil))
		}
		all.Entries = append(all.Entries, entry)
	}

	t.Expect[path] = all
	return nil
}

func changingColumns(first, second table) (names []string) {
	for i, column := range first.columns {
		if i < len(second.columns) && first.withColumns([]int{i}).differsFrom(second.withColumns([]int{i})) {
			names = append(names, column.Name)
		}
	}
	return names
}

func (t table) differsFrom(other table) bool { return len(t.without(t.rows, other.rows)) > 0 }

func (t *Test) expectRejects(o *outcome) {
	t.Rejects = &Rejects{Count: int(o.report.Rejected)}
	if len(o.rejects) == t.Rejects.Count {
		for _, reject := range o.rejects {
			t.Rejects.Each = append(t.Rejects.Each, Reject{Node: reject.Node, Line: reject.Line, Field: reject.Field, Code: reject.Code})
		}
	}
	if o.report.Status != runreport.Succeeded {
		t.Status = o.report.Status
	}
}

// writeRows writes a file in the test's folder of rows, and returns its path as the test has it.
func (t *Test) writeRows(name string, rows *record.Batch) (string, error) {
	contents, err := csvOf(rows)
	if err != nil {
		return "", err
	}

	name = NameOf(t.path) + "/" + name
	return name, atomicfile.WriteFile(t.pathOf(name), contents)
}

func csvOf(rows *record.Batch) ([]byte, error) {
	var contents bytes.Buffer
	w, err := writers.NewWriter(&contents, "rows.csv", formats.CSV, rows.Schema, delimited.WriteOptions{Header: true})
	if err != nil {
		return nil, err
	}
	if err := w.Write(rows, func(_, _ int, reason error) error { return reason }); err != nil {
		return nil, err
	}

	err = w.Close()
	return contents.Bytes(), err
}
