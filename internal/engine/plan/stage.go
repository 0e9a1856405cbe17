package plan

import (
	"errors"
	"fmt"
	"slices"

	"stevedore/internal/engine/runreport"
)

// Stage is the nodes that streaming links join.
type Stage struct {
	Position int     // in the Plan's Stages
	Name     string  // its first node's id
	Nodes    []*Node // each after those that feed it

	// alsoWaitsFor is set for a stage that archives files. followsArchive is set for that, and for all that links put after it.
	alsoWaitsFor   []*Stage
	followsArchive bool
}

// Inbound returns the links for which the stage waits.
func (s *Stage) Inbound() (links []*Link) {
	for _, node := range s.Nodes {
		for _, link := range node.In {
			if link.Kind != RowLink {
				links = append(links, link)
			}
		}
	}
	return links
}

func (s *Stage) predecessors() []*Stage { return append(s.senders(), s.alsoWaitsFor...) }

// cutIntoStages groups the nodes, and orders the groups.
func (p *Plan) cutIntoStages() error {
	var stages []*Stage
	for _, node := range p.Nodes {
		if node.Disabled {
			continue
		}
		if node.Stage == nil {
			stage := &Stage{}
			stage.spreadFrom(node)
			stages = append(stages, stage)
		}
		node.Stage.Nodes = append(node.Stage.Nodes, node)
	}

	for _, stage := range stages {
		if err := stage.sortNodes(); err != nil {
			return err
		}
	}

	orderArchives(stages)
	ordered, inCycle := topologicalSort(stages, (*Stage).predecessors)
	if len(inCycle) > 0 {
		return errLoop(inCycle[0].Nodes[0])
	}

	for i, stage := range ordered {
		stage.Position = i
		stage.Name = stage.Nodes[0].ID
	}

	p.Stages = ordered
	p.markSchemaOnly()
	return nil
}

// spreadFrom makes this the stage of a node, and of all that streaming links join it to.
func (s *Stage) spreadFrom(node *Node) {
	if node.Stage != nil {
		return
	}
	node.Stage = s
	for _, link := range slices.Concat(node.In, node.Out) {
		if link.Kind == RowLink {
			s.spreadFrom(link.Sender)
			s.spreadFrom(link.Receiver)
		}
	}
}

func (s *Stage) sortNodes() error {
	ordered, inCycle := topologicalSort(s.Nodes, streamingSenders)
	if len(inCycle) > 0 {
		return errLoop(inCycle[0])
	}

	s.Nodes = ordered

	for _, link := range s.Inbound() {
		if link.Sender.Stage == s {
			return fmt.Errorf("%s and %s stream rows in one stage, so one cannot wait for the other; hold a link between them",
				runreport.NodeName(link.Sender.ID), runreport.NodeName(link.Receiver.ID))
		}
	}

	return nil
}

func streamingSenders(node *Node) (senders []*Node) {
	for _, link := range node.In {
		if link.Kind == RowLink {
			senders = append(senders, link.Sender)
		}
	}
	return senders
}

func errLoop(at *Node) error {
	return errors.New("the links form a loop at or before " + runreport.NodeName(at.ID) + "; to repeat work, use Run script")
}

// markSchemaOnly finds the nodes whose rows lead only to inlets that take none.
func (p *Plan) markSchemaOnly() {
	for _, stage := range slices.Backward(p.Stages) {
		for _, node := range slices.Backward(stage.Nodes) {
			hasRowLink, needsRows := false, false
			for _, link := range node.Out {
				if link.Kind == RowLink || link.Kind == HeldLink {
					hasRowLink = true
					needsRows = needsRows || !link.SchemaOnly()
				}
			}
			node.SchemaOnly = !node.Writes() && hasRowLink && !needsRows
		}
	}
}

// topologicalSort repeatedly takes the first item whose predecessors have all been taken.
// The second result has the items on or after a cycle.
func topologicalSort[T comparable](items []T, predecessors func(T) []T) (ordered, inCycle []T) {
	waitingFor := make([]int, len(items))
	successors := map[T][]int{}
	var ready []int
	for i, item := range items {
		for _, before := range predecessors(item) {
			waitingFor[i]++
			successors[before] = append(successors[before], i)
		}
		if waitingFor[i] == 0 {
			ready = append(ready, i)
		}
	}

	for len(ready) > 0 {
		item := items[ready[0]]
		ready = ready[1:]
		ordered = append(ordered, item)
		for _, i := range successors[item] {
			waitingFor[i]--
			if waitingFor[i] == 0 {
				at, _ := slices.BinarySearch(ready, i)
				ready = slices.Insert(ready, at, i)
			}
		}
	}

	for i, item := range items {
		if waitingFor[i] > 0 {
			inCycle = append(inCycle, item)
		}
	}

	return ordered, inCycle
}
