package file

import (
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
)

// columnSet is the columns that Read file gives, and where each file has them.
type columnSet struct {
	*config
	sources []*source // nil in a replay
	naming  builtinapi.Naming
	// earlierKeys are columns even if no record has them now.
	earlierKeys []string

	schema     record.Schema
	ownColumns record.Schema // the same columns, as the file names them
	originals  record.Schema // all that the first file and its folders have, before any list or table names them
	kept       []int         // the places of the columns among those
	listed     []int         // each column's item in Columns, from 1; 0 if it has none
}

// resolveColumns makes the schema, with no types, from the first file and its folders.
func (cs *columnSet) resolveColumns(node components.Node, requested record.Schema) error {
	if err := cs.shareKeys(node, requested); err != nil {
		return err
	}
	if err := cs.shareElements(node, requested); err != nil {
		return err
	}

	first := cs.sources[0]
	inFile, err := cs.fileColumns(requested)
	if err != nil {
		return err
	}

	all := slices.Clone(inFile)
	for _, partition := range first.partitions {
		if all.Index(partition.Key) < 0 { // many writers keep the column in the file too
			all = append(all, record.Field{Name: partition.Key})
		}
	}

	kept, err := cs.keptColumns(all)
	if err != nil {
		return err
	}

	cs.originals = append(named(first.Names), all[len(inFile):]...)
	cs.kept = kept
	for _, i := range kept {
		cs.ownColumns = append(cs.ownColumns, all[i])
	}

	fromFile, _ := slices.BinarySearch(kept, len(inFile))
	for _, s := range cs.sources {
		s.rowLayout.Cells, err = cs.findCells(s, inFile, kept[:fromFile])
		if err != nil {
			return err
		}
		s.rowLayout.Folders, err = cs.folderValues(s, all, cs.ownColumns[fromFile:])
		if err != nil {
			return err
		}
	}

	cs.schema, err = cs.finalNames(cs.ownColumns, requested)
	return err
}

// fileColumns names the first file's columns. Where it has no header, the list in columns names them in order, or else the table does.
func (cs *columnSet) fileColumns(requested record.Schema) (record.Schema, error) {
	first := cs.sources[0]
	schema := named(first.Names)
	if first.hasNames {
		return schema, nil
	}

	isInFolder := func(name string) bool {
		return slices.ContainsFunc(first.partitions, func(p wildcard.Partition) bool { return strings.EqualFold(p.Key, name) })
	}
	isOwnName := func(name string) bool {
		return schema.Index(name) >= 0 || slices.ContainsFunc(cs.Rename, func(pair renaming) bool { return pair.To == name })
	}
	var listed []string
	for _, c := range cs.Columns {
		listed = append(listed, c.Name)
	}

	listed = slices.DeleteFunc(listed, isInFolder)
	names := schema.Names()
	inTable := slices.DeleteFunc(requested.Names(), isInFolder)
	byPosition := slices.ContainsFunc(listed, func(name string) bool { return !isOwnName(name) })
	switch {
	case byPosition && len(listed) > len(schema):
		return nil, components.InvalidPropertyf("columns", "lists %d columns, and %s has %d", len(listed), first.name, len(schema))
	case byPosition:
		copy(names, listed)
	case len(cs.Columns) == 0 && len(cs.Rename) == 0:
		var open []int
		for i, name := range names {
			if !slices.Contains(cs.LeaveOut, name) {
				open = append(open, i)
			}
		}
		if len(open) == len(inTable) {
			for i, at := range open {
				names[at] = inTable[i]
			}
		}
	}

	return named(names), nil
}

// findCells returns where a file has the kept ones of the first file's columns.
func (cs *columnSet) findCells(s *source, columns record.Schema, kept []int) ([]int, error) {
	first := cs.sources[0]
	if len(s.Names) == len(first.Names) && (!s.hasNames || slices.Equal(s.Names, first.Names)) {
		return kept, nil
	}

	own, taken := named(s.Names), map[int]bool{}
	all := make([]int, len(columns))
	for i, field := range columns {
		all[i] = own.Index(field.Name)
		if all[i] < 0 || len(own) != len(columns) || taken[all[i]] {
			return nil, errcode.FileLayout.Errorf("%s has the columns %s, but %s has %s; read it with another node",
				s.name, strings.Join(own.Names(), ", "), first.name, strings.Join(columns.Names(), ", "))
		}
		taken[all[i]] = true
	}

	cells := make([]int, len(kept))
	for i, column := range kept {
		cells[i] = all[column]
	}

	return cells, nil
}

// folderValues returns what a file's folders give the columns that come from folders.
func (cs *columnSet) folderValues(s *source, all, columns record.Schema) (values []*string, err error) {
	errOther := func(key string) error {
		return errcode.FileLayout.Errorf(
			"only one of %s and %s lies in a folder named %s=…, which gives a column; read them with two nodes",
			cs.sources[0].name, s.name, key)
	}
	keys := make(record.Schema, len(s.partitions))
	for i, partition := range s.partitions {
		keys[i].Name = partition.Key
		if all.Index(partition.Key) < 0 {
			return nil, errOther(partition.Key)
		}
	}

	for _, field := range columns {
		at := keys.Index(field.Name)
		if at < 0 {
			return nil, errOther(field.Name)
		}
		values = append(values, s.partitions[at].Value)
	}

	return values, nil
}

// listColumns finds the column of each item of columns, by the name that it goes out under or by the file's.
func (cs *columnSet) listColumns(input string) error {
	cs.listed = make([]int, len(cs.schema))
	for i, c := range cs.Columns {
		name := c.Name
		renamed := slices.IndexFunc(cs.Rename, func(pair renaming) bool { return nameKey(pair.From) == nameKey(name) })
		if renamed >= 0 && cs.schema.Index(name) < 0 {
			name = cs.Rename[renamed].To
		}

		at := slices.IndexFunc(cs.schema, func(f record.Field) bool { return f.Name == name })
		if at < 0 {
			at = slices.IndexFunc(cs.ownColumns, func(f record.Field) bool { return f.Name == name })
		}
		if at < 0 {
			at = cs.findColumn(cs.schema, name)
		}

		if at >= 0 {
			cs.listed[at] = i + 1
		} else if !slices.ContainsFunc(cs.LeaveOut, func(other string) bool { return nameKey(other) == nameKey(name) }) {
			return errNoColumn("columns", i+1, input, c.Name, cs.schema)
		}
	}

	return nil
}

func (cs *columnSet) columnOptions(i int) column {
	if cs.listed[i] == 0 {
		return column{}
	}
	return cs.Columns[cs.listed[i]-1]
}
