package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a script's time zone must not depend on the machine's

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/message"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

const envPrefix = "env:"

// BuiltInVariables returns the variables that every script has.
func BuiltInVariables() []components.Variable {
	return []components.Variable{
		{Name: "run_id", Type: record.Type{Kind: record.Integer}, Help: "The run's number in the project; NULL without a project."},
		{Name: "run_start", Type: record.Type{Kind: record.TimestampTZ}, Help: "When the run started."},
		{Name: "today", Type: record.Type{Kind: record.Date}, Help: "The day on which the run started, in the script's time zone."},
		{Name: "bizdate", Help: "The day before today, as yyyymmdd."},
	}
}

// scope holds the variables of one execution of a script. A component variable's name is "node.name".
type scope struct {
	secrets   *secret.Redactor
	designing bool
	declared  map[string]script.Variable

	keys []string // the variables that hold cloud keys

	mu              sync.Mutex
	values          map[string]record.Value
	given, withheld map[string]bool
	assigned        map[string]bool // since the start
	pinned          map[string]bool // the script variables that a later reading of their defaults would not give again
}

// newScope starts each variable with its given value, or else its default.
// While designing, one that has neither stays NULL even if it is required.
func newScope(run *Run, p *plan, given map[string]record.Value) (*scope, error) {
	s := &scope{secrets: run.engine.Secrets, designing: run.designing, declared: map[string]script.Variable{}, values: map[string]record.Value{}, pinned: map[string]bool{}}
	s.given, s.withheld, s.assigned = map[string]bool{}, map[string]bool{}, map[string]bool{}
	s.keys = p.script.KeyVariables()
	for _, key := range p.script.TypedKeys() {
		s.secrets.Add(key) // a server may quote it without its keyword
	}
	for _, v := range p.vertices {
		for _, variable := range v.declaredVariables() {
			s.values[v.ID+"."+variable.Name] = record.Value{Type: variable.Type, Null: true}
		}
	}
	var firstErr error
	for i, variable := range append(builtIns(run, p.script.TimeZone), p.script.Variables...) {
		_, s.given[variable.Name] = given[variable.Name]
		s.pinned[variable.Name] = s.given[variable.Name] || i < len(BuiltInVariables())
		value, err := s.initial(variable, given)
		if firstErr == nil {
			firstErr = err
		}
		s.declared[variable.Name] = variable
		s.set(variable.Name, value)
	}
	return s, firstErr
}

// builtIns declares the built-ins as ordinary variables with defaults, so that a rerun can be given another day.
func builtIns(run *Run, timeZone string) []script.Variable {
	zone, err := time.LoadLocation(timeZone)
	if err != nil {
		zone = time.UTC // validation has reported it
	}
	defaults := map[string]string{
		"run_start": `"` + run.firstStarted().UTC().Format(time.RFC3339) + `"`,
		"today":     `"` + run.firstStarted().In(zone).Format(time.DateOnly) + `"`,
		"bizdate":   `{"expr": "to_char(${today} - 1, 'YYYYMMDD')"}`,
	}
	if run.options.ID != 0 {
		defaults["run_id"] = record.IntValue(run.options.ID).Text
	}
	var variables []script.Variable
	for _, builtIn := range BuiltInVariables() {
		variables = append(variables, script.Variable{Name: builtIn.Name, Type: builtIn.Type, Default: []byte(defaults[builtIn.Name])})
	}
	return variables
}

func (s *scope) initial(variable script.Variable, given map[string]record.Value) (value record.Value, err error) {
	if supplied, ok := given[variable.Name]; ok {
		value, err = convertFor(variable, supplied)
	} else {
		value, err = (&resolver{lookup: s.lookup, designing: s.designing}).defaultOf(variable)
	}
	if err == nil && value.Null && variable.Required && !s.designing {
		err = message.InvalidVariable.Errorf("${%s} is required; give it with --var %[1]s=VALUE", variable.Name)
	}
	return value, err
}

func convertFor(variable script.Variable, value record.Value) (record.Value, error) {
	converted, err := value.Convert(variable.Type)
	if err != nil {
		err = message.InvalidVariable.Errorf("${%s} is of type %s, and %q %w", variable.Name, variable.Type, value.Text, err)
	}
	return converted, err
}

func (s *scope) lookup(name string) (record.Value, error) {
	if envName, ok := strings.CutPrefix(name, envPrefix); ok {
		text, set := s.secrets.Getenv(envName)
		if !set && !s.designing {
			return record.Value{}, message.InvalidVariable.Errorf("the environment variable %s is not set", envName)
		}
		s.guard(name, text)
		return record.Value{Text: text, Null: !set}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	value, known := s.values[name]
	if !known {
		return value, message.InvalidVariable.Errorf("${%s} is not declared; add it to the script's variables", name)
	}
	if s.withheld[name] {
		return value, message.InvalidVariable.Errorf("${%s} held a secret, which was not kept with the run; give it with --var, or start a new run", name)
	}
	return value, nil
}

func (s *scope) guard(name, text string) {
	if slices.Contains(s.keys, name) {
		s.secrets.Add(text)
	}
}

func (s *scope) set(name string, value record.Value) {
	s.guard(name, value.Text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name], s.withheld[name] = value, false
}

func (s *scope) assign(name string, value record.Value) error {
	variable, declared := s.declared[name]
	if !declared {
		return message.InvalidVariable.Errorf("the script declares no variable %q", name)
	}
	value, err := convertFor(variable, value)
	if err == nil {
		s.set(name, value)
		s.pinned[name], s.assigned[name] = true, true
	}
	return err
}

// withhold makes it an error to read a variable whose secret value was not kept, and has not been given again.
func (s *scope) withhold(name string, missing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.withheld[name] = s.withheld[name] || missing
}

func (s *scope) declaredNames() []string { return slices.Collect(maps.Keys(s.declared)) }

func (s *scope) pinnedNames() []string {
	return slices.DeleteFunc(s.declaredNames(), func(name string) bool { return !s.pinned[name] })
}

// componentNames returns the component variables that have been set.
func (s *scope) componentNames() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, value := range s.values {
		if strings.Contains(name, ".") && !value.Null {
			names = append(names, name)
		}
	}
	return names
}

// saved returns variables as text, with nil for NULL. One that holds a secret is only the mask.
func (s *scope) saved(names []string) map[string]*string {
	texts := map[string]*string{}
	for _, name := range names {
		switch value, err := s.lookup(name); {
		case err != nil, mask(value, s.secrets) != value:
			texts[name] = new(secret.Mask)
		case value.Null:
			texts[name] = nil
		default:
			texts[name] = &value.Text
		}
	}
	return texts
}

func (s *scope) restore(saved map[string]*string) {
	for name, text := range saved {
		present, err := s.lookup(name)
		value := record.Value{Type: present.Type, Null: true}
		if text != nil && *text == secret.Mask {
			s.withhold(name, err == nil && mask(present, s.secrets) == present && !s.given[name])
			continue
		}
		if text != nil && err == nil {
			value, err = record.ParseValue(*text, present.Type)
		}
		if err == nil { // a replay's script may have lost the variable, or changed its type
			s.set(name, value)
			if _, declared := s.declared[name]; declared && value != present {
				s.pinned[name], s.assigned[name] = true, true
			}
		}
	}
}

// InitialVariables returns the values that a run of the script takes from its surroundings. A secret that was given is only the mask.
func (e *Engine) InitialVariables(s *script.Script) map[string]string {
	scope, _ := newScope(e.NewRun(s, RunOptions{}), newPlan(e.Components, s), e.givenVariables()) // the run reports any fault
	values := map[string]string{}
	for name, text := range scope.saved(scope.declaredNames()) {
		_, isGiven := e.Variables[name]
		fromEnvironment := strings.Contains(string(scope.declared[name].Default), "${"+envPrefix)
		if text != nil && (isGiven || fromEnvironment && *text != secret.Mask) {
			values[name] = *text
		}
	}
	return values
}

// shown returns a variable's value with any secret masked.
func (s *scope) shown(name string) record.Value {
	value, _ := s.lookup(name)
	return mask(value, s.secrets)
}

func mask(value record.Value, secrets *secret.Redactor) record.Value {
	if masked := secrets.Redact(value.Text); masked != value.Text {
		return record.TextValue(masked)
	}
	return value
}

// MissingVariables returns the required variables that have neither a default nor a given value.
func (e *Engine) MissingVariables(s *script.Script) (missing []script.Variable) {
	for _, variable := range s.Variables {
		_, given := e.Variables[variable.Name]
		if variable.Required && !given && (len(variable.Default) == 0 || string(variable.Default) == "null") {
			missing = append(missing, variable)
		}
	}
	return missing
}

func (e *Engine) givenVariables() map[string]record.Value {
	given := map[string]record.Value{}
	for name, text := range e.Variables {
		given[name] = record.TextValue(text)
	}
	return given
}
