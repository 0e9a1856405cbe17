// Package plan turns a script into a graph, cuts the graph into stages, and decides which of them run.
// It does no I/O, and knows nothing of rows.
//
// A stage is a group of nodes that stream rows to one another, and commit or roll back together.
// Any other link joins two stages, and makes the second wait for the first.
package plan

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// Plan is a script as a graph, cut into stages.
type Plan struct {
	Script *script.Script
	Nodes  []*Node // in the saved order
	// Stages are in the order in which they run or are skipped. That order never depends on how a stage ends.
	// It is nil if the links allow no order.
	Stages   []*Stage
	Problems []runreport.Problem

	// MayUseDate tells whether any node could depend on the day of the run.
	MayUseDate func() bool

	byID map[string]*Node
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

// IsIdentifier tells whether a text can be the id of a node or the name of a variable.
func IsIdentifier(text string) bool { return identifier.MatchString(text) }

// Build makes as much of the graph as is sound, and lists the rest as Problems.
func Build(registry *components.Registry, s *script.Script) *Plan {
	p := &Plan{Script: s, byID: map[string]*Node{}}
	p.MayUseDate = sync.OnceValue(func() bool {
		text := s.JSON()
		return bytes.Contains(text, []byte("today")) || bytes.Contains(text, []byte("bizdate"))
	})

	for i := range s.Nodes {
		written := &s.Nodes[i]
		switch {
		case !IsIdentifier(written.ID):
			p.AddErrorf(written.ID, "the id %q must be letters, digits, _ and -, and start with a letter", written.ID)
		case p.byID[written.ID] != nil:
			p.AddErrorf(written.ID, "two nodes have this id")
		default:
			node := newNode(written, registry.Spec(written.Type))
			p.Nodes = append(p.Nodes, node)
			p.byID[node.ID] = node
		}
	}

	for _, link := range s.Links {
		if err := p.addLink(link); err != nil {
			p.AddErrorf(link.Target().Node, "the link from %s cannot work: %v", runreport.NodeName(link.Source().Node), err)
		}
	}

	for _, node := range p.Nodes {
		if node.Spec != nil && node.RowsInto(script.In) != nil {
			node.Spec = node.Spec.ForRows()
		}
	}

	p.dropDisabled()
	if err := p.cutIntoStages(); err != nil {
		p.AddErrorf("", "%v", err)
	}

	return p
}

// Node returns the node with an id, or nil.
func (p *Plan) Node(id string) *Node { return p.byID[id] }

// AddErrorf adds a problem that keeps the script from running. The node is empty for a problem of the whole script.
func (p *Plan) AddErrorf(node, format string, args ...any) {
	p.Problems = append(p.Problems, runreport.NewProblem(node, fmt.Errorf(format, args...)))
}

// AddWarning adds a problem that lets the script run.
func (p *Plan) AddWarning(node, text string) {
	p.Problems = append(p.Problems, runreport.Problem{Warning: true, Node: node, Message: text})
}

// Err returns an error that lists the problems, or nil if there are only warnings.
func (p *Plan) Err() error {
	var lines []string
	for _, problem := range p.Problems {
		if !problem.Warning {
			lines = append(lines, problem.String())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errcode.InvalidScript.Errorf("the script is invalid:\n  %s", strings.Join(lines, "\n  "))
}

// Declares tells whether the script declares a variable.
func (p *Plan) Declares(name string) bool {
	return slices.ContainsFunc(p.Script.Variables, func(v script.Variable) bool { return v.Name == name })
}

// ComponentVariables returns the type of each variable of the nodes, by "node.name".
func (p *Plan) ComponentVariables() map[string]record.Type {
	types := map[string]record.Type{}
	for _, node := range p.Nodes {
		for _, variable := range node.Variables() {
			types[node.ID+"."+variable.Name] = variable.Type
		}
	}
	return types
}

func (p *Plan) dropDisabled() {
	for _, node := range p.Nodes {
		if node.Execution == script.Disabled {
			node.disable()
		}
	}
	for _, node := range p.Nodes {
		node.Out = slices.DeleteFunc(node.Out, func(link *Link) bool { return link.Receiver.Disabled })
	}
}
