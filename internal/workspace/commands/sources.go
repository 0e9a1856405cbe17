package commands

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/commandline"
	"stevedore/internal/engine"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// source is something that a command's values come from: a variable, or a node.
type source struct {
	definition  string // for the fingerprint
	description string // for a person; a link has none
}

// sourcesOf traces a command's values through its own script, and then through each caller that passes something to them.
// Where it is in doubt it takes a source in, since that costs only a question.
func (f Finder) sourcesOf(frames []engine.Frame) (sources []source) {
	var traces []*trace
	var called *trace
	for _, frame := range slices.Backward(frames) {
		t := &trace{Finder: f, script: frame.Script, isOfCaller: called != nil, nodes: map[string]bool{}, variables: map[string]bool{}}
		node := frame.Script.Node(frame.Node)
		switch {
		case called == nil:
			t.nodes[node.ID] = true
			t.addReferences(node.Properties)
		case called.isReachedBy(node):
			called.addInjectedReferences(node)
			t.addNode(node, true)
		default:
			t.nodes[node.ID] = true // its own caller may inject into it
		}

		if called != nil {
			t.addDayVariables(called)
		}
		traces = append(traces, t)
		called = t
	}

	for _, t := range traces {
		sources = append(sources, t.sources...)
	}
	return sources
}

// trace gathers the sources within one script.
type trace struct {
	Finder
	script     *script.Script
	isOfCaller bool

	sources          []source
	nodes, variables map[string]bool // that have been traced
	fed              []string        // the nodes whose inputs have been traced too
}

func (t *trace) add(description string, definition ...any) {
	t.sources = append(t.sources, source{definition: canonical([]any{t.isOfCaller, definition}), description: description})
}

// isReachedBy tells whether a call of the script may inject into a traced node, or give a traced variable its value.
func (t *trace) isReachedBy(call *script.Node) bool {
	passesValues := slices.ContainsFunc(t.Components.Spec(call.Type).Properties, func(p components.Property) bool {
		return p.Fields != nil && call.Properties[p.Name] != nil
	})
	namesNode := slices.ContainsFunc(textsIn(call.Properties), func(text string) bool { return t.nodes[text] })
	return passesValues && (len(t.variables) > 0 || namesNode)
}

// addInjectedReferences traces every variable if a call may inject a list or an expression, in which a ${...} is a reference.
func (t *trace) addInjectedReferences(call *script.Node) {
	named := textsIn(call.Properties)
	takesReferences := func(p components.Property) bool {
		return slices.Contains(named, p.Name) && (p.Fields != nil || p.Kind == components.Expression || p.Kind == components.SQL)
	}
	isInjected := slices.ContainsFunc(t.script.Nodes, func(node script.Node) bool {
		spec := t.Components.Spec(node.Type)
		return spec != nil && slices.Contains(named, node.ID) && t.nodes[node.ID] && slices.ContainsFunc(spec.Properties, takesReferences)
	})
	if !isInjected {
		return
	}

	for _, variable := range t.script.Variables {
		t.addVariable(variable.Name)
	}
}

// addDayVariables follows those that a called script takes from its caller unasked.
func (t *trace) addDayVariables(called *trace) {
	for _, name := range []string{"today", "bizdate"} {
		if called.variables[name] {
			t.addVariable(name)
		}
	}
}

// addReferences follows each ${...} in a value.
func (t *trace) addReferences(value any) {
	for _, text := range textsIn(value) {
		parts, _ := template.Parse(text) // a bad reference keeps the script from running
		for _, part := range parts {
			id, variable, isOfNode := strings.Cut(part.Name, ".")
			switch {
			case part.Name == "", strings.HasPrefix(part.Name, "env:"): // the machine's, and not the project's
			case isOfNode:
				t.addComponentVariable(t.script.Node(id), variable)
			default:
				t.addVariable(part.Name)
			}
		}
	}
}

func (t *trace) addVariable(name string) {
	if t.variables[name] {
		return
	}
	t.variables[name] = true

	at := slices.IndexFunc(t.script.Variables, func(v script.Variable) bool { return v.Name == name })
	if given, isGiven := t.Given[name]; isGiven {
		t.add("${"+name+"} is given the value "+commandline.Quote(given), "given", name, given)
	} else if at >= 0 && t.script.Variables[at].Default != nil {
		value := t.script.Variables[at].Default
		t.add("${"+name+"} has the default "+shown(value), "default", name, value)
		t.addReferences(value)
	}

	for i := range t.script.Nodes {
		if node := &t.script.Nodes[i]; t.mayAssign(node, name) {
			t.addNode(node, true)
		}
	}
}

func (t *trace) mayAssign(node *script.Node, variable string) bool {
	spec := t.Components.Spec(node.Type)
	if spec == nil || node.Execution == script.Disabled {
		return false
	}
	setsVariables := slices.ContainsFunc(spec.Properties, namesVariables)
	isAssigned := slices.Contains(slices.Collect(maps.Values(node.Assign)), variable)
	return isAssigned || setsVariables && slices.Contains(textsIn(node.Properties), variable)
}

func namesVariables(p components.Property) bool {
	return p.Kind == components.ScriptVariable || slices.ContainsFunc(p.Fields, namesVariables)
}

// addComponentVariable passes over a count, which can hold no text. Only an action makes its variables from its input rows.
func (t *trace) addComponentVariable(node *script.Node, name string) {
	if node == nil || t.Components.Spec(node.Type) == nil {
		return
	}

	spec := t.Components.Spec(node.Type)
	isCount := func(v components.Variable) bool { return v.Name == name && v.Type.Kind == record.Integer }
	if !slices.ContainsFunc(spec.Variables, isCount) {
		t.addNode(node, spec.Role == components.Action)
	}
}

func (t *trace) addNode(node *script.Node, withInputs bool) {
	if !t.nodes[node.ID] {
		t.nodes[node.ID] = true
		t.add(describeSource(t.script, node, t.Components.Spec(node.Type)), "node", node.ID, node.Type, node.Properties, node.Assign)
		t.addReferences(node.Properties)
	}

	if withInputs && !slices.Contains(t.fed, node.ID) {
		t.fed = append(t.fed, node.ID)
		t.addInputs(node)
	}
}

func (t *trace) addInputs(node *script.Node) {
	for _, link := range t.script.Links {
		sender := t.script.Node(link.Source().Node)
		if link.Target().Node != node.ID || sender == nil || t.isOrderPort(sender, link.Source().Port) {
			continue
		}
		t.add("", "link", link.Source(), link.Target())
		t.addNode(sender, true)
	}
}

func (t *trace) isOrderPort(node *script.Node, port string) bool {
	spec := t.Components.Spec(node.Type)
	isBranch := spec != nil && slices.Contains(spec.Branches, port)
	return isBranch || port == script.Success || port == script.Failure || port == script.Always
}

// decoded returns a value as plain maps, lists and scalars. A number keeps its digits.
func decoded(value any) (plain any) {
	encoded, _ := json.Marshal(value) // it was read as JSON
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&plain)
	return plain
}

// textsIn returns every scalar in a value, as the text that a property would take it for.
func textsIn(value any) []string { return appendTexts(nil, decoded(value)) }

func appendTexts(texts []string, plain any) []string {
	switch plain := plain.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			texts = appendTexts(texts, plain[key])
		}
	case []any:
		for _, item := range plain {
			texts = appendTexts(texts, item)
		}
	case string:
		texts = append(texts, plain)
	default:
		texts = append(texts, canonical(plain))
	}
	return texts
}
