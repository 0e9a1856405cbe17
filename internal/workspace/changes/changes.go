// Package changes says how two versions of a script, or of a whole project, differ: in nodes, links and properties, and not in lines.
// Where cards and notes stand is ignored. A secret that is written out in either is masked.
package changes

import (
	"encoding/json"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/linediff"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/internal/workspace/definition"
)

// Action is what has happened to something.
type Action string

// The actions. Reordered is of the items of a list, the links into an inlet, or the stages.
const (
	Added     Action = "added"
	Removed   Action = "removed"
	Changed   Action = "changed"
	Reordered Action = "reordered"
)

// Change is one difference.
type Change struct {
	Action Action       `json:"action"`
	Node   string       `json:"node,omitempty"`
	Link   *script.Link `json:"link,omitempty"`
	// Path leads to a value of the node, or else of the whole thing: a property or a setting, then the name of an item, and its field.
	// It is empty where a whole node or link has come or gone.
	Path []string `json:"path,omitempty"`
	// Before and After are the value as text. For a whole node, that is its type and its properties.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Place names what has changed as a script file does, such as "node load: table".
func (c Change) Place() string {
	path := strings.Join(c.Path, " > ")
	switch {
	case c.Link != nil:
		return "link " + c.Link.From + " -> " + c.Link.To
	case c.Node == "":
		return path
	case path == "":
		return "node " + c.Node
	}
	return "node " + c.Node + ": " + path
}

// Lines compares the two values line by line. It is nil unless one has several.
func (c Change) Lines() []linediff.Change {
	if !strings.Contains(c.Before+c.After, "\n") {
		return nil
	}
	return linediff.Compare(ended(c.Before), ended(c.After))
}

// ended gives the last line its line break, so that it equals the same line further up.
func ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// Thing is the changes to one script, connection, data source, environment or schedule.
type Thing struct {
	Action     Action          `json:"action"`
	Kind       definition.Kind `json:"kind"`
	Name       string          `json:"name"`
	FormerName string          `json:"former_name,omitempty"`
	// Changes is empty for a script that is added or removed, and for one whose cards have only moved.
	Changes []Change `json:"changes"`

	// Before and After are its documents. One may be nil.
	Before, After json.RawMessage `json:"-"`
}

// Key names the thing as it is now, or as it was if it is removed.
func (t Thing) Key() definition.Key { return definition.Key{Kind: t.Kind, Name: t.Name} }

// IsOnlyMoved tells a thing in which nothing that matters has changed.
func (t Thing) IsOnlyMoved() bool {
	return t.Action == Changed && t.FormerName == "" && len(t.Changes) == 0
}

// OfThing compares two documents, of which one may be nil.
func OfThing(registry *components.Registry, kind definition.Kind, before, after json.RawMessage) Thing {
	t := Thing{Action: Changed, Kind: kind, Name: definition.NameOf(after), Changes: []Change{}, Before: before, After: after}
	switch former := definition.NameOf(before); {
	case before == nil:
		t.Action = Added
	case after == nil:
		t.Action = Removed
		t.Name = former
	case former != t.Name:
		t.FormerName = former
	}

	switch {
	case kind == definition.Script && t.Action == Changed:
		t.Changes = append(t.Changes, OfScripts(registry, definition.ScriptIn(before), definition.ScriptIn(after))...)
	case kind != definition.Script:
		var list changeList
		list.members(Change{}, without(before, "name"), without(after, "name"))
		t.Changes = append(t.Changes, list...)
	}
	return t
}

// OfProjects returns the things that differ in more than where their cards stand.
func OfProjects(registry *components.Registry, before, after definition.Definition) (things []Thing) {
	formerKeys := map[definition.Key]definition.Key{}
	renames := definition.Renames(before, after)
	for from, to := range renames {
		formerKeys[to] = from
	}

	for _, key := range before.With(after).Keys() {
		if _, isRenamed := renames[key]; isRenamed {
			continue
		}
		earlier := before[key]
		if former, isRenamed := formerKeys[key]; isRenamed {
			earlier = before[former]
		}
		if thing := OfThing(registry, key.Kind, earlier, after[key]); !thing.IsOnlyMoved() {
			things = append(things, thing)
		}
	}
	return things
}

// without returns an object less some of its keys.
func without(object json.RawMessage, keys ...string) json.RawMessage {
	var kept []rawjson.Member
	for _, member := range rawjson.Members(object) {
		if !slices.Contains(keys, member.Key) {
			kept = append(kept, member)
		}
	}
	return rawjson.Object(kept)
}

// textOf is a value with fewer quotes than JSON has. Each item of a list of lists or objects gets a line.
func textOf(value json.RawMessage) string {
	members := rawjson.Members(value)
	isTable := rawjson.IsList(value) && len(members) > 0 && rawjson.Members(members[0].Value) != nil
	if !isTable {
		return secret.MaskKeys(inline(value))
	}

	lines := make([]string, len(members))
	for i, item := range members {
		lines[i] = inline(item.Value)
	}
	return secret.MaskKeys(strings.Join(lines, "\n"))
}

func inline(value json.RawMessage) string {
	if text, isString := rawjson.Text(value); isString && text != "" {
		return text
	}
	members := rawjson.Members(value)
	if members == nil {
		return string(value)
	}

	parts := make([]string, len(members))
	for i, member := range members {
		parts[i] = strings.TrimPrefix(member.Key+": ", ": ") + inline(member.Value)
	}
	return strings.Join(parts, ", ")
}
