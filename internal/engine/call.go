package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

var _ builtinapi.Node = (*node)(nil)

func (n *node) RunScript(ctx context.Context, call script.Call) error {
	x := n.execution
	depth := 1
	for caller := x.caller; caller != nil; caller = caller.execution.caller {
		depth++
	}
	if depth > call.MaxDepth {
		return errcode.NestingTooDeep.Errorf("scripts are nested more than %d deep; end the recursion with an If, or raise max_depth", call.MaxDepth)
	}
	e := x.run.engine
	called, dir, err := e.called(call, x.dir)
	if err != nil {
		return err
	}
	p := e.validatedPlan(called)
	for _, name := range slices.Sorted(maps.Keys(call.Variables)) {
		if err := p.checkGiven(call.Script, name); err != nil {
			return err
		}
		if slices.Contains(dayVariables, name) && !p.declares(name) && call.Variables[name].Null {
			return errcode.InvalidVariable.Errorf("the value for ${%s} of %s is NULL; give it a day", name, call.Script)
		}
	}
	if called.Path != "" {
		path, _ := filepath.Abs(called.Path) // it fails only without a working directory
		if err := n.claimPath(builtinapi.PathUse{Path: path}); err != nil {
			return err
		}
	}

	child, err := x.run.newExecution(p, x.calleeVariables(call.Variables), dir, n)
	child.place(n.NodePath()+"/", n.pathOf(call))
	child.call = &script.Call{Script: call.Script, Inject: storable(call.Inject, e.Secrets)}
	child.callerDir = relative(e.Dir, x.dir)
	n.unrepeatable = true
	if err == nil {
		err = child.runStages(ctx)
	}
	if err != nil && !errcode.NestingTooDeep.Is(err) {
		return fmt.Errorf("%s: %w", call.Script, err)
	}
	return err
}

// dayVariables are the built-in variables that a caller may set.
var dayVariables = []string{"today", "bizdate"}

// CallableVariables returns the built-in variables that Run script can set for the script that it calls.
func CallableVariables() []components.Variable {
	return slices.DeleteFunc(BuiltInVariables(), func(v components.Variable) bool { return !slices.Contains(dayVariables, v.Name) })
}

func (p *plan) checkGiven(scriptName, variable string) error {
	if p.declares(variable) || slices.Contains(dayVariables, variable) {
		return nil
	}
	return errcode.InvalidVariable.Errorf("%s declares no variable %q", scriptName, variable)
}

// calleeVariables adds to a call's values the caller's day, and the environment's values.
func (x *execution) calleeVariables(values map[string]record.Value) map[string]record.Value {
	given := x.run.engine.givenVariables()
	for _, name := range dayVariables {
		given[name], _ = x.scope.lookup(name)
	}
	if _, setsToday := values["today"]; setsToday {
		delete(given, "bizdate") // its default follows from today
	}
	maps.Copy(given, values)
	return given
}

func relative(from, to string) string {
	from, _ = filepath.Abs(from) // each fails only without a working directory
	to, _ = filepath.Abs(to)
	way, _ := filepath.Rel(from, to)
	return way
}

// pathOf names a call by what it was given, so that a resumed loop knows it even if its input comes in another order.
func (n *node) pathOf(call script.Call) string {
	encoded, _ := json.Marshal(n.withoutSecrets(call)) // it holds only values
	digest := fmt.Sprintf("%.12x", sha256.Sum256(encoded))
	if n.calls == nil {
		n.calls = map[string]int{}
	}
	n.calls[digest]++
	return fmt.Sprintf("%s%s/%s-%s#%d/", n.execution.path, n.ID, n.settingsDigest(), digest, n.calls[digest])
}

func (v *vertex) settingsDigest() string {
	encoded, _ := json.Marshal(v.Properties) // they were read as JSON
	return fmt.Sprintf("%.4x", sha256.Sum256(encoded))
}

// storable returns the injections with their secrets masked.
func storable(injections []script.Injection, secrets *secret.Redactor) []script.Injection {
	masked := slices.Clone(injections)
	for i := range masked {
		masked[i].Value = mask(masked[i].Value, secrets)
		masked[i].Items = slices.Clone(masked[i].Items)
		for j, item := range masked[i].Items {
			masked[i].Items[j] = map[string]record.Value{}
			for name, value := range item {
				masked[i].Items[j][name] = mask(value, secrets)
			}
		}
	}
	return masked
}

// called returns a call's script with its injections made, and the folder where its paths start.
func (e *Engine) called(call script.Call, callerDir string) (*script.Script, string, error) {
	s, dir, err := e.Host.Script(call.Script, callerDir)
	if err != nil {
		return nil, "", err
	}
	s = s.Clone()
	for _, injection := range call.Inject {
		if err := inject(e.Components, s, injection); err != nil {
			return nil, "", errCannotInject(call.Script, injection.Node, injection.Property, err)
		}
	}
	return s, dir, nil
}

func errCannotInject(scriptName, node, property string, cause error) error {
	return errcode.InvalidProperty.Errorf("cannot set %s.%s in %s: %w", node, property, scriptName, cause)
}

func inject(registry *components.Registry, s *script.Script, injection script.Injection) error {
	target := s.Node(injection.Node)
	if target == nil || registry.Spec(target.Type) == nil {
		return fmt.Errorf("it has no node %q", injection.Node)
	}
	spec := registry.Spec(target.Type)
	property := spec.Property(injection.Property)
	if property == nil {
		return fmt.Errorf("%s has no property %q", spec.Title, injection.Property)
	}
	value, err := injectedValue(property, injection.Value)
	if injection.Items != nil {
		value, err = injectedItems(property, injection.Items)
	}
	target.Set(property.Name, value)
	return err
}

// injectedValue writes a value as the property's JSON. A NULL leaves the property at its default.
func injectedValue(p *components.Property, value record.Value) (json.RawMessage, error) {
	isJSONList := strings.HasPrefix(strings.TrimSpace(value.Text), "[")
	switch {
	case value.Null:
		return nil, nil
	case p.Kind == components.SQL, p.Kind == components.Expression:
		return script.Text(value.Text), nil
	case p.Fields != nil, p.Kind == components.Grid, isJSONList && isNameList(p):
		if !isJSONList || !json.Valid([]byte(value.Text)) {
			return nil, fmt.Errorf("it is a list, so it takes a JSON list or the rows of the items inlet, not %.40q", value.Text)
		}
		return json.RawMessage(value.Text), nil
	case p.Variables:
		// Data stays data: a ${...} in it is not a reference.
		return script.Plain(value.Text), nil
	}
	return script.Text(value.Text), nil
}

func isNameList(p *components.Property) bool {
	return p.Kind == components.Names || p.Kind == components.InputColumns
}

// injectedItems makes a list property from rows, taking each of an item's fields from the column of that name.
func injectedItems(p *components.Property, rows []map[string]record.Value) (json.RawMessage, error) {
	fields := p.Fields
	if isNameList(p) {
		fields = []components.Property{{Name: "name", Variables: p.Variables}}
	}
	if fields == nil {
		return nil, fmt.Errorf("it is not a list, so it cannot take rows")
	}
	items := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		item := properties{}
		for _, field := range fields {
			if value, present := row[field.Name]; present && !value.Null {
				var err error
				item[field.Name], err = injectedValue(&field, value)
				if err != nil {
					return nil, err
				}
			}
		}
		if len(item) == 0 {
			return nil, fmt.Errorf("row %d of the items has no value in a column named %q", i+1, fields[0].Name)
		}
		items[i] = item["name"]
		if !isNameList(p) {
			items[i], _ = json.Marshal(item) // every part is JSON already
		}
	}
	return json.Marshal(items)
}
