package marks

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

// doubts stops a run that cannot tell which rows a target has.
type doubts struct{ *source }

var readOnlyNewRows = errcode.PropertyAnswer("Read only new rows", "on_change", watermark.SameMark)

// unlessTableIsNew drops the mark of a table that someone has created again. One that was only emptied keeps it.
func (d doubts) unlessTableIsNew(ctx context.Context, old *watermark.Feed, to destination) (*watermark.Feed, error) {
	if !to.keepsRows() {
		return old, nil
	}

	table := to.write.Found
	keepsMark := d.request.OnChange == watermark.SameMark
	isAnotherTable := old.TableID != "" && old.TableID != table.ID
	isNew := old.WasMissing || isAnotherTable
	mayBeNew := old.WasFilled && old.SchemaVersion != table.SchemaVersion && !keepsMark
	if !isNew && !mayBeNew {
		return old, nil
	}

	hasRows, err := d.hasRows(ctx, to)
	switch {
	case err != nil:
		return nil, err
	case hasRows && isAnotherTable && !keepsMark:
		err = errcode.MarkInDoubt.Errorf("%s has been created again, and filled by something else. If it has all the rows that it had, "+
			"set on_change to same_mark; if it is an older copy, use `stevedore watermarks reset --to`", to.Name)
	case hasRows:
		return old, nil
	case isNew:
		d.Log(slog.LevelInfo, to.Name+" has been created again, so it starts from the first row")
		return nil, nil
	default:
		err = errcode.MarkInDoubt.Errorf("%s has lost its rows, and may have been created again. To fill it from the first row, use "+
			"`stevedore watermarks reset`; if it is emptied on purpose, turn on its only_new_rows, or set on_change to same_mark", to.Name)
	}

	return nil, errcode.WithAnswers(err, readOnlyNewRows)
}

// settleSimilar decides about a mark that may be this feed's. Starting again is harmless where it can double nothing.
func (d doubts) settleSimilar(ctx context.Context, match watermark.Match, to destination) (*watermark.Feed, error) {
	canGoOn := match.Similar.Column == d.request.Column && !match.IsSplit
	if canGoOn && d.request.OnChange == watermark.SameMark {
		return match.Similar, nil
	}

	if to.keepsRows() && !match.IsFiltered {
		hasRows, err := d.hasRows(ctx, to)
		if err != nil || !hasRows || to.write.Key != nil {
			return nil, err
		}
	}

	if match.IsSplit {
		return nil, errcode.MarkInDoubt.Errorf("%s has had some of these rows: %s. "+
			"Put the condition back, or empty the table so that it is filled from the first row", to.Name, match.Difference)
	}

	advice := "Set on_change to new_mark to read from the first row"
	answers := []errcode.Answer{errcode.PropertyAnswer("Start from the first row", "on_change", watermark.NewMark)}
	if canGoOn {
		advice += ", or to same_mark to go on from that mark"
		answers = append(answers, errcode.PropertyAnswer("Go on from that mark", "on_change", watermark.SameMark))
	}

	err := errcode.MarkInDoubt.Errorf("%s may have had some of these rows: %s. %s", to.Name, match.Difference, advice)
	return nil, errcode.WithAnswers(err, answers...)
}

// findRenamedTarget looks for the node's mark of a table or a SQLite file that is gone, since this one may be it under a new name.
func (d doubts) findRenamedTarget(ctx context.Context, own watermark.Feed, to destination) (none watermark.Match, err error) {
	if to.write == nil || to.keepsRows() && to.write.Key != nil {
		return none, nil
	}

	if to.keepsRows() {
		if hasRows, err := d.hasRows(ctx, to); !hasRows || err != nil {
			return none, err
		}
	}

	stored, err := d.run.Project.MarksOfScript()
	for _, mark := range slices.Backward(stored) {
		old, err := DecodeFeed(mark)
		if err != nil {
			return none, err
		}

		isOfSameKind := old.WasFilled && !old.OnlyNewRows
		if own.OnlyNewRows { // the rows that it passed on are elsewhere, and would be doubled there
			isOfSameKind = old.OnlyNewRows && old.Target.Location.Is(to.Location)
		}
		if mark.Commit != nil || !isOfSameKind || !own.HasNodeOf(old) || !own.HasRowsOf(old) || old.Target.Is(own.Target) {
			continue
		}

		if isGone, err := d.isGone(ctx, old.Target, to); isGone || err != nil {
			doubt := fmt.Sprintf("its mark is of %s in %s, which is gone", old.Target.Name, old.Target.Address)
			return watermark.Match{Similar: &old, Difference: doubt}, err
		}
	}

	return none, err
}

// isGone looks only in the present target's database, and for files.
func (d doubts) isGone(ctx context.Context, table watermark.Dataset, to destination) (isGone bool, err error) {
	if !table.Location.Is(to.Location) {
		_, path, _ := strings.Cut(table.Address, ":")
		return !strings.HasPrefix(path, "//") && d.run.Host.IsMissingFile(path), nil
	}
	err = d.UseSession(ctx, to.write.Connection, func(session connectors.Session) error {
		found, err := session.Describe(ctx, connectors.TableName{Schema: table.Schema, Name: table.Name})
		isGone = found == nil
		return err
	})
	return isGone, err
}
