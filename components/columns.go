package components

import (
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// FindColumn returns the place of a column, or an error that lists those that there are.
func FindColumn(schema record.Schema, name string) (int, error) {
	index := schema.Index(name)
	if index < 0 {
		return 0, errcode.UnknownColumn.Errorf("there is no column %q; the columns are %s", name, strings.Join(schema.Names(), ", "))
	}
	return index, nil
}

// FindColumns returns the places of the columns that a property lists, none of them twice.
func FindColumns(schema record.Schema, property string, names []string) ([]int, error) {
	indexes := make([]int, len(names))
	for i, name := range names {
		var err error
		indexes[i], err = FindColumn(schema, name)
		if err != nil {
			return nil, ErrorInItem(property, i+1, err)
		}
		if slices.Contains(indexes[:i], indexes[i]) {
			return nil, ErrorInItem(property, i+1, errcode.InvalidProperty.Errorf("%q is listed twice", name))
		}
	}
	return indexes, nil
}
