package engine

import (
	"errors"
	"io"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// nodeRunSoFar lets a step read what its run has done, in order to tell someone.
type nodeRunSoFar struct{ node *node }

func (r *nodeRunSoFar) run() *runContext { return r.node.execution.run }

func (r *nodeRunSoFar) RejectedInRun() int64 {
	own := max(r.run().counts.Summary(false).Rejected, r.run().rejects.total()) // the counts leave out rejected error data
	untold, err := r.addUntoldRejects(&firstRejects{})
	if err != nil { // somebody must look, and RejectsSoFar says why
		untold++
	}
	return own + untold
}

// addUntoldRejects adds those of the runs that loaded this run's files, and ended before they came to this node. It counts them all.
func (r *nodeRunSoFar) addUntoldRejects(to *firstRejects) (total int64, err error) {
	loads, openRejectsOf := r.run().fileLoads, r.run().options.OpenRejectsOf
	if loads == nil || openRejectsOf == nil {
		return 0, nil
	}

	for _, earlier := range loads.TakenOver() {
		told, err := loads.Project.StagesOf(earlier, r.node.stageKey(), "")
		if err != nil {
			return total, err
		}
		if len(told) > 0 {
			continue
		}

		count, err := openRejectsOf(earlier, builtinapi.FirstRejectRows, func(reject record.Reject) error {
			to.add(reject)
			return nil
		})
		if err != nil {
			return total, err
		}
		total += int64(count)
	}

	return total, nil
}

func (r *nodeRunSoFar) RejectsSoFar() (*record.Batch, error) {
	rejects, err := r.run().rejects.firstRejects()
	if err != nil {
		return nil, err
	}

	all := &firstRejects{}
	for _, reject := range rejects {
		all.add(reject)
	}
	if _, err := r.addUntoldRejects(all); err != nil {
		return nil, err
	}

	batch := record.NewBatch(ErrorSchema())
	for _, reject := range all.rejects {
		for _, text := range []*string{&reject.File, &reject.Value, &reject.Reason, &reject.Raw} {
			*text = r.node.info.Redact(*text)
		}
		AppendErrorRow(batch, reject)
	}
	return batch, nil
}

func (r *nodeRunSoFar) WriteReceiptSoFar(out io.Writer) error {
	run := r.run()
	if run.options.WriteReceipt == nil {
		return errors.New("this run has no receipt")
	}
	if err := run.rejects.flushStore(); err != nil {
		return err
	}

	// A report quotes its files as they are, which is more than may leave the machine.
	report := run.snapshot()
	for i := range report.Files {
		file := &report.Files[i]
		file.Name = r.node.info.Redact(file.Name)
		file.LeftOutLines = slices.Clone(file.LeftOutLines)
		for j, line := range file.LeftOutLines {
			file.LeftOutLines[j].Text = r.node.info.Redact(line.Text)
		}
	}

	return run.options.WriteReceipt(out, report)
}
