package marks

import (
	"encoding/json"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/history"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
)

// DecodeFeed reads a stored mark.
func DecodeFeed(mark runrecord.Mark) (watermark.Feed, error) {
	feed := watermark.Feed{ID: mark.ID, Script: mark.Script, Environment: mark.Environment}
	if err := json.Unmarshal(mark.Document, &feed); err != nil {
		return feed, history.ErrDamagedMark(err)
	}
	return feed, nil
}

func encodeFeed(feed watermark.Feed) []byte {
	encoded, _ := json.Marshal(feed) // it holds only plain values
	return encoded
}

// record returns the mark as the project stores it. pending is nil if its rows are committed already.
func (t *targetMark) record(pending *history.PendingMark) runrecord.Mark {
	mark := runrecord.Mark{Target: watermark.TargetKey(t.Feed.Target.Name), Document: encodeFeed(t.Feed), Replaces: t.Replaces}
	if pending != nil {
		mark.Commit, _ = json.Marshal(pending) // it holds only plain values
	}
	return mark
}

// marksOf returns the stored marks of all targets of one name.
func (r *Run) marksOf(targetName string) ([]runrecord.Mark, error) {
	return r.Project.Marks(watermark.TargetKey(targetName))
}

func hasMark(stored []runrecord.Mark, id int64) bool {
	return slices.ContainsFunc(stored, func(mark runrecord.Mark) bool { return mark.ID == id })
}

// deleteMarks deletes those of a table's marks that a function picks. That is also given the run that stored each.
func (r *Run) deleteMarks(table watermark.Dataset, picks func(feed watermark.Feed, run int64) (bool, error)) error {
	stored, err := r.marksOf(table.Name)
	if err != nil {
		return err
	}

	for _, mark := range stored {
		feed, err := DecodeFeed(mark)
		if err != nil {
			return err
		}
		if !feed.Target.Is(table) {
			continue
		}

		picked, err := picks(feed, mark.Run)
		if picked {
			err = r.Project.DeleteMark(feed.ID)
		}
		if err != nil {
			return err
		}
	}

	return nil
}

// deleteOutdatedMarks deletes the other marks of a table that was missing, once it is being filled from the start.
// It also fails if another run has made this one's first mark meanwhile, by another address.
func (r *Run) deleteOutdatedMarks(own *targetMark) error {
	if own.Base != 0 {
		return nil
	}

	return r.deleteMarks(own.Feed.Target, func(feed watermark.Feed, run int64) (bool, error) {
		if feed.ID == own.Replaces || feed.ID == own.openMark {
			return false, nil
		}
		isOfEarlierTable := feed.TableID != "" && own.Replaces != 0 && feed.TableID != own.Feed.TableID
		if feed.WasMissing || isOfEarlierTable {
			return true, nil
		}
		if feed.ID > own.Newest && run != r.ID && own.isSameFeed(feed, watermark.NewMark) {
			return false, errcode.Busy.Errorf("run %d has loaded the same rows meanwhile; run again", run)
		}
		return false, nil
	})
}

// CreatedTable has every source start from its first row for a table that the run has just created.
func (s *Script) CreatedTable(table watermark.Dataset, name connectors.TableName) error {
	if !s.Run.movesMarks() {
		return nil
	}
	for id, r := range s.scans {
		for _, target := range r.Targets {
			if target.Base != 0 && !target.Feed.OnlyNewRows && target.Feed.Target.Is(table) {
				return invalid("%s was dropped after %s had chosen only its new rows, so the older ones would be lost; "+
					"turn on only_new_rows if that is intended", name, id)
			}
		}
	}
	return s.Run.deleteMarks(table, func(feed watermark.Feed, _ int64) (bool, error) { return !feed.OnlyNewRows, nil })
}
