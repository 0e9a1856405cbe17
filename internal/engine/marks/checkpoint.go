package marks

import (
	"encoding/json"
	"fmt"
	"slices"

	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
)

// The links under which a checkpoint holds a scan's fingerprints.
func fingerprintsLink(sourceID string) string { return "fingerprints of " + sourceID }
func newRowsLink(sourceID string, cursor int) string {
	return fmt.Sprintf("taken %d of %s", cursor, sourceID)
}

// Save returns those of a stage's scans that later stages need, for its checkpoint, and stores their fingerprints.
func (s *Script) Save(stage *plan.Stage) (map[string]json.RawMessage, error) {
	isLater := func(target *targetMark) bool { return s.Plan.Node(target.Nodes[0]).Stage.Position > stage.Position }
	saved := map[string]json.RawMessage{}
	for id, r := range s.scans {
		from := s.Plan.Node(id)
		if !slices.ContainsFunc(r.Targets, isLater) || !slices.ContainsFunc(stage.Nodes, from.Reaches) {
			continue
		}

		encoded, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}

		saved[id] = encoded

		if from.Stage != stage {
			continue // a Limit here may have left lines, but the source's own stage has stored the fingerprints
		}
		if err := s.saveFingerprints(s.KeyPrefix+stage.Name, id, r); err != nil {
			return nil, err
		}
	}

	return saved, nil
}

func (s *Script) saveFingerprints(stageKey, sourceID string, r *scan) error {
	holdAs := func(link string) func([]byte) error {
		return func(chunk []byte) error { return s.Run.Project.HoldRows(stageKey, link, chunk) }
	}
	if err := r.Fingerprints.Chunks(holdAs(fingerprintsLink(sourceID))); err != nil {
		return err
	}
	for i, cursor := range r.Cursors {
		if err := cursor.NewRows.Chunks(holdAs(newRowsLink(sourceID, i))); err != nil {
			return err
		}
	}
	return nil
}

// Restore puts back the scans of a stage's checkpoint. The paths of the script's nodes start with nodePrefix.
func (s *Script) Restore(stage *plan.Stage, nodePrefix string, saved map[string]json.RawMessage) error {
	for id, encoded := range saved {
		r := &scan{}
		if err := json.Unmarshal(encoded, r); err != nil {
			return history.ErrDamagedMark(err)
		}

		for _, target := range r.Targets {
			if s.Plan.Node(id) == nil || s.Plan.Node(target.Nodes[0]) == nil {
				return history.ErrStageChanged(nodePrefix + id)
			}
		}

		if earlier := s.scans[id]; earlier != nil {
			earlier.Targets = r.Targets
			continue
		}

		s.setScan(id, r)
		if err := s.restoreFingerprints(s.KeyPrefix+stage.Name, id, r); err != nil {
			return err
		}
	}

	return nil
}

func (s *Script) restoreFingerprints(stageKey, sourceID string, r *scan) error {
	if err := s.Run.Project.HeldRows(stageKey, fingerprintsLink(sourceID), r.Fingerprints.Add); err != nil {
		return err
	}
	for i, cursor := range r.Cursors {
		if err := s.Run.Project.HeldRows(stageKey, newRowsLink(sourceID, i), cursor.NewRows.Add); err != nil {
			return err
		}
	}
	return nil
}
