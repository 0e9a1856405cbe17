// Package lookahead works out what the nodes of a script, and of its callers, will do to tables before they have run.
// Watermarks and Resume need that: rows that a later stage deletes, for example, must not be counted on.
//
// A target tells its own write through components.TableWriter. For SQL, only the statements' text can be read.
package lookahead

import (
	"regexp"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/expr/template"
)

// Script is a script that is being executed.
type Script struct {
	Plan  *plan.Plan
	Scope *resolve.Scope
	// Resolver has the script's own lookup.
	Resolver resolve.Resolver
	// KeyPrefix starts the keys of its stages.
	KeyPrefix string

	// Caller is the script that called it, if any, and CallerStage the stage that did so.
	Caller      *Script
	CallerStage *plan.Stage
}

// ResolverWith returns a resolver that takes a NULL variable to be not yet known.
func (s *Script) ResolverWith(lookup template.Lookup) resolve.Resolver {
	resolver := s.Resolver
	resolver.Mode = resolve.Provisional
	resolver.Lookup = lookup
	return resolver
}

// Step returns a node's step, with those of its properties that are known by now.
func (s *Script) Step(node *plan.Node) components.Step {
	return s.ResolverWith(s.Scope.Lookup).PartialStep(node.Spec, node.Properties)
}

// FileOutput returns the zero value unless a target writes files.
func (s *Script) FileOutput(target *plan.Node) builtinapi.PathUse {
	if writer, ok := s.Step(target).(builtinapi.FileTarget); ok {
		return writer.Output()
	}
	return builtinapi.PathUse{}
}

// TableWrite returns nil unless a target fills one table.
func (s *Script) TableWrite(target *plan.Node) *components.TableWrite {
	return TableWriteOf(s.Step(target))
}

// TableWriteOf returns nil unless a step fills one table.
func TableWriteOf(step components.Step) *components.TableWrite {
	if writer, ok := step.(components.TableWriter); ok {
		return new(writer.TableWrite())
	}
	return nil
}

// HasWatermark tells whether a step is a source that reads only new rows.
func HasWatermark(step components.Step) bool {
	incremental, ok := step.(builtinapi.IncrementalSource)
	return ok && incremental.HasWatermark()
}

var reference = regexp.MustCompile(`\$\{([^}:]+)(?::\w+)?\}`)

func (s *Script) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		return s.Scope.Shown(reference.FindStringSubmatch(written)[1]).Text
	})
}

// Around returns the nodes of the script and of its callers, as they are seen from one of its stages.
func (s *Script) Around(stage *plan.Stage) Nodes {
	nodes := describe(s.Plan, stage, s.KeyPrefix, s.expand)
	for i, node := range nodes {
		if node.Disabled || !node.Is(components.Target) && !node.Is(components.Source) {
			continue
		}
		step := s.Step(node.Node)
		nodes[i].Write = TableWriteOf(step)
		nodes[i].hasWatermark = HasWatermark(step)
	}

	if s.Caller != nil {
		nodes = append(nodes, s.Caller.Around(s.CallerStage)...)
	}

	return nodes
}

// AroundUnresolved is Around for validation, which knows no variable's value and no caller.
func AroundUnresolved(p *plan.Plan, stage *plan.Stage) Nodes {
	return describe(p, stage, "", func(text string) string { return text })
}

func describe(p *plan.Plan, from *plan.Stage, keyPrefix string, expand func(string) string) (nodes Nodes) {
	if from == nil {
		return nil
	}

	for _, planned := range p.Nodes {
		if planned.Spec == nil {
			continue
		}

		node := Node{Node: planned, plan: p, keyPrefix: keyPrefix}
		if !planned.Disabled && planned.Stage != nil {
			node.IsEarlier = planned.Stage.Position < from.Position
			node.IsLater = planned.Stage.Position > from.Position
		}

		for _, property := range planned.Spec.Properties {
			text := resolve.String(planned.Properties[property.Name]) // an expression is not looked into
			switch {
			case text == "":
			case property.IsDataConnection() && node.Connection == "":
				node.Connection = expand(text)
			case property.Kind == components.SQL:
				node.SQL += expand(text) + "\n;"
			case property.Kind == components.TableName && planned.Is(components.Source):
				node.SQL += "SELECT * FROM " + expand(text) + ";"
			}
		}

		nodes = append(nodes, node)
	}

	return nodes
}
