// Package validate finds what is wrong with one script as it is written. It reads no data and connects to nothing.
package validate

import (
	"maps"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/marks"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// These are also the errors of a run, which finds the same faults in a script that another has called.
const (
	SelfCommitNeedsStages = "it commits batch by batch, so it cannot run in a script-wide transaction; " +
		"use Write table, or set transaction to stage"
	AskingNeedsStages = "asking never holds a transaction open, so it cannot be part of a script-wide transaction; " +
		"use abort, or set transaction to stage"
)

// Plan adds the script's problems to those of its plan. checkConnection says why a property cannot take a connection.
func Plan(p *plan.Plan, checkConnection func(*components.Property, string) error) {
	v := validator{Plan: p, static: resolve.Resolver{
		Mode:            resolve.Static,
		Lookup:          func(string) (record.Value, error) { return record.Value{Null: true}, nil },
		CheckConnection: checkConnection,
		IsDeclared:      p.Declares,
	}}

	for _, warning := range p.Script.Warnings {
		p.AddWarning("", warning)
	}

	if key := p.Script.LiteralSecret(); key != nil {
		v.add(runreport.Problem{Warning: true, Node: key.Node, Property: key.Property, Message: "it " + key.Error(), Err: key})
	}

	v.checkSettings()
	v.checkDeclarations()

	for _, node := range p.Nodes {
		if !node.Disabled {
			v.checkNode(node)
		}
	}

	for _, stage := range p.Stages {
		v.checkSideEffects(stage)
	}

	marks.Check(p, v.static)
	if p.Script.SharesTransaction() {
		v.warnOfTwoConnections(p.Nodes)
	}
}

type validator struct {
	*plan.Plan
	static resolve.Resolver
}

func (v validator) add(problem runreport.Problem) { v.Problems = append(v.Problems, problem) }

// resolverThatChecks returns a static resolver that passes each reference to check.
func (v validator) resolverThatChecks(check func(name string) error) resolve.Resolver {
	resolver := v.static
	resolver.Lookup = func(name string) (record.Value, error) { return record.Value{Null: true}, check(name) }
	return resolver
}

func (v validator) checkChoice(node, setting, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		v.AddErrorf(node, "%s is %q; use %s", setting, value, strings.Join(choices, " or "))
	}
}

func (v validator) checkSettings() {
	const mostMemoryMB, mostRetries = 1 << 20, 1000
	s := v.Script
	v.checkChoice("", "transaction", s.Transaction, script.PerStage, script.WholeScript)
	v.checkChoice("", "mass_data", s.MassData, script.MassDataOn, script.MassDataOff)
	if s.MemoryMB < 0 || s.MemoryMB > mostMemoryMB {
		v.AddErrorf("", "memory_mb is %d; use a number of megabytes from 1 to %d", s.MemoryMB, mostMemoryMB)
	}
	if s.Retries != nil && (*s.Retries < 0 || *s.Retries > mostRetries) {
		v.AddErrorf("", "retries is %d; use a number from 0 to %d", *s.Retries, mostRetries)
	}

	for _, source := range s.Sources {
		if err := source.Check(); err != nil {
			v.AddErrorf("", "%w", err)
		}
	}

	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		v.AddErrorf("", "time_zone is %q; use a name such as Europe/Paris", s.TimeZone)
	}

	for _, link := range s.Links {
		if link.Recover && s.SharesTransaction() {
			v.AddErrorf(link.Source().Node, "a failure rolls back the whole script's transaction, so a link cannot recover from it")
		}
	}
}

func isAlwaysThere(variable string) bool {
	return resolve.IsBuiltIn(variable) || strings.HasPrefix(variable, resolve.EnvPrefix)
}

func (v validator) checkDeclarations() {
	declared := map[string]bool{}
	resolver := v.resolverThatChecks(func(name string) error {
		if !declared[name] && !isAlwaysThere(name) {
			return errcode.InvalidVariable.Errorf("${%s} is not declared before it", name)
		}
		return nil
	})

	for _, variable := range v.Script.Variables {
		if !plan.IsIdentifier(variable.Name) || declared[variable.Name] {
			v.AddErrorf("", "the variable name %q must be unique, and made of letters, digits, _ and -", variable.Name)
		}
		if _, err := resolver.Default(variable); err != nil {
			v.AddErrorf("", "%w", err)
		}
		declared[variable.Name] = true
	}
}

func (v validator) checkNode(node *plan.Node) {
	if node.Spec == nil {
		v.AddErrorf(node.ID, "there is no component of the type %q; `stevedore components` lists them", node.Type)
		return
	}

	v.checkChoice(node.ID, "execution", node.Execution, script.ValidateAndExecute, script.ExecuteOnly, script.Disabled)
	v.checkChoice(node.ID, "mass_data", node.MassData, script.MassDataScript, script.MassDataOn, script.MassDataOff)
	v.checkPorts(node)

	resolver := v.resolverThatChecks(func(name string) error { return v.checkReference(node, name) })
	resolver.HasRows = len(node.RowsInto(script.In)) > 0
	resolved, errs := resolver.Object(node.Spec.Properties, node.Properties)
	if v.Script.SharesTransaction() {
		v.checkFitsScriptTransaction(node, resolved)
	}

	for _, err := range errs {
		v.add(runreport.NewProblem(node.ID, err))
	}
	if errs == nil {
		v.applyOwnRules(node, resolved)
	}

	for _, name := range slices.Sorted(maps.Keys(node.Assign)) {
		if !mayHaveVariable(node, name) {
			v.AddErrorf(node.ID, "assign: %s has no variable %q; each key is one of its variables, and each value a script variable",
				node.Spec.Title, name)
		} else if !v.Declares(node.Assign[name]) {
			v.AddErrorf(node.ID, "assign: the script declares no variable %q", node.Assign[name])
		}
	}
}

// applyOwnRules is for a step that is a builtinapi.PropertyChecker.
func (v validator) applyOwnRules(node *plan.Node, resolved resolve.Properties) {
	checker, hasRules := node.Spec.New().(builtinapi.PropertyChecker)
	if !hasRules {
		return
	}

	resolve.Decode(resolved, checker)
	err := checker.CheckProperties(builtinapi.WrittenNode{
		IsSet: func(property string) bool {
			return resolve.IsSet(node.Spec.Property(property), node.Properties[property]) || slices.Contains(node.InjectedLater, property)
		},
		ConnectionOffers: func(connection string, capability connectors.Capability) bool {
			return v.static.CheckConnection(&components.Property{Needs: capability}, connection) == nil
		},
	})
	if err != nil {
		v.add(runreport.NewProblem(node.ID, err))
	}
}

func (v validator) checkFitsScriptTransaction(node *plan.Node, resolved resolve.Properties) {
	if node.Spec.CommitsItself {
		v.AddErrorf(node.ID, "%s", SelfCommitNeedsStages)
	}
	var limits account.Limits
	resolve.Decode(resolved, &limits)
	if limits.Asks() {
		v.add(runreport.Problem{Node: node.ID, Property: "over_limit", Message: AskingNeedsStages})
	}
}

func (v validator) checkPorts(node *plan.Node) {
	for _, port := range node.Spec.Inputs {
		if !port.Optional && len(node.RowsInto(port.Name)) == 0 {
			v.AddErrorf(node.ID, "nothing is linked to its %q inlet", port.Name)
		}
	}
	carriesRows := func(link *plan.Link) bool { return link.Kind == plan.RowLink || link.Kind == plan.HeldLink }
	if len(node.Outlets) > 0 && !node.Outlets[0].Optional && !slices.ContainsFunc(node.Out, carriesRows) {
		v.AddWarning(node.ID, "its rows go nowhere; link it to a target")
	}
}

// mayHaveVariable also allows for the variables that depend on a property which is yet to be injected.
func mayHaveVariable(node *plan.Node, name string) bool {
	if node.InjectedLater != nil && node.Spec.MoreVariables != nil {
		return true
	}
	return slices.ContainsFunc(node.Variables(), func(variable components.Variable) bool { return variable.Name == name })
}

// checkReference tells why a node cannot read a variable.
func (v validator) checkReference(reader *plan.Node, name string) error {
	if isAlwaysThere(name) || v.Declares(name) {
		return nil
	}

	id, variable, isOfNode := strings.Cut(name, ".")
	owner := v.Node(id)
	switch {
	case !isOfNode:
		return errcode.InvalidVariable.Errorf("${%s} is not declared; add it to the script's variables", name)
	case owner == nil && strings.HasPrefix(name, template.RowPrefix):
		return errcode.InvalidVariable.Errorf("${%s} is a column only in an Execute SQL or a Read API that has rows linked to it; "+
			"in an expression, write the column's name alone", name)
	case owner == nil || owner.Spec == nil:
		return errcode.InvalidVariable.Errorf("${%s}: there is no node %q", name, id)
	case !mayHaveVariable(owner, variable):
		return errcode.InvalidVariable.Errorf("${%s}: %s has no variable %q", name, owner.Spec.Title, variable)
	case owner.Disabled:
		return errcode.InvalidVariable.Errorf("${%s} is never set, because %s is disabled", name, runreport.NodeName(id))
	case v.Stages != nil && owner.Stage.Position >= reader.Stage.Position:
		return errcode.InvalidVariable.Errorf(
			"${%s} is not set until the stage of %s has ended; link its success or always port to this stage", name, runreport.NodeName(id))
	}

	return nil
}

// checkSideEffects keeps a node with transactions of its own apart from other writers, on whose locks it could wait for ever.
func (v validator) checkSideEffects(stage *plan.Stage) {
	for _, node := range stage.Nodes {
		hasOwnTransactions := node.Is(components.Action) || node.Spec != nil && node.Spec.CommitsItself
		if !hasOwnTransactions {
			continue
		}
		for _, other := range stage.Nodes {
			if other != node && other.Writes() {
				v.AddErrorf(node.ID, "it cannot share a stage with %s; hold the link that feeds it", runreport.NodeName(other.ID))
			}
		}
	}

	if !v.Script.SharesTransaction() {
		v.warnOfTwoConnections(stage.Nodes)
	}
}

// warnOfTwoConnections takes the nodes of one transaction.
func (v validator) warnOfTwoConnections(nodes []*plan.Node) {
	first := ""
	for _, node := range nodes {
		if node.Disabled || !node.Writes() {
			continue
		}
		name := resolve.String(resolve.Connection(node.Spec, node.Properties))
		if first == "" {
			first = name
		} else if name != "" && name != first {
			v.AddWarning(node.ID,
				"the connections "+first+" and "+name+" cannot commit as one; if the second commit fails, the run is partial")
			return
		}
	}
}
