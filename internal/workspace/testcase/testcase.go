// Package testcase runs the tests of scripts. A test gives rows in place of a script's sources, and says what must reach its targets.
//
// The script runs on the real engine, with every connection refused. Each component that reaches outside the run is replaced by a
// stand-in with the same ports, properties and variables.
package testcase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/projectview"
)

// maxRows bounds what reaches one target, since a test keeps that in memory.
const maxRows = 100_000

// Test is a test's file. A node is named by its id, or in a called script by a path such as each/load.
type Test struct {
	// Script is a path from the test's folder, or a name in the project.
	Script  string `json:"script"`
	Comment string `json:"comment,omitempty"`
	// UpTo, if set, runs only that node and all that leads to it.
	UpTo string `json:"up_to,omitempty"`

	Environment string            `json:"environment,omitempty"`
	Variables   map[string]Value  `json:"variables,omitempty"`
	Env         map[string]string `json:"env,omitempty"` // for ${env:NAME}

	Given  map[string]PerCall[Given]    `json:"given,omitempty"`
	Expect map[string]PerCall[Expected] `json:"expect,omitempty"`

	Rejects        *Rejects         `json:"rejects,omitempty"` // not checked if nil
	FinalVariables map[string]Value `json:"final_variables,omitempty"`
	Status         runreport.Status `json:"status,omitempty"` // Succeeded if empty, or Failed with an Error
	// Error is the type of the run's error, or a part of its message.
	Error string `json:"error,omitempty"`

	path string
}

// Value is a JSON string, number or boolean as text, or null.
type Value components.Cell

// UnmarshalJSON refuses a list or an object.
func (v *Value) UnmarshalJSON(data []byte) error {
	if rawjson.IsList(data) || rawjson.IsObject(data) {
		return fmt.Errorf("a variable has a single value, and not %.40s", data)
	}
	return (*components.Cell)(v).UnmarshalJSON(data)
}

// MarshalJSON writes a string.
func (v Value) MarshalJSON() ([]byte, error) {
	return record.Value{Null: v.Null, Text: v.Text}.MarshalJSON()
}

// Given takes the place of what a node would find outside. A string alone is its File.
type Given struct {
	// File has a source's rows. Read file reads it with its own options, unless there are Columns.
	File    string         `json:"file,omitempty"`
	Columns []record.Field `json:"columns,omitempty"`
	// Options are those of Read file for this file. They win over the node's own.
	Options resolve.Properties `json:"options,omitempty"`
	// Variables are the node's own, such as the result of Execute SQL.
	Variables map[string]Value `json:"variables,omitempty"`
	// Fails, if set, is the message with which the node fails.
	Fails string `json:"fails,omitempty"`
}

// Expected is the rows that must reach a node. A string alone is its File.
type Expected struct {
	File string `json:"file"`
	// Ordered says whether their order counts. If nil, it does for a node that writes a file.
	Ordered *bool `json:"ordered,omitempty"`
	// Ignore lists the columns that are not compared.
	Ignore []string `json:"ignore,omitempty"`
	// Options are those of Read file for this file.
	Options resolve.Properties `json:"options,omitempty"`
}

// PerCall has one entry for every time that a node runs, or else one for each time.
type PerCall[T Given | Expected] struct {
	Entries []T
	IsList  bool
}

// UnmarshalJSON takes a file's name, an object, or a list of those.
func (p *PerCall[T]) UnmarshalJSON(data []byte) error {
	p.IsList = rawjson.IsList(data)
	written := []rawjson.Member{{Value: data}}
	if p.IsList {
		written = rawjson.Members(data)
	}

	p.Entries = make([]T, len(written))
	for i, entry := range written {
		if _, isName := rawjson.Text(entry.Value); isName {
			entry.Value = rawjson.Object([]rawjson.Member{{Key: "file", Value: entry.Value}})
		}
		if err := decodeStrictly(entry.Value, &p.Entries[i]); err != nil {
			return err
		}
	}
	return nil
}

// MarshalJSON writes an entry that has only a file as its name.
func (p PerCall[T]) MarshalJSON() ([]byte, error) {
	written := make([]rawjson.Member, len(p.Entries))
	for i, entry := range p.Entries {
		written[i].Value = rawjson.Encode(entry)
		if members := rawjson.Members(written[i].Value); len(members) == 1 && members[0].Key == "file" {
			written[i].Value = members[0].Value
		}
	}

	if p.IsList {
		return rawjson.List(written), nil
	}
	return written[0].Value, nil
}

// decodeStrictly is for a part of the file. Its error has no offset, which would be taken for one in the whole.
func decodeStrictly[T any](data []byte, into *T) error {
	if !rawjson.IsObject(data) && !rawjson.IsList(data) {
		return fmt.Errorf("a file's name or an object is needed in the place of %.40s", data)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return errors.New(err.Error())
	}
	return nil
}

// Rejects is a number of rejected rows, or a list that says something of each.
type Rejects struct {
	Count int
	Each  []Reject
}

// Reject matches a rejected row by those of its fields that are set.
type Reject struct {
	Node  string  `json:"node,omitempty"`
	Line  int64   `json:"line,omitempty"`
	Field string  `json:"field,omitempty"`
	Value *string `json:"value,omitempty"`
	Code  string  `json:"code,omitempty"`
}

// UnmarshalJSON takes either form.
func (r *Rejects) UnmarshalJSON(data []byte) error {
	if !rawjson.IsList(data) {
		if json.Unmarshal(data, &r.Count) != nil {
			return errors.New(`"rejects" is a number, or a list such as [{"line": 3, "code": "invalid_date"}]`)
		}
		return nil
	}

	err := decodeStrictly(data, &r.Each)
	r.Count = len(r.Each)
	return err
}

// MarshalJSON writes the list, if there is one.
func (r Rejects) MarshalJSON() ([]byte, error) {
	if len(r.Each) == 0 {
		return rawjson.Encode(r.Count), nil
	}
	return rawjson.Encode(r.Each), nil
}

// Read reads a test's file, and checks what can be checked without its script.
func Read(path string) (*Test, error) {
	data, err := scriptfile.ReadText(path)
	if err != nil {
		return nil, err
	}

	t := &Test{path: path}
	if err := cmp.Or(script.CheckKeys(data), script.Decode(data, t)); err != nil {
		return nil, errcode.InvalidTest.Errorf("%w", err)
	}
	return t, t.check()
}

var statuses = []runreport.Status{runreport.Succeeded, runreport.Failed, runreport.Waiting, runreport.Incomplete}

func (t *Test) check() error {
	if t.Script == "" {
		return invalid(`a test needs "script": the path of a script's file, or its name in the project`)
	}
	if !slices.Contains(statuses, t.status()) {
		return invalid("status is %q; use succeeded, failed, waiting or incomplete", t.Status)
	}

	for _, node := range slices.Sorted(maps.Keys(t.Expect)) {
		if slices.ContainsFunc(t.Expect[node].Entries, func(e Expected) bool { return e.File == "" }) {
			return invalid("expect: %s needs the file of its rows", node)
		}
	}
	for name, value := range t.Variables {
		if value.Null {
			return invalid("variables: %s cannot be given null; leave it out", name)
		}
	}
	return nil
}

func invalid(format string, args ...any) error { return errcode.InvalidTest.Errorf(format, args...) }

func (t *Test) status() runreport.Status {
	switch {
	case t.Status != "":
		return t.Status
	case t.Error != "":
		return runreport.Failed
	}
	return runreport.Succeeded
}

func (t *Test) variableTexts() map[string]string {
	texts := map[string]string{}
	for name, value := range t.Variables {
		texts[name] = value.Text
	}
	return texts
}

func (t *Test) dir() string { return filepath.Dir(t.path) }

// pathOf resolves a path that the test holds.
func (t *Test) pathOf(name string) string {
	return projectview.Folder(t.dir()).Expand(filepath.FromSlash(name))
}

// NameOf returns a test's name, which is that of its file.
func NameOf(path string) string {
	name := filepath.Base(path)
	if isTestFile(name) {
		return name[:len(name)-len(projectdir.TestEnding)]
	}
	return name
}

func isTestFile(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), projectdir.TestEnding)
}

// format lays out a test with a line for each node, variable and reject.
func format(document json.RawMessage) []byte {
	return rawjson.Format(document, func(path []string, _ json.RawMessage) rawjson.Spacing {
		if len(path) <= 1 || path[len(path)-1] == "columns" {
			return rawjson.OwnLines
		}
		return rawjson.OneLine
	})
}
