package engine

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// policy is a target's rule for the rows rejected on the way to it.
type policy struct {
	OnError   string `json:"on_error"`
	MaxErrors int64  `json:"max_errors"`
	OverLimit string `json:"over_limit"`

	own      components.ErrorRule
	owner    *node // nil for the default, which governs nodes that lead to no target
	watcher  components.RejectObserver
	rejected int64
}

func newPolicy(target *node, settings []byte) (*policy, error) {
	p := &policy{owner: target, MaxErrors: -1}
	p.watcher, _ = target.step.(components.RejectObserver)
	ruler, hasOwnRule := target.step.(components.OwnErrorRule)
	switch {
	case target.Replaying(): // a row that fails again stays open, and holds no other back
	case hasOwnRule:
		p.own = ruler.ErrorRule()
		if p.own.Discard {
			p.OnError = "discard"
		}
	default:
		if err := json.Unmarshal(settings, p); err != nil || !p.asks() {
			return p, err
		}
		if err := target.CanRequestDecision(); err != nil {
			return p, &components.PropertyError{Property: "over_limit", Err: err}
		}
	}
	return p, nil
}

func (p *policy) asks() bool { return p.OverLimit == "ask" || p.OverLimit == "ask_strict" }

func (p *policy) over() bool { return p.MaxErrors >= 0 && p.rejected > p.MaxErrors }

// review acts on the final count, once the whole input has been read.
func (p *policy) review() {
	if p.over() && p.asks() {
		p.owner.RequestDecision(p.OverLimit == "ask_strict", fmt.Sprintf("%s rejected, and max_errors allows %d", rows(p.rejected), p.MaxErrors))
	}
	limit := p.own.GiveUpAfter
	if limit == nil || p.rejected <= *limit {
		return
	}
	p.owner.execution.run.locked(func() { p.owner.tally.StoppedEarly = true })
	if p.owner.Rehearsing() {
		p.owner.Unchecked(fmt.Sprintf("a run would stop loading once more than %s had failed", rows(*limit)))
	}
}

// applyPolicies puts each node under the policies of the targets that it feeds.
func (s *stage) applyPolicies() {
	fallback := &policy{}
	if s.execution.replaying {
		fallback.MaxErrors = -1
	}
	for _, n := range slices.Backward(s.nodes) {
		if n.policy != nil {
			n.governors = []*policy{n.policy}
		}
		for _, in := range n.outlets {
			for _, p := range in.receiver.governors {
				if in.edge.kind == RowLink && p.owner != nil && !slices.Contains(n.governors, p) {
					n.governors = append(n.governors, p)
				}
			}
		}
		if len(n.governors) == 0 {
			n.governors = []*policy{fallback}
		}
	}
}

func (p *policy) stillLoading() bool {
	return p.own.GiveUpAfter == nil || p.owner.Rehearsing() || p.rejected <= *p.own.GiveUpAfter
}

// admit counts a reject, and returns an error if the stage must stop.
func (p *policy) admit(reject record.Reject) error {
	p.rejected++
	if p.watcher != nil {
		if err := p.watcher.ObserveReject(reject); err != nil {
			return &nodeError{node: p.owner, err: err}
		}
	}
	switch over := p.over() && !p.asks(); {
	case p.owner == nil && over:
		return errcode.TooManyErrors.Errorf("%s. Its stage has no target whose max_errors could allow that", describeReject(reject))
	case p.own.Stop != "":
		return p.fail("%s. %s", describeReject(reject), p.own.Stop)
	case p.OnError == "stop":
		return p.fail("%s. Nothing was committed, because on_error is stop", describeReject(reject))
	case over && p.OverLimit != "proceed":
		return p.fail("%s. That makes %s rejected and max_errors allows %d, so nothing was committed", describeReject(reject), rows(p.rejected), p.MaxErrors)
	case over && p.rejected == p.MaxErrors+1:
		p.owner.Log(slog.LevelWarn, fmt.Sprintf("more than %s rejected; going on, because over_limit is proceed", rows(p.MaxErrors)))
	}
	return nil
}

func (p *policy) fail(format string, args ...any) error {
	return &nodeError{node: p.owner, err: errcode.TooManyErrors.Errorf(format, args...)}
}

func describeReject(reject record.Reject) string {
	text := fmt.Sprintf("%s line %d", reject.File, reject.Line)
	if reject.Field != "" {
		text += ", " + reject.Field
	}
	if reject.Value != "" {
		text += fmt.Sprintf(" %.60q", reject.Value)
	}
	return strings.TrimSpace(text) + ": " + strings.TrimSuffix(reject.Reason, ".")
}
