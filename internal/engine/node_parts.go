package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// nodeParts runs the parts of an action's work, each as a called script.
type nodeParts struct{ node *node }

func (p *nodeParts) RunParts(ctx context.Context, parts ...builtinapi.Part) error {
	n, run := p.node, p.node.execution.run
	defer run.pool.LockWatch.BeginParallel()()
	n.state.isUnrepeatable.Store(true)

	// The parts' counts are final only once the transaction has ended.
	var started []*execution
	defer func() {
		for _, callee := range started {
			n.counts.Calls.End(callee.counts, callee.counts.Totals())
		}
	}()

	tx := run.commits.NewTransaction()
	defer tx.RollBack()
	for _, part := range parts {
		callee, err := p.newExecution(part, tx)
		if err != nil {
			return p.logFailure(part, err)
		}

		started = append(started, callee)
		if err := callee.runStages(ctx); err != nil { // its stage has logged it
			return itemError(part, err)
		}
	}

	if err := tx.Commit(ctx); err != nil {
		return p.logFailure(parts[len(parts)-1], err)
	}
	return nil
}

func (p *nodeParts) logFailure(part builtinapi.Part, err error) error {
	p.node.execution.log(slog.LevelError, "", p.node.ref.Path()+"/"+part.Item+": "+err.Error())
	return itemError(part, err)
}

// itemError names the item in place of the part's own node, which is in no script of the user's.
func itemError(part builtinapi.Part, err error) error {
	if ofNode, ok := errors.AsType[*runreport.NodeError](err); ok {
		err = ofNode.Err
	}
	return fmt.Errorf("%s: %w", part.Item, err)
}

func (p *nodeParts) newExecution(part builtinapi.Part, tx *commit.Transaction) (*execution, error) {
	n, x := p.node, p.node.execution
	planned, err := p.plan(part)
	if err != nil {
		return nil, err
	}

	callee, err := x.run.newExecution(executionOptions{
		plan:       planned,
		given:      x.scope.ForCallee(nil),
		dir:        x.dir,
		followUps:  &followUps{},
		nodePrefix: n.ref.Path() + "/" + part.Item + "/",
		keyPrefix:  p.keyPrefix(part.PartID),
		item:       x.item,
		call:       &script.Call{Script: part.Item, Inline: p.withoutSecrets(part.Script)},
		callerDir:  paths.Relative(x.run.engine.Dir, x.dir),
		caller:     n,
		snapshots:  part.Snapshots,
	})
	callee.scriptTx = tx
	return callee, err
}

func (p *nodeParts) plan(part builtinapi.Part) (*plan.Plan, error) {
	x := p.node.execution
	if part.Script != nil {
		part.Script.MemoryMB = x.plan.Script.MemoryMB
		part.Script.MassData = x.plan.Script.MassData
		planned := x.run.engine.validatedPlan(part.Script, x.dir)
		return planned, planned.Err()
	}

	registry, err := components.NewRegistry(part.Spec)
	if err != nil {
		return nil, err
	}

	s := script.New(part.Item)
	s.MemoryMB = x.plan.Script.MemoryMB
	s.MassData = x.plan.Script.MassData
	s.Nodes = []script.Node{{ID: part.Spec.Type, Type: part.Spec.Type}}
	planned := plan.Build(registry, s)
	return planned, planned.Err()
}

// withoutSecrets returns a script as the project may keep it with its rejects. A variable's value may be in its SQL.
func (p *nodeParts) withoutSecrets(s *script.Script) *script.Script {
	if s == nil {
		return nil
	}

	stored := s.Clone()
	for _, node := range stored.Nodes {
		for name, value := range node.Properties {
			if p.node.execution.run.engine.Secrets.Redact(string(value)) != string(value) {
				delete(node.Properties, name)
			}
		}
	}
	return stored
}

// partKeyStart follows the action's id in the keys of its parts' stages, where a call has the digest of its node's properties.
const partKeyStart = "part-"

// namePrefix starts the keys of a part's stages, whatever its settings.
func (p *nodeParts) namePrefix(id builtinapi.PartID) string {
	return fmt.Sprintf("%s%s/%s%.12x-", p.node.execution.keyPrefix, p.node.ID, partKeyStart, sha256.Sum256([]byte(id.Name)))
}

func (p *nodeParts) keyPrefix(id builtinapi.PartID) string {
	return fmt.Sprintf("%s%.12x/", p.namePrefix(id), sha256.Sum256([]byte(id.Settings)))
}

func (p *nodeParts) IsPartDone(id builtinapi.PartID) (bool, error) {
	run := p.node.execution.run
	if !run.options.Resume {
		return false, nil
	}

	stages, err := run.project.Stages(p.namePrefix(id))
	if slices.ContainsFunc(stages, func(key string) bool { return !strings.HasPrefix(key, p.keyPrefix(id)) }) {
		return false,
			errcode.NotResumable.Errorf("an earlier attempt has committed it with other settings; put those back, or start a new run")
	}
	return len(stages) > 0, err
}
