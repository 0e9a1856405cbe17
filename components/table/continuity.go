package table

import (
	"context"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/watermark"
)

// This file stops a run whose source may no longer be the one that its mark describes.

// checkRestarted notices a source whose values have started again below the mark, as the ids of a rebuilt table do.
func (in *incrementalRead) checkRestarted(ctx context.Context, source connectors.Reader) error {
	c, next := in.cursors[0], in.reading.Next
	hasRisen := next.Value != c.Mark.Value
	isFiltered := in.selection.condition != "" || c.Mark.Progress.Condition != ""
	if c.value == "" || hasRisen || isFiltered || in.keepsSameMark || c.Mark.IsReset() {
		return nil
	}

	value := in.order.expression
	hasRows, err := in.selection.hasRow(ctx, source, value+" >= "+c.value)
	if hasRows || err != nil {
		return err
	}

	in.hasRestarted = true
	if c.floor == "" {
		return nil
	}

	hasRows, err = in.selection.hasRow(ctx, source, value+" >= "+c.floor)
	if hasRows || err != nil {
		return err
	}

	hasRows, err = in.selection.hasRow(ctx, source, value+" < "+c.floor)
	if !hasRows || err != nil {
		return err
	}

	return in.errRestarted(c)
}

func (in *incrementalRead) errRestarted(c *cursor) error {
	stop := errcode.MarkInDoubt.Errorf(
		"the last rows that were read are gone, and every %s is now below the mark, %s. "+
			"If its values have started again, use `stevedore watermarks reset`; "+
			"if those rows were only deleted, set on_change to same_mark", in.column.Name, *c.Mark.Value)
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("Read only new rows", "on_change", watermark.SameMark))
}

// checkComparison looks at how the rows that were read compare with a mark's fingerprints.
func (in *incrementalRead) checkComparison(c *cursor, read int64) error {
	old, compared := c.Mark.Progress, c.comparison
	knowsNone := compared.Known > 0 && compared.Matched == 0 && read > 0
	switch {
	case knowsNone && old.Types != nil && !slices.Equal(old.Types, in.reading.Next.Progress.Types):
		return errcode.MarkInDoubt.Errorf("the type of %s or of the key has changed, and the mark knows none of the rows again. "+
			"Move it to the first value that the target lacks, with `stevedore watermarks reset --to`", in.column.Name)
	case in.keepsSameMark || compared.Changed == 0 || compared.Partial:
		return nil
	case knowsNone && in.hasRestarted:
		return in.errRestarted(c)
	case c.ConditionEdited && !compared.HasKey:
		stop := errcode.MarkInDoubt.Errorf(
			"the condition has changed, and gives other rows at values of %s that the mark has passed. "+
				"Set on_change to new_mark if they are new, or to same_mark if they are the old ones in another form", in.column.Name)
		return errcode.WithAnswers(stop, conditionAnswers...)
	}

	return nil
}

// resolveUnknownTies decides about the rows that a format 1 mark does not know, if it also misses some.
// It has no keys to tell changed rows by.
func (in *incrementalRead) resolveUnknownTies(c *cursor) error {
	if c.unknownTies == nil || c.TakesChanged || !c.ties.AnyLeft() {
		return nil
	}

	isKey := slices.Equal(in.reading.Next.Progress.Key, []string{in.column.Name})
	if !isKey && !in.keepsSameMark {
		stop := errcode.MarkInDoubt.Errorf("some rows whose %s is %s have changed since an earlier release loaded them, "+
			"and cannot be told from new ones. "+
			"For this run, set on_change to same_mark to leave both out, or turn on take_changed_rows to load both",
			in.column.Name, *c.Mark.Value)
		return errcode.WithAnswers(stop,
			errcode.PropertyAnswer("Leave them out", "on_change", watermark.SameMark),
			errcode.PropertyAnswer("Load changed rows again", "take_changed_rows", "true"))
	}

	for _, number := range c.unknownTies {
		c.comparison.New.Set(number, false)
	}

	return nil
}
