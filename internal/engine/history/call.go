package history

import (
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// GivenCall is a call with all its values, by which it can be made again, or elsewhere.
// Unlike a script.Call's, its JSON keeps each value's type.
type GivenCall struct {
	Script    string                `json:"script"`
	MaxDepth  int                   `json:"max_depth"`
	Variables map[string]typedValue `json:"variables,omitempty"`
	Inject    []givenInjection      `json:"inject,omitempty"`
}

type givenInjection struct {
	Node     string                  `json:"node"`
	Property string                  `json:"property"`
	Value    typedValue              `json:"value"`
	Items    []map[string]typedValue `json:"items"` // null is no list, which differs from an empty one
}

type typedValue struct {
	Type record.Type `json:"type"`
	Null bool        `json:"null,omitempty"`
	Text string      `json:"text"`
}

// NewGivenCall takes a call that names its script.
func NewGivenCall(call script.Call) GivenCall {
	toTyped := func(value record.Value) typedValue { return typedValue(value) }
	given := GivenCall{Script: call.Script, MaxDepth: call.MaxDepth, Variables: convertValues(call.Variables, toTyped)}
	for _, one := range call.Inject {
		given.Inject = append(given.Inject,
			givenInjection{Node: one.Node, Property: one.Property, Value: toTyped(one.Value), Items: convertItems(one.Items, toTyped)})
	}
	return given
}

// Call is the reverse of NewGivenCall.
func (g GivenCall) Call() script.Call {
	toPlain := func(value typedValue) record.Value { return record.Value(value) }
	call := script.Call{Script: g.Script, MaxDepth: g.MaxDepth, Variables: convertValues(g.Variables, toPlain)}
	for _, one := range g.Inject {
		call.Inject = append(call.Inject,
			script.Injection{Node: one.Node, Property: one.Property, Value: toPlain(one.Value), Items: convertItems(one.Items, toPlain)})
	}
	return call
}

func convertValues[From, To record.Value | typedValue](values map[string]From, convert func(From) To) map[string]To {
	converted := map[string]To{}
	for name, value := range values {
		converted[name] = convert(value)
	}
	return converted
}

func convertItems[From, To record.Value | typedValue](items []map[string]From, convert func(From) To) []map[string]To {
	if items == nil {
		return nil
	}
	converted := make([]map[string]To, len(items))
	for i, item := range items {
		converted[i] = convertValues(item, convert)
	}
	return converted
}
