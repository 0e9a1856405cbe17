package plan

import (
	"slices"

	"stevedore/internal/script"
)

// Outcome is how a stage ended.
type Outcome struct {
	Failed    bool
	Recovered bool // it failed, and one of its failure links recovers
	IsHandler bool // it ran because of a failure
	Restored  bool // it ran in an earlier attempt
	// StoppedEarly says that a target has given up, and left rows unattempted.
	StoppedEarly bool
	// HadNothing says that it was skipped since it had no file to read.
	HadNothing bool
	// DoneEarlier says that it was skipped since an earlier run has done its work for all the files that there are.
	DoneEarlier bool
	Branches    map[string]string // the branch that each node picked, by node id
}

func (o Outcome) isUnrecoveredFailure() bool { return o.Failed && !o.Recovered }

// Outcomes has the outcome of each stage that ran, by its name. With the plan, it alone decides what runs next.
type Outcomes map[string]Outcome

// Fired tells whether a link between stages delivered its rows or, as an order link, lets its receiver start.
func (o Outcomes) Fired(link *Link) bool {
	outcome, ran := o[link.Sender.Stage.Name]
	switch {
	case !ran, outcome.HadNothing:
		return false
	case link.IsFiles():
		return o.HasLoaded(link.Sender)
	case outcome.DoneEarlier:
		return link.FromPort == script.Success || link.FromPort == script.Always
	case link.IsErrorsOrTotals(), link.FromPort == script.Always:
		return true
	case link.FromPort == script.Failure:
		return outcome.Failed
	case link.Kind == HeldLink, link.FromPort == script.Success:
		return !outcome.Failed
	}
	return !outcome.Failed && outcome.Branches[link.Sender.ID] == link.FromPort
}

// Delivers tells whether rows can come along a link.
func (o Outcomes) Delivers(link *Link) bool { return link.Kind == RowLink || o.Fired(link) }

// Decide tells whether a stage runs, and whether it runs to handle a failure. Every earlier stage must have run or been skipped.
func (o Outcomes) Decide(stage *Stage) (runs, isHandler bool) {
	hasOrderLink, orderLinkFired := false, false
	for _, link := range stage.Inbound() {
		fired := o.Fired(link)
		sender := o[link.Sender.Stage.Name]
		if fired && (sender.IsHandler || sender.isUnrecoveredFailure()) {
			isHandler = true
		}

		if link.Kind == OrderLink {
			hasOrderLink = true
			orderLinkFired = orderLinkFired || fired
			continue
		}

		// An inlet with several links needs only one of them: the others may lie on a branch not taken.
		if !slices.ContainsFunc(link.Receiver.RowsInto(link.ToPort), o.Delivers) {
			return false, false
		}
	}

	if hasOrderLink && !orderLinkFired {
		return false, isHandler
	}

	// After a failure, only the stages that handle it start.
	return isHandler || !o.hasUnrecoveredFailure(), isHandler
}

func (o Outcomes) hasUnrecoveredFailure() bool {
	for _, outcome := range o {
		if outcome.isUnrecoveredFailure() {
			return true
		}
	}
	return false
}
