// Package merge joins two versions of a script, or of a connection, data source or environment, that come from one base.
// It works property by property, so it merges what git's line by line cannot, such as two nodes that were both added last.
package merge

import (
	"encoding/json"
	"slices"
	"strings"

	"stevedore/internal/base/linediff"
	"stevedore/internal/base/rawjson"
)

// Place is where two sides conflict. The zero Place is the whole document.
type Place struct {
	Node string
	// Path leads to a value of the node, or else of the document.
	Path []string
}

func (p Place) String() string {
	if p.Node == "" {
		return strings.Join(p.Path, ".")
	}
	return p.Node + "." + strings.Join(p.Path, ".")
}

// List names the places. It is empty for the whole document.
func List(places []Place) string {
	names := make([]string, len(places))
	for i, place := range places {
		names[i] = place.String()
	}
	return strings.Join(names, ", ")
}

func placeOf(path []string) Place {
	switch {
	case len(path) < 3 || path[0] != "nodes":
		return Place{Path: path}
	case len(path) > 3 && path[2] == "properties":
		return Place{Node: path[1], Path: path[3:]}
	}
	return Place{Node: path[1], Path: path[2:]}
}

// Documents returns both sides' changes in one document. Nil is a document that does not exist.
// conflicts are the places that each side has changed in its own way. Ours is taken there.
func Documents(base, ours, theirs json.RawMessage) (merged json.RawMessage, conflicts []Place) {
	m := &merger{}
	merged = m.value(nil, base, ours, theirs)
	if m.isTangled || !linksHaveNodes(merged) && linksHaveNodes(ours) && linksHaveNodes(theirs) {
		return ours, []Place{{}}
	}
	return merged, m.conflicts
}

type merger struct {
	conflicts []Place
	// isTangled says that the nodes and links of both sides would not make the graph that either meant.
	isTangled bool
}

func (m *merger) value(path []string, base, ours, theirs json.RawMessage) json.RawMessage {
	switch {
	case rawjson.Equal(base, theirs), rawjson.Equal(ours, theirs):
		return ours
	case rawjson.Equal(base, ours):
		return theirs
	case len(path) == 2 && path[0] == "layout", slices.Equal(path, []string{"format"}): // neither changes what a script does
		return firstOf(ours, theirs)
	case len(path) == 2 && path[0] == "nodes" && (base == nil || ours == nil || theirs == nil):
		m.isTangled = true
		return ours
	}

	if members, isMerged := m.collection(path, base, ours, theirs); isMerged {
		return members
	}
	if text, isMerged := mergeLines(base, ours, theirs); isMerged {
		return text
	}
	m.conflicts = append(m.conflicts, placeOf(path))
	return ours
}

// mergeLines is for a text such as SQL, of which each side has changed other lines.
func mergeLines(base, ours, theirs json.RawMessage) (merged json.RawMessage, isMerged bool) {
	var texts [3]string
	for i, value := range []json.RawMessage{base, ours, theirs} {
		texts[i], _ = rawjson.Text(value)
		if !strings.Contains(texts[i], "\n") {
			return nil, false
		}
	}
	text, isMerged := linediff.Merge(texts[0], texts[1], texts[2])
	return rawjson.Encode(text), isMerged
}

func firstOf(a, b json.RawMessage) json.RawMessage {
	if a == nil {
		return b
	}
	return a
}

// mayBeLeftOut are the collections that a document omits while they are empty.
var mayBeLeftOut = []string{"properties", "assign", "layout", "variables", "notes", "connections", "sql_files", "options"}

// collection merges two objects, or two lists whose items have names, member by member.
func (m *merger) collection(path []string, base, ours, theirs json.RawMessage) (merged json.RawMessage, isMerged bool) {
	isOptional := len(path) > 0 && slices.Contains(mayBeLeftOut, path[len(path)-1]) && !slices.Contains(path[:len(path)-1], "properties")
	if !isOptional && (base == nil || ours == nil || theirs == nil) {
		return nil, false
	}

	isList := rawjson.IsList(firstOf(ours, theirs))
	var sides [3][]rawjson.Member
	for i, value := range []json.RawMessage{base, ours, theirs} {
		var hasKeys bool
		sides[i], hasKeys = KeyedMembers(value, isList)
		if !hasKeys {
			return nil, false
		}
	}

	keys, isOrdered := mergeOrder(KeysOf(sides[0]), KeysOf(sides[1]), KeysOf(sides[2]))
	if isList && !isOrdered {
		return nil, false
	}
	if slices.Equal(path, []string{"links"}) && bothRemoveOne(sides) { // as when each puts a node of its own into one link
		m.isTangled = true
	}

	var members []rawjson.Member
	for _, key := range keys {
		place := append(slices.Clip(path), key)
		member := m.value(place, rawjson.Find(sides[0], key), rawjson.Find(sides[1], key), rawjson.Find(sides[2], key))
		if member != nil {
			members = append(members, rawjson.Member{Key: key, Value: member})
		}
	}

	switch {
	case members == nil && isOptional:
		return nil, true
	case isList:
		return rawjson.List(members), true
	}
	return rawjson.Object(members), true
}

// KeyedMembers gives each item of a list the key that names it. It fails for a single value, and for items with no names of their own.
func KeyedMembers(value json.RawMessage, isList bool) (members []rawjson.Member, hasKeys bool) {
	members = rawjson.Members(value)
	if !isList {
		return members, value == nil || rawjson.IsObject(value)
	}

	for i := range members {
		members[i].Key = keyOf(members[i].Value)
	}
	keys := slices.Compact(slices.Sorted(slices.Values(KeysOf(members))))
	return members, (value == nil || rawjson.IsList(value)) && len(keys) == len(members) && !slices.Contains(keys, "")
}

// keyOf returns what tells an item of a list from the others, such as a node's id or a column's name; or nothing.
func keyOf(item json.RawMessage) string {
	var fields struct{ ID, Name, From, To, Schema, Text string }
	if !rawjson.IsObject(item) {
		return ""
	}
	_ = json.Unmarshal(item, &fields) // a field that is no text is no key

	if fields.From != "" && fields.To != "" {
		return fields.From + " -> " + fields.To
	}
	for _, key := range []string{fields.ID, fields.Name, fields.Schema, fields.Text} {
		if key != "" {
			return key
		}
	}
	return ""
}

// KeysOf returns the members' keys.
func KeysOf(members []rawjson.Member) []string {
	keys := make([]string, len(members))
	for i, member := range members {
		keys[i] = member.Key
	}
	return keys
}

// mergeOrder returns every key of either side. It follows the side that has reordered the base's keys, and fails if both have.
func mergeOrder(base, ours, theirs []string) (keys []string, isOrdered bool) {
	frame, other := ours, theirs
	if !SameOrder(base, theirs) {
		frame, other = theirs, ours
	}

	keys = slices.Clone(frame)
	at := 0
	for _, key := range other {
		if found := slices.Index(keys, key); found >= 0 {
			at = found + 1
			continue
		}
		for at < len(keys) && !slices.Contains(other, keys[at]) { // the frame's own additions come first
			at++
		}
		keys = slices.Insert(keys, at, key)
		at++
	}
	return keys, SameOrder(base, other) || SameOrder(ours, theirs)
}

// SameOrder tells whether the keys that two lists share come in the same order.
func SameOrder(a, b []string) bool { return slices.Equal(alsoIn(a, b), alsoIn(b, a)) }

func alsoIn(keys, other []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(other, key) })
}

func bothRemoveOne(sides [3][]rawjson.Member) bool {
	return slices.ContainsFunc(sides[0], func(link rawjson.Member) bool {
		return rawjson.Find(sides[1], link.Key) == nil && rawjson.Find(sides[2], link.Key) == nil
	})
}

// linksHaveNodes is false if one side has linked to a node that the other has removed.
func linksHaveNodes(document json.RawMessage) bool {
	var graph struct {
		Nodes []struct{ ID string }
		Links []struct{ From, To string }
	}
	_ = json.Unmarshal(document, &graph) // anything but a script has neither

	ids := map[string]bool{}
	for _, node := range graph.Nodes {
		ids[node.ID] = true
	}
	for _, link := range graph.Links {
		from, _, _ := strings.Cut(link.From, ".")
		to, _, _ := strings.Cut(link.To, ".")
		if !ids[from] || !ids[to] {
			return false
		}
	}
	return true
}
