package engine

import (
	"errors"
	"io"
	"slices"

	"stevedore/connectors/record"
)

// nodeRunSoFar lets a step read what its run has done, in order to tell someone.
type nodeRunSoFar struct{ node *node }

func (r *nodeRunSoFar) run() *runContext { return r.node.execution.run }

func (r *nodeRunSoFar) RejectedInRun() int64 {
	return max(r.run().counts.Summary(false).Rejected, r.run().rejects.total()) // the counts leave out rejected error data
}

func (r *nodeRunSoFar) RejectsSoFar() (*record.Batch, error) {
	rejects, err := r.run().rejects.firstRejects()
	if err != nil {
		return nil, err
	}

	batch := record.NewBatch(ErrorSchema())
	for _, reject := range rejects {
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
