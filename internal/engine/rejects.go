package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

func (n *node) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	origin := batch.Origins[row]
	reject := record.Reject{File: origin.File, Line: origin.Line, Field: field, Raw: string(batch.Raw.Bytes(row)), Row: batch.Row(row)}
	if i := batch.Schema.Index(field); i >= 0 && reject.Row[i] != nil {
		reject.Value = *reject.Row[i]
	}
	for i := range batch.Columns {
		if batch.Columns[i].IsUnset(row) {
			reject.Unset = append(reject.Unset, i)
		}
	}
	return n.reject(reject, batch.Schema, reason)
}

func (n *node) Reject(reject record.Reject, reason error) error {
	if n.spec.ErrorSchema != nil {
		return n.reject(reject, n.spec.ErrorSchema, reason)
	}
	return n.reject(reject, n.schema, reason)
}

// reject makes error data of a row, whose Row has the given schema.
func (n *node) reject(reject record.Reject, schema record.Schema, reason error) error {
	run := n.execution.run
	if n.supporting {
		n.countKnownReject()
		return nil
	}
	reject.Node = n.execution.prefix + n.ID
	reject.Code = errcode.Of(reason).Name
	reject.Reason = run.engine.Secrets.Redact(reason.Error())
	if reject.Mark == [2]int{} && reject.Field != "" {
		reject.Mark, _ = n.locate(reject, map[*node]bool{})
	}
	makeLegible(&reject)

	run.rejectMu.Lock()
	defer run.rejectMu.Unlock()
	tooLate := n.policy == nil && len(n.governors) > 0 && !slices.ContainsFunc(n.governors, (*policy).stillLoading)
	run.locked(func() {
		if len(n.spec.Inputs) == 0 {
			n.tally.Read++
		}
		if tooLate {
			n.tally.Unattempted++
		} else {
			n.tally.Rejected++
		}
	})
	if tooLate {
		return nil
	}
	n.noteRejected(reject)
	var stop error
	keepers := []*node{}
	for _, p := range n.governors {
		if err := p.admit(reject); stop == nil {
			stop = err
		}
		if p.OnError != "discard" {
			keepers = append(keepers, n, p.owner)
		}
	}
	if stop != nil && n.Rehearsing() {
		n.FailAtEnd(stop)
		stop = nil
	}
	if len(keepers) == 0 && !run.designing {
		return stop
	}
	for i, keeper := range keepers {
		if keeper != nil && !slices.Contains(keepers[:i], keeper) {
			if err := keeper.addErrorRow(reject); err != nil {
				return err
			}
		}
	}
	return cmp.Or(n.keep(reject, schema), stop)
}

// keep hands a reject to the project and to the run's listener. Run.rejectMu must be held.
func (n *node) keep(reject record.Reject, schema record.Schema) error {
	run := n.execution.run
	reject = n.execution.scope.storableReject(reject)
	run.rejectCount++
	if run.options.History != nil {
		scene, err := n.sceneID(schema, n.targetsOf(reject))
		if err == nil {
			err = run.options.History.SaveReject(reject, scene)
		}
		if err != nil {
			return err
		}
	}
	if run.options.OnReject == nil {
		return nil
	}
	return run.options.OnReject(reject)
}

func (n *node) countKnownReject() {
	n.execution.run.locked(func() {
		n.tally.Filtered++
		if len(n.spec.Inputs) == 0 {
			n.tally.Read++
		}
	})
}

func (n *node) Rejected() int64 {
	n.execution.run.rejectMu.Lock()
	defer n.execution.run.rejectMu.Unlock()
	if n.policy == nil {
		return n.figures().Rejected
	}
	return n.policy.rejected
}

func (n *node) countRefused(rows int64) {
	run := n.execution.run
	run.rejectMu.Lock()
	defer run.rejectMu.Unlock()
	if n.policy != nil {
		n.policy.rejected += rows
	}
	run.locked(func() {
		n.tally.Rejected += rows
		if len(n.spec.Inputs) == 0 {
			n.tally.Read += rows
		}
	})
}

// locate asks the sources upstream where the field stands in the row's raw text.
func (n *node) locate(reject record.Reject, asked map[*node]bool) ([2]int, bool) {
	if asked[n] {
		return [2]int{}, false
	}
	asked[n] = true
	if n.locator != nil {
		return n.locator.LocateField(reject)
	}
	for _, in := range n.inlets {
		if mark, ok := in.sender.locate(reject, asked); ok {
			return mark, true
		}
	}
	return [2]int{}, false
}

// makeLegible shows NUL and bytes that are not UTF-8 as \xNN, so that error data can be stored and displayed anywhere.
func makeLegible(reject *record.Reject) {
	start, end := reject.Mark[0], reject.Mark[1]
	reject.Mark = [2]int{len(legible(reject.Raw[:start])), len(legible(reject.Raw[:end]))}
	reject.Raw, reject.Value = legible(reject.Raw), legible(reject.Value)
}

func legible(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, text[0])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
