package transform

import (
	"cmp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// joinLayout is the output of a join: the left columns, and then some of the right ones.
type joinLayout struct {
	schema record.Schema
	added  []int // the right columns
	// mergedKeys has, for a left key, the right key that fills it in a row with no left side.
	mergedKeys map[int]int
}

// layOut passes over a key that the inputs lack, which Prepare reports.
func (j *join) layOut(left, right record.Schema) (joinLayout, error) {
	layout := joinLayout{schema: slices.Clone(left), mergedKeys: map[int]int{}}
	if !j.addsColumns() {
		return layout, nil
	}

	for i, item := range j.Columns {
		column, err := components.FindColumn(right, item.Column)
		if err == nil {
			err = layout.add(right, column, cmp.Or(item.As, j.nameBeside(left, right[column].Name)))
		}
		if err != nil {
			return layout, components.ErrorInItem("columns", i+1, err)
		}
	}

	isMerged, err := j.mergeKeys(&layout, left, right)
	if err != nil || len(j.Columns) > 0 {
		return layout, err
	}

	for column, field := range right {
		if !isMerged[column] && layout.add(right, column, j.nameBeside(left, field.Name)) != nil {
			return layout, j.errClash(field.Name)
		}
	}

	return layout, nil
}

func (l *joinLayout) add(right record.Schema, column int, name string) (err error) {
	field := right[column]
	field.Name = name
	l.added = append(l.added, column)
	l.schema, err = addField(l.schema, field)
	return err
}

// nameBeside returns the name that a right column has in the output.
func (j *join) nameBeside(left record.Schema, name string) string {
	if slices.ContainsFunc(left, func(field record.Field) bool { return strings.EqualFold(field.Name, name) }) {
		return j.RightPrefix + name
	}
	return name
}

func (j *join) errClash(name string) error {
	err := errcode.InvalidProperty.Errorf(
		"the output would have two columns for %q; set right_prefix, or list the columns to add and rename that one", name)
	if j.RightPrefix == "" {
		err = errcode.WithAnswers(err, errcode.PropertyAnswer("Put right_ before such names", "right_prefix", "right_"))
	}
	return components.ErrorIn("right_prefix", err)
}

// mergeKeys gives each pair of keys one column, as USING does, unless the user has listed the right one. It returns the right ones.
func (j *join) mergeKeys(layout *joinLayout, left, right record.Schema) (isMerged map[int]bool, err error) {
	isMerged = map[int]bool{}
	for i, key := range j.Keys {
		into, from := left.Index(key.Left), right.Index(key.rightName())
		_, isTaken := layout.mergedKeys[into]
		if into < 0 || from < 0 || isTaken || slices.Contains(layout.added, from) {
			continue
		}

		isMerged[from] = true
		if !j.keepsUnmatchedRight() {
			continue
		}

		layout.mergedKeys[into] = from
		layout.schema[into], err = mergedField(left[into], right[from])
		if err != nil {
			return nil, components.ErrorInItem("keys", i+1, err)
		}
	}

	return isMerged, nil
}

func mergedField(left, right record.Field) (record.Field, error) {
	common, err := comparedType(left, right)
	if err == nil && common.Kind == record.Float && left.Type.Kind != right.Type.Kind && !isAllNull(left) && !isAllNull(right) {
		err = errcode.IncompatibleTypes.Errorf("no one column holds every value of %s and of %s; list the right key %s under columns",
			left.Type, right.Type, right.Name)
	}

	merged := left
	if left.Type != right.Type || left.Source != right.Source {
		merged.Type = common
		merged.Source = record.SourceType{SpecialValues: left.Source.SpecialValues || right.Source.SpecialValues}
	}
	return merged, err
}

// Lineage takes each column to its input. The keys only pick the rows, so the rule names them.
func (j *join) Lineage(schemas components.Schemas) []components.Derivation {
	left, right := schemas.Input(leftPort), schemas.Input(rightPort)
	layout, err := j.layOut(left, right)
	if err != nil {
		return nil
	}

	derived := keptColumns(leftPort, left)
	for into, from := range layout.mergedKeys {
		derived[into].From = append(derived[into].From, components.InputRef{Port: rightPort, Column: right[from].Name})
	}

	for i, column := range layout.added {
		derived = append(derived, components.Derivation{
			Column: layout.schema[len(left)+i].Name,
			From:   []components.InputRef{{Port: rightPort, Column: right[column].Name}},
			Rule:   j.rule(),
		})
	}
	return derived
}

func (j *join) rule() string {
	var tests []string
	for _, key := range j.Keys {
		tests = append(tests, describePair(key.Left, key.Right))
	}
	if j.Condition != "" {
		tests = append(tests, j.Condition)
	}

	if tests == nil {
		return "joined to every row"
	}
	return "joined on " + strings.Join(tests, " and ")
}

func describePair(column, other string) string {
	if other == "" || other == column {
		return column
	}
	return column + " = " + other
}
