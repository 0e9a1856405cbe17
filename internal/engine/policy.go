package engine

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// targetPolicy is the error policy of a target.
type targetPolicy struct {
	account.Policy
	target *node // nil for the policy of the nodes that lead to no target
}

// newPolicy returns a policy even with an error. The settings are the target's resolved properties.
func newPolicy(target *node, settings []byte) (*targetPolicy, error) {
	p := &targetPolicy{target: target}
	p.Limits = account.NoLimits
	p.Target = &target.ref
	p.Warn = func(text string) { target.log(slog.LevelWarn, text) }
	p.Observer, _ = target.step.(components.RejectObserver)

	if target.info.Replaying() { // a row that fails again stays open, and holds no other back
		return p, nil
	}

	if own, ok := target.step.(components.OwnErrorRule); ok {
		p.Rule = own.ErrorRule()
		return p, nil
	}

	if err := json.Unmarshal(settings, &p.Limits); err != nil || !p.Asks() {
		return p, err
	}
	if err := target.decisions.CanRequestDecision(); err != nil {
		return p, &components.PropertyError{Property: "over_limit", Err: err}
	}

	return p, nil
}

// applyPolicies puts each node of a stage under the policies of the targets that it feeds.
func applyPolicies(s *stageRun) {
	noTarget := &targetPolicy{} // it allows no reject
	if s.execution.replay != nil {
		noTarget.Limits = account.NoLimits
	}

	for _, n := range slices.Backward(s.nodes) {
		var policies []*targetPolicy
		if n.rejects.policy != nil {
			policies = append(policies, n.rejects.policy)
		}

		for _, out := range n.ports.outlets {
			if out.link.Kind != plan.RowLink {
				continue
			}
			for _, p := range out.receiver.rejects.policies {
				if p != noTarget && !slices.Contains(policies, p) {
					policies = append(policies, p)
				}
			}
		}

		if policies == nil {
			policies = []*targetPolicy{noTarget}
		}

		n.rejects.policies = policies
	}
}

// review acts on the final count, once the whole input has been read.
func (p *targetPolicy) review() {
	if reason, strict := p.Question(); reason != "" {
		p.target.decisions.RequestDecision(strict, reason)
	}
	if !p.HasGivenUp() {
		return
	}
	p.target.counts.StopEarly()
	if !p.target.execution.run.mode.stopsAtLimit {
		p.target.info.Unchecked(fmt.Sprintf("a run would stop loading once more than %s had failed", runreport.Rows(*p.Rule.GiveUpAfter)))
	}
}
