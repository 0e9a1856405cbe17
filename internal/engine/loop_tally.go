package engine

import (
	"errors"
	"fmt"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/rehearse"
	"stevedore/internal/engine/runreport"
)

// loopTally is how a loop's calls have ended so far. Its size does not grow with them.
type loopTally struct {
	ended, succeeded, failed int64
	failedItems              []string // the first few
	// cause is the error of the first call that failed, unless a later one has left a commit in doubt.
	cause error
	// stop ends the loop whatever its settings, as a cancel or a question for a person does.
	stop error
}

func (t *loopTally) add(call keyedCall, err error) {
	t.ended++
	if err == nil {
		t.succeeded++
		return
	}

	if errcode.NestingTooDeep.Is(err) { // naming the row at each level would bury the message
		t.stopFor(err)
		return
	}
	if call.Row != nil {
		err = builtinapi.ErrorForRow(*call.Row, err)
	} else if call.isUnlisted {
		err = fmt.Errorf("for %s, which an earlier attempt began: %w", call.Item, err)
	}

	status := runreport.StatusAfter(err)
	if status == runreport.Cancelled || status == runreport.Waiting || errors.Is(err, rehearse.ErrCannotGoOn) {
		t.stopFor(err)
		return
	}

	const mostNamed = 10
	t.failed++
	if len(t.failedItems) < mostNamed {
		t.failedItems = append(t.failedItems, call.Item)
	}
	if t.cause == nil || status != runreport.Failed {
		t.cause = err
	}
}

func (t *loopTally) stopFor(err error) {
	if t.stop == nil {
		t.stop = err
	}
}

// err returns the error of the whole loop.
func (t *loopTally) err(keptGoing bool) error {
	isInDoubt := t.cause != nil && runreport.StatusAfter(t.cause) != runreport.Failed
	switch {
	case t.stop != nil && !isInDoubt:
		return t.stop
	case t.failed == 0, t.ended == 1, t.failed == 1 && !keptGoing:
		return t.cause
	}

	items := strings.Join(t.failedItems, ", ")
	if t.failed > int64(len(t.failedItems)) {
		items += ", and more"
	}
	return fmt.Errorf("%d of %d calls failed (%s); %w", t.failed, t.ended, items, t.cause)
}
