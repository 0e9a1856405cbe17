package engine

import (
	"maps"
	"slices"

	"stevedore/internal/script"
)

// conditions is what must have happened for a stage to run: how other stages ended, and which branches nodes picked.
type conditions map[condition]string

type condition struct {
	place    string // of a stage's first node, or of the node that branches
	isBranch bool
}

// conditionsOf works them out for each stage of a script, whose nodes' places start with prefix.
func conditionsOf(p *plan, prefix string, inherited conditions) map[*stagePlan]conditions {
	all := map[*stagePlan]conditions{}
	for _, stage := range p.stages {
		// One link is enough among the order links, and among those into each inlet.
		alternatives := map[script.End]conditions{}
		for _, e := range stage.inbound() {
			group := script.End{}
			if e.kind != OrderLink {
				group = script.End{Node: e.to.ID, Port: e.toPort}
			}
			needs := all[e.from.stage].along(e, prefix)
			if others, seen := alternatives[group]; seen {
				maps.DeleteFunc(needs, func(c condition, value string) bool { return others[c] != value })
			}
			alternatives[group] = needs
		}

		all[stage] = inherited.clone()
		for group, needs := range alternatives {
			if !isStreamedInto(p.byID[group.Node], group.Port) {
				maps.Copy(all[stage], needs)
			}
		}
	}
	return all
}

func isStreamedInto(v *vertex, port string) bool {
	return v != nil && slices.ContainsFunc(v.rowsInto(port), func(e *edge) bool { return e.kind == RowLink })
}

func (c conditions) clone() conditions {
	cloned := conditions{}
	maps.Copy(cloned, c)
	return cloned
}

// along adds what it takes for a link to fire.
func (c conditions) along(e *edge, prefix string) conditions {
	if e.reports() || e.fromPort == script.Always {
		return c.clone()
	}
	if e.fromPort == script.Failure {
		return c.with(prefix+e.from.stage.name, script.Failure)
	}
	next := c.clone()
	if e.from.stage.hasFailureLink() { // otherwise nothing could contradict it, and a long chain would gather many
		next[condition{place: prefix + e.from.stage.name}] = script.Success
	}
	if e.kind == OrderLink && e.fromPort != script.Success {
		next[condition{place: prefix + e.from.ID, isBranch: true}] = e.fromPort
	}
	return next
}

func (s *stagePlan) hasFailureLink() bool {
	return slices.ContainsFunc(s.vertices, func(v *vertex) bool {
		return slices.ContainsFunc(v.out, func(e *edge) bool { return e.fromPort == script.Failure })
	})
}

// with adds how a stage ended.
func (c conditions) with(stage, ending string) conditions {
	next := c.clone()
	next[condition{place: stage}] = ending
	return next
}

// excludes tells whether no run can meet both.
func (c conditions) excludes(other conditions) bool {
	for key, value := range c {
		if theirs, present := other[key]; present && theirs != value {
			return true
		}
	}
	return false
}

// isOrdinary tells whether they hold in every run in which nothing fails.
func (c conditions) isOrdinary() bool {
	for _, value := range c {
		if value != script.Success {
			return false
		}
	}
	return true
}

// implies tells whether a run that meets them goes on to meet the others too, if nothing else fails.
func (c conditions) implies(other conditions) bool {
	for key, value := range other {
		if value != script.Success && c[key] != value {
			return false
		}
	}
	for key, value := range c {
		if value == script.Failure && other[key] != value { // after a failure, only its handlers start
			return false
		}
	}
	return true
}
