package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// Node is a script's node in the graph.
type Node struct {
	*script.Node
	Spec    *components.Spec  // nil if the type is unknown
	Outlets []components.Port // the Spec's, with those that the properties name
	In, Out []*Link           // Out leaves out the links to disabled nodes
	Stage   *Stage            // nil if it is disabled

	// Disabled is also set for every node downstream of a disabled one.
	Disabled bool
	// SchemaOnly says that it is there only for its columns, so it is prepared and never run.
	SchemaOnly bool
	// InjectedLater is for validation: the properties that a caller sets to values that only the run can know.
	InjectedLater []string
}

func newNode(written *script.Node, spec *components.Spec) *Node {
	node := &Node{Node: written, Spec: spec}
	if spec != nil {
		node.Outlets = spec.OutputsFor(written.Properties)
	}
	return node
}

// Is tells whether the node's component has a role.
func (n *Node) Is(role components.Role) bool { return n.Spec != nil && n.Spec.Role == role }

// Writes tells whether the node has side effects.
func (n *Node) Writes() bool { return n.Is(components.Target) || n.Is(components.Action) }

// WritesData tells a target, or an action that reaches tables. It is false for one such as Log or Notify.
func (n *Node) WritesData() bool {
	reachesTables := func(p components.Property) bool {
		return p.Kind == components.SQL || p.Kind == components.ScriptName || p.Needs == connectors.Database
	}
	return n.Is(components.Target) || n.Is(components.Action) && n.HasProperty(reachesTables)
}

// HasProperty tells whether the node's component has a property that fits.
func (n *Node) HasProperty(fits func(components.Property) bool) bool {
	return n.Spec != nil && slices.ContainsFunc(n.Spec.Properties, fits)
}

// TakesReports tells a node whose rows come from error data, totals or a list of files.
func (n *Node) TakesReports() bool {
	return slices.ContainsFunc(n.Upstream(), func(node *Node) bool { return slices.ContainsFunc(node.In, (*Link).IsReport) })
}

// NeedsAllRows tells whether the node's result depends on its input as a whole. That of a node with several data inlets does.
func (n *Node) NeedsAllRows() bool {
	return n.Spec != nil && (n.Spec.NeedsAllRows || n.Spec.HasOtherDataInlets())
}

// HasOutlet tells whether the node can emit rows on a port.
func (n *Node) HasOutlet(port string) bool { return findPort(n.Outlets, port) != nil }

// RowOutlets returns the outlets but for those of its files and its calls.
func (n *Node) RowOutlets() []components.Port {
	return slices.DeleteFunc(slices.Clone(n.Outlets), func(port components.Port) bool { return port.Files || port.Calls })
}

// OffersFiles tells whether the node has an outlet for the files that it reads.
func (n *Node) OffersFiles() bool {
	return slices.ContainsFunc(n.Outlets, func(port components.Port) bool { return port.Files })
}

// Variables returns the node's component variables.
func (n *Node) Variables() []components.Variable {
	if n.Spec == nil {
		return nil
	}
	return n.Spec.VariablesFor(n.Properties)
}

// PropertiesDigest stands for the properties as they are written. Projects store it in the keys of calls.
func (n *Node) PropertiesDigest() string {
	properties := n.Properties
	if slices.ContainsFunc(n.Outlets, func(port components.Port) bool { return port.Calls }) {
		properties = maps.Clone(properties)
		for _, name := range builtinapi.LoopProperties() {
			delete(properties, name)
		}
	}

	encoded, _ := json.Marshal(properties) // they were read as JSON
	return fmt.Sprintf("%.4x", sha256.Sum256(encoded))
}

// RowsInto returns the links that bring rows to a port.
func (n *Node) RowsInto(port string) (links []*Link) {
	for _, link := range n.In {
		if link.Kind != OrderLink && link.ToPort == port {
			links = append(links, link)
		}
	}
	return links
}

// CanRecover tells whether one of the node's failure links lets the run go on after its stage has failed.
func (n *Node) CanRecover() bool {
	return slices.ContainsFunc(n.Out, func(link *Link) bool { return link.Recover })
}

// Downstream returns the nodes that the node's rows can reach, itself first.
func (n *Node) Downstream() []*Node {
	reached := []*Node{n}
	for i := 0; i < len(reached); i++ {
		for _, link := range reached[i].Out {
			if link.CarriesData() && !slices.Contains(reached, link.Receiver) {
				reached = append(reached, link.Receiver)
			}
		}
	}
	return reached
}

// Upstream returns the nodes whose rows can reach the node, as data or as a reference, itself first.
func (n *Node) Upstream() []*Node {
	reached := []*Node{n}
	for i := 0; i < len(reached); i++ {
		for _, link := range reached[i].In {
			if link.CarriesData() && !slices.Contains(reached, link.Sender) {
				reached = append(reached, link.Sender)
			}
		}
	}
	return reached
}

// Reaches tells whether the node's rows can reach another. A node reaches itself.
func (n *Node) Reaches(other *Node) bool { return slices.Contains(n.Downstream(), other) }

// PathTo returns the nodes between this one and a target.
func (n *Node) PathTo(target *Node) []*Node {
	return slices.DeleteFunc(n.Downstream()[1:], func(between *Node) bool {
		return between == target || !between.Reaches(target)
	})
}

func (n *Node) disable() {
	if n.Disabled {
		return
	}
	n.Disabled = true
	for _, link := range n.Out {
		link.Receiver.disable()
	}
}
