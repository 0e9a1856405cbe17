package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// This file is a node's life, in order. Its stage calls each phase for every node before the next phase.

// guarded runs a phase, and turns its error or panic into one that names the node.
func (n *node) guarded(ctx context.Context, phase func(*node, context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			n.Log(slog.LevelDebug, string(debug.Stack()))
			err = errcode.Unexpected.Errorf("the component has a defect: %v", cause)
		}
		err = n.named(err)
	}()
	return phase(n, ctx)
}

// named blames the node for an error, unless that names a node of the same script already.
func (n *node) named(err error) error {
	if e, named := errors.AsType[*nodeError](err); err == nil || named && e.node.execution == n.execution {
		return err
	}
	return &nodeError{node: n, err: err}
}

// configure resolves the properties and makes the step.
func (n *node) configure(context.Context) error {
	if n.feeds != nil {
		n.step = &feed{owner: n.execution.nodes[n.feeds]}
		return nil
	}
	if err := n.checkSecrets(); err != nil {
		return err
	}
	step, settings, err := n.newStep(n.spec, n.Properties)
	if err != nil {
		return err
	}
	n.step = step
	n.noteSettings(settings)
	if n.has(components.Target) {
		n.policy, err = newPolicy(n, settings)
	}
	if substituter, ok := step.(components.RehearsalFallback); ok && (n.Rehearsing() || n.Replaying()) {
		n.step, n.policy.watcher = substituter.FallbackStep(), nil
	}
	if n.replays != nil && n.has(components.Source) {
		rereader, _ := step.(components.RejectParser)
		n.step = &feed{owner: n, rereader: rereader}
	}
	return err
}

func (n *node) newStep(spec *components.Spec, written properties) (step components.Step, settings []byte, err error) {
	x := n.execution
	r := resolver{lookup: x.scope.lookup, designing: x.run.designing, checkConnection: x.run.engine.checkConnection, declared: x.plan.declares}
	resolved, errs := r.object(spec.Properties, written)
	if len(errs) > 0 {
		return nil, nil, errs[0]
	}
	settings, err = json.Marshal(resolved)
	if err != nil {
		return nil, nil, err
	}
	step = spec.New()
	if err := json.Unmarshal(settings, step); err != nil {
		return nil, nil, errcode.InvalidProperty.Errorf("%w", err)
	}
	return step, settings, nil
}

func (n *node) NewStep(componentType string, written map[string]json.RawMessage) (components.Step, error) {
	spec := n.execution.run.engine.Components.Spec(componentType)
	if spec == nil {
		return nil, errcode.InvalidScript.Errorf("it needs the component %s, which this program does not have", componentType)
	}
	step, _, err := n.newStep(spec, written)
	return step, err
}

func (n *node) Resolve(componentType, property string, written json.RawMessage) (json.RawMessage, error) {
	x := n.execution
	spec := x.run.engine.Components.Spec(componentType)
	if spec == nil {
		return nil, nil // NewStep reports it
	}
	r := resolver{lookup: x.scope.lookup, designing: x.run.designing, checkConnection: x.run.engine.checkConnection, declared: x.plan.declares}
	return r.property(spec.Property(property), written)
}

// wish passes the targets' columns back toward the sources.
func (n *node) wish(ctx context.Context) (err error) {
	for _, in := range n.outlets {
		if in.edge.kind == RowLink && in.edge.toPort == script.In {
			n.wanted = mergeWishes(n.wanted, in.receiver.wished)
			n.naming = stricter(n.naming, in.receiver.naming)
		}
	}
	if wisher, ok := n.step.(components.ColumnRequester); ok {
		n.wished, err = wisher.RequestColumns(ctx, n)
	} else if n.spec.KeepsColumns {
		n.wished = n.wanted
	}
	return err
}

// mergeWishes joins two targets' columns. One that they want in different types is read as text, which each converts for itself.
func mergeWishes(first, second []connectors.Column) []connectors.Column {
	merged, schema := slices.Clone(first), connectors.SchemaOf(first)
	for _, column := range second {
		if i := schema.Index(column.Name); i < 0 {
			merged = append(merged, column)
		} else if merged[i].Type != column.Type {
			merged[i].Type = record.Type{}
		}
	}
	return merged
}

func (n *node) prepare(ctx context.Context) (err error) {
	if source, ok := n.step.(builtinapi.SpecialValueSource); ok {
		source.AllowSpecialValues()
	}
	n.schema, err = n.step.Prepare(ctx, n)
	if err != nil {
		return err
	}
	for _, in := range n.outlets {
		if !in.edge.reports() {
			in.open(n.schema)
		}
	}
	n.prepared = true
	n.locator, _ = n.step.(components.FieldLocator)
	return nil
}

func (n *node) lock(ctx context.Context) error {
	if n.commitsItself() && n.execution.shared != nil {
		return errcode.InvalidScript.Errorf("%s", commitsApart)
	}
	n.writing = true
	if locker, ok := n.step.(builtinapi.Locker); ok {
		return locker.Lock(ctx, n)
	}
	return nil
}

func (n *node) start(ctx context.Context) error {
	if bracketer, ok := n.step.(components.StageHooks); ok && !n.idle {
		return bracketer.Start(ctx, n)
	}
	return nil
}

func (n *node) stream(ctx context.Context) error {
	if !n.idle {
		if err := n.step.Run(ctx, n); err != nil && !errors.Is(err, errSampled) {
			return err
		}
	}
	for _, in := range n.outlets {
		in.close()
	}
	// Rows that a step left unread would block its feeders for ever. The balance reports them.
	for _, in := range n.inlets {
		if err := in.Each(ctx, func(*record.Batch) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) finish(ctx context.Context) error {
	if missing := n.figures().unaccounted(); missing != 0 {
		return errcode.Unbalanced.Errorf("%s went in and never came out as loaded, filtered or rejected; does a trigger or rule drop rows?", rows(missing))
	}
	if bracketer, ok := n.step.(components.StageHooks); ok && !n.idle {
		return bracketer.Finish(ctx, n)
	}
	return nil
}

func (n *node) closeStep() {
	if closer, ok := n.step.(io.Closer); ok {
		_ = closer.Close() // whatever it wrote belongs to the transaction
	}
	n.step = nil
}

// release frees the step and its inputs. It may be called twice.
func (n *node) release() {
	n.closeStep()
	for _, in := range n.inlets {
		in.release()
	}
}

// publish makes the node's variables visible, after its stage has ended with the given error or none.
func (n *node) publish(failure error) (err error) {
	scope, figures := n.execution.scope, n.figures()
	if n.spec.HasErrors() {
		n.variables["rejected_count"] = record.IntValue(figures.Rejected)
	}
	if n.policy != nil {
		n.variables["rejected_count"] = record.IntValue(n.policy.rejected)
	}
	n.countRead(figures.Read)
	n.countLoaded(figures.Written - figures.RolledBack - figures.InDoubt)
	// A target's variables also tell of a failure upstream, since its ports are where a script looks.
	if culprit, known := errors.AsType[*nodeError](failure); failure != nil && (!known || culprit.node == n || n.writes()) {
		n.setErrorVariables(failure)
	}
	for name, value := range n.variables {
		scope.set(n.ID+"."+name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Assign)) {
		value, _ := scope.lookup(n.ID + "." + name)
		if e := scope.assign(n.Assign[name], value); err == nil {
			err = e
		}
	}
	return err
}

func (n *node) countRead(rows int64) {
	if n.has(components.Source) {
		n.variables["read_count"] = record.IntValue(rows)
	}
}

func (n *node) countLoaded(rows int64) {
	for _, variable := range n.spec.Variables {
		if variable.CountsLoaded {
			n.execution.scope.set(n.ID+"."+variable.Name, record.IntValue(rows))
		}
	}
}

func (n *node) setErrorVariables(err error) {
	kind, text := errcode.Of(err), err.Error()
	if e, ok := errors.AsType[*nodeError](err); ok && e.node == n {
		text = e.err.Error()
	}
	for name, value := range map[string]string{
		"message_category": kind.Category, "message_code": kind.Code, "message_level": kind.Level,
		"error_type": kind.Name, "error_message": text, "error_trace": errcode.Trace(err),
	} {
		n.variables[name] = record.TextValue(n.execution.run.engine.Secrets.Redact(value))
	}
}

func (n *node) logResult() {
	figures := n.figures()
	text := "wrote " + rows(figures.Written)
	if n.Rehearsing() {
		text = "would write " + rows(figures.Written)
	}
	if n.policy.rejected > 0 {
		text += fmt.Sprintf(", with %s rejected", humanize.Comma(n.policy.rejected))
	}
	n.Log(slog.LevelInfo, text)
}

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return humanize.Comma(n) + " rows"
}
