package testcase

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// hasStandIn is true of every source and target, and of each action that has not said that it stays inside the run.
func hasStandIn(spec *components.Spec) bool {
	if spec.Role == components.Action {
		return !isSelfContained(spec)
	}
	return spec.Role != components.Transformer
}

func isSelfContained(spec *components.Spec) bool {
	_, is := spec.New().(builtinapi.SelfContained)
	return is
}

// standInFor returns the Spec that a test runs in place of one.
func (o *outcome) standInFor(original components.Spec) components.Spec {
	spec := original
	spec.Properties = withoutConnections(original.Properties)
	if !hasStandIn(&original) {
		return spec
	}

	spec.NewForRows = nil
	spec.CommitsItself = false
	_, hasOwnRule := original.New().(components.OwnErrorRule)
	spec.New = func() components.Step {
		step := &standIn{outcome: o, original: &original}
		if hasOwnRule {
			return &standInWithRule{step}
		}
		return step
	}
	return spec
}

// withoutConnections makes the name of a connection plain text, so that it need not exist.
func withoutConnections(properties []components.Property) []components.Property {
	properties = slices.Clone(properties)
	for i := range properties {
		if properties[i].Kind == components.Connection {
			properties[i].Kind = components.Text
		}
		properties[i].Fields = withoutConnections(properties[i].Fields)
	}
	return properties
}

// standIn takes all the rows that come to it, and gives those of the test. It changes nothing outside the run.
type standIn struct {
	outcome  *outcome
	original *components.Spec
	settings json.RawMessage

	path   string
	given  Given
	reader components.Step // of a source's rows
	taken  *record.Batch   // nil unless rows are linked to "in"
	picks  picks           // of the columns that it takes or gives
}

var (
	_ components.StageHooks        = (*standIn)(nil)
	_ builtinapi.SpecialValueTaker = (*standIn)(nil)
)

func (s *standIn) UnmarshalJSON(settings []byte) error {
	s.settings = bytes.Clone(settings)
	return nil
}

// originalStep returns the step that the stand-in replaces, with the node's properties.
func (s *standIn) originalStep() components.Step {
	step := s.original.New()
	_ = json.Unmarshal(s.settings, step) // they have been resolved by the same Spec
	return step
}

func (s *standIn) properties() (properties resolve.Properties) {
	_ = json.Unmarshal(s.settings, &properties) // it is an object
	return properties
}

func (*standIn) TakesSpecialValues(string, record.Schema, int) bool { return true }

func (s *standIn) Prepare(ctx context.Context, node components.Node) (_ record.Schema, err error) {
	s.path = builtinapi.Of(node).NodePath()
	var isGiven bool
	s.given, isGiven, err = s.outcome.beginCall(s.path)
	if err != nil {
		return nil, err
	}
	if err := s.outcome.test.checkEntries("given", s.path, s.original); err != nil {
		return nil, s.outcome.noteMisuse(fmt.Errorf("given: %w", err))
	}
	if s.given.Fails != "" {
		return nil, errcode.FailReached.Errorf("%s", s.given.Fails)
	}

	if s.original.Role == components.Source {
		return s.prepareSource(ctx, node, isGiven)
	}

	in := node.Input(script.In)
	if in == nil {
		return nil, nil
	}
	s.picks, err = s.checkInput(ctx, node, in.Schema())
	if err != nil {
		return nil, err
	}
	s.taken = record.NewBatch(s.picks.schemaOf(in.Schema()))
	return in.Schema(), nil
}

func (*standIn) Start(context.Context, components.Node) error { return nil }

func (s *standIn) Run(ctx context.Context, node components.Node) error {
	for _, port := range s.original.Inputs {
		for _, in := range node.Inputs(port.Name) {
			if err := in.Each(ctx, func(batch *record.Batch) error { return s.take(node, port.Name, batch) }); err != nil {
				return err
			}
		}
	}

	if err := s.giveRows(ctx, node); err != nil {
		return err
	}
	return s.setVariables(node)
}

func (s *standIn) take(node components.Node, port string, batch *record.Batch) error {
	if s.original.Role == components.Target {
		node.Count(components.Written, batch.Len())
	} else {
		node.Count(components.Consumed, batch.Len())
	}

	if port != script.In || s.taken == nil {
		return nil
	}
	if s.taken.Len()+batch.Len() > maxRows {
		return s.outcome.noteMisuse(invalid("more than %s reach %s; give the test fewer", runreport.Rows(maxRows), s.path))
	}
	s.taken.AppendAll(s.picks.from(batch))
	return nil
}

func (s *standIn) setVariables(node components.Node) error {
	declared := s.original.VariablesFor(s.properties())
	for name, given := range s.given.Variables {
		at := slices.IndexFunc(declared, func(v components.Variable) bool { return v.Name == name })
		if at < 0 {
			return s.outcome.noteMisuse(invalid("given: %s has no variable %q; `stevedore components %s` lists them",
				s.path, name, s.original.Type))
		}
		value, err := record.Value{Null: given.Null, Text: given.Text}.Convert(declared[at].Type)
		if err != nil {
			return s.outcome.noteMisuse(invalid("given: %s.%s: %q %w", s.path, name, given.Text, err))
		}
		node.SetVariable(name, value)
	}
	return nil
}

// Finish is reached only if the whole stage has read its input, and kept to its limits.
func (s *standIn) Finish(_ context.Context, node components.Node) error {
	s.noteWrittenPlaces(node)
	if s.taken != nil {
		writesFile := slices.ContainsFunc(s.original.Properties, func(p components.Property) bool {
			return s.original.Role == components.Target && p.Kind == components.OutputPath && p.Required
		})
		s.outcome.deliver(s.path, delivery{rows: s.taken, writesFile: writesFile})
	}
	return nil
}

func (s *standIn) Close() error {
	if closer, ok := s.reader.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// standInWithRule is for a target that has its own rule for rejected rows.
type standInWithRule struct{ *standIn }

func (s standInWithRule) ErrorRule() components.ErrorRule {
	return s.originalStep().(components.OwnErrorRule).ErrorRule()
}
