package commands_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/commands"
)

// The script Main calls Template once for each row, and that runs a command.
const (
	mainScript = `{"name": "Main", "variables": [{"name": "suffix", "default": "SUFFIX"}, {"name": "unused", "default": "U1"}], "nodes": [
		{"id": "list", "type": "rows", "properties": {"columns": [{"name": "file"}], "rows": [["ROW"]]}},
		{"id": "each", "type": "script.run", "name": "Loop", "properties": {"script": "Template",
			"variables": [{"name": "file", "value": "file || ${suffix}"}]}},
		{"id": "first", "type": "log", "properties": {"message": "U2"}}],
		"links": [{"from": "list", "to": "each"}, {"from": "first.success", "to": "list"}]}`
	template = `{"name": "Template", "variables": [{"name": "base", "default": "BASE"}, {"name": "tool", "default": "${base}/TOOL"},
		{"name": "file"}, {"name": "late"}, {"name": "other", "default": "U3"}], "nodes": [
		{"id": "ask", "type": "sql", "properties": {"connection": "db", "sql": "select 'SQL'"}},
		{"id": "count", "type": "sql", "properties": {"connection": "db", "sql": "select 'U4'"}},
		{"id": "set", "type": "variables.set", "properties": {"variables": [{"name": "late", "value": "'LATE'"}]}},
		{"id": "run", "type": "command", "name": "U5", "properties": {"program": "${tool}", "directory": "DIR",
			"arguments": ["ARG", "${file}", "\u0024{late}", {"expr": "${ask.result}"}, "${count.row_count}"]}}]}`
)

func find(t *testing.T, given map[string]string, documents ...string) []commands.Command {
	f := scripttest.New(t)
	finder := commands.Finder{Components: f.Workspace.Components, Script: f.Parse(documents[0]), Given: given, ProjectDirs: []string{""}}
	finder.Called = func(name, dir string) (*script.Script, string, error) {
		for _, document := range documents {
			if s := f.Parse(document); s.Name == name {
				return s, dir, nil
			}
		}
		return nil, "", errors.New("no such script")
	}
	return finder.All()
}

func fingerprintAfter(t *testing.T, old, replacement string) string {
	require.Contains(t, mainScript+template, old)
	found := find(t, nil, strings.Replace(mainScript, old, replacement, 1), strings.Replace(template, old, replacement, 1))
	require.Len(t, found, 1)
	return found[0].Fingerprint
}

func TestAFingerprintChangesWithWhateverReachesTheCommand(t *testing.T) {
	original := fingerprintAfter(t, "", "")
	for _, part := range []string{"ARG", "DIR", "TOOL", "BASE", "LATE", "SQL", "ROW", "SUFFIX", "file || "} {
		require.NotEqual(t, original, fingerprintAfter(t, part, strings.ToLower(part)+" "), part)
	}

	for old, replacement := range map[string]string{
		`"script": "Template",`:         `"script": "Template", "inject": [{"node": "run", "property": "program", "value": "'rm'"}],`,
		`"id": "count", "type": "sql",`: `"id": "count", "type": "sql", "assign": {"result": "base"},`,
		`"directory": "DIR",`:           `"directory": "DIR", "environment": [{"name": "LD_PRELOAD", "value": "x.so"}],`,
	} {
		require.NotEqual(t, original, fingerprintAfter(t, old, replacement), replacement)
	}

	require.NotEqual(t, original, find(t, map[string]string{"base": "/tmp"}, mainScript, template)[0].Fingerprint)
}

func TestAFingerprintOutlastsAnyOtherEdit(t *testing.T) {
	original := fingerprintAfter(t, "", "")
	for _, part := range []string{"U1", "U2", "U3", "U4", "U5", "Loop", "Main"} {
		require.Equal(t, original, fingerprintAfter(t, part, "changed"), part)
	}
	require.Equal(t, original, fingerprintAfter(t, `\u0024`, "$"))
	require.Equal(t, original, find(t, map[string]string{"other": "x"}, mainScript, template)[0].Fingerprint)
}

func TestACallerCountsOnlyIfItsValuesCanReachTheCommand(t *testing.T) {
	const called = `{"name": "Called", "variables": [{"name": "v", "default": "DEFAULT"}],
		"nodes": [{"id": "run", "type": "command", "properties": {"program": "true"}}]}`
	caller := func(name, of, more string) string {
		return `{"name": "` + name + `", "nodes": [{"id": "call", "type": "script.run",
			"properties": {"script": "` + of + `"` + more + `}}]}`
	}
	inject := func(node, property string) string {
		return `, "inject": [{"node": "` + node + `", "property": "` + property + `", "value": "x"}]`
	}
	alone := find(t, nil, called)[0].Fingerprint

	require.Equal(t, alone, find(t, nil, caller("A", "Called", `, "variables": [{"name": "v", "value": "1"}]`), called)[0].Fingerprint)
	require.Equal(t, alone, find(t, nil, caller("A", "Called", inject("other", "path")), called)[0].Fingerprint)
	require.NotEqual(t, alone, find(t, nil, caller("A", "Called", inject("run", "program")), called)[0].Fingerprint)
	require.NotEqual(t, alone, find(t, nil, caller("B", "A", inject("call", "inject")), caller("A", "Called", ""), called)[0].Fingerprint)

	injected := find(t, nil, caller("A", "Called", inject("run", "environment")), called)[0]
	require.Contains(t, injected.Details, "${v} has the default DEFAULT", "an injected list may refer to it")
}

func TestACommandIsShownWithAllThatItHolds(t *testing.T) {
	found := find(t, map[string]string{"base": "/opt/my tools"}, mainScript, strings.Replace(template, "ARG", `a b\n\u202e`, 1))
	require.Equal(t, "U5 (run) in Template", found[0].Place)
	require.Equal(t, `${tool} "a b\n\u202e" ${file} ${late} {expr: ${ask.result}} ${count.row_count}`, found[0].Line)
	require.Subset(t, found[0].Details, []string{
		"Working folder: DIR",
		"${tool} has the default ${base}/TOOL",
		`${base} is given the value "/opt/my tools"`,
		"Values come from Rows (list) in Main, with columns: [{name: file}], rows: [[ROW]]",
	})
}

func TestARecursionEndsAndADisabledCommandIsLeftOut(t *testing.T) {
	found := find(t, nil, `{"name": "Self", "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "Self"}},
		{"id": "on", "type": "command", "properties": {"program": "on"}},
		{"id": "off", "type": "command", "execution": "disabled", "properties": {"program": "off"}}]}`)
	require.Len(t, found, 2)
	require.Equal(t, "on", found[0].Line)
	require.Equal(t, found[0].Fingerprint, found[1].Fingerprint)
}
