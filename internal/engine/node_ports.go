package engine

import (
	"context"
	"slices"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/queue"
)

// nodePorts passes rows into and out of a step.
type nodePorts struct {
	node    *node
	queues  *queue.Receiver
	inlets  []*inlet
	outlets []*inlet // the inlets of the nodes that this one sends to
	// onEmit is set in a preview, and sees the rows before they are sent.
	onEmit func(port string, batch *record.Batch) error
}

// connect makes the node's inlets.
func (p *nodePorts) connect() {
	for _, link := range p.node.In {
		if link.Kind == plan.OrderLink {
			continue
		}
		sender := p.node.execution.nodes[link.Sender]
		in := newInlet(link, sender, p.node)
		p.inlets = append(p.inlets, in)
		sender.ports.outlets = append(sender.ports.outlets, in)
	}
}

// dropUndelivered removes the inlets whose senders did not run or failed, with whatever those had sent.
func (p *nodePorts) dropUndelivered(past plan.Outcomes) {
	p.inlets = slices.DeleteFunc(p.inlets, func(in *inlet) bool {
		if past.Delivers(in.link) {
			return false
		}
		in.queue.Release()
		in.counts.Abandon()
		return true
	})
}

// rewind readies the ports for another try of the stage.
func (p *nodePorts) rewind() {
	for _, in := range p.inlets {
		if in.queue.IsHeld() {
			in.queue.Rewind()
		}
	}
	for _, out := range p.outlets {
		out.reset()
	}
}

// holdsRows tells whether the node sends rows to a later stage.
func (p *nodePorts) holdsRows() bool {
	return slices.ContainsFunc(p.outlets, func(out *inlet) bool { return out.queue.IsHeld() })
}

func (p *nodePorts) Input(port string) components.Inlet {
	if inlets := p.Inputs(port); len(inlets) > 0 {
		return inlets[0]
	}
	return nil
}

func (p *nodePorts) Inputs(port string) (inlets []components.Inlet) {
	for _, in := range p.inlets {
		if in.link.ToPort == port {
			inlets = append(inlets, in)
		}
	}
	return inlets
}

// schemaOf returns the columns of an outlet, once the node is prepared.
func (p *nodePorts) schemaOf(port string) record.Schema {
	for _, outlet := range p.node.Outlets {
		if outlet.Name == port && outlet.RowsOf != "" {
			return p.Input(outlet.RowsOf).Schema()
		}
	}
	return p.node.schema
}

func (p *nodePorts) FeedsKeyFetcher() bool {
	return slices.ContainsFunc(p.outlets, (*inlet).isFetchedByKey)
}

func (p *nodePorts) Drops(port string) bool { return p.onEmit == nil && len(p.receiversOf(port)) == 0 }

func (p *nodePorts) receiversOf(port string) (receivers []*inlet) {
	for _, out := range p.outlets {
		if out.link.FromPort == port && !out.link.SchemaOnly() {
			receivers = append(receivers, out)
		}
	}
	return receivers
}

func (p *nodePorts) Emit(ctx context.Context, port string, batch *record.Batch) error {
	if !p.node.HasOutlet(port) {
		return errcode.Unexpected.Errorf("the component has a defect: it emits rows on the port %q, which it does not declare", port)
	}

	rows := int64(batch.Len())
	if rows == 0 {
		return ctx.Err()
	}

	var previewErr error
	if p.onEmit != nil {
		previewErr = p.onEmit(port, batch)
	}

	receivers := p.receiversOf(port)
	links := make([]*account.Link, len(receivers))
	for i, out := range receivers {
		links[i] = out.counts
	}

	p.node.counts.Emit(rows, links...)

	defer p.node.counts.AddWait(time.Now())
	for i, out := range receivers {
		send := out.queue.Push
		if i == len(receivers)-1 { // nobody else needs the rows, so they are not copied
			send = out.queue.Move
		}
		if err := send(ctx, batch); err != nil {
			return err
		}
	}

	batch.Truncate(0)

	if previewErr != nil {
		return previewErr
	}

	return ctx.Err()
}

func (p *nodePorts) Count(outcome components.Outcome, rows int) {
	if outcome == components.Refused {
		p.node.rejects.countRefused(int64(rows))
		return
	}
	p.node.counts.Count(outcome, int64(rows))
}
