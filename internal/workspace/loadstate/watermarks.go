package loadstate

import (
	"encoding/json"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/marks"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/spool"
	"stevedore/projectstore"
)

// Watermark is how far one Read table has got with one target.
type Watermark struct {
	Script      string  `json:"script"`
	Environment string  `json:"environment"`
	Node        string  `json:"node"`
	Table       string  `json:"table"`
	Column      string  `json:"column"`
	Value       *string `json:"value"`
	Target      string  `json:"target"` // empty until a run has carried over a mark of project format 1
	// InDoubt is the run that was cut off while it moved the mark, or 0.
	InDoubt int64 `json:"in_doubt,omitempty"`

	feed       watermark.Feed
	inDoubtID  int64  // of the version that such a run left
	format1Key string // set if the mark is stored as a script's state, as project format 1 did
}

func describeMark(feed watermark.Feed) Watermark {
	target := feed.Target.Name
	if feed.Target.Address != "" {
		target += " in " + feed.Target.Address
	}

	return Watermark{
		Script:      feed.Script,
		Environment: feed.Environment,
		Node:        feed.Node,
		Table:       feed.Table,
		Column:      feed.Column,
		Value:       feed.Value,
		Target:      target,
		feed:        feed,
	}
}

// Watermarks returns the project's watermarks.
func (m Manager) Watermarks() ([]Watermark, error) {
	versions, err := m.project.Marks.All()
	if err != nil {
		return nil, err
	}

	found := []Watermark{}
	for _, version := range versions {
		feed, err := marks.DecodeFeed(version)
		if err != nil {
			return nil, err
		}

		if version.Commit == nil {
			found = append(found, describeMark(feed))
			continue
		}

		// A version in doubt is shown on the mark that it would replace, or on an empty one if it is the first.
		at := slices.IndexFunc(found, func(mark Watermark) bool { return mark.feed.ID == version.Replaces })
		if at < 0 {
			feed.ID = 0
			feed.Value = nil
			at = len(found)
			found = append(found, describeMark(feed))
		}

		found[at].InDoubt = version.Run
		found[at].inDoubtID = version.ID
	}

	older, err := m.format1Marks()
	if err != nil {
		return nil, err
	}

	return append(found, older...), nil
}

func (m Manager) format1Marks() (marks []Watermark, err error) {
	states, err := m.project.States.Under(watermark.Format1Prefix)
	if err != nil {
		return nil, err
	}

	for _, state := range states {
		feed := watermark.Feed{Script: state.Script, Environment: state.Environment}
		if err := json.Unmarshal(state.Value, &feed.Mark); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a watermark in the project is damaged: %w", err)
		}
		mark := describeMark(feed)
		mark.format1Key = state.Key
		marks = append(marks, mark)
	}

	return marks, nil
}

// SetWatermark has the next run read from a value on, or every row if that is empty.
func (m Manager) SetWatermark(mark Watermark, from string) error {
	if mark.format1Key != "" {
		return m.setFormat1Mark(mark, from)
	}

	feed := mark.feed
	if types := feed.Progress.Types; from != "" && len(types) > 0 {
		if _, err := watermark.ParseValue(from, types[0]); err != nil {
			return errcode.InvalidValue.Errorf("%q cannot be a mark of %s, since it %w", from, feed.Column, err)
		}
	}

	if err := m.project.Marks.Delete(mark.inDoubtID); err != nil {
		return err
	}
	if from == "" {
		return m.project.Marks.Delete(feed.ID)
	}

	var fingerprints spool.Records
	defer fingerprints.Close()
	stored := watermark.SplitFingerprints(m.project.Marks.Fingerprints(feed.ID), false)
	if err := watermark.AddWithNoValue(&fingerprints, stored); err != nil {
		return err
	}

	feed.Mark = feed.From(from)
	feed.WasFilled = false
	feed.WasMissing = false
	feed.TableID = ""
	feed.Delivery = nil
	document, _ := json.Marshal(feed) // it was read as JSON
	_, err := m.project.Marks.Add(runrecord.Mark{
		Script:      mark.Script,
		Environment: mark.Environment,
		Target:      watermark.TargetKey(feed.Target.Name),
		Document:    document,
		Replaces:    feed.ID,
	}, fingerprints.Chunks)
	return err
}

func (m Manager) setFormat1Mark(mark Watermark, from string) error {
	state := projectstore.State{Script: mark.Script, Environment: mark.Environment, Key: mark.format1Key}
	if from != "" {
		state.Value, _ = json.Marshal(mark.feed.From(from)) // it holds only strings
	}
	return m.project.States.Set(state)
}
