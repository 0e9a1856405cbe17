package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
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
	// Automatic says that the user has not asked for it. A web API is then not called, and gives what an earlier preview fetched.
	Automatic bool

	// each, if set, is given the rows, which are then not kept.
	each func(*record.Batch) error
}

var (
	errSampleComplete = errors.New("the sample is complete") // ends one source
	errPreviewFull    = errors.New("the preview is full")    // ends them all
)

// Preview runs just what leads to a node, and returns the rows that it emits
// or, for a node that emits none, the rows that it receives. It writes nothing.
func (e *Engine) Preview(ctx context.Context, s *script.Script, id string, options PreviewOptions) (Preview, error) {
	d := e.newDesignRun(s, connect.ReadOnly)
	defer d.close()
	d.run.mode.sampling = !options.Whole
	if n := d.node(id); n != nil && !options.Automatic {
		d.run.previewed = n.Upstream()
	}
	d.prepareAll(ctx)

	shown, port, err := previewedPort(d.node(id), id, options.Input)
	if err != nil {
		return Preview{}, err
	}

	nodes, err := d.isolateUpstream(shown)
	if err != nil {
		return Preview{}, err
	}

	collector := &previewCollector{options: options, port: port, mask: d.rowSecrets.MaskRows}
	collector.Rows = record.NewBatch(shown.ports.schemaOf(port))
	collector.Rejects = []record.Reject{}
	d.run.rejects.onReject = collector.addReject
	for _, n := range nodes {
		if n.Is(components.Source) && !options.Whole {
			n.ports.onEmit = collector.sampleOf(n)
		}
	}

	shown.ports.onEmit = collector.addRows
	if options.Limit == 0 && !options.Whole && shown.Is(components.Source) {
		shown.ports.onEmit = func(port string, batch *record.Batch) error {
			return cmp.Or(collector.addRows(port, batch), collector.sampleOf(shown)(port, batch))
		}
	}
	if err := streamAll(ctx, nodes); err != nil && !errors.Is(err, errPreviewFull) {
		return Preview{}, e.Secrets.Error(err)
	}

	preview := collector.Preview
	preview.Sampled = collector.wasCutShort.Load() || d.run.isSampled.Load()
	d.rowSecrets.MaskRows(preview.Rows)
	for _, problem := range d.problems[len(d.plan.Problems):] {
		if problem.Warning && slices.Contains(nodes, d.node(problem.Node)) {
			preview.Warnings = append(preview.Warnings, problem.Message)
		}
	}

	for _, n := range nodes {
		preview.Notes = append(preview.Notes, d.notes[n.ID]...)
	}

	return preview, nil
}

// previewCollector gathers a preview while its nodes run.
type previewCollector struct {
	Preview
	options     PreviewOptions
	port        string
	mask        func(*record.Batch)
	wasCutShort atomic.Bool
}

func (c *previewCollector) addRows(port string, batch *record.Batch) error {
	if port == c.port {
		c.Rows.AppendAll(batch)
	}
	if c.options.each != nil {
		defer c.Rows.Truncate(0)
		c.mask(c.Rows)
		return c.options.each(c.Rows)
	}
	if c.options.Limit == 0 || c.Rows.Len() < c.options.Limit {
		return nil
	}
	c.Rows.Truncate(c.options.Limit)
	return errPreviewFull
}

func (c *previewCollector) addReject(reject record.Reject) error {
	if !c.options.Whole && len(c.Rejects) >= sampleRows {
		return errPreviewFull
	}
	c.Rejects = append(c.Rejects, reject)
	return nil
}

// sampleOf returns the function that ends a source once it has given enough rows.
func (c *previewCollector) sampleOf(source *node) func(string, *record.Batch) error {
	return func(string, *record.Batch) error {
		if source.counts.Figures().Read < sampleRows {
			return nil
		}
		c.wasCutShort.Store(true)
		return errSampleComplete
	}
}

// previewedPort finds the node and the outlet whose rows stand for those of n, which may be nil.
func previewedPort(n *node, id string, wantsInput bool) (sender *node, port string, err error) {
	switch {
	case n == nil || n.Spec == nil:
		return nil, "", fmt.Errorf("there is no node %q of a known type", id)
	case n.Disabled:
		return nil, "", fmt.Errorf("%s is disabled", id)
	case n.Execution == script.ExecuteOnly:
		return nil, "", errExecuteOnly(n)
	case !n.Writes() && !wantsInput && len(n.Outlets) > 0:
		return n, n.Outlets[0].Name, nil
	case len(n.ports.inlets) == 0:
		return nil, "", fmt.Errorf("%s has no rows to preview", id)
	}

	at := slices.IndexFunc(n.ports.inlets, func(in *inlet) bool { return in.link.EndsInDataInlet() })
	in := n.ports.inlets[max(0, at)]
	if in.link.IsReport() {
		return nil, "", fmt.Errorf("%s takes error data, totals or the files that were read, which only a run gives", id)
	}

	return in.sender, in.link.FromPort, nil
}

func errExecuteOnly(n *node) error {
	return fmt.Errorf("%s is set to execute only, so there is no preview from there on", runreport.NodeName(n.ID))
}

// isolateUpstream cuts a node and all that feeds it loose from the rest, as one stage whose links all stream.
func (d *designRun) isolateUpstream(last *node) ([]*node, error) {
	nodes := []*node{last}
	for i := 0; i < len(nodes); i++ {
		n := nodes[i]
		switch {
		case d.causes[n] != nil:
			return nil, d.causes[n]
		case !n.hasSchema:
			return nil, fmt.Errorf("%s has no preview: %s", runreport.NodeName(n.ID), d.unknown[n])
		case n.Execution == script.ExecuteOnly || n.Writes():
			return nil, errExecuteOnly(n)
		}

		for _, in := range n.ports.inlets {
			if !in.link.IsReport() && !slices.Contains(nodes, in.sender) {
				nodes = append(nodes, in.sender)
			}
		}
	}

	for _, n := range nodes {
		n.SchemaOnly = false
		for _, out := range n.ports.outlets {
			out.queue.Stream()
		}
		n.ports.outlets = slices.DeleteFunc(n.ports.outlets, func(out *inlet) bool {
			return out.link.Kind == plan.ErrorLink || !slices.Contains(nodes, out.receiver)
		})
	}

	return nodes, nil
}
