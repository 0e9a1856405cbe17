package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// nodeCalls lets a step use other scripts and other components.
type nodeCalls struct {
	node     *node
	counts   map[callDigest]int32 // how often each call has been made, by its digest
	reserved sync.Map             // the paths of the called scripts' files
}

type callDigest [12]byte

func (c *nodeCalls) RunSource(ctx context.Context, source builtinapi.NestedSource) error {
	x := c.node.execution
	spec := x.run.engine.Components.Spec(source.Type)
	if spec == nil {
		return errcode.InvalidScript.Errorf("it needs the component %s, which this program does not have", source.Type)
	}
	step, _, err := x.resolver.NewStep(spec, source.Properties)
	if err != nil {
		return err
	}
	return runNestedSource(ctx, c.node.api, step, source)
}

func (c *nodeCalls) Resolve(componentType, property string, written json.RawMessage) (json.RawMessage, error) {
	x := c.node.execution
	spec := x.run.engine.Components.Spec(componentType)
	if spec == nil {
		return nil, nil // RunSource reports it
	}
	return x.resolver.Property(spec.Property(property), written)
}

func (c *nodeCalls) DataSource(name string) (script.Source, error) {
	x := c.node.execution
	for _, source := range x.plan.Script.Sources {
		if source.Name == name {
			return source, source.Check()
		}
	}
	return x.run.engine.Host.DataSource(name)
}

// keyedCall is a call with its place in the run.
type keyedCall struct {
	builtinapi.LoopCall
	key string // starts the keys of its stages
	// isUnlisted says that an earlier attempt began it, for a row that the input no longer has.
	isUnlisted bool
}

// name is the item or, for a call that is of no loop, the script.
func (c keyedCall) name() string { return cmp.Or(c.Item, c.Script) }

// run makes a call on this machine, and adds what it hands back to the node's own. Several goroutines may call it at once.
func (c *nodeCalls) run(ctx context.Context, call keyedCall, rivals Rivals) (scriptResult, error) {
	callee, err := c.prepareCall(call, rivals)
	if callee == nil {
		return scriptResult{}, err
	}

	c.node.state.isUnrepeatable.Store(true)

	// Rows that the callee writes in the caller's transaction get their final counts only when that ends.
	callerTx := c.node.execution.scriptTx
	if err == nil {
		err = callee.runStages(ctx)
	}

	result := callee.result()
	if callerTx == nil {
		c.node.counts.Calls.End(callee.counts, result.Nodes)
	}
	if err != nil {
		callerTx = nil // it is rolled back, and any follow-up that is left is of a stage that handled the failure
	}

	c.node.execution.addEffects(result, callerTx)

	if err != nil && !errcode.NestingTooDeep.Is(err) {
		return result, fmt.Errorf("%s: %w", call.Script, err)
	}

	return result, err
}

// prepareCall returns no execution if the call itself is wrong. It returns one with an error if the called script is.
func (c *nodeCalls) prepareCall(keyed keyedCall, rivals Rivals) (*execution, error) {
	n, x, call := c.node, c.node.execution, keyed.Call
	e := x.run.engine
	depth := 1
	for caller := x.caller; caller != nil; caller = caller.execution.caller {
		depth++
	}

	if depth > call.MaxDepth {
		return nil, errcode.NestingTooDeep.Errorf(
			"scripts are nested more than %d deep; end the recursion with an If, or raise max_depth", call.MaxDepth)
	}

	called, dir, err := e.calledScript(call, x.dir)
	if err != nil {
		return nil, err
	}

	p := e.validatedPlan(called, dir)
	if err := checkCallVariables(p, call); err != nil {
		return nil, err
	}

	if err := c.reserveFilesOf(p.Script); err != nil {
		return nil, err
	}

	callee, scopeErr := x.run.newExecution(executionOptions{
		plan:       p,
		given:      x.scope.ForCallee(call.Variables),
		dir:        dir,
		followUps:  &followUps{},
		nodePrefix: n.ref.Path() + "/",
		keyPrefix:  keyed.key,
		item:       keyed.Item,
		rivals:     rivals,
		call:       &script.Call{Script: call.Script, Inject: resolve.MaskInjections(call.Inject, e.Secrets)},
		callerDir:  paths.Relative(e.Dir, x.dir),
		caller:     n,
	})
	callee.item = e.Secrets.Redact(callee.item) // its scope may have found that to be a secret
	return callee, cmp.Or(p.Err(), scopeErr)
}

// reserveFilesOf keeps outputs from the files that a called script was read from. Each is noted once, however often it is called.
func (c *nodeCalls) reserveFilesOf(called *script.Script) error {
	for _, file := range called.Files() {
		path, _ := filepath.Abs(file) // it fails only without a working directory
		if _, isReserved := c.reserved.Load(path); isReserved {
			continue
		}
		if err := c.node.files.reserve(builtinapi.PathUse{Path: path}); err != nil {
			return err
		}
		c.reserved.Store(path, true)
	}
	return nil
}

// keyPrefixOf names a call by what it was given, so that a resumed loop knows it even if its input comes in another order.
func (c *nodeCalls) keyPrefixOf(call script.Call) string {
	n := c.node
	call = resolve.WithoutSecrets(call, n.execution.scope, resolve.ExpressionParts(n.Spec, n.Properties))
	encoded, _ := json.Marshal(call) // it holds only values
	sum := sha256.Sum256(encoded)
	digest := callDigest(sum[:])

	if c.counts == nil {
		c.counts = map[callDigest]int32{}
	}
	c.counts[digest]++
	return fmt.Sprintf("%s%s/%s-%x#%d/", n.execution.keyPrefix, n.ID, n.PropertiesDigest(), digest, c.counts[digest])
}

// calledScript returns a call's script with its injections made, and the folder where its paths start.
func (e *Engine) calledScript(call script.Call, callerDir string) (*script.Script, string, error) {
	if call.Inline != nil {
		return call.Inline.Clone(), callerDir, nil
	}

	found, dir, err := e.Host.Script(call.Script, callerDir)
	if err != nil {
		return nil, "", err
	}
	called := found.Clone()
	for _, injection := range call.Inject {
		if err := resolve.Inject(e.Components, called, call.Script, injection); err != nil {
			return nil, "", err
		}
	}
	return called, dir, nil
}

func checkCallVariables(called *plan.Plan, call script.Call) error {
	for _, name := range slices.Sorted(maps.Keys(call.Variables)) {
		if err := checkCanBeGiven(called, call.Script, name); err != nil {
			return err
		}
		if !called.Declares(name) && call.Variables[name].Null {
			return errcode.InvalidVariable.Errorf("the value for ${%s} of %s is NULL; give it a day", name, call.Script)
		}
	}
	return nil
}

func checkCanBeGiven(called *plan.Plan, scriptName, variable string) error {
	if called.Declares(variable) || resolve.IsCallable(variable) {
		return nil
	}
	return errcode.InvalidVariable.Errorf("%s declares no variable %q", scriptName, variable)
}
