package plan

import (
	"slices"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// This file keeps a file from being archived before its rows are where they belong.

// RemovesFiles tells an action such as Move files.
func (n *Node) RemovesFiles() bool {
	if !n.Is(components.Action) || n.Disabled {
		return false
	}
	_, isRemover := n.Spec.New().(builtinapi.FileRemover)
	return isRemover
}

// archives tells a stage that takes a files link, or that removes files after some have been read.
func (s *Stage) archives() bool {
	if slices.ContainsFunc(s.Inbound(), (*Link).IsFiles) {
		return true
	}
	return slices.ContainsFunc(s.Nodes, (*Node).RemovesFiles) && slices.ContainsFunc(s.reach((*Stage).senders), (*Stage).ReadsFiles)
}

// ReadsFiles tells whether one of the stage's nodes has a files outlet.
func (s *Stage) ReadsFiles() bool { return slices.ContainsFunc(s.Nodes, (*Node).OffersFiles) }

// orderArchives has each stage that archives wait for every stage that reads files or uses their rows, unless links put that after one.
func orderArchives(stages []*Stage) {
	archives := slices.DeleteFunc(slices.Clone(stages), func(s *Stage) bool { return !s.archives() })
	if len(archives) == 0 {
		return
	}

	for _, archive := range archives {
		archive.followsArchive = true
		for _, later := range archive.reach(func(s *Stage) []*Stage { return s.successors(func(*Link) bool { return true }) }) {
			later.followsArchive = true
		}
	}

	var users []*Stage
	for _, stage := range stages {
		for _, node := range stage.Nodes {
			if node.OffersFiles() {
				users = append(users, node.UsersOfRows()...)
			}
		}
	}
	users = slices.DeleteFunc(users, func(user *Stage) bool { return user.followsArchive })

	for _, archive := range archives {
		archive.alsoWaitsFor = slices.Clone(users)
		for _, link := range archive.Inbound() {
			if link.IsFiles() {
				archive.alsoWaitsFor = append(archive.alsoWaitsFor, link.Sender.loadingStages()...)
			}
		}
		archive.alsoWaitsFor = slices.DeleteFunc(archive.alsoWaitsFor, func(other *Stage) bool { return other == archive })
	}
}

func (n *Node) loadingStages() (stages []*Stage) {
	for _, loader := range n.Downstream() {
		stages = append(stages, loader.Stage)
	}
	return stages
}

// UsersOfRows returns the stages that a source's rows go to, and those that write data once they have succeeded.
// Those may use the rows by way of a table, as SQL that merges a work table does. One that follows an archive step is left out.
func (n *Node) UsersOfRows() []*Stage {
	users := n.loadingStages()
	isAfterSuccess := func(link *Link) bool { return !link.IsReport() && link.FromPort != script.Failure }
	for _, later := range n.Stage.reach(func(s *Stage) []*Stage { return s.successors(isAfterSuccess) }) {
		if !later.followsArchive && slices.ContainsFunc(later.Nodes, (*Node).WritesData) && !slices.Contains(users, later) {
			users = append(users, later)
		}
	}
	return users
}

func (s *Stage) senders() (stages []*Stage) {
	for _, link := range s.Inbound() {
		stages = append(stages, link.Sender.Stage)
	}
	return stages
}

func (s *Stage) successors(by func(*Link) bool) (stages []*Stage) {
	for _, node := range s.Nodes {
		for _, link := range node.Out {
			if by(link) {
				stages = append(stages, link.Receiver.Stage)
			}
		}
	}
	return stages
}

// reach returns the other stages that steps from this one lead to.
func (s *Stage) reach(step func(*Stage) []*Stage) []*Stage {
	reached := []*Stage{s}
	for i := 0; i < len(reached); i++ {
		for _, next := range step(reached[i]) {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return reached[1:]
}

// HasLoaded tells whether a source's files may be archived: a target has taken all their rows, and no user of those has failed.
// Another target may lie on a branch not taken.
func (o Outcomes) HasLoaded(source *Node) bool {
	hasLeftRows := func(user *Stage) bool { return o[user.Name].Failed || o[user.Name].StoppedEarly }
	hasWritten := func(node *Node) bool {
		outcome, ran := o[node.Stage.Name]
		return node.Writes() && ran && !outcome.HadNothing
	}
	return slices.ContainsFunc(source.Downstream(), hasWritten) && !slices.ContainsFunc(source.UsersOfRows(), hasLeftRows)
}
