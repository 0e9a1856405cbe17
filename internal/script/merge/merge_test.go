package merge_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/merge"
	_ "stevedore/internal/testkit/testseed"
)

func base() *script.Script {
	s := script.New("Orders")
	s.Nodes = []script.Node{{ID: "read"}, {ID: "map"}, {ID: "load"}}
	s.Nodes[1].Set("columns", json.RawMessage(`[{"name":"a","expr":"1"},{"name":"b","expr":"2"}]`))
	s.Links = []script.Link{{From: "read", To: "map"}, {From: "map", To: "load"}}
	return s
}

type edit = func(*script.Script)

func edited(edits ...edit) json.RawMessage {
	s := base()
	for _, apply := range edits {
		apply(s)
	}
	return rawjson.Encode(s)
}

func set(node, property, value string) edit {
	return func(s *script.Script) { s.Node(node).Set(property, json.RawMessage(value)) }
}

func addAfterLoad(id, componentType string) edit {
	return func(s *script.Script) {
		s.Nodes = append(s.Nodes, script.Node{ID: id, Type: componentType})
		s.Links = append(s.Links, script.Link{From: "load.success", To: id})
	}
}

func insertBeforeLoad(id string) edit {
	return func(s *script.Script) {
		s.Nodes = append(s.Nodes, script.Node{ID: id})
		s.Links = []script.Link{s.Links[0], {From: "map", To: id}, {From: id, To: "load"}}
	}
}

func removeLoad(s *script.Script) { s.Nodes, s.Links = s.Nodes[:2], s.Links[:1] }

func move(x float64) edit {
	return func(s *script.Script) { s.Layout = map[string][2]float64{"read": {x, 0}} }
}

func TestEditsOfDifferentPlacesAreAllKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sides [2][]edit
		for i := range 12 {
			one := set([]string{"read", "map", "load"}[i%3], fmt.Sprint("p", i), fmt.Sprint(i))
			switch i % 4 {
			case 0:
				one = addAfterLoad(fmt.Sprint("n", i), "log")
			case 1:
				one = func(s *script.Script) { s.Variables = append(s.Variables, script.Variable{Name: fmt.Sprint("v", i)}) }
			}
			if side := rapid.IntRange(0, 2).Draw(t, "side"); side < 2 {
				sides[side] = append(sides[side], one)
			}
		}

		merged, conflicts := merge.Documents(edited(), edited(sides[0]...), edited(sides[1]...))
		require.Empty(t, conflicts)
		require.JSONEq(t, string(edited(append(sides[0], sides[1]...)...)), string(merged))
	})
}

func TestNamedItemsMergeOneByOne(t *testing.T) {
	merged, conflicts := merge.Documents(edited(),
		edited(set("map", "columns", `[{"name":"a","expr":"10"},{"name":"b","expr":"2"}]`), move(1)),
		edited(set("map", "columns", `[{"name":"a","expr":"1"},{"name":"new","expr":"3"},{"name":"b","expr":"20"}]`), move(2)))
	require.Empty(t, conflicts)
	want := edited(set("map", "columns", `[{"name":"a","expr":"10"},{"name":"new","expr":"3"},{"name":"b","expr":"20"}]`), move(1))
	require.JSONEq(t, string(want), string(merged))
}

func TestOneValueChangedTwiceIsAConflictThereAlone(t *testing.T) {
	merged, conflicts := merge.Documents(edited(),
		edited(set("load", "table", `"a"`)), edited(set("load", "table", `"b"`), set("load", "mode", `"sync"`)))
	require.Equal(t, "load.table", merge.List(conflicts))
	require.JSONEq(t, string(edited(set("load", "table", `"a"`), set("load", "mode", `"sync"`))), string(merged))
}

func TestGraphsThatWouldMeanSomethingElseAreNotMerged(t *testing.T) {
	for name, sides := range map[string][2]edit{
		"one id for two nodes":    {addAfterLoad("new", "log"), addAfterLoad("new", "fail")},
		"two nodes into one link": {insertBeforeLoad("x"), insertBeforeLoad("y")},
		"removed and changed":     {removeLoad, set("load", "table", `"b"`)},
		"removed and linked to":   {removeLoad, addAfterLoad("new", "log")},
	} {
		merged, conflicts := merge.Documents(edited(), edited(sides[0]), edited(sides[1]))
		require.Equal(t, []merge.Place{{}}, conflicts, name)
		require.JSONEq(t, string(edited(sides[0])), string(merged), name)
	}
}
