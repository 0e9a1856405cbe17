package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// sampleRows is the most that a preview takes from each source.
const sampleRows = 50_000

// Preview is a node's first rows.
type Preview struct {
	Rows     *record.Batch
	Rejects  []record.Reject // of the node and those upstream, as far as they were read
	Warnings []string
	Notes    []string // what the sources decided by themselves, such as to leave out a title
	// Sampled says that a source was cut short, so sorts, groups and lookups saw only part of it.
	Sampled bool
}

// PreviewOptions says how much to preview.
type PreviewOptions struct {
	Limit int // 0 is every row
	// Whole has the sources read as in a run, and settle their types from all their rows.
	Whole bool
	// Input asks for the rows that the node receives, even if it emits some.
	Input bool
}

var (
	errSampled = errors.New("the sample is complete") // ends one source
	errEnough  = errors.New("the preview is full")    // ends them all
)

// Preview runs just what leads to a node, and returns the rows that it emits
// or, for a node that emits none, the rows that it receives. It writes nothing.
func (e *Engine) Preview(ctx context.Context, s *script.Script, id string, options PreviewOptions) (Preview, error) {
	d := e.newDraft(s, true)
	defer d.close()
	d.run.wholeInput = options.Whole
	notes, logProblem := map[string][]string{}, d.run.options.OnLog
	d.run.options.OnLog = func(entry LogEntry) {
		logProblem(entry)
		if entry.Level == slog.LevelInfo.String() {
			notes[entry.Node] = append(notes[entry.Node], entry.Message)
		}
	}
	d.prepareAll(ctx)
	shown, port, err := d.previewed(id, options.Input)
	if err != nil {
		return Preview{}, err
	}
	nodes, err := d.upstreamOf(shown)
	if err != nil {
		return Preview{}, err
	}

	preview := Preview{Rows: record.NewBatch(shown.schema), Rejects: []record.Reject{}}
	d.run.options.OnReject = func(reject record.Reject) error {
		if options.Whole || len(preview.Rejects) < sampleRows {
			preview.Rejects = append(preview.Rejects, reject)
			return nil
		}
		return errEnough
	}
	for _, n := range nodes {
		if n.has(components.Source) && !options.Whole {
			n.tap = func(string, *record.Batch) error {
				if n.figures().Read < sampleRows {
					return nil
				}
				d.run.locked(func() { preview.Sampled = true })
				return errSampled
			}
		}
	}
	shown.tap = func(from string, batch *record.Batch) error {
		if from == port {
			preview.Rows.AppendAll(batch)
		}
		if options.Limit == 0 || preview.Rows.Len() < options.Limit {
			return nil
		}
		preview.Rows.Truncate(options.Limit)
		return errEnough
	}
	if err := stream(ctx, nodes); err != nil && !errors.Is(err, errEnough) {
		return Preview{}, e.Secrets.Error(err)
	}
	for _, problem := range d.problems[len(d.plan.problems):] {
		if problem.Warning && slices.ContainsFunc(nodes, func(n *node) bool { return n.ID == problem.Node }) {
			preview.Warnings = append(preview.Warnings, problem.Message)
		}
	}
	for _, n := range nodes {
		preview.Notes = append(preview.Notes, notes[n.ID]...)
	}
	d.scope.maskRows(preview.Rows)
	return preview, nil
}

// previewed finds the node and port whose rows stand for a node's.
func (d *draft) previewed(id string, input bool) (*node, string, error) {
	n := d.nodes[d.plan.byID[id]]
	switch {
	case n == nil || n.spec == nil:
		return nil, "", fmt.Errorf("there is no node %q of a known type", id)
	case n.disabled:
		return nil, "", fmt.Errorf("%s is disabled", id)
	case n.Execution == script.ExecuteOnly:
		return nil, "", errExecuteOnly(n)
	case !n.writes() && !input:
		return n, n.spec.Outputs[0].Name, nil
	case len(n.inlets) == 0:
		return nil, "", fmt.Errorf("%s has no rows to preview", id)
	}
	in := n.inlets[max(0, slices.IndexFunc(n.inlets, func(in *inlet) bool { return in.edge.toPort == script.In }))]
	if in.edge.reports() {
		return nil, "", fmt.Errorf("%s takes error data or totals, which only a run gives", id)
	}
	return in.sender, in.edge.fromPort, nil
}

func errExecuteOnly(n *node) error {
	return fmt.Errorf("%s is set to execute only, so there is no preview from there on", n.ID)
}

// upstreamOf cuts a node and all that feeds it loose from the rest, as one stage whose links all stream.
func (d *draft) upstreamOf(last *node) ([]*node, error) {
	nodes := []*node{last}
	for i := 0; i < len(nodes); i++ {
		n := nodes[i]
		switch {
		case d.causes[n] != nil:
			return nil, d.causes[n]
		case !n.prepared:
			return nil, fmt.Errorf("%s has no preview: %s", n.ID, d.unknown[n])
		case n.Execution == script.ExecuteOnly || n.writes():
			return nil, errExecuteOnly(n)
		}
		for _, in := range n.inlets {
			if !in.edge.reports() && !slices.Contains(nodes, in.sender) {
				nodes = append(nodes, in.sender)
			}
		}
	}
	for _, n := range nodes {
		n.idle = false
		n.outlets = slices.DeleteFunc(n.outlets, func(in *inlet) bool {
			in.held = false
			return in.edge.kind == ErrorLink || !slices.Contains(nodes, in.receiver)
		})
	}
	return nodes, nil
}
