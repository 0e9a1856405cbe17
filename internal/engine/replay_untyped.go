package engine

import (
	"slices"

	"stevedore/connectors/record"
)

// markFilledColumns finds the columns that were all NULL in the run, and to which a fix may have given a value.
func (s *replaySource) markFilledColumns() error {
	s.schema = slices.Clone(s.schema)
	allNull := map[string]*record.SourceType{}
	for i, field := range s.schema {
		if field.Source.Untyped == record.AllNull {
			allNull[field.Name] = &s.schema[i].Source
		}
	}

	for i := 0; i < len(s.groups) && len(allNull) > 0; i++ {
		group := s.groups[i]
		err := group.Each(func(reject record.Reject) error {
			for name, source := range allNull {
				isFixed := slices.ContainsFunc(reject.Fixes, func(fix record.FieldFix) bool { return fix.Field == name })
				if isFixed || !group.startsAgain && mayHaveValue(reject, group.Schema.Index(name)) {
					source.Untyped = record.FilledLater
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}

	for _, name := range s.fixes.fields() {
		if source := allNull[name]; source != nil {
			source.Untyped = record.FilledLater
		}
	}
	return nil
}

// mayHaveValue is true of a reject that was never split into fields.
func mayHaveValue(reject record.Reject, column int) bool {
	return column >= len(reject.Row) || reject.Row[column] != nil && *reject.Row[column] != ""
}
