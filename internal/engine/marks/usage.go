package marks

import (
	"strings"

	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
)

// usage is how far the later steps of an earlier run got with the rows that it delivered.
type usage struct {
	allPassed bool // every stage that ran succeeded
	// These are the ids of the steps. One that has begun has committed a part of its work, or may have.
	done, begun, notDone []string
}

// isSettled is true of a run that succeeded, unless it left out every step that reads the rows.
func (u usage) isSettled() bool { return u.allPassed && (u.done != nil || u.notDone == nil) }

func (u usage) isUnused() bool   { return u.done == nil && u.begun == nil }
func (u usage) isComplete() bool { return u.done != nil && u.begun == nil && u.notDone == nil }

// String returns a remark for a message, with a space before it.
func (u usage) String() string {
	var parts []string
	add := func(label string, nodes []string) {
		if nodes != nil {
			parts = append(parts, label+": "+strings.Join(nodes, ", "))
		}
	}
	add("done", u.done)
	add("begun", u.begun)
	add("not done", u.notDone)
	if parts == nil {
		return ""
	}

	return " (" + strings.Join(parts, "; ") + ")"
}

// usageOf takes a run that the project no longer has to have used its rows.
func (r *Run) usageOf(delivery *watermark.Delivery) (u usage, err error) {
	status, err := r.Project.StatusOf(delivery.Run)
	if status == "" || err != nil {
		return usage{allPassed: true}, err
	}

	u.allPassed, err = r.passedWholly(delivery.Run, runreport.Status(status))
	if err != nil {
		return u, err
	}

	for _, consumer := range delivery.Consumers {
		if u.allPassed && !consumer.Reads {
			continue
		}
		stages, err := r.Project.StagesOf(delivery.Run, consumer.Stage, consumer.Calls)
		if err != nil {
			return u, err
		}
		if err := u.add(consumer, stages); err != nil {
			return u, err
		}
	}

	return u, nil
}

// add takes the records of a step's stage, and of the scripts that it called.
func (u *usage) add(consumer watermark.Consumer, stages []runrecord.Stage) error {
	var isDone, hasBegun bool
	for _, stage := range stages {
		checkpoint, err := history.DecodeCheckpoint(stage.Document)
		if err != nil {
			return err
		}
		if checkpoint.Failed {
			continue
		}
		isDone = isDone || stage.Key == consumer.Stage && !stage.IsOpen
		hasBegun = hasBegun || checkpoint.Wrote
	}

	switch {
	case isDone:
		u.done = append(u.done, consumer.Node)
	case hasBegun:
		u.begun = append(u.begun, consumer.Node)
	default:
		u.notDone = append(u.notDone, consumer.Node)
	}

	return nil
}

// passedWholly is false of a run that succeeded only because a link recovered from a failure.
func (r *Run) passedWholly(run int64, status runreport.Status) (bool, error) {
	if status != runreport.Succeeded && status != runreport.Incomplete {
		return false, nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if passed, known := r.whollyPassed[run]; known {
		return passed, nil
	}

	recovered, err := r.Project.HasFailedStage(run)
	if r.whollyPassed == nil {
		r.whollyPassed = map[int64]bool{}
	}

	r.whollyPassed[run] = !recovered
	return !recovered, err
}
