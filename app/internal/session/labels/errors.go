package labels

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
)

var propertyPrefix = regexp.MustCompile(`^(\w+)(?:, item (\d+))?: `)

// parse reads the "node: property, item 2: " with which the engine starts an error. Any part may be missing.
// For an error in a called script, the node is a path, and calls says which call it was.
func (n Names) parse(text string) (problem runreport.Problem, calls []string) {
	problem.Message = text
	for scope := n; ; {
		path, rest, found := strings.Cut(problem.Message, ": ")
		inner, id := scope.at(path)
		if !found || inner.Script.Node(id) == nil {
			break
		}

		problem.Node = strings.TrimPrefix(problem.Node+"/"+path, "/")
		problem.Message = rest
		scope = inner.inside(id)
		if call, inCalled := scope.cutCall(rest); inCalled != "" {
			problem.Message = inCalled
			calls = append(calls, call...)
		}
	}

	inner, id := n.at(problem.Node)
	if match := propertyPrefix.FindStringSubmatch(problem.Message); match != nil && inner.spec(id).Property(match[1]) != nil {
		problem.Property = match[1]
		problem.Item, _ = strconv.Atoi(match[2]) // none is the whole property
		problem.Message = problem.Message[len(match[0]):]
	}
	return problem, calls
}

// cutCall cuts off what a calling node puts before an error of this script, such as "for list.csv line 2: One table: ".
// The rest is empty unless it starts with one of the script's nodes.
func (n Names) cutCall(text string) (row []string, rest string) {
	before, rest, _ := strings.Cut(text, n.Script.Name+": ")
	if id, _, _ := strings.Cut(rest, ": "); n.Script.Node(id) == nil {
		return nil, ""
	}
	if strings.HasPrefix(before, "for ") {
		row = []string{strings.TrimSuffix(before, ": ")}
	}
	return row, rest
}

// Message rewords a whole error, or a list of them with one on each line.
func (n Names) Message(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		trimmed := strings.TrimLeft(line, " ")
		problem, calls := n.parse(trimmed)
		reworded := n.Describe(problem).String()
		if problem.Node != "" {
			reworded = strings.Join(append([]string{n.Title(problem.Node)}, calls...), ", ") + ": " + reworded
		}
		lines[i] = line[:len(line)-len(trimmed)] + reworded
	}
	return strings.Join(lines, "\n")
}

// Field is a place in the inspector.
type Field struct {
	// Script is the name of the script that has the Node, if that is a called one.
	Script         string
	Node, Property string
	Item           int
	// Label is the field's or, with no Property, the card's.
	Label string
}

// kindsToMend are the kinds of property at which to look, for an error that names none.
var kindsToMend = map[string][]components.PropertyKind{
	errcode.FileNotFound.Category: {components.InputPath, components.OutputPath, components.DataSource},
	errcode.LoginFailed.Category:  {components.Connection},
	errcode.SQLFailed.Category:    {components.TableName, components.SQL},
}

// FieldToMend returns the field that a failure's message advises to change or, if it advises none, the one that it is about.
// The Node is empty if the failure is no node's.
func (n Names) FieldToMend(failure runreport.Failure) Field {
	problem, _ := n.parse(failure.Message)
	if problem.Node == "" && n.Script.Node(failure.Node) != nil {
		problem.Node = failure.Node
	}

	inner, id := n.at(problem.Node)
	field := Field{Node: id, Property: problem.Property, Item: problem.Item}
	if inner.Script != n.Script {
		field.Script = inner.Script.Name
	}

	properties := inner.spec(id).Properties
	kinds := kindsToMend[failure.Category]
	ofKind := slices.IndexFunc(properties, func(p components.Property) bool { return slices.Contains(kinds, p.Kind) })
	if _, advised := inner.reword(id, problem.Message); advised.Property != "" {
		field.Node, field.Property, field.Label = advised.Node, advised.Property, advised.Label
		if advised.Property != problem.Property {
			field.Item = 0
		}
		return field
	}
	if field.Property == "" && ofKind >= 0 {
		field.Property = properties[ofKind].Name
	}

	field.Label = inner.Title(id)
	if property := inner.spec(id).Property(field.Property); property != nil {
		field.Label = property.Label
	}
	return field
}
