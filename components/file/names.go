package file

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file gives the columns the names under which they go out.

// named gives blank and repeated names of a header names of their own.
func named(header []string) record.Schema {
	schema := make(record.Schema, len(header))
	taken := map[string]bool{}
	repeats := map[string]int{}
	own := map[string]bool{} // a made-up name never takes that of a later column
	for _, name := range header {
		own[name] = true
	}

	for i, name := range header {
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		base := name
		for taken[name] || own[name] && name != header[i] {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		schema[i].Name = name
		taken[name] = true
	}

	return schema
}

// tidy returns a name in lower case, with an underscore between its words.
func tidy(name string) string {
	var out []rune
	letters, breaks := []rune(name), false
	for i, r := range letters {
		if !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) {
			breaks = breaks || r != '\'' && r != '’'
			continue
		}

		if unicode.IsUpper(r) && i > 0 {
			startsWord := i+2 < len(letters) && unicode.IsLower(letters[i+1]) && unicode.IsLower(letters[i+2]) // HTTPCode, but not IDs
			breaks = breaks || unicode.IsLower(letters[i-1]) || unicode.IsUpper(letters[i-1]) && startsWord
		}

		if breaks && len(out) > 0 {
			out = append(out, '_')
		}

		out = append(out, unicode.ToLower(r))
		breaks = false
	}

	return cmp.Or(string(out), "column")
}

// shorten ends a name that is too long with a checksum of all of it, so that it is the same whatever other columns there are.
func shorten(name string, maxBytes int) string {
	if maxBytes == 0 || len(name) <= maxBytes {
		return name
	}
	ending := fmt.Sprintf("_%06x", crc32.ChecksumIEEE([]byte(name))>>8)
	return strings.TrimRight(strings.ToValidUTF8(name[:maxBytes-len(ending)], ""), "_") + ending
}

// nameKey is the same for a name, its tidy form, and any spelling that matches it.
func nameKey(name string) string { return strings.ReplaceAll(tidy(name), "_", "") }

// findColumn finds a name that the user typed among a schema's, either of which may be the tidy form of the other.
func (cs *columnSet) findColumn(schema record.Schema, name string) int {
	at := schema.Index(name)
	if at >= 0 || !cs.TidyNames {
		return at
	}
	wanted := shorten(tidy(name), cs.naming.MaxBytes)
	return slices.IndexFunc(schema, func(f record.Field) bool { return shorten(tidy(f.Name), cs.naming.MaxBytes) == wanted })
}

func errNoColumn(property string, item int, input, name string, schema record.Schema) error {
	return components.ErrorInItem(property, item, errcode.UnknownColumn.Errorf(
		"%s has no column %q; it has %s", input, name, strings.Join(schema.Names(), ", ")))
}

// keptColumns returns the positions of the columns that leave_out does not name.
func (cs *columnSet) keptColumns(all record.Schema) (kept []int, err error) {
	leftOut := map[int]bool{}
	for _, name := range cs.LeaveOut {
		at := cs.findColumn(all, name)
		if at < 0 {
			return nil, errNoColumn("leave_out", 0, cs.sources[0].name, name, all)
		}
		leftOut[at] = true
	}

	for i := range all {
		if !leftOut[i] {
			kept = append(kept, i)
		}
	}

	if len(kept) == 0 {
		return nil, components.InvalidPropertyf("leave_out", "names every column")
	}

	return kept, nil
}

// finalNames applies rename and tidy_names, and keeps apart the names that the database would take for one.
func (cs *columnSet) finalNames(own, requested record.Schema) (record.Schema, error) {
	names, renamed := own.Names(), map[int]bool{}
	for i, pair := range cs.Rename {
		at := cs.findColumn(own, pair.From)
		if at < 0 {
			return nil, errNoColumn("rename", i+1, cs.sources[0].name, pair.From, own)
		}
		names[at] = pair.To
		renamed[at] = true
	}

	for i := range names {
		if cs.TidyNames && !renamed[i] {
			names[i] = shorten(tidy(names[i]), cs.naming.MaxBytes)
		}
	}

	for at := range renamed {
		if other := slices.Index(names, names[at]); other != at || slices.Contains(names[at+1:], names[at]) {
			return nil, components.InvalidPropertyf("rename", "two columns would be named %q; rename the other too, or leave it out",
				names[at])
		}
	}

	return distinct(names, own, requested, cs.naming, cs.TidyNames), nil
}

// distinct numbers the names that are alike. It goes by the columns' own names and not their order, which may change from night to night.
func distinct(names []string, own, requested record.Schema, rules builtinapi.Naming, tidied bool) record.Schema {
	fold := func(name string) string {
		if rules.IgnoresCase {
			return strings.ToLower(name)
		}
		return name
	}
	order := make([]int, len(names))
	reserved := map[string]bool{}
	inTable := map[string]bool{}
	for i, name := range names {
		order[i], reserved[fold(name)] = i, true
	}

	for _, field := range requested {
		inTable[field.Name] = true
	}

	slices.SortFunc(order, func(a, b int) int { return strings.Compare(own[b].Name, own[a].Name) }) // lower case comes first
	schema := make(record.Schema, len(names))
	taken := map[string]bool{}
	repeats := map[string]int{}
	for _, i := range order {
		name, base := names[i], fold(names[i])
		// The table has it under a number if an earlier file also had a column of a like name.
		wasNumbered := !tidied && !inTable[name] && inTable[base] && inTable[name+"_2"]
		needsNumber := wasNumbered || taken[base]
		for needsNumber {
			repeats[base]++
			name = shorten(names[i]+"_"+strconv.Itoa(repeats[base]+1), rules.MaxBytes)
			needsNumber = taken[fold(name)] || reserved[fold(name)]
		}
		schema[i].Name, taken[fold(name)] = name, true
	}

	return schema
}

// knownNames returns the keys of the names that the user and the table have given, by which a header is recognised.
func (o *readOptions) knownNames(requested record.Schema) map[string]bool {
	known := map[string]bool{}
	names := slices.Concat(requested.Names(), o.LeaveOut)
	for _, c := range o.Columns {
		names = append(names, c.Name)
	}
	for _, pair := range o.Rename {
		names = append(names, pair.From)
	}
	for _, name := range names {
		known[nameKey(name)] = true
	}
	return known
}
