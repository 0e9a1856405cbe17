package engine

import (
	"slices"

	"stevedore/internal/script"
)

// journal records how each stage that ran ended. With the plan, it alone decides what runs next.
type journal map[*stagePlan]outcome

type outcome struct {
	failed    bool
	recovered bool              // it failed, and one of its failure links recovers
	handler   bool              // it ran because of a failure
	restored  bool              // it ran in an earlier attempt
	branches  map[string]string // the branch that each node picked, by node id
}

// fired tells whether a link between stages delivered its rows or its go-ahead.
func (j journal) fired(e *edge) bool {
	result, ran := j[e.from.stage]
	switch {
	case !ran:
		return false
	case e.reports(), e.fromPort == script.Always:
		return true
	case e.fromPort == script.Failure:
		return result.failed
	case e.kind == HeldLink, e.fromPort == script.Success:
		return !result.failed
	}
	return !result.failed && result.branches[e.from.ID] == e.fromPort
}

// decide tells whether a stage runs, once all before it have settled, and whether it runs to handle a failure.
func (j journal) decide(stage *stagePlan) (runs, handler bool) {
	ordered, allowed := false, false
	for _, e := range stage.inbound() {
		fired, source := j.fired(e), j[e.from.stage]
		handler = handler || fired && (source.handler || source.failed && !source.recovered)
		if e.kind == OrderLink {
			ordered, allowed = true, allowed || fired
			continue
		}
		// An inlet with several links needs only one of them: the others may lie on a branch not taken.
		if !slices.ContainsFunc(e.to.rowsInto(e.toPort), j.brings) {
			return false, false
		}
	}
	return (allowed || !ordered) && (handler || !j.failing()), handler
}

// brings tells whether rows can come along a link.
func (j journal) brings(e *edge) bool { return e.kind == RowLink || j.fired(e) }

func (j journal) failing() bool {
	for _, result := range j {
		if result.failed && !result.recovered {
			return true
		}
	}
	return false
}
