package plan

import (
	"maps"
	"slices"

	"stevedore/internal/script"
)

// Conditions is what must have happened for a stage to run: how other stages ended, and which branches nodes picked.
type Conditions map[condition]string

type condition struct {
	nodePath string // of a stage's first node, or of the node that branches
	isBranch bool
}

// Conditions works them out for each stage. The paths of the script's nodes start with prefix,
// and inherited is what it takes for the script to be called at all.
func (p *Plan) Conditions(prefix string, inherited Conditions) map[*Stage]Conditions {
	all := map[*Stage]Conditions{}
	for _, stage := range p.Stages {
		// One link is enough among the order links, and among those into each inlet. So only what they all need counts.
		common := map[script.End]Conditions{}
		for _, link := range stage.Inbound() {
			group := script.End{}
			if link.Kind != OrderLink {
				group = script.End{Node: link.Receiver.ID, Port: link.ToPort}
			}
			needs := all[link.Sender.Stage].withLink(link, prefix)
			if others, seen := common[group]; seen {
				maps.DeleteFunc(needs, func(c condition, value string) bool { return others[c] != value })
			}
			common[group] = needs
		}

		all[stage] = inherited.clone()
		for group, needs := range common {
			if !isStreamedInto(p.byID[group.Node], group.Port) {
				maps.Copy(all[stage], needs)
			}
		}
	}

	return all
}

func isStreamedInto(node *Node, port string) bool {
	return node != nil && slices.ContainsFunc(node.RowsInto(port), func(link *Link) bool { return link.Kind == RowLink })
}

// clone never returns nil.
func (c Conditions) clone() Conditions {
	cloned := Conditions{}
	maps.Copy(cloned, c)
	return cloned
}

// withLink adds what it takes for a link to fire.
func (c Conditions) withLink(link *Link, prefix string) Conditions {
	if link.IsErrorsOrTotals() || link.FromPort == script.Always {
		return c.clone()
	}

	stage := link.Sender.Stage
	if link.FromPort == script.Failure {
		return c.WithEnding(prefix+stage.Name, script.Failure)
	}

	next := c.clone()
	if stage.hasFailureLink() { // otherwise nothing could contradict it, and a long chain would gather many
		next[condition{nodePath: prefix + stage.Name}] = script.Success
	}
	if link.Kind == OrderLink && link.FromPort != script.Success {
		next[condition{nodePath: prefix + link.Sender.ID, isBranch: true}] = link.FromPort
	}

	return next
}

func (s *Stage) hasFailureLink() bool {
	return slices.ContainsFunc(s.Nodes, func(node *Node) bool {
		return slices.ContainsFunc(node.Out, func(link *Link) bool { return link.FromPort == script.Failure })
	})
}

// WithEnding adds how a stage ended: script.Success or script.Failure.
func (c Conditions) WithEnding(stagePath, ending string) Conditions {
	next := c.clone()
	next[condition{nodePath: stagePath}] = ending
	return next
}

// Excludes tells whether no run can meet both.
func (c Conditions) Excludes(other Conditions) bool {
	for key, value := range c {
		if theirs, present := other[key]; present && theirs != value {
			return true
		}
	}
	return false
}

// HoldWithoutFailure tells whether every run in which nothing fails meets them.
func (c Conditions) HoldWithoutFailure() bool {
	for _, value := range c {
		if value != script.Success {
			return false
		}
	}
	return true
}

// NeedFailure tells whether only a run in which some stage has failed meets them.
func (c Conditions) NeedFailure() bool {
	return slices.Contains(slices.Collect(maps.Values(c)), script.Failure)
}

// Implies tells whether a run that meets them goes on to meet the others too, if nothing else fails.
func (c Conditions) Implies(other Conditions) bool {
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
