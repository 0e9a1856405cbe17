package engine

import (
	"maps"
	"reflect"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/remote"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// This file gathers what a worker needs in order to make a node's calls, and keeps secrets out of it.

// newJob takes the name of the script that the node calls, if it calls one.
func newJob(n *node, called string) (job remote.Job, err error) {
	x := n.execution
	job = remote.Job{Started: x.run.options.Started, IsResume: x.run.options.Resume, Frames: workerFrames(n)}
	if called == "" {
		return job, nil
	}

	job.Scripts, err = x.run.engine.gatherScripts(called, x.dir)
	if err != nil {
		return job, err
	}
	job.Variables, err = x.run.engine.variablesForWorkers(job.Scripts)
	return job, err
}

func workerFrames(n *node) (frames []remote.Frame) {
	for ; n != nil; n = n.execution.caller {
		x := n.execution
		var later []string
		for _, stage := range x.plan.Stages[n.Stage.Position+1:] {
			later = append(later, x.keyPrefix+stage.Name)
		}

		frames = append(frames, remote.Frame{
			LaterStages: later,
			Script:      (&nodeParts{node: n}).withoutSecrets(x.plan.Script.Masked()), Dir: paths.Relative(x.run.engine.Dir, x.dir),
			NodePrefix: x.nodePrefix, KeyPrefix: x.keyPrefix, Item: x.item, Node: n.ID,
			Variables: resolve.SaveAll(x.scope), IsHandler: n.stageRun.isHandler, HandlesNewFailure: n.stageRun.handlesNewFailure,
		})
	}
	slices.Reverse(frames)
	return frames
}

// gatherScripts returns a script, and all that it calls by a plain name. A worker reports any other when it comes to it.
func (e *Engine) gatherScripts(name, callerDir string) (gathered []remote.Script, err error) {
	type reference struct{ name, callerDir string }
	wanted := []reference{{name, callerDir}}
	for i := 0; i < len(wanted); i++ {
		found, dir, err := e.Host.Script(wanted[i].name, wanted[i].callerDir)
		if err != nil && i == 0 {
			return nil, err
		}
		if err != nil {
			continue
		}

		if literal := found.LiteralSecret(); literal != nil {
			return nil, errcode.NotForWorkers.Errorf("no secret is sent to a worker, and %s %w", wanted[i].name, literal)
		}
		gathered = append(gathered, remote.Script{
			Name: wanted[i].name, CallerDir: paths.Relative(e.Dir, wanted[i].callerDir), Dir: paths.Relative(e.Dir, dir), Script: found,
		})

		for _, callee := range e.namesCalledBy(found) {
			if next := (reference{callee, dir}); !slices.Contains(wanted, next) {
				wanted = append(wanted, next)
			}
		}
	}

	return gathered, nil
}

func (e *Engine) namesCalledBy(s *script.Script) (names []string) {
	for _, node := range s.Nodes {
		if spec := e.Components.Spec(node.Type); spec != nil {
			names = append(names, resolve.StringsOfKind(components.ScriptName, spec.Properties, node.Properties)...)
		}
	}
	return names
}

// variablesForWorkers returns those of the user's values that some scripts declare.
func (e *Engine) variablesForWorkers(scripts []remote.Script) (map[string]string, error) {
	variables := map[string]string{}
	for _, one := range scripts {
		for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
			isDeclared := slices.ContainsFunc(one.Script.Variables, func(v script.Variable) bool { return v.Name == name })
			if !isDeclared && !resolve.IsBuiltIn(name) {
				continue
			}
			if err := e.checkNoSecret(one.Script, name, record.TextValue(e.Variables[name])); err != nil {
				return nil, err
			}
			variables[name] = e.Variables[name]
		}
	}
	return variables, nil
}

func (e *Engine) checkNoSecret(called *script.Script, variable string, value record.Value) error {
	if value.Text == "" || resolve.IsBuiltIn(variable) || !called.Secrecy().IsSecret(variable) && !e.Secrets.Holds(value.Text) {
		return nil
	}
	return errcode.NotForWorkers.Errorf("the value for ${%s} holds a secret, and none is sent to a worker; "+
		"give it the default ${env:NAME} in the called script, and start the workers with --allow-env NAME", variable)
}

// checkNoSecrets says why a call's values may be neither sent nor stored.
func (e *Engine) checkNoSecrets(call script.Call, callerDir string) error {
	called, _, err := e.Host.Script(call.Script, callerDir)
	if err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(call.Variables)) {
		if err := e.checkNoSecret(called, name, call.Variables[name]); err != nil {
			return err
		}
	}

	if !reflect.DeepEqual(resolve.MaskInjections(call.Inject, e.Secrets), call.Inject) {
		return errcode.NotForWorkers.Errorf("a value to inject holds a secret, and none is sent to a worker; " +
			"write ${env:NAME} in the called script, and start the workers with --allow-env NAME")
	}
	return nil
}
