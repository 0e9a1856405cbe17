package engine

import (
	"errors"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/internal/script"
)

// LinkKind is what a link carries.
type LinkKind uint8

// The kinds of link.
const (
	RowLink   LinkKind = iota // rows, streamed inside a stage
	HeldLink                  // rows, kept whole for a later stage
	ErrorLink                 // rejects, held and delivered even after a failure
	OrderLink                 // no rows, only the order of stages
)

type edge struct {
	script.Link
	kind             LinkKind
	from, to         *vertex
	fromPort, toPort string
}

// KindOf tells what a link carries, given the Spec of the node that it leaves, which may be nil.
func KindOf(link script.Link, from *components.Spec) LinkKind {
	switch port := link.Source().Port; {
	case port == script.Errors:
		return ErrorLink
	case port == script.Success, port == script.Failure, port == script.Always, from != nil && slices.Contains(from.Branches, port):
		return OrderLink
	case link.Held, from != nil && isTotals(from, port):
		return HeldLink
	}
	return RowLink
}

func isTotals(spec *components.Spec, port string) bool {
	outlet := findPort(spec.Outputs, port)
	return outlet != nil && outlet.Totals
}

// reports tells whether the link brings news of its sender's stage, which comes however that ends.
func (e *edge) reports() bool {
	return e.kind == ErrorLink || e.from.spec != nil && isTotals(e.from.spec, e.fromPort)
}

// idle tells whether only the link's columns are needed.
func (e *edge) idle() bool {
	return e.to.idle || e.to.spec != nil && slices.ContainsFunc(e.to.spec.Inputs, func(p components.Port) bool { return p.Name == e.toPort && p.SchemaOnly })
}

// CanLink returns why a link cannot be added to a script, or nil if it can.
func CanLink(registry *components.Registry, s *script.Script, link script.Link) error {
	p := newPlan(registry, s)
	if err := p.addLink(link); err != nil {
		return err
	}
	if p.stages == nil && len(p.problems) > 0 {
		return nil // the script's order is already broken, through no fault of this link
	}
	for _, v := range p.vertices {
		v.stage = nil
	}
	p.dropDisabled()
	return p.cutIntoStages()
}

// Disabled returns the nodes that are skipped: those disabled, and all downstream of them.
func Disabled(registry *components.Registry, s *script.Script) map[string]bool {
	disabled := map[string]bool{}
	for _, v := range newPlan(registry, s).vertices {
		if v.disabled {
			disabled[v.ID] = true
		}
	}
	return disabled
}

func (p *plan) addLink(link script.Link) error {
	source, target := link.Source(), link.Target()
	e := &edge{Link: link, from: p.byID[source.Node], to: p.byID[target.Node], fromPort: source.Port, toPort: target.Port}
	switch {
	case e.from == nil:
		return fmt.Errorf("there is no node %q", source.Node)
	case e.to == nil:
		return fmt.Errorf("there is no node %q", target.Node)
	case e.from == e.to:
		return errors.New("a node cannot be linked to itself")
	}
	e.kind = KindOf(link, e.from.spec)
	if err := e.check(); err != nil {
		return err
	}
	e.from.out, e.to.in = append(e.from.out, e), append(e.to.in, e)
	return nil
}

func (e *edge) check() error {
	from, to := e.from.spec, e.to.spec
	switch {
	case slices.ContainsFunc(e.to.in, func(other *edge) bool { return other.Source() == e.Source() && other.toPort == e.toPort }):
		return errors.New("these ports are linked already")
	case e.Recover && e.fromPort != script.Failure:
		return errors.New("only a failure link can recover")
	case from == nil || to == nil || e.kind == OrderLink:
		return nil
	case e.kind == ErrorLink && !from.HasErrors():
		return fmt.Errorf("%s handles no rows, so it has no error data; use its failure port", from.Title)
	case e.kind != ErrorLink && len(from.Outputs) == 0:
		return fmt.Errorf("%s gives no rows; to run something after it, use its success port", from.Title)
	case e.kind != ErrorLink && findPort(from.Outputs, e.fromPort) == nil:
		return fmt.Errorf("%s has no port %q", from.Title, e.fromPort)
	case len(to.Inputs) == 0:
		return fmt.Errorf("%s takes no rows; to run it afterwards, link from a success port", to.Title)
	}
	inlet := findPort(to.Inputs, e.toPort)
	if inlet == nil {
		return fmt.Errorf("%s has no inlet %q", to.Title, e.toPort)
	}
	if taken := e.to.rowsInto(e.toPort); len(taken) > 0 && !inlet.Many {
		return fmt.Errorf("%s already takes its rows from %s; join several inputs with a Union", e.to.ID, taken[0].from.ID)
	}
	return nil
}

func findPort(ports []components.Port, name string) *components.Port {
	if i := slices.IndexFunc(ports, func(p components.Port) bool { return p.Name == name }); i >= 0 {
		return &ports[i]
	}
	return nil
}

// rowsInto returns the links that bring rows to a port.
func (v *vertex) rowsInto(port string) (edges []*edge) {
	for _, e := range v.in {
		if e.kind != OrderLink && e.toPort == port {
			edges = append(edges, e)
		}
	}
	return edges
}
