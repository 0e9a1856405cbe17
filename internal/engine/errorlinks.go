package engine

import (
	"errors"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// ErrNoRejectAllowed is the cause of the warning about an errors port that is linked in vain.
var ErrNoRejectAllowed = errors.New("no rejected row is allowed")

// checkErrorLinks warns where an errors port is linked, but the first row for it would fail the stage.
func (d *designRun) checkErrorLinks() {
	for _, stage := range d.plan.Stages {
		// feedsErrorLink has the nodes with a linked errors port, and all that they stream rows to.
		feedsErrorLink := map[*plan.Node]bool{}
		for _, planned := range stage.Nodes {
			for _, link := range planned.Out {
				feedsErrorLink[planned] = feedsErrorLink[planned] || link.Kind == plan.ErrorLink
			}
			for _, link := range planned.In {
				feedsErrorLink[planned] = feedsErrorLink[planned] || link.Kind == plan.RowLink && feedsErrorLink[link.Sender]
			}
			if feedsErrorLink[planned] {
				d.warnIfNoRejectAllowed(d.nodes[planned])
			}
		}

		if !slices.ContainsFunc(stage.Nodes, func(n *plan.Node) bool { return n.Is(components.Target) }) {
			d.warnOfNoTarget(stage)
		}
	}
}

func (d *designRun) warnIfNoRejectAllowed(target *node) {
	const text = "an errors port is linked, but no rejected row is allowed, so the first one would end the load"
	for _, answer := range answersThatAllowRejects(target) {
		problem := runreport.Problem{
			Warning: true, Node: target.ID, Property: answer.List, Item: answer.Item, Message: text,
			Err: errcode.WithAnswers(ErrNoRejectAllowed, answer),
		}
		for _, property := range target.Spec.Properties {
			if _, isSet := answer.Properties[property.Name]; isSet && problem.Property == "" {
				problem.Property = property.Name
			}
		}
		d.problems = append(d.problems, problem)
	}
}

func (d *designRun) warnOfNoTarget(stage *plan.Stage) {
	const text = "its errors port is linked, but its stage has no target that could allow a rejected row, so the first one fails it"
	for _, n := range stage.Nodes {
		if slices.ContainsFunc(n.Out, func(link *plan.Link) bool { return link.Kind == plan.ErrorLink }) {
			d.problems = append(d.problems, runreport.Problem{Warning: true, Node: n.ID, Message: text, Err: ErrNoRejectAllowed})
		}
	}
}

// answersThatAllowRejects returns nothing unless the node is a target that allows none.
func answersThatAllowRejects(target *node) []errcode.Answer {
	if limiter, ok := target.step.(builtinapi.ItemLimiter); ok {
		return limiter.AllowRejects()
	}

	policy := target.rejects.policy
	if policy == nil {
		return nil
	}

	settings := map[string]string{}
	if policy.OnError == "stop" || policy.Rule.Stop != "" {
		keepRejects(target.Spec, settings)
	}

	limitIsZero := policy.MaxErrors == 0 && policy.Aborts()
	if limitIsZero || policy.Rule.GiveUpAfter != nil && *policy.Rule.GiveUpAfter == 0 {
		settings[components.MaxErrorsProperty.Name] = "-1"
	}

	if len(settings) == 0 {
		return nil
	}
	return []errcode.Answer{{Label: "Allow rejected rows", Properties: settings}}
}

// keepRejects adds the setting under which a failed row is kept as error data. Every target words that choice alike.
func keepRejects(spec *components.Spec, settings map[string]string) {
	keep := components.OnErrorProperty.ChoiceLabel(components.OnErrorProperty.Default)
	for _, property := range spec.Properties {
		for value, label := range property.ChoiceLabels {
			if label == keep {
				settings[property.Name] = value
			}
		}
	}
}
