package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// nodeRejects makes error data of the rows that fail in a step.
type nodeRejects struct {
	node    *node
	locator components.FieldLocator // the step, if it is one
	policy  *targetPolicy           // its own, if it is a target
	// policies are those of all the targets that it feeds. Each counts its rejects.
	policies []*targetPolicy

	// raw is set for a source that can make its rows again, and namer or placer if they have keys. sources are those upstream.
	raw     *history.RawSource
	namer   components.RowNamer
	placer  builtinapi.RowPlacer
	sources []*node

	// A history.RejectContext is saved once for many rejects. contexts has the ids of those for rows of contextSchema.
	// Its keys list the rows' source, and the targets that a watermark read them for.
	contexts      map[string]int64
	contextSchema record.Schema
}

func (r *nodeRejects) log() *rejectLog { return r.node.execution.run.rejects }

func (r *nodeRejects) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	reject := rejectOf(batch, row)
	reject.Field = field
	if i := batch.Schema.Index(field); i >= 0 && reject.Row[i] != nil {
		reject.Value = *reject.Row[i]
	}
	return r.add(reject, batch.Schema, reason)
}

// rejectOf returns a row as error data, with no reason yet.
func rejectOf(batch *record.Batch, row int) record.Reject {
	origin := batch.Origins[row]
	reject := record.Reject{File: origin.File, Line: origin.Line, Raw: string(batch.Raw.Bytes(row)), Row: batch.Row(row)}
	for i := range batch.Columns {
		if batch.Columns[i].IsUnset(row) { // the source gave no value at all, which an upsert tells from NULL
			reject.Unset = append(reject.Unset, i)
		}
	}
	return reject
}

func (r *nodeRejects) Reject(reject record.Reject, reason error) error {
	if schema := r.node.Spec.ErrorSchema; schema != nil {
		return r.add(reject, schema, reason)
	}
	return r.add(reject, r.node.schema, reason)
}

// add counts a reject, whose Row has the given schema, and keeps it. It returns an error if the stage must stop.
func (r *nodeRejects) add(reject record.Reject, schema record.Schema, reason error) error {
	n := r.node
	if n.execution.replay.isReference(n.Node) {
		n.counts.CountBad(account.RejectedEarlier, 1)
		return nil
	}

	reject.Node = n.ref.Path()
	reject.Item = n.execution.item
	reject.Code = errcode.Of(reason).Name
	reject.Reason = n.info.Redact(reason.Error())
	if reject.Mark == [2]int{} && reject.Field != "" { // the Mark is where the field stands in the raw text
		reject.Mark, _ = r.locateField(reject, map[*node]bool{})
	}

	raw := reject.Raw
	reject = n.execution.rowSecrets.MaskEchoes(reject)
	makeLegible(&reject)

	r.log().Lock()
	defer r.log().Unlock()
	source, key := r.trace(record.Origin{File: reject.File, Line: reject.Line}, raw)
	reject.Key = legible(key)
	if reject.Raw != raw { // the row could not be made again from it
		source = ""
	}

	if r.allTargetsGaveUp() {
		n.counts.CountBad(account.AfterGivingUp, 1)
		return nil
	}

	n.counts.CountBad(account.Rejected, 1)
	n.marks.MarkRejected(reject)

	stop := r.admit(reject)
	if r.isDiscarded() {
		return stop
	}
	if err := r.sendToErrorsPorts(reject); err != nil {
		return err
	}
	if err := r.save(reject, schema, source); err != nil {
		return err
	}

	return stop
}

// allTargetsGaveUp is false in a rehearsal, which goes on in order to find every bad row.
func (r *nodeRejects) allTargetsGaveUp() bool {
	if r.policy != nil || len(r.policies) == 0 || !r.node.execution.run.mode.stopsAtLimit {
		return false
	}
	return !slices.ContainsFunc(r.policies, func(p *targetPolicy) bool { return !p.HasGivenUp() })
}

// admit has every policy count a reject, and returns the first reason to stop.
func (r *nodeRejects) admit(reject record.Reject) (stop error) {
	for _, policy := range r.policies {
		err := policy.Admit(reject)
		if stop == nil {
			stop = err
		}
	}
	if stop != nil && !r.node.execution.run.mode.stopsAtLimit {
		r.node.decisions.FailAtEnd(stop)
		return nil
	}
	return stop
}

// isDiscarded is false in a preview, which has no policies.
func (r *nodeRejects) isDiscarded() bool {
	return len(r.policies) > 0 && !slices.ContainsFunc(r.policies, func(p *targetPolicy) bool { return !p.Discards() })
}

// sendToErrorsPorts gives a reject to the node's own errors port, and to that of each target which keeps its rejects.
func (r *nodeRejects) sendToErrorsPorts(reject record.Reject) error {
	if len(r.policies) == 0 {
		return nil
	}
	if err := r.node.reports.addErrorRow(reject); err != nil {
		return err
	}

	for _, policy := range r.policies {
		if policy.Discards() || policy.target == nil || policy.target == r.node {
			continue
		}
		if err := policy.target.reports.addErrorRow(reject); err != nil {
			return err
		}
	}

	return nil
}

func (r *nodeRejects) save(reject record.Reject, schema record.Schema, source string) error {
	x := r.node.execution
	reject = x.rowSecrets.MaskReject(reject)
	targets := x.marks.TargetsOf(r.node.Node, reject)
	if x.replay != nil {
		targets = x.replay.targetsOf(r.node.Node)
	}

	contextID, err := r.contextID(schema, source, targets)
	if err != nil {
		return err
	}
	if stage := r.node.stageRun; stage != nil { // a preview has none
		stage.savedRejects++
	}
	return r.log().add(r.node.stageKey(), reject, contextID)
}

// contextID saves what a replay will need, at the first reject of its kind.
func (r *nodeRejects) contextID(schema record.Schema, source string, targets []string) (int64, error) {
	if r.contexts == nil || !slices.Equal(schema, r.contextSchema) {
		r.contexts = map[string]int64{}
		r.contextSchema = schema
	}

	key := source + ":" + strings.Join(targets, " ")
	if id, known := r.contexts[key]; known {
		return id, nil
	}

	n, x := r.node, r.node.execution
	encoded, err := json.Marshal(history.RejectContext{
		Node:       n.ID,
		Port:       r.portOf(schema),
		Schema:     schema,
		Stage:      n.committedStageKey(),
		KeyPrefix:  x.keyPrefix,
		NodePrefix: x.nodePrefix,
		Item:       x.item,
		Call:       x.call,
		CallerDir:  x.callerDir,
		Variables:  resolve.SaveAllButDefaults(x.scope),
		Targets:    targets,
		Source:     source,
		Toward:     x.replay.toward(n.Node),
	})
	if err != nil {
		return 0, err
	}

	id, err := r.log().store.SaveRejectContext(n.stageKey(), encoded)
	if err != nil {
		return 0, err
	}

	r.contexts[key] = id
	return id, nil
}

// portOf returns "in", unless rows of a schema must have come through another inlet.
func (r *nodeRejects) portOf(schema record.Schema) string {
	isMainInlet := func(in *inlet) bool { return in.link.ToPort == script.In && slices.Equal(in.Schema(), schema) }
	if len(r.node.Spec.Inputs) > 1 && !slices.ContainsFunc(r.node.ports.inlets, isMainInlet) {
		return ""
	}
	return script.In
}

func (r *nodeRejects) SaveRejects() error { return r.log().save() }

func (r *nodeRejects) Rejected() int64 {
	if r.policy == nil {
		return r.node.counts.Figures().Rejected
	}
	r.log().Lock()
	defer r.log().Unlock()
	return r.policy.Rejected()
}

func (r *nodeRejects) countRefused(rows int64) {
	r.log().Lock()
	defer r.log().Unlock()
	if r.policy != nil {
		r.policy.AddRefused(rows)
	}
	r.node.counts.CountBad(account.Rejected, rows)
}

// locateField asks the sources upstream where the reject's field stands in its raw text.
func (r *nodeRejects) locateField(reject record.Reject, asked map[*node]bool) (mark [2]int, found bool) {
	if asked[r.node] {
		return mark, false
	}

	asked[r.node] = true
	if r.locator != nil {
		return r.locator.LocateField(reject)
	}

	for _, in := range r.node.ports.inlets {
		if mark, found := in.sender.rejects.locateField(reject, asked); found {
			return mark, true
		}
	}

	return mark, false
}

// makeLegible shows NUL and bytes that are not UTF-8 as \xNN, so that error data can be stored and displayed anywhere.
func makeLegible(reject *record.Reject) {
	for i, offset := range reject.Mark {
		reject.Mark[i] = len(legible(reject.Raw[:offset]))
	}
	reject.Raw = legible(reject.Raw)
	reject.Value = legible(reject.Value)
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
