package plan

import (
	"errors"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/internal/engine/runreport"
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

// Link is a script's link in the graph.
type Link struct {
	script.Link
	Kind             LinkKind
	Sender, Receiver *Node
	FromPort, ToPort string
}

// KindOf tells what a link carries, given the Spec of the node that it leaves, which may be nil.
func KindOf(link script.Link, from *components.Spec) LinkKind {
	port := link.Source().Port
	switch {
	case port == script.Errors:
		return ErrorLink
	case port == script.Success, port == script.Failure, port == script.Always, from != nil && slices.Contains(from.Branches, port):
		return OrderLink
	case link.Held, IsTotalsPort(from, port), IsFilesPort(from, port), IsCallsPort(from, port):
		return HeldLink
	}
	return RowLink
}

// outletOf returns the zero Port if the Spec is nil, or has no such outlet.
func outletOf(spec *components.Spec, port string) components.Port {
	if spec == nil {
		return components.Port{}
	}
	if outlet := findPort(spec.Outputs, port); outlet != nil {
		return *outlet
	}
	return components.Port{}
}

// IsTotalsPort tells whether an outlet gives a target's totals. The Spec may be nil.
func IsTotalsPort(spec *components.Spec, port string) bool { return outletOf(spec, port).Totals }

// IsFilesPort tells whether an outlet gives the files that a node has read. The Spec may be nil.
func IsFilesPort(spec *components.Spec, port string) bool { return outletOf(spec, port).Files }

// IsCallsPort tells whether an outlet gives the outcomes of a node's calls. The Spec may be nil.
func IsCallsPort(spec *components.Spec, port string) bool { return outletOf(spec, port).Calls }

// IsCalls tells whether the link leaves a calls outlet.
func (l *Link) IsCalls() bool { return IsCallsPort(l.Sender.Spec, l.FromPort) }

// IsFiles tells whether the link leaves a files outlet.
func (l *Link) IsFiles() bool { return IsFilesPort(l.Sender.Spec, l.FromPort) }

// IsReport tells whether the engine makes the link's rows: error data, totals or files. They count in none of a run's totals.
func (l *Link) IsReport() bool { return l.IsErrorsOrTotals() || l.IsFiles() }

// IsErrorsOrTotals tells whether the link leaves an errors, a totals or a calls port. It delivers however its sender's stage ends.
func (l *Link) IsErrorsOrTotals() bool {
	return l.Kind == ErrorLink || IsTotalsPort(l.Sender.Spec, l.FromPort) || l.IsCalls()
}

// SchemaOnly tells whether only the link's columns are needed.
func (l *Link) SchemaOnly() bool {
	inlet := l.inlet()
	return l.Receiver.SchemaOnly || inlet != nil && inlet.SchemaOnly
}

// CarriesData tells whether the link passes on rows that a source read.
func (l *Link) CarriesData() bool {
	return l.Kind != OrderLink && !l.IsReport() && !l.SchemaOnly()
}

// EndsInDataInlet is false for a link that brings a reference, such as the table of a lookup.
func (l *Link) EndsInDataInlet() bool {
	inlet := l.inlet()
	return l.ToPort == script.In || inlet != nil && inlet.Data
}

// RowsOf returns the sender's inlet whose columns the link has, or "" if it has those of the sender's output.
func (l *Link) RowsOf() string {
	if outlet := findPort(l.Sender.Outlets, l.FromPort); outlet != nil {
		return outlet.RowsOf
	}
	return ""
}

func (l *Link) inlet() *components.Port {
	if l.Receiver.Spec == nil {
		return nil
	}
	return findPort(l.Receiver.Spec.Inputs, l.ToPort)
}

func findPort(ports []components.Port, name string) *components.Port {
	for i := range ports {
		if ports[i].Name == name {
			return &ports[i]
		}
	}
	return nil
}

// CanLink returns why a link cannot be added to a script, or nil if it can.
func CanLink(registry *components.Registry, s *script.Script, link script.Link) error {
	p := Build(registry, s)
	if err := p.addLink(link); err != nil {
		return err
	}
	if p.Stages == nil && len(p.Problems) > 0 {
		return nil // the script's order is already broken, through no fault of this link
	}

	for _, node := range p.Nodes {
		node.Stage = nil
	}

	p.dropDisabled()
	return p.cutIntoStages()
}

func (p *Plan) addLink(written script.Link) error {
	source, target := written.Source(), written.Target()
	link := &Link{Link: written, Sender: p.byID[source.Node], Receiver: p.byID[target.Node], FromPort: source.Port, ToPort: target.Port}
	switch {
	case link.Sender == nil:
		return fmt.Errorf("there is no node %q", source.Node)
	case link.Receiver == nil:
		return fmt.Errorf("there is no node %q", target.Node)
	case link.Sender == link.Receiver:
		return errors.New("a node cannot be linked to itself")
	}

	link.Kind = KindOf(written, link.Sender.Spec)
	if err := link.check(); err != nil {
		return err
	}

	link.Sender.Out = append(link.Sender.Out, link)
	link.Receiver.In = append(link.Receiver.In, link)
	return nil
}

func (l *Link) check() error {
	from, to := l.Sender.Spec, l.Receiver.Spec
	isSame := func(other *Link) bool { return other.Source() == l.Source() && other.ToPort == l.ToPort }
	switch {
	case slices.ContainsFunc(l.Receiver.In, isSame):
		return errors.New("these ports are linked already")
	case l.Recover && l.FromPort != script.Failure:
		return errors.New("only a failure link can recover")
	case from == nil || to == nil || l.Kind == OrderLink:
		return nil
	case l.Kind == ErrorLink && !from.HasErrors():
		return fmt.Errorf("%s handles no rows, so it has no error data; use its failure port", from.Title)
	case l.Kind != ErrorLink && !l.IsFiles() && !l.IsCalls() && len(l.Sender.RowOutlets()) == 0:
		return fmt.Errorf("%s gives no rows; to run something after it, use its success port", from.Title)
	case l.Kind != ErrorLink && !l.Sender.HasOutlet(l.FromPort):
		return fmt.Errorf("%s has no port %q", from.Title, l.FromPort)
	case len(to.Inputs) == 0:
		return fmt.Errorf("%s takes no rows; to run it afterwards, link from a success port", to.Title)
	}

	inlet := l.inlet()
	if inlet == nil {
		return fmt.Errorf("%s has no inlet %q", to.Title, l.ToPort)
	}
	if taken := l.Receiver.RowsInto(l.ToPort); len(taken) > 0 && !inlet.Many {
		return fmt.Errorf("%s already takes its rows from %s; join several inputs with a Union", runreport.NodeName(l.Receiver.ID),
			runreport.NodeName(taken[0].Sender.ID))
	}

	return nil
}
