package engine

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// Validate returns what is wrong with a script, with those that it calls, and with the paths that they use.
// It reads no data and connects to nothing.
func (e *Engine) Validate(s *script.Script) []Problem {
	return append(e.validatedPlan(s).problems, e.NewRun(s, RunOptions{}).crossCheck().problems...)
}

// validatedPlan has the problems of one script as it is written.
func (e *Engine) validatedPlan(s *script.Script) *plan {
	p := newPlan(e.Components, s)
	e.validate(p)
	return p
}

func (e *Engine) validate(p *plan) {
	s := p.script
	for _, warning := range s.Warnings {
		p.warn("", warning)
	}
	if key := s.TypedKey(); key != nil {
		p.problems = append(p.problems, Problem{Warning: true, Node: key.Node, Property: key.Property, Message: "it " + key.Error(), Err: key})
	}
	p.checkSettings()
	p.checkDeclarations()
	for _, v := range p.vertices {
		if !v.disabled {
			e.checkNode(p, v)
		}
	}
	for _, stage := range p.stages {
		p.checkSideEffects(stage)
	}
	e.checkWatermarks(p)
	if s.SharesTransaction() {
		p.warnOfTwoConnections(p.vertices)
	}
}

// refusal returns an error that lists the plan's problems, or nil if there are only warnings.
func (p *plan) refusal() error {
	var lines []string
	for _, problem := range p.problems {
		if !problem.Warning {
			lines = append(lines, problem.String())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errcode.InvalidScript.Errorf("the script is invalid:\n  %s", strings.Join(lines, "\n  "))
}

func (p *plan) warn(node, text string) {
	p.problems = append(p.problems, Problem{Warning: true, Node: node, Message: text})
}

func (p *plan) checkChoice(node, setting, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		p.complain(node, "%s is %q; use %s", setting, value, strings.Join(choices, " or "))
	}
}

func (p *plan) checkSettings() {
	s := p.script
	p.checkChoice("", "transaction", s.Transaction, script.PerStage, script.WholeScript)
	p.checkChoice("", "mass_data", s.MassData, script.MassDataOn, script.MassDataOff)
	if s.MemoryMB < 0 || s.MemoryMB > 1<<20 {
		p.complain("", "memory_mb is %d; use a number of megabytes from 1 to %d", s.MemoryMB, 1<<20)
	}
	if s.Retries != nil && (*s.Retries < 0 || *s.Retries > 1000) {
		p.complain("", "retries is %d; use a number from 0 to 1000", *s.Retries)
	}
	for _, source := range s.Sources {
		if err := source.Check(); err != nil {
			p.complain("", "%w", err)
		}
	}
	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		p.complain("", "time_zone is %q; use a name such as Europe/Paris", s.TimeZone)
	}
	for _, link := range s.Links {
		if link.Recover && s.SharesTransaction() {
			p.complain(link.Source().Node, "a failure rolls back the whole script's transaction, so a link cannot recover from it")
		}
	}
}

func (p *plan) checkDeclarations() {
	known := map[string]bool{}
	for _, builtIn := range BuiltInVariables() {
		known[builtIn.Name] = true
	}
	declared := map[string]bool{}
	for _, variable := range p.script.Variables {
		if !identifier.MatchString(variable.Name) || declared[variable.Name] {
			p.complain("", "the variable name %q must be unique, and made of letters, digits, _ and -", variable.Name)
		}
		r := resolver{static: true, lookup: func(name string) (record.Value, error) {
			if !known[name] && !strings.HasPrefix(name, envPrefix) {
				return record.Value{}, errcode.InvalidVariable.Errorf("${%s} is not declared before it", name)
			}
			return record.Value{Null: true}, nil
		}}
		if _, err := r.defaultOf(variable); err != nil {
			p.complain("", "%w", err)
		}
		known[variable.Name], declared[variable.Name] = true, true
	}
}

func (e *Engine) checkNode(p *plan, v *vertex) {
	if v.spec == nil {
		p.complain(v.ID, "there is no component of the type %q; `stevedore components` lists them", v.Type)
		return
	}
	p.checkChoice(v.ID, "execution", v.Execution, script.ValidateAndExecute, script.ExecuteOnly, script.Disabled)
	p.checkChoice(v.ID, "mass_data", v.MassData, script.MassDataScript, script.MassDataOn, script.MassDataOff)
	p.checkPorts(v)
	if v.spec.CommitsItself && p.script.SharesTransaction() {
		p.complain(v.ID, "%s", commitsApart)
	}
	if strings.HasPrefix(string(v.Properties["over_limit"]), `"ask`) && p.script.SharesTransaction() {
		p.problems = append(p.problems, Problem{Node: v.ID, Property: "over_limit", Message: askingNeedsStages})
	}
	r := resolver{static: true, checkConnection: e.checkConnection, lookup: func(name string) (record.Value, error) {
		return record.Value{Null: true}, p.checkReference(v, name)
	}, declared: p.declares}
	_, errs := r.object(v.spec.Properties, v.Properties)
	for _, err := range errs {
		p.problems = append(p.problems, newProblem(v.ID, err))
	}
	for _, name := range slices.Sorted(maps.Keys(v.Assign)) {
		if !v.mayHave(name) {
			p.complain(v.ID, "assign: %s has no variable %q; each key is one of its variables, and each value a script variable", v.spec.Title, name)
		} else if !p.declares(v.Assign[name]) {
			p.complain(v.ID, "assign: the script declares no variable %q", v.Assign[name])
		}
	}
}

func (p *plan) checkPorts(v *vertex) {
	for _, port := range v.spec.Inputs {
		if !port.Optional && len(v.rowsInto(port.Name)) == 0 {
			p.complain(v.ID, "nothing is linked to its %q inlet", port.Name)
		}
	}
	carriesRows := func(e *edge) bool { return e.kind == RowLink || e.kind == HeldLink }
	if outlets := v.spec.Outputs; len(outlets) > 0 && !outlets[0].Optional && !slices.ContainsFunc(v.out, carriesRows) {
		p.warn(v.ID, "its rows go nowhere; link it to a target")
	}
}

func (p *plan) declares(name string) bool {
	return slices.ContainsFunc(p.script.Variables, func(v script.Variable) bool { return v.Name == name })
}

func (v *vertex) variable(name string) *components.Variable {
	variables := v.declaredVariables()
	if i := slices.IndexFunc(variables, func(c components.Variable) bool { return c.Name == name }); i >= 0 {
		return &variables[i]
	}
	return nil
}

// mayHave also allows for the variables that depend on a property which is yet to be injected.
func (v *vertex) mayHave(variable string) bool {
	return v.variable(variable) != nil || v.injectedLater != nil && v.spec.MoreVariables != nil
}

// checkReference tells why a node cannot read a variable.
func (p *plan) checkReference(reader *vertex, name string) error {
	isBuiltIn := slices.ContainsFunc(BuiltInVariables(), func(v components.Variable) bool { return v.Name == name })
	if isBuiltIn || strings.HasPrefix(name, envPrefix) || p.declares(name) {
		return nil
	}
	id, variable, ofNode := strings.Cut(name, ".")
	owner := p.byID[id]
	switch {
	case !ofNode:
		return errcode.InvalidVariable.Errorf("${%s} is not declared; add it to the script's variables", name)
	case owner == nil || owner.spec == nil:
		return errcode.InvalidVariable.Errorf("${%s}: there is no node %q", name, id)
	case !owner.mayHave(variable):
		return errcode.InvalidVariable.Errorf("${%s}: %s has no variable %q", name, owner.spec.Title, variable)
	case owner.disabled:
		return errcode.InvalidVariable.Errorf("${%s} is never set, because %s is disabled", name, id)
	case p.stages != nil && owner.stage.position >= reader.stage.position:
		return errcode.InvalidVariable.Errorf("${%s} is not set until %s's stage has ended; link its success or always port to this stage", name, id)
	}
	return nil
}

func (v *vertex) has(role components.Role) bool { return v.spec != nil && v.spec.Role == role }

func (v *vertex) writes() bool { return v.has(components.Target) || v.has(components.Action) }

const commitsApart = "it commits batch by batch, so it cannot run in a script-wide transaction; use Write table, or set transaction to stage"

// checkSideEffects keeps a node with transactions of its own apart from other writers, on whose locks it could wait for ever.
func (p *plan) checkSideEffects(stage *stagePlan) {
	for _, action := range stage.vertices {
		for _, other := range stage.vertices {
			if (action.has(components.Action) || action.spec != nil && action.spec.CommitsItself) && other != action && other.writes() {
				p.complain(action.ID, "it cannot share a stage with %s; hold the link that feeds it", other.ID)
			}
		}
	}
	if !p.script.SharesTransaction() {
		p.warnOfTwoConnections(stage.vertices)
	}
}

func (p *plan) warnOfTwoConnections(vertices []*vertex) {
	first := ""
	for _, v := range vertices {
		var name string
		if v.disabled || !v.writes() || json.Unmarshal(v.Properties["connection"], &name) != nil {
			continue
		}
		if first == "" {
			first = name
		} else if name != first {
			p.warn(v.ID, "the connections "+first+" and "+name+" cannot commit as one; if the second commit fails, the run is partial")
			return
		}
	}
}
