package dispatch

import (
	"context"
	"maps"
	"os"
	"slices"

	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/remote"
	"stevedore/internal/workspace/exchange"
)

// send puts a batch in the store. It is on record from the start, so that other runs keep off the marks that its seed has.
func (b *openBatch) send(ctx context.Context, batch remote.Batch) error {
	if err := b.saveRecord(); err != nil {
		return err
	}

	count, err := b.putCalls(ctx, batch)
	if count == 0 || err != nil {
		return err
	}

	job, err := b.describeJob(batch.Job)
	if err != nil {
		return err
	}

	var laterStages []string
	for _, frame := range job.Frames {
		laterStages = append(laterStages, frame.LaterStages...)
	}
	if err := b.Recording.WriteSeed(b.seedPath(), laterStages); err != nil {
		return err
	}
	if err := b.files.PutJob(ctx, job, b.seedPath()); err != nil {
		return err
	}
	if err := b.files.Open(ctx); err != nil {
		return err
	}

	b.Count = count
	return b.saveRecord()
}

func (b *openBatch) putCalls(ctx context.Context, batch remote.Batch) (count int, err error) {
	var unsent []exchange.Call
	for call, err := range batch.Calls {
		if err != nil {
			return 0, err
		}

		next := exchange.Call{Call: call}
		if batch.Job.IsResume {
			next.HasEarlierStages, err = b.putEarlierStages(ctx, count, call)
		}
		if err != nil {
			return 0, err
		}

		unsent = append(unsent, next)
		count++
		if len(unsent) < exchange.CallsPerFile {
			continue
		}
		if err := b.files.PutCalls(ctx, count-len(unsent), unsent); err != nil {
			return 0, err
		}
		unsent = nil
	}

	if unsent == nil {
		return count, nil
	}
	return count, b.files.PutCalls(ctx, count-len(unsent), unsent)
}

func (b *openBatch) putEarlierStages(ctx context.Context, number int, call remote.Call) (hasAny bool, err error) {
	path := b.scratchPath()
	hasAny, err = b.Recording.WriteEarlierStages(path, call.StagePrefixes)
	if !hasAny || err != nil {
		return false, err
	}
	return true, b.files.PutEarlierStages(ctx, number, path)
}

func (d *Dispatcher) describeJob(shared remote.Job) (job exchange.Job, err error) {
	view := d.Workspace.View()
	job = exchange.Job{
		Job: shared, Run: d.Recording.ID, Dir: paths.Relative(d.Workspace.Dir(), d.Engine.Dir),
		Connections: map[string]exchange.Connection{},
	}
	job.Machine, _ = os.Hostname() // with no name, it is taken for another machine

	job.Sources, err = view.Sources()
	if err != nil {
		return job, err
	}

	if d.Setup.Environment != "" {
		environment, err := view.Environment(d.Setup.Environment)
		if err != nil {
			return job, err
		}
		job.Substitutes = environment.Connections
	}

	stored, err := view.Connections()
	names := slices.AppendSeq(slices.Collect(maps.Keys(d.Setup.Connections)), maps.Keys(job.Substitutes))
	for _, connection := range slices.Concat(stored, d.Setup.Recalled) {
		names = append(names, connection.Name)
	}

	for _, name := range names {
		job.Connections[name] = exchange.Describe(d.Engine.Host, name, view.Folder())
	}
	return job, err
}
