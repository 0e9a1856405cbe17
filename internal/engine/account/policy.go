package account

import (
	"fmt"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/runreport"
)

// Limits are the properties of the error policy, which the registry gives every target that has no rule of its own.
type Limits struct {
	OnError string `json:"on_error"`
	builtinapi.ErrorLimit
}

// NoLimits allow any number of rejects, and keep them all.
var NoLimits = Limits{ErrorLimit: builtinapi.ErrorLimit{MaxErrors: -1}}

// Policy counts the rows rejected on the way to a target, and says when they are too many. The caller must lock it.
type Policy struct {
	Limits
	// Rule is a target's own, in place of Limits.
	Rule components.ErrorRule
	// Target is nil for the policy of the nodes that lead to no target.
	Target *runreport.NodeRef
	// Observer and Warn may be nil.
	Observer components.RejectObserver
	Warn     func(text string)

	rejected int64
	setAside int64 // those of them that are whole files, which the user has allowed with on_unreadable
}

// Rejected returns the count so far.
func (p *Policy) Rejected() int64 { return p.rejected }

func (p *Policy) rejectedRows() int64 { return p.rejected - p.setAside }

// AddRefused counts rows of which a server has told only the number.
func (p *Policy) AddRefused(rows int64) { p.rejected += rows }

// Discards tells whether rejects are only counted, and not kept as error data.
func (p *Policy) Discards() bool { return p.OnError == "discard" || p.Rule.Discard }

// HasGivenUp tells whether the target's own rule has it stop loading.
func (p *Policy) HasGivenUp() bool {
	return p.Rule.GiveUpAfter != nil && p.rejectedRows() > *p.Rule.GiveUpAfter
}

// Question returns why a person must decide, or "". It is asked once the whole input has been read.
// A strict question does not offer to proceed.
func (p *Policy) Question() (reason string, strict bool) {
	if !p.IsPassedBy(p.rejectedRows()) || !p.Asks() {
		return "", false
	}
	return fmt.Sprintf("%s rejected, and max_errors is %d", runreport.Rows(p.rejectedRows()), p.MaxErrors), p.IsStrict()
}

// Admit counts a reject, and returns an error if the stage must stop.
func (p *Policy) Admit(reject record.Reject) error {
	p.rejected++
	if p.Observer != nil {
		if err := p.Observer.ObserveReject(reject); err != nil {
			return p.Target.WrapError(err)
		}
	}

	if reject.Code == errcode.FileSetAside.Name {
		p.setAside++
		return nil
	}

	isOver := p.IsPassedBy(p.rejectedRows()) && !p.Asks()
	switch {
	case p.Target == nil && isOver:
		return errcode.TooManyErrors.Errorf("%s. Its stage has no target whose max_errors could allow that", describeReject(reject))
	case p.Rule.Stop != "":
		return p.fail("%s. %s", describeReject(reject), p.Rule.Stop)
	case p.OnError == "stop":
		return p.fail("%s. Nothing was committed, because on_error is stop", describeReject(reject))
	case isOver && !p.Proceeds():
		err := p.fail("%s. That makes %s rejected and max_errors is %d, so nothing was committed",
			describeReject(reject), runreport.Rows(p.rejectedRows()), p.MaxErrors)
		if advisor, ok := p.Observer.(builtinapi.RejectAdvisor); ok && advisor.AnswersFor(reject) != nil {
			return errcode.WithAnswers(err, advisor.AnswersFor(reject)...)
		}
		return err
	case isOver && p.rejectedRows() == p.MaxErrors+1 && p.Warn != nil:
		p.Warn(fmt.Sprintf("more than %s rejected; going on, because over_limit is proceed", runreport.Rows(p.MaxErrors)))
	}

	return nil
}

func (p *Policy) fail(format string, args ...any) error {
	return p.Target.WrapError(errcode.TooManyErrors.Errorf(format, args...))
}

func describeReject(reject record.Reject) string {
	text := reject.Place()
	if reject.Field != "" {
		text += ", " + reject.Field
	}
	if reject.Value != "" {
		text += fmt.Sprintf(" %.60q", reject.Value)
	}
	return strings.TrimSpace(text) + ": " + strings.TrimSuffix(reject.Reason, ".")
}
