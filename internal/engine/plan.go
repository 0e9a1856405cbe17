package engine

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"stevedore/components"
	"stevedore/internal/script"
)

// plan is a script as a graph, cut into stages.
type plan struct {
	script   *script.Script
	vertices []*vertex // in the saved order
	byID     map[string]*vertex
	// stages are in the order in which they settle. That order never depends on how a stage ends.
	stages   []*stagePlan
	problems []Problem
	// usesToday tells whether any node could depend on the date.
	usesToday func() bool
}

// vertex is a node in the graph. Its edges leave out links to and from disabled nodes.
type vertex struct {
	*script.Node
	spec     *components.Spec // nil if the type is unknown
	in, out  []*edge
	disabled bool
	idle     bool // it is there only for its columns, so it is prepared and never run
	stage    *stagePlan
	// injectedLater is for validation: the properties that a caller sets to values that only the run can know.
	injectedLater []string

	// The rest is for a replay.
	replays    []RejectGroup
	feeds      *vertex // whose rejects this one sends
	supporting bool    // it gives a reference, whose rows and rejects were counted in the first run
}

type stagePlan struct {
	position int
	name     string    // its first node's id
	vertices []*vertex // each after those that feed it
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

// newPlan builds as much of the graph as is sound, and lists the rest as problems.
func newPlan(registry *components.Registry, s *script.Script) *plan {
	p := &plan{script: s, byID: map[string]*vertex{}}
	p.usesToday = sync.OnceValue(func() bool {
		text := s.JSON()
		return bytes.Contains(text, []byte("today")) || bytes.Contains(text, []byte("bizdate"))
	})
	for i := range s.Nodes {
		node := &s.Nodes[i]
		switch {
		case !identifier.MatchString(node.ID):
			p.complain(node.ID, "the id %q must be letters, digits, _ and -, and start with a letter", node.ID)
		case p.byID[node.ID] != nil:
			p.complain(node.ID, "two nodes have this id")
		default:
			v := &vertex{Node: node, spec: registry.Spec(node.Type)}
			p.vertices, p.byID[node.ID] = append(p.vertices, v), v
		}
	}
	for _, link := range s.Links {
		if err := p.addLink(link); err != nil {
			p.complain(link.Target().Node, "the link from %s to %s cannot work: %v", link.From, link.To, err)
		}
	}
	p.dropDisabled()
	if err := p.cutIntoStages(); err != nil {
		p.complain("", "%v", err)
	}
	return p
}

func (p *plan) complain(node, format string, args ...any) {
	p.problems = append(p.problems, newProblem(node, fmt.Errorf(format, args...)))
}

func (p *plan) dropDisabled() {
	var disable func(*vertex)
	disable = func(v *vertex) {
		if !v.disabled {
			v.disabled = true
			for _, e := range v.out {
				disable(e.to)
			}
		}
	}
	for _, v := range p.vertices {
		if v.Execution == script.Disabled {
			disable(v)
		}
	}
	for _, v := range p.vertices {
		v.out = slices.DeleteFunc(v.out, func(e *edge) bool { return e.to.disabled })
	}
}

// cutIntoStages groups the nodes that streaming links join, and orders the groups.
func (p *plan) cutIntoStages() error {
	var stages []*stagePlan
	for _, v := range p.vertices {
		if !v.disabled && v.stage == nil {
			stages = append(stages, &stagePlan{})
			v.join(stages[len(stages)-1])
		}
		if !v.disabled {
			v.stage.vertices = append(v.stage.vertices, v)
		}
	}
	for _, stage := range stages {
		var stuck []*vertex
		stage.vertices, stuck = inOrder(stage.vertices, (*vertex).feeders)
		if len(stuck) > 0 {
			return errLoop(stuck[0])
		}
		for _, e := range stage.inbound() {
			if e.from.stage == stage {
				return fmt.Errorf("%s and %s stream rows in one stage, so one cannot wait for the other; hold a link between them", e.from.ID, e.to.ID)
			}
		}
	}
	ordered, stuck := inOrder(stages, func(stage *stagePlan) (before []*stagePlan) {
		for _, e := range stage.inbound() {
			before = append(before, e.from.stage)
		}
		return before
	})
	if len(stuck) > 0 {
		return errLoop(stuck[0].vertices[0])
	}
	for i, stage := range ordered {
		stage.position, stage.name = i, stage.vertices[0].ID
	}
	p.stages = ordered
	p.markIdle()
	return nil
}

func (p *plan) markIdle() {
	for _, stage := range slices.Backward(p.stages) {
		for _, v := range slices.Backward(stage.vertices) {
			rows := slices.DeleteFunc(slices.Clone(v.out), func(e *edge) bool { return e.kind == OrderLink || e.kind == ErrorLink })
			v.idle = !v.writes() && len(rows) > 0 && !slices.ContainsFunc(rows, func(e *edge) bool { return !e.idle() })
		}
	}
}

func errLoop(at *vertex) error {
	return errors.New("the links form a loop at or before " + at.ID + "; to repeat work, use Run script")
}

func (v *vertex) join(stage *stagePlan) {
	if v.stage != nil {
		return
	}
	v.stage = stage
	for _, e := range slices.Concat(v.in, v.out) {
		if e.kind == RowLink {
			e.from.join(stage)
			e.to.join(stage)
		}
	}
}

func (v *vertex) feeders() (feeders []*vertex) {
	for _, e := range v.in {
		if e.kind == RowLink {
			feeders = append(feeders, e.from)
		}
	}
	return feeders
}

// inbound returns the links for which the stage waits.
func (s *stagePlan) inbound() (edges []*edge) {
	for _, v := range s.vertices {
		for _, e := range v.in {
			if e.kind != RowLink {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// inOrder repeatedly takes the first item whose predecessors have all been taken. Items on or after a cycle are stuck.
func inOrder[T comparable](items []T, predecessors func(T) []T) (ordered, stuck []T) {
	waitingFor, unblocks := make([]int, len(items)), map[T][]int{}
	var ready []int
	for i, item := range items {
		for _, before := range predecessors(item) {
			waitingFor[i]++
			unblocks[before] = append(unblocks[before], i)
		}
		if waitingFor[i] == 0 {
			ready = append(ready, i)
		}
	}
	for len(ready) > 0 {
		item := items[ready[0]]
		ordered, ready = append(ordered, item), ready[1:]
		for _, i := range unblocks[item] {
			waitingFor[i]--
			if waitingFor[i] == 0 {
				at, _ := slices.BinarySearch(ready, i)
				ready = slices.Insert(ready, at, i)
			}
		}
	}
	for i, item := range items {
		if waitingFor[i] > 0 {
			stuck = append(stuck, item)
		}
	}
	return ordered, stuck
}
