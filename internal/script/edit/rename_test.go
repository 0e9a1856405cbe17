package edit

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/internal/script"
)

func registry(t *testing.T) *components.Registry {
	specs, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	return specs
}

func parse(t *testing.T, members string) *script.Script {
	s, err := script.Parse([]byte(`{"format": 1, ` + members + `}`))
	require.NoError(t, err)
	return s
}

const referring = `"name": "S",
	"variables": [{"name": "load", "type": "text"}, {"name": "loads", "type": "text", "default": "${load}"},
		{"name": "idle", "type": "text"}],
	"nodes": [
		{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": {"expr": "${load} || 'x'"}},
			"assign": {"insert_count": "load"}},
		{"id": "tidy", "type": "sql",
			"properties": {"connection": "dw2", "sql": "${load:ident} $${load} ${loads} ${load.insert_count} ${env:load} dw"}},
		{"id": "data", "type": "rows", "properties": {"rows": [["${load}"]]}},
		{"id": "map", "type": "mapper", "properties": {"columns": [{"name": "a", "expr": "${load}"}]}}],
	"links": [{"from": "load.success", "to": "tidy"}], "notes": [{"text": "why", "at": [0, 400]}]`

func property(s *script.Script, id, name string) string { return string(s.Node(id).Properties[name]) }

func TestARenamedVariableIsFollowedOnlyWhereItIsAReference(t *testing.T) {
	s := Applied(RenameVariable(registry(t), "load", "day"), parse(t, referring))
	require.Equal(t, `"${day:ident} $${load} ${loads} ${load.insert_count} ${env:load} dw"`, property(s, "tidy", "sql"))
	require.JSONEq(t, `{"expr": "${day} || 'x'"}`, property(s, "load", "table"))
	require.Equal(t, `[{"name":"a","expr":"${day}"}]`, property(s, "map", "columns"))
	require.JSONEq(t, `[["${load}"]]`, property(s, "data", "rows"), "data is not a reference")
	require.Equal(t, "day", s.Node("load").Assign["insert_count"])
	require.Equal(t, "day", s.Variables[0].Name)
	require.JSONEq(t, `"${day}"`, string(s.Variables[1].Default))

	for _, refused := range []string{"loads", "", "1st", "a.b"} {
		require.Error(t, CheckVariableName(s, registry(t), refused), refused)
	}
}

func TestAChangedIDIsFollowedHereAndInCallers(t *testing.T) {
	specs, before := registry(t), parse(t, referring)
	after := Applied(ChangeID(specs, "load", "store"), before)
	require.Equal(t, `"${load:ident} $${load} ${loads} ${store.insert_count} ${env:load} dw"`, property(after, "tidy", "sql"))
	require.Equal(t, []script.Link{{From: "store.success", To: "tidy"}}, after.Links)
	require.Equal(t, Positions(before)["load"], after.Layout["store"])

	caller := Applied(FollowRenamesInCalled(specs, before, after), parse(t, `"name": "C", "nodes": [
		{"id": "this", "type": "script.run", "properties": {"script": "S", "inject": [{"node": "load"}], "variables": [{"name": "load"}]}},
		{"id": "other", "type": "script.run", "properties": {"script": "T", "inject": [{"node": "load"}]}}]`))
	require.JSONEq(t, `[{"node": "store"}]`, property(caller, "this", "inject"))
	require.JSONEq(t, `[{"name": "load"}]`, property(caller, "this", "variables"))
	require.JSONEq(t, `[{"node": "load"}]`, property(caller, "other", "inject"))
}

func TestPastedNodesGetFreeIDsAndBringTheirVariables(t *testing.T) {
	specs, s := registry(t), parse(t, referring)
	part := Copy(s, specs, []string{"load", "tidy", NoteID(0)})
	paste, ids := Paste(s, part, specs, Position{1000, 1000})
	twice := Applied(paste, s)
	require.Equal(t, []string{"load_2", "tidy_2", NoteID(1)}, ids)
	require.Contains(t, property(twice, "tidy_2", "sql"), "${load_2.insert_count}")
	require.Equal(t, property(s, "tidy", "sql"), property(twice, "tidy", "sql"))
	require.Contains(t, twice.Links, script.Link{From: "load_2.success", To: "tidy_2"})
	require.Len(t, twice.Variables, 3)

	empty := script.New("Other")
	paste, _ = Paste(empty, part, specs, Position{8, 8})
	other := Applied(paste, empty)
	require.Equal(t, s.Variables[:2], other.Variables)
	require.Equal(t, Position{8, 8}, Corner(other))
}

func TestNodesAreAlignedSpacedAndSpliced(t *testing.T) {
	s := parse(t, `"name": "S", "nodes": [{"id": "a", "type": "rows"}, {"id": "b", "type": "log"}, {"id": "c", "type": "sort"}],
		"links": [{"from": "a", "to": "b", "held": true}], "layout": {"a": [0, 10], "b": [240, 0], "c": [30, 50]}`)
	all := []string{"a", "b", "c"}
	require.Equal(t, map[string]Position{"a": {0, 0}, "b": {240, 0}, "c": {120, 0}},
		Applied(All("", Align(all, Y), Distribute(all, X)), s).Layout)

	spliced := Applied(Splice(s.Links[0], script.End{Node: "c", Port: script.In}, script.End{Node: "c", Port: script.Out}), s)
	require.Equal(t, []script.Link{{From: "a", To: "c", Held: true}, {From: "c", To: "b"}}, spliced.Links)
	require.Equal(t, map[string]Position{"a": {0, 10}, "c": {240, 50}, "b": {480, 0}}, spliced.Layout)
}

func TestARenamedCaseKeepsItsLinks(t *testing.T) {
	s := parse(t, `"nodes": [{"id": "it", "type": "switch", "properties": {"cases": [{"name": "a"}, {"name": "b"}]}},
		{"id": "to", "type": "union"}],
		"links": [{"from": "it.a", "to": "to"}, {"from": "it.b", "to": "to"}, {"from": "it.errors", "to": "to"}]`)
	for _, typed := range []string{"", "b", "big"} {
		s = Applied(SetPropertyOf(registry(t).Spec("switch"), "it", "cases", []byte(`[{"name": "`+typed+`"}, {"name": "b"}]`)), s)
	}
	require.Equal(t, []script.Link{{From: "it.big", To: "to"}, {From: "it.b", To: "to"}, {From: "it.errors", To: "to"}}, s.Links)
}
