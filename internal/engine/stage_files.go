package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/inputfiles"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// stageFiles is a stage's part in loading each input file once.
type stageFiles struct {
	stage *stageRun
	// begun are the records of its writers that commit as they go.
	begun []int64
}

func (f *stageFiles) run() *runContext { return f.stage.execution.run }

// prepareAll prepares the nodes. If a source has nothing to read, it finds out whether the whole stage may be skipped.
func (f *stageFiles) prepareAll(ctx context.Context) error {
	var empty *node
	for _, n := range f.stage.nodes {
		readsFiles := n.Is(components.Source) && n.OffersFiles()
		if empty != nil && !readsFiles { // the others need columns that nobody knows
			continue
		}

		err := inTurn(ctx, []*node{n}, prepare)
		switch {
		case errors.Is(err, builtinapi.ErrNothingToRead):
			n.inputFiles.hasNothing = true
			empty = n
		case errors.Is(err, builtinapi.ErrNoRecords):
			empty = n
		case err != nil:
			return err
		}
	}

	if empty == nil {
		return nil
	}
	for _, n := range f.stage.nodes {
		if err := f.checkNoRowsAreLeft(n); err != nil {
			return n.ref.WrapError(err)
		}
	}
	return builtinapi.ErrNothingToRead
}

// checkNoRowsAreLeft refuses to skip a stage for one source, if another has rows that do not depend on its rows.
func (f *stageFiles) checkNoRowsAreLeft(source *node) error {
	if !source.inputFiles.hasNothing {
		return nil
	}

	x := f.stage.execution
	for _, planned := range x.plan.Nodes {
		other := x.nodes[planned]
		if !other.Is(components.Source) || other.Disabled || other.inputFiles.hasNothing {
			continue
		}

		union := unionOf(source.Node, other.Node)
		offer := other.inputFiles.offer
		hasNewFiles := other.Stage == source.Stage && offer != nil && len(offer.Archived) > 0
		if source.inputFiles.hasOnlyLoaded && (hasNewFiles || union != nil) {
			return errcode.FileLoadedInPart.Errorf("an earlier run loaded its files and did not archive them, and %s has more rows; "+
				"resume that run first, or archive them yourself", runreport.NodeName(other.ID))
		}
		if union != nil && union.Stage == source.Stage {
			return errcode.FileNotFound.Errorf("it has no file, and skipping its stage would leave out the rows of %s; "+
				"give each of them a target of its own", runreport.NodeName(other.ID))
		}
	}

	return nil
}

// unionOf returns the node at which the rows of two others come to one inlet, by links of their own; or nil.
func unionOf(a, b *plan.Node) *plan.Node {
	for _, node := range a.Downstream() {
		for _, link := range node.In {
			comesFromA := func(other *plan.Link) bool {
				return other != link && other.ToPort == link.ToPort && a.Reaches(other.Sender)
			}
			if link.CarriesData() && b.Reaches(link.Sender) && !a.Reaches(link.Sender) && slices.ContainsFunc(node.In, comesFromA) {
				return node
			}
		}
	}
	return nil
}

// skip ends a stage that has nothing to read. If an earlier run has loaded its files, the later stages go on from there.
// A source that was read and had no record is no missing file, so the links fire as after any success.
func (f *stageFiles) skip() (plan.Outcome, error) {
	s, x := f.stage, f.stage.execution
	lacksFile := slices.ContainsFunc(s.nodes, func(n *node) bool { return n.inputFiles.hasNothing })
	outcome := plan.Outcome{HadNothing: lacksFile}
	for _, n := range s.nodes {
		if n.inputFiles.hasNothing && n.inputFiles.isTracked() {
			n.inputFiles.begin() // a file that comes from now on is unread
		}
		if !n.inputFiles.hasOnlyLoaded {
			continue
		}

		outcome = plan.Outcome{DoneEarlier: true}
		for _, later := range n.Downstream() {
			x.doneEarlier[later.Stage] = true
		}
		for id := range n.inputFiles.offer.Writers {
			x.doneEarlier[x.plan.Node(id).Stage] = true
		}
	}

	if outcome.HadNothing {
		s.nodes[0].log(slog.LevelInfo, "there is no file to read, so the stage is skipped")
	}
	s.setStatus(runreport.Skipped)
	return outcome, s.publish(nil)
}

// eachLoad passes on each of the stage's writers, with the offer of each source whose files it must be recorded for.
func (f *stageFiles) eachLoad(use func(writer *node, load history.LoadedFiles) error) error {
	x := f.stage.execution
	if x.run.fileLoads == nil || !x.run.mode.writes {
		return nil
	}

	for _, offer := range x.run.fileOffers.After(x.keyPrefix, x.firstFileOffer) {
		source, isOwn := strings.CutPrefix(offer.Node, x.keyPrefix)
		if !isOwn || x.plan.Node(source) == nil || len(offer.Archived) == 0 {
			continue
		}

		for _, n := range f.stage.nodes {
			key, isWriter := offer.Writers[n.ID]
			if !isWriter {
				continue
			}
			load := history.LoadedFiles{Source: source, Writer: key, Files: offer.Archived, Count: len(offer.Archived)}
			if err := use(n, load); err != nil {
				return n.ref.WrapError(err)
			}
		}
	}

	return nil
}

// noteBegun records that a writer which commits as it goes has some of the files' rows, since a crash would leave no other sign.
func (f *stageFiles) noteBegun() error {
	return f.eachLoad(func(writer *node, load history.LoadedFiles) error {
		if !writer.execution.commitsAsItGoes(writer.Node) || len(writer.ports.inlets) == 0 {
			return nil
		}
		load.Writer = ""
		id, err := f.run().fileLoads.Store(load, nil)
		f.begun = append(f.begun, id)
		return err
	})
}

// addLoads has the files go on record with the transaction's commit.
func (f *stageFiles) addLoads(tx *commit.Transaction) error {
	return f.eachLoad(func(writer *node, load history.LoadedFiles) error {
		if writer.counts.Figures().StoppedEarly {
			return nil
		}
		store := func(pending history.PendingMark) (int64, error) { return f.run().fileLoads.Store(load, &pending) }
		tx.AddMark(&commit.Mark{Writer: writer.participant, Store: store})
		return nil
	})
}

// endTry brings the record up to date after a try of the stage.
func (f *stageFiles) endTry() error {
	var removed []history.FileVersion
	for _, n := range f.stage.nodes {
		removed = append(removed, n.inputFiles.removed...)
	}

	loads, begun := f.run().fileLoads, f.begun
	f.begun = nil
	if loads == nil {
		return nil
	}

	hasCalled := slices.ContainsFunc(f.stage.nodes, func(n *node) bool { return len(n.counts.Calls.Totals()) > 0 })
	if f.stage.leftNoTrace() && !hasCalled { // nothing is in the target, so the files can simply be read again
		for _, id := range begun {
			if err := loads.Project.DeleteMark(id); err != nil {
				return err
			}
		}
	}

	return loads.Forget(removed, true)
}

// reviewOffers says which sources' files may be archived, once a stage has ended or been skipped.
func (x *execution) reviewOffers(past plan.Outcomes, ended *plan.Stage) {
	if !x.needsFileOffers {
		return
	}

	isToCome := func(node *plan.Node) bool { return node.Stage.Position > ended.Position }
	for _, source := range x.plan.Nodes {
		if source.OffersFiles() && !source.Disabled && !isToCome(source) {
			isLoaded := past.HasLoaded(source) && !slices.ContainsFunc(source.Downstream(), isToCome)
			x.run.fileOffers.SetLoaded(x.firstFileOffer, x.keyPrefix+source.ID, isLoaded)
		}
	}
}

// forgetInputFiles is for a run that has succeeded. A loaded file that its script has chosen to leave is the next run's to read.
func (c *runContext) forgetInputFiles() error {
	if c.fileLoads == nil {
		return nil
	}

	isLeft := map[history.FileVersion]bool{}
	for _, file := range c.fileLoads.Left() {
		isLeft[file] = true
	}

	var files []history.FileVersion
	for _, offer := range c.fileOffers.After("", 0) {
		if offer.IsLoaded {
			files = append(files, offer.Found...)
		}
	}
	return c.fileLoads.Forget(slices.DeleteFunc(files, func(file history.FileVersion) bool { return isLeft[file] }), false)
}

func (c *runContext) newFileLoads(project history.Store) *inputfiles.Loads {
	return &inputfiles.Loads{
		RunID: c.options.ID, Project: project, ReadOnly: c.options.Rehearse, Verifier: commit.NewVerifier(c.engine.Host),
	}
}
