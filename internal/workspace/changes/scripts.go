package changes

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
	"stevedore/internal/script/merge"
)

// OfScripts compares two versions of a script, whatever their names.
func OfScripts(registry *components.Registry, before, after *script.Script) []Change {
	before, after = before.Masked(), after.Masked()
	var list changeList
	list.members(Change{}, settingsOf(before), settingsOf(after))
	list.notes(before, after)
	list.nodes(before, after)
	list.links(before, after)
	list.order(Change{Path: []string{"stages"}}, stagesOf(registry, before), stagesOf(registry, after))
	return list
}

func settingsOf(s *script.Script) json.RawMessage {
	return without(rawjson.Encode(s), "format", "name", "nodes", "links", "notes", "layout")
}

// stagesOf names each stage by its least id, which does not depend on the order of its nodes.
func stagesOf(registry *components.Registry, s *script.Script) (names []string) {
	for _, stage := range plan.Build(registry, s).Stages {
		names = append(names, slices.MinFunc(stage.Nodes, func(a, b *plan.Node) int { return cmp.Compare(a.ID, b.ID) }).ID)
	}
	return names
}

type changeList []Change

// add takes the place of a change, and nil for a value that is not there.
func (l *changeList) add(at Change, before, after json.RawMessage) {
	at.Before, at.After = textOf(before), textOf(after)
	switch {
	case before == nil:
		at.Action = Added
	case after == nil:
		at.Action = Removed
	default:
		at.Action = Changed
	}
	*l = append(*l, at)
}

func (l *changeList) order(at Change, before, after []string) {
	if !merge.SameOrder(before, after) {
		at.Action = Reordered
		at.Before, at.After = strings.Join(before, ", "), strings.Join(after, ", ")
		*l = append(*l, at)
	}
}

// value goes into objects, and into lists whose items have names.
func (l *changeList) value(at Change, before, after json.RawMessage) {
	isSameText := inline(before) == inline(after) && rawjson.Members(before) == nil && rawjson.Members(after) == nil // as 5 and "5"
	isItem := len(at.Path) > 1 && (before == nil || after == nil)
	switch {
	case rawjson.Equal(before, after), isSameText && string(before) != "null" && string(after) != "null":
	case isItem || !l.members(at, before, after):
		l.add(at, before, after)
	}
}

// members reports whether the two values could be compared member by member.
func (l *changeList) members(at Change, before, after json.RawMessage) bool {
	isList := rawjson.IsList(before) || rawjson.IsList(after)
	earlier, earlierHasKeys := merge.KeyedMembers(before, isList)
	later, laterHasKeys := merge.KeyedMembers(after, isList)
	if !earlierHasKeys || !laterHasKeys {
		return false
	}

	for _, key := range union(merge.KeysOf(earlier), merge.KeysOf(later)) {
		inner := at
		inner.Path = append(slices.Clip(at.Path), key)
		l.value(inner, rawjson.Find(earlier, key), rawjson.Find(later, key))
	}
	if isList {
		l.order(at, merge.KeysOf(earlier), merge.KeysOf(later))
	}
	return true
}

// union returns the keys that have gone, and then those that there are now.
func union(before, after []string) []string {
	gone := slices.DeleteFunc(slices.Clone(before), func(key string) bool { return slices.Contains(after, key) })
	return append(gone, after...)
}

func (l *changeList) notes(before, after *script.Script) {
	texts := func(s *script.Script) map[string]json.RawMessage {
		found := map[string]json.RawMessage{}
		for _, note := range s.Notes {
			found[note.Text] = script.Text(note.Text)
		}
		return found
	}

	earlier, later := texts(before), texts(after)
	for _, text := range union(slices.Sorted(maps.Keys(earlier)), slices.Sorted(maps.Keys(later))) {
		l.value(Change{Path: []string{"note"}}, earlier[text], later[text])
	}
}

func (l *changeList) nodes(before, after *script.Script) {
	ids := func(s *script.Script) (ids []string) {
		for _, node := range s.Nodes {
			ids = append(ids, node.ID)
		}
		return ids
	}

	l.value(Change{Path: []string{"repeated ids"}}, repeatedAmong(ids(before)), repeatedAmong(ids(after)))
	for _, id := range union(ids(before), ids(after)) {
		earlier, later := before.Node(id), after.Node(id)
		if earlier == nil || later == nil {
			l.add(Change{Node: id}, summaryOf(earlier), summaryOf(later))
			continue
		}
		l.members(Change{Node: id}, without(rawjson.Encode(earlier), "properties"), without(rawjson.Encode(later), "properties"))
		l.members(Change{Node: id}, propertiesOf(earlier), propertiesOf(later))
	}
}

// repeatedAmong is nil for a valid script. Only the first node of an id is compared.
func repeatedAmong(ids []string) json.RawMessage {
	var repeated []string
	for i, id := range ids {
		if slices.Index(ids, id) < i {
			repeated = append(repeated, id)
		}
	}
	if repeated == nil {
		return nil
	}
	return script.Texts(repeated)
}

func propertiesOf(node *script.Node) json.RawMessage { return without(rawjson.Encode(node.Properties)) }

// summaryOf has a line for the node's type, and for each of its settings and properties.
func summaryOf(node *script.Node) json.RawMessage {
	if node == nil {
		return nil
	}
	var lines []string
	settings := without(rawjson.Encode(node), "id", "properties")
	for _, member := range slices.Concat(rawjson.Members(settings), rawjson.Members(propertiesOf(node))) {
		lines = append(lines, member.Key+": "+strings.ReplaceAll(strings.TrimSuffix(textOf(member.Value), "\n"), "\n", "\n  "))
	}
	return script.Text(strings.Join(lines, "\n"))
}

// links takes "read" and "read.out" for the same end. Their order matters only among those that bring rows to one inlet.
func (l *changeList) links(before, after *script.Script) {
	earlier, later := linkSetOf(before), linkSetOf(after)
	for _, name := range union(earlier.names, later.names) {
		was, existed := earlier.byName[name]
		is, exists := later.byName[name]
		switch {
		case !existed:
			*l = append(*l, Change{Action: Added, Link: &is, After: optionsOf(is)})
		case !exists:
			*l = append(*l, Change{Action: Removed, Link: &was, Before: optionsOf(was)})
		case was != is:
			change := Change{Action: Changed, Link: &is, Before: cmp.Or(optionsOf(was), "plain"), After: cmp.Or(optionsOf(is), "plain")}
			*l = append(*l, change)
		}
	}

	for _, inlet := range slices.Sorted(maps.Keys(later.senders)) {
		node, _, _ := strings.Cut(inlet, ".")
		l.order(Change{Node: node, Path: []string{"inputs"}}, earlier.senders[inlet], later.senders[inlet])
	}
}

type linkSet struct {
	names   []string
	byName  map[string]script.Link
	senders map[string][]string // by inlet
}

func linkSetOf(s *script.Script) linkSet {
	set := linkSet{byName: map[string]script.Link{}, senders: map[string][]string{}}
	for _, written := range s.Links {
		link := script.NewLink(written.Source(), written.Target())
		link.Held, link.Recover = written.Held, written.Recover
		name := link.From + " " + link.To
		set.names = append(set.names, name)
		set.byName[name] = link
		if !slices.Contains([]string{script.Success, script.Failure, script.Always}, link.Source().Port) {
			set.senders[link.To] = append(set.senders[link.To], link.From)
		}
	}
	return set
}

func optionsOf(link script.Link) string {
	var options []string
	if link.Held {
		options = append(options, "held")
	}
	if link.Recover {
		options = append(options, "recover")
	}
	return strings.Join(options, ", ")
}
