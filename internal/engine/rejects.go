package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// policy is a target's rule for the rows rejected on the way to it.
type policy struct {
	OnError   string `json:"on_error"`
	MaxErrors int64  `json:"max_errors"`
	OverLimit string `json:"over_limit"`

	owner    *node // nil for the default, which governs nodes that lead to no target
	rejected int64
}

// applyPolicies puts each node under the policies of the targets that it feeds.
func (s *stage) applyPolicies() {
	fallback := &policy{}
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

// admit counts a reject, and returns an error if the stage must stop.
func (p *policy) admit(reject record.Reject) error {
	p.rejected++
	switch over := p.MaxErrors >= 0 && p.rejected > p.MaxErrors; {
	case p.owner == nil:
		return message.TooManyErrors.Errorf("%s. Its stage has no target whose max_errors could allow that", describeReject(reject))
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
	return &nodeError{node: p.owner, err: message.TooManyErrors.Errorf(format, args...)}
}

func describeReject(reject record.Reject) string {
	text := fmt.Sprintf("%s line %d", reject.File, reject.Line)
	if reject.Field != "" {
		text += ", " + reject.Field
	}
	if reject.Value != "" {
		text += fmt.Sprintf(" %.60q", reject.Value)
	}
	return strings.TrimSpace(text) + ": " + reject.Reason
}

func (n *node) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	origin := batch.Origins[row]
	reject := record.Reject{File: origin.File, Line: origin.Line, Field: field, Raw: string(batch.Raw.Bytes(row)), Row: batch.Row(row)}
	if i := batch.Schema.Index(field); i >= 0 && reject.Row[i] != nil {
		reject.Value = *reject.Row[i]
	}
	return n.Reject(reject, reason)
}

func (n *node) Reject(reject record.Reject, reason error) error {
	run := n.execution.run
	reject.Node, reject.Code, reject.Reason = n.execution.prefix()+n.ID, message.Of(reason).Name, run.engine.Secrets.Redact(reason.Error())
	if reject.Mark == [2]int{} && reject.Field != "" {
		reject.Mark, _ = n.locate(reject, map[*node]bool{})
	}
	makeLegible(&reject)
	run.locked(func() {
		n.tally.Rejected++
		if n.has(components.Source) {
			n.tally.Read++
		}
	})

	run.rejectMu.Lock()
	defer run.rejectMu.Unlock()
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
	if run.options.OnReject != nil {
		if err := run.options.OnReject(reject); err != nil {
			return err
		}
	}
	return stop
}

// locate asks the sources upstream where the field stands in the row's raw text.
func (n *node) locate(reject record.Reject, asked map[*node]bool) ([2]int, bool) {
	if asked[n] {
		return [2]int{}, false
	}
	asked[n] = true
	if n.locator != nil {
		return n.locator.Locate(reject)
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

// ErrorSchema is the schema of every errors port.
func ErrorSchema() record.Schema {
	return record.Schema{
		{Name: "node"}, {Name: "file"}, {Name: "line", Type: record.Type{Kind: record.Integer}},
		{Name: "field"}, {Name: "value"}, {Name: "code"}, {Name: "reason"}, {Name: "raw"},
	}
}

// AppendErrorRow adds a reject to a batch of the ErrorSchema.
func AppendErrorRow(batch *record.Batch, r record.Reject) {
	for i, text := range []string{r.Node, r.File, strconv.FormatInt(r.Line, 10), r.Field, r.Value, r.Code, r.Reason, r.Raw} {
		_ = batch.Columns[i].AppendValue(record.Value{Text: text, Null: text == ""}) // each fits its column
	}
	batch.EndRow(record.Origin{File: r.File, Line: r.Line}, []byte(r.Raw))
}

func (n *node) addErrorRow(reject record.Reject) error {
	if !slices.ContainsFunc(n.outlets, func(in *inlet) bool { return in.edge.kind == ErrorLink }) {
		return nil
	}
	if n.errorRows == nil {
		n.errorRows = record.NewBatch(ErrorSchema())
	}
	const rowsPerBatch = 1000
	if AppendErrorRow(n.errorRows, reject); n.errorRows.Len() < rowsPerBatch {
		return nil
	}
	return n.flushErrors()
}

func (n *node) flushErrors() error {
	if n.errorRows == nil {
		return nil
	}
	defer n.errorRows.Truncate(0)
	for _, in := range n.outlets {
		if in.edge.kind == ErrorLink {
			n.execution.run.locked(func() { in.count(int64(n.errorRows.Len())) })
			if err := in.push(context.Background(), n.errorRows, false); err != nil { // a held link never waits
				return &nodeError{node: n, err: err}
			}
		}
	}
	return nil
}
