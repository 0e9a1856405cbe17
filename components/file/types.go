package file

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats/locale"
)

// typeInference finds, from the values, the types that nobody has given and the way in which numbers and dates are written.
type typeInference struct {
	columns   *columnSet
	groups    []*fileGroup
	profiled  []int          // the columns whose values it looks at
	doubts    map[int]string // why a column is text, although its values look like another type
	hasValue  []bool         // of each profiled column
	isSampled bool
	// profileErr is the failure of a pass that was made in the middle of parsing a value.
	profileErr error
}

// typeColumns applies the user's types and the table's, and returns the columns that have neither.
func (cs *columnSet) typeColumns(requested record.Schema, input string) (open []int, err error) {
	if err := cs.listColumns(input); err != nil {
		return nil, err
	}

	for i, field := range cs.schema {
		if own := cs.columnOptions(i).Type; own != nil {
			cs.schema[i].Type = *own
		} else if at := requested.Index(field.Name); at >= 0 {
			cs.schema[i].Type = requested[at].Type
		} else if cs.AllText {
			cs.schema[i].Type = record.Type{}
		} else {
			open = append(open, i)
			continue
		}
		cs.schema[i].Source.Untyped = 0 // which a replay may have found there
	}

	return open, nil
}

// declaredType returns the type that every file gives a column, if they agree on one.
func (cs *columnSet) declaredType(i int) (as record.Type, ok bool) {
	for _, s := range cs.sources {
		if s.Types == nil || i >= len(s.rowLayout.Cells) || ok && s.Types[s.rowLayout.Cells[i]] != as {
			return record.Type{}, false
		}
		as = s.Types[s.rowLayout.Cells[i]]
		ok = true
	}
	return as, ok
}

func (t *typeInference) resolveTypes(ctx context.Context, node components.Node, requested record.Schema) error {
	untyped, err := t.columns.typeColumns(requested, t.columns.sources[0].name)
	if err != nil {
		return err
	}

	var open []int
	for i, field := range t.columns.schema {
		_, isUntyped := slices.BinarySearch(untyped, i)
		switch declared, isDeclared := t.columns.declaredType(i); {
		case isUntyped && isDeclared:
			t.columns.schema[i].Type = declared
		case isUntyped:
			open = append(open, i)
			t.profiled = append(t.profiled, i)
		case field.Type.Kind != record.Text && declared.Kind == record.Text:
			t.profiled = append(t.profiled, i)
		}
	}

	limit := sampleRows
	if len(open) > 0 && !node.Designing() {
		limit = 0
	}

	if err := t.profileGroups(ctx, limit, node.Designing()); err != nil {
		return err
	}

	t.doubts = map[int]string{}
	var mayCollide []int
	for _, i := range open {
		if t.propose(node, i) {
			mayCollide = append(mayCollide, i)
		}
	}

	return t.keepTextsApart(ctx, node, mayCollide, limit)
}

// versionName is that of a column in which 1.1 and 1.10 differ, even on a night that has only one of them.
var versionName = regexp.MustCompile(`(^|_)(ver|version|release)$`)

// identifierName is that of a column in which A12 may stand beside 13.
var identifierName = regexp.MustCompile(`(^|_)(id|key|code|no|nr|num|number|ref|sku|isbn|zip|zipcode|postcode|phone|account)$`)

// propose gives a column the type that its values have, and tells whether that may make two different texts equal.
func (t *typeInference) propose(node components.Node, i int) (mayCollide bool) {
	field := &t.columns.schema[i]
	var parts []locale.Part
	couldBeDates := true
	for _, f := range t.groups {
		options := t.columns.localeOf(i, f)
		options.NamesThings = identifierName.MatchString(tidy(t.columns.ownColumns[i].Name))
		parts = append(parts, locale.Part{Profile: f.profiles[i], Options: options})
		couldBeDates = couldBeDates && f.profiles[i].MayBeExcelDates()
	}

	proposal := locale.Propose(parts)
	field.Type = proposal.Type
	switch {
	case !t.hasValue[i] && !t.isSampled:
		field.Source.Untyped = record.AllNull
	case proposal.Doubt != "":
		field.Source.Untyped = record.Unclear
		t.warnAsText(node, i, proposal.Doubt)
	case field.Type.Kind == record.Text && parts[0].Code() != "":
		t.doubts[i] = parts[0].Code() + " looks like a code, whose spelling a number would lose"
	case field.Type.Kind == record.Decimal && versionName.MatchString(tidy(field.Name)) && !t.columns.sources[0].storesNumbers():
		field.Type = record.Type{}
	case couldBeDates && field.Type.Kind.IsNumeric():
		node.Log(slog.LevelWarn, fmt.Sprintf(
			"the column %s is read as numbers, which could all be Excel's dates; "+
				"if they are, give it the type date or timestamp and the format excel", field.Name))
	}

	return proposal.MayMerge && field.Type.Kind != record.Text
}

func (t *typeInference) warnAsText(node components.Node, i int, why string) {
	t.doubts[i] = why
	node.Log(slog.LevelWarn, fmt.Sprintf("the column %s is read as text: %s", t.columns.schema[i].Name, why))
}
