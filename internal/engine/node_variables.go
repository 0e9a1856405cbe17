package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
)

// nodeVariables gives a step the script's variables, and keeps those that it sets until its stage ends.
type nodeVariables struct {
	node   *node
	own    map[string]record.Value
	branch string
}

func (v *nodeVariables) scope() *resolve.Scope { return v.node.execution.scope }

func (v *nodeVariables) Variable(name string) (record.Value, error)  { return v.scope().Lookup(name) }
func (v *nodeVariables) SetVariable(name string, value record.Value) { v.own[name] = value }
func (v *nodeVariables) Branch(port string)                          { v.branch = port }

func (v *nodeVariables) AssignVariable(name string, value record.Value) error {
	return v.scope().Assign(name, value)
}

// encodeOwn returns the variables that the step has set, as texts by name.
func (v *nodeVariables) encodeOwn() []byte {
	texts := map[string]string{}
	for name, value := range v.own {
		if !value.Null {
			texts[name] = value.Text
		}
	}
	encoded, _ := json.Marshal(texts) // it holds only strings
	return encoded
}

// decodeOwn sets them again.
func (v *nodeVariables) decodeOwn(encoded []byte) error {
	var texts map[string]string
	if err := json.Unmarshal(encoded, &texts); err != nil {
		return errcode.ProjectFailed.Errorf("a stage's record in the project is damaged: %w", err)
	}
	for _, variable := range v.node.Variables() {
		if text, isSet := texts[variable.Name]; isSet {
			v.own[variable.Name] = record.Value{Type: variable.Type, Text: text}
		}
	}
	return nil
}

// names returns those of the node's variables, as other nodes refer to them.
func (v *nodeVariables) names() (names []string) {
	for _, variable := range v.node.Variables() {
		names = append(names, v.node.ID+"."+variable.Name)
	}
	return names
}

// publish makes the node's variables visible, after its stage has ended with a failure or with nil.
func (v *nodeVariables) publish(failure error) error {
	n := v.node
	figures := n.counts.Figures()
	if n.Spec.HasErrors() {
		v.own["rejected_count"] = record.IntValue(n.rejects.Rejected())
	}
	if n.Is(components.Source) {
		v.own["read_count"] = record.IntValue(figures.Read)
	}

	v.setLoaded(figures.LoadedIfCommitted())
	if failure != nil {
		v.setErrorVariables(failure)
	}

	for name, value := range v.own {
		v.scope().Set(n.ID+"."+name, value)
	}

	var errs []error
	for _, name := range slices.Sorted(maps.Keys(n.Assign)) {
		value, _ := v.scope().Lookup(n.ID + "." + name)
		errs = append(errs, v.scope().Assign(n.Assign[name], value))
	}

	return cmp.Or(errs...)
}

func (v *nodeVariables) setLoaded(rows int64) {
	for _, variable := range v.node.Spec.Variables {
		if variable.CountsLoaded {
			v.scope().Set(v.node.ID+"."+variable.Name, record.IntValue(rows))
		}
	}
}

// setErrorVariables also has a target tell of a failure upstream, since its ports are where a script looks.
func (v *nodeVariables) setErrorVariables(failure error) {
	text := failure.Error()
	if nodeErr, ok := errors.AsType[*runreport.NodeError](failure); ok {
		if nodeErr.Node == v.node.ref {
			text = nodeErr.Err.Error()
		} else if !v.node.Writes() {
			return
		}
	}

	kind := errcode.Of(failure)
	values := map[string]string{
		"message_category": kind.Category,
		"message_code":     kind.Code,
		"message_level":    kind.Level,
		"error_type":       kind.Name,
		"error_message":    text,
		"error_trace":      errcode.Trace(failure),
	}
	for name, value := range values {
		v.own[name] = record.TextValue(v.node.info.Redact(value))
	}
}
