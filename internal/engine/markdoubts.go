package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/watermark"
)

// This file stops a run that cannot tell which rows a target has.

var readOnlyNewRows = errcode.Setting("Read only new rows", "on_change", watermark.SameMark)

// unlessTargetIsNew drops the mark of a table that someone has created again. One that was only emptied keeps it.
func (f *markFinder) unlessTargetIsNew(ctx context.Context, old *watermark.Feed, to destination) (*watermark.Feed, error) {
	if !to.keepsRows() {
		return old, nil
	}
	table := to.write.Found
	isNew := old.WasMissing || old.TableID != "" && old.TableID != table.ID
	mayBeNew := old.WasFilled && old.SchemaVersion != table.SchemaVersion && f.request.OnChange != watermark.SameMark
	if !isNew && !mayBeNew {
		return old, nil
	}
	hasRows, err := f.hasRows(ctx, to)
	if err != nil {
		return nil, err
	}
	isAnother := old.TableID != "" && old.TableID != table.ID
	if hasRows && isAnother && f.request.OnChange != watermark.SameMark {
		return nil, errcode.WithAnswers(errcode.MarkInDoubt.Errorf("%s has been created again, and filled by something else. "+
			"If it has all the rows that it had, set on_change to same_mark; if it is an older copy, use `stevedore watermarks reset --to`", to.Name), readOnlyNewRows)
	}
	if hasRows {
		return old, nil
	}
	if isNew {
		f.Log(slog.LevelInfo, to.Name+" has been created again, so it starts from the first row")
		return nil, nil
	}
	return nil, errcode.WithAnswers(errcode.MarkInDoubt.Errorf(
		"%s has lost its rows, and may have been created again. To fill it from the first row, use `stevedore watermarks reset`; if it is emptied on purpose, turn on its only_new_rows, or set on_change to same_mark", to.Name), readOnlyNewRows)
}

// hasRows says yes where it may not look.
func (f *markFinder) hasRows(ctx context.Context, to destination) (hasRows bool, err error) {
	err = f.UseSession(ctx, to.write.Connection, func(session connectors.Session) error {
		dialect := session.Dialect()
		query := "SELECT 1 AS n FROM " + dialect.QuoteTable(to.write.Found.Name) + " " + dialect.LimitClause("1")
		result, err := session.Exec(ctx, query)
		hasRows = result.Rows > 0
		return err
	})
	if errcode.PermissionDenied.Is(err) {
		return true, nil
	}
	return hasRows, err
}

// settleDoubt decides about a mark that may be this feed's. Starting again is harmless where it can double nothing.
func (f *markFinder) settleDoubt(ctx context.Context, choice watermark.Choice, to destination) (*watermark.Feed, error) {
	canGoOn := choice.Alike.Column == f.request.Column && !choice.IsSplit
	if canGoOn && f.request.OnChange == watermark.SameMark {
		return choice.Alike, nil
	}
	if to.keepsRows() && !choice.IsFiltered {
		hasRows, err := f.hasRows(ctx, to)
		if err != nil || !hasRows || to.write.Key != nil {
			return nil, err
		}
	}
	if choice.IsSplit {
		return nil, errcode.MarkInDoubt.Errorf("%s has had some of these rows: %s. Put the condition back, or empty the table so that it is filled from the first row", to.Name, choice.Doubt)
	}
	text := "Set on_change to new_mark to read from the first row"
	answers := []errcode.Answer{errcode.Setting("Start from the first row", "on_change", watermark.NewMark)}
	if canGoOn {
		text += ", or to same_mark to go on from that mark"
		answers = append(answers, errcode.Setting("Go on from that mark", "on_change", watermark.SameMark))
	}
	return nil, errcode.WithAnswers(errcode.MarkInDoubt.Errorf("%s may have had some of these rows: %s. %s", to.Name, choice.Doubt, text), answers...)
}

// findMovedTarget looks for the node's mark of a table or a SQLite file that is gone, since this one may be it under a new name.
func (f *markFinder) findMovedTarget(ctx context.Context, own watermark.Feed, to destination) (choice watermark.Choice, err error) {
	if to.write == nil || to.keepsRows() && to.write.Key != nil {
		return choice, nil
	}
	if to.keepsRows() {
		if hasRows, err := f.hasRows(ctx, to); !hasRows || err != nil {
			return choice, err
		}
	}
	marks, err := f.store.MarksOfScript()
	for _, mark := range slices.Backward(marks) {
		old, err := DecodeFeed(mark)
		if err != nil {
			return choice, err
		}
		isOfSameKind := old.WasFilled && !old.OnlyNewRows
		if own.OnlyNewRows { // the rows that it handed on are elsewhere, and would be doubled there
			isOfSameKind = old.OnlyNewRows && old.Target.Location.Is(to.Location)
		}
		if mark.Commit != nil || !isOfSameKind || !own.HasNodeOf(old) || !own.HasRowsOf(old) || old.Target.Is(own.Target) {
			continue
		}
		if isGone, err := f.isGone(ctx, old.Target, to); isGone || err != nil {
			return watermark.Choice{Alike: &old, Doubt: fmt.Sprintf("its mark is of %s in %s, which is gone", old.Target.Name, old.Target.Address)}, err
		}
	}
	return choice, err
}

// isGone looks only in the present target's database, and for files.
func (f *markFinder) isGone(ctx context.Context, table watermark.End, to destination) (isGone bool, err error) {
	if !table.Location.Is(to.Location) {
		_, path, _ := strings.Cut(table.Address, ":")
		return !strings.HasPrefix(path, "//") && f.execution.run.engine.Host.IsMissingFile(path), nil
	}
	err = f.UseSession(ctx, to.write.Connection, func(session connectors.Session) error {
		found, err := session.Describe(ctx, connectors.TableName{Schema: table.Schema, Name: table.Name})
		isGone = found == nil
		return err
	})
	return isGone, err
}

// checkDatedTable stops a feed whose every night would fill another table from the first row.
func (f *markFinder) checkDatedTable(to destination) error {
	if !to.keepsRows() || !to.isDated || dateInName.MatchString(f.request.Table.Name) || f.request.OnChange == watermark.NewMark {
		return nil
	}
	return errcode.WithAnswers(errcode.MarkInDoubt.Errorf(
		"each date gives another table, as %s, and each would get every row. Turn on the target's only_new_rows, or set on_change to new_mark if that is intended", to.Name),
		errcode.Setting("Give each table every row", "on_change", watermark.NewMark))
}

// checkDisabledWriters refuses a target that shares its mark with a disabled node, if the two would get different rows.
func (f *markFinder) checkDisabledWriters(target *vertex, to destination) error {
	if to.write == nil || !slices.ContainsFunc(f.pathTo(target), (*vertex).holdsRowsBack) {
		return nil
	}
	for _, v := range f.execution.plan.vertices {
		if !v.disabled || !v.writes() || !v.wouldGetRowsOf(f.vertex) || v.hasSendersOf(target) {
			continue
		}
		write := f.foreseenWrite(v)
		if write != nil && write.Connection == to.write.Connection && strings.EqualFold(write.Table.String(), to.write.Table.String()) {
			return invalid("%s is disabled, and shares the mark of %s with %s, so its rows would be lost; enable both, disable both, or unlink it", v.ID, write.Table, target.ID)
		}
	}
	return nil
}

// wouldGetRowsOf also follows the links of disabled nodes.
func (v *vertex) wouldGetRowsOf(source *vertex) bool {
	reached := []*vertex{v}
	for i := 0; i < len(reached); i++ {
		for _, e := range reached[i].in {
			if e.kind != OrderLink && !e.reports() && !slices.Contains(reached, e.from) {
				reached = append(reached, e.from)
			}
		}
	}
	return slices.Contains(reached, source)
}

func (v *vertex) hasSendersOf(other *vertex) bool {
	return !slices.ContainsFunc(v.in, func(e *edge) bool {
		return e.kind != OrderLink && !slices.ContainsFunc(other.in, func(o *edge) bool { return o.from == e.from && o.fromPort == e.fromPort })
	})
}
