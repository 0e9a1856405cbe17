package file

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file makes one set of columns from the keys of all the JSON files.

// shareKeys gives every JSON file the keys of them all, since a record leaves out those for which it has no value.
func (cs *columnSet) shareKeys(node components.Node, requested record.Schema) error {
	files := slices.DeleteFunc(slices.Clone(cs.sources), func(s *source) bool { return s.rowLayout.JSON == nil })
	if len(files) == 0 {
		return nil
	}

	keys, aliases, err := cs.commonKeys(node, files, requested)
	if err != nil {
		return err
	}

	if cs.Flatten {
		keys = cs.withMembersOfNulls(files, keys, requested)
	}

	keys, err = cs.completeKeys(node, files[0], keys, requested)
	for _, s := range files {
		s.Names = keys
		s.rowLayout.JSON.Keys = keys
		s.rowLayout.JSON.Aliases = aliases
	}
	return err
}

// commonKeys returns the keys of all the files, unless the records of one are of another kind.
func (cs *columnSet) commonKeys(
	node components.Node, files []*source, requested record.Schema,
) (keys []string, aliases map[string]string, err error) {
	keys, aliases = mergeKeys(files, requested)
	for _, s := range files {
		for i, key := range s.Names {
			if merged, isAlias := aliases[key]; isAlias {
				s.Names[i] = merged
			}
		}
	}

	return keys, aliases, cs.checkKeysOverlap(node, files, keys)
}

// withMembersOfNulls puts an object's known columns in the place of its key, if it is null in every record and so shows none.
func (cs *columnSet) withMembersOfNulls(files []*source, keys []string, requested record.Schema) []string {
	known := slices.Concat(keys, cs.earlierKeys)
	for _, pair := range cs.Rename {
		known = append(known, pair.From)
	}

	expected := requested.Names()
	for _, c := range cs.Columns {
		expected = append(expected, c.Name)
	}
	for _, name := range expected {
		if !slices.ContainsFunc(cs.Rename, func(pair renaming) bool { return strings.EqualFold(pair.To, name) }) {
			known = append(known, name)
		}
	}

	var complete []string
	for _, key := range keys {
		hasValue := func(s *source) bool { return slices.Contains(s.Names, key) && !slices.Contains(s.nullKeys, key) }
		var members []string
		if !slices.ContainsFunc(files, hasValue) {
			members = membersAmong(known, key)
		}
		if len(members) == 0 || named(expected).Index(key) >= 0 {
			complete = append(complete, key)
		}
		for _, member := range members {
			if named(keys).Index(member) < 0 && named(complete).Index(member) < 0 {
				complete = append(complete, member)
			}
		}
	}
	return complete
}

// membersAmong spells the object as the records do, since a table may have its name in another case.
func membersAmong(names []string, object string) (members []string) {
	prefix := object + "."
	for _, name := range names {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			members = append(members, prefix+name[len(prefix):])
		}
	}
	return members
}

// completeKeys adds the expected columns that no record has.
func (cs *columnSet) completeKeys(node components.Node, first *source, keys []string, requested record.Schema) ([]string, error) {
	found := len(keys)
	keys = cs.withListedKeys(keys, requested)
	for _, key := range cs.earlierKeys {
		if named(keys).Index(key) < 0 {
			keys = append(keys, key)
		}
	}

	if found > 0 && len(keys) > found {
		builtinapi.Of(node).LogAndReport(slog.LevelInfo, fmt.Sprintf("no record of %s has these keys: %s",
			first.name, strings.Join(keys[found:], ", ")))
	}

	if len(keys) == 0 {
		return nil, errcode.FileLayout.Errorf("%s has no record with a key, so its columns are not known; list them in columns", first.name)
	}
	return keys, nil
}

// mergeKeys takes keys that differ only in case for one, unless a record or the table has more than one of them.
func mergeKeys(files []*source, requested record.Schema) (keys []string, aliases map[string]string) {
	apart, inTable := map[string]bool{}, map[string]bool{}
	for _, s := range files {
		for _, key := range s.keysApart {
			apart[key] = true
		}
	}

	for _, field := range requested {
		lower := strings.ToLower(field.Name)
		if inTable[lower] {
			apart[lower] = true
		}
		inTable[lower] = true
	}

	aliases = map[string]string{}
	known, firstForm := map[string]bool{}, map[string]string{}
	for _, s := range files {
		for _, key := range s.Names {
			lower := strings.ToLower(key)
			switch first, hasOther := firstForm[lower]; {
			case known[key]:
			case hasOther && !apart[lower]:
				aliases[key] = first
			default:
				keys = append(keys, key)
				firstForm[lower] = key
			}
			known[key] = true
		}
	}

	return keys, aliases
}

// checkKeysOverlap stops at a file whose records are of another kind than those before it, and logs the keys that a file lacks.
func (cs *columnSet) checkKeysOverlap(node components.Node, files []*source, keys []string) error {
	earlier := map[string]bool{}
	for _, s := range files {
		own, shared := map[string]bool{}, 0
		for _, key := range s.Names {
			own[key] = true
			if earlier[key] {
				shared++
			}
		}

		options := cs.headerOptions()
		if sharesFew(shared, len(own), len(earlier)) && !options.AreColumns(s.Names) {
			return errcode.FileLayout.Errorf("%s has the keys %.200s, which are mostly not those of the files before it; "+
				"read it with another node, or list its keys in columns",
				s.name, strings.Join(s.Names, ", "))
		}

		maps.Copy(earlier, own)
		if len(own) > 0 && len(own) < len(keys) {
			lacking := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return own[key] })
			node.Log(slog.LevelInfo, fmt.Sprintf("%s: no record has %s, which other files have", s.name, strings.Join(lacking, ", ")))
		}
	}

	return nil
}

// sharesFew takes the number of keys that two files share, and the numbers that each has.
func sharesFew(shared, own, other int) bool { return shared*2 < min(own, other) }

// withListedKeys adds the listed columns that no record has: all of them if the list has every key, so that none can be misspelt,
// and otherwise those of the type json, whose NULL is a missing key.
func (cs *columnSet) withListedKeys(keys []string, requested record.Schema) []string {
	if len(keys) == 0 && len(requested) > 0 {
		return requested.Names()
	}

	found, listed := named(keys), make(record.Schema, len(cs.Columns))
	for i, c := range cs.Columns {
		listed[i].Name = c.Name
	}

	listsAll := !slices.ContainsFunc(keys, func(key string) bool { return listed.Index(key) < 0 })
	for _, c := range cs.Columns {
		isJSON := c.Type != nil && c.Type.Kind == record.JSON && len(cs.Rename) == 0 && !cs.TidyNames
		if (listsAll || isJSON) && found.Index(c.Name) < 0 {
			keys = append(keys, c.Name)
		}
	}

	return keys
}
