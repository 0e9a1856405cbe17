package engine

import (
	"slices"
	"strings"

	"stevedore/internal/incremental/watermark"
)

// use is how far the later steps of a run got with the rows that it delivered.
type use struct {
	ranWhole bool // every stage that ran ended well
	// These are the ids of the users. One that has begun has committed a part of its work, or may have.
	done, begun, notDone []string
}

// isSettled is true of a run that ended well, unless it left out every step that reads the rows.
func (u use) isSettled() bool { return u.ranWhole && (u.done != nil || u.notDone == nil) }

func (u use) isUnused() bool   { return u.done == nil && u.begun == nil }
func (u use) isComplete() bool { return u.done != nil && u.begun == nil && u.notDone == nil }

// String returns a remark for a message, with a space before it.
func (u use) String() string {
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

// useOf takes a run that the project no longer has to have used its rows.
func (f *markFinder) useOf(delivery *watermark.Delivery) (u use, err error) {
	status, err := f.store.StatusOf(delivery.Run)
	if status == "" || err != nil {
		return use{ranWhole: true}, err
	}
	u.ranWhole, err = f.ranWhole(delivery.Run, Status(status))
	if err != nil {
		return u, err
	}
	for _, user := range delivery.Users {
		if u.ranWhole && !user.Reads {
			continue
		}
		if err := f.addUser(&u, delivery.Run, user); err != nil {
			return u, err
		}
	}
	return u, nil
}

func (f *markFinder) addUser(u *use, run int64, user watermark.User) error {
	stages, err := f.store.StagesOf(run, user.Stage, user.Calls)
	if err != nil {
		return err
	}
	var isDone, hasBegun bool
	for _, stage := range stages {
		c, err := readCheckpoint(stage.Document, nil)
		if err != nil {
			return err
		}
		isDone = isDone || !c.Failed && stage.Key == user.Stage && !stage.IsOpen
		hasBegun = hasBegun || !c.Failed && c.Wrote
	}
	switch {
	case isDone:
		u.done = append(u.done, user.Node)
	case hasBegun:
		u.begun = append(u.begun, user.Node)
	default:
		u.notDone = append(u.notDone, user.Node)
	}
	return nil
}

func (f *markFinder) ranWhole(id int64, status Status) (bool, error) {
	run := f.execution.run
	if !slices.Contains([]Status{Succeeded, Incomplete}, status) {
		return false, nil
	}
	if isWhole, known := run.wholeRuns[id]; known {
		return isWhole, nil
	}
	recovered, err := f.store.HasFailedStage(id)
	run.wholeRuns[id] = !recovered
	return !recovered, err
}
