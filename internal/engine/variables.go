package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a script's time zone must not depend on the machine's

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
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

	secrecy script.Secrecy
	inCall  bool // the script was called by another
	// supplied is what the user gave for this attempt, by --var, an environment or a prompt.
	supplied map[string]string

	mu         sync.Mutex
	values     map[string]record.Value
	withheld   map[string]error // why a variable's value is not to be had
	rowSecrets []string         // those that the script's expressions can put into rows
	assigned   map[string]bool  // since the start
	pinned     map[string]bool  // the script variables that a later reading of their defaults would not give again
}

// newScope starts each variable with its given value, or else its default.
// While designing, one that has neither stays NULL even if it is required.
func newScope(run *Run, p *plan, given map[string]record.Value) (*scope, error) {
	s := &scope{secrets: run.engine.Secrets, designing: run.designing, declared: map[string]script.Variable{}, values: map[string]record.Value{}, pinned: map[string]bool{}}
	s.withheld, s.assigned = map[string]error{}, map[string]bool{}
	s.secrecy, s.supplied = p.script.Secrecy(), run.engine.Variables
	p.script.AddTypedSecrets(s.secrets)
	for _, v := range p.vertices {
		for _, variable := range v.declaredVariables() {
			s.values[v.ID+"."+variable.Name] = record.Value{Type: variable.Type, Null: true}
		}
	}
	var firstErr error
	for i, variable := range append(builtIns(run, p.script.TimeZone), p.script.Variables...) {
		givenValue, isGiven := given[variable.Name]
		s.pinned[variable.Name] = isGiven || i < len(BuiltInVariables())
		s.declared[variable.Name] = variable
		value, err := s.initial(variable, given)
		if run.options.Replay != nil && isPlaceholder(givenValue.Text) {
			value = record.Value{Type: variable.Type, Null: true}
			err = errNotKept(variable.Name, givenValue.Text)
		}
		s.set(variable.Name, value)

		// A secret that was not kept matters only to the stages that read it.
		if errcode.SecretNotKept.Is(err) {
			s.withhold(variable.Name, err)
		} else if firstErr == nil {
			firstErr = err
		}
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
		s.guard(variable.Name, supplied.Text) // before an error can quote it
		value, err = convertFor(variable, supplied)
	} else if s.secrecy.HasMaskedDefault(variable) {
		return record.Value{Type: variable.Type, Null: true}, errDefaultNotKept(variable.Name)
	} else {
		s.guard(variable.Name, variable.TypedDefault())
		value, err = (&resolver{lookup: s.lookup, designing: s.designing}).defaultOf(variable)
	}
	if err == nil && value.Null && variable.Required && !s.designing {
		err = errcode.InvalidVariable.Errorf("${%s} is required; give it with --var %[1]s=VALUE", variable.Name)
	}
	return value, err
}

func convertFor(variable script.Variable, value record.Value) (record.Value, error) {
	converted, err := value.Convert(variable.Type)
	if err != nil {
		err = errcode.InvalidVariable.Errorf("${%s} is of type %s, and %q %w", variable.Name, variable.Type, value.Text, err)
	}
	return converted, err
}

func (s *scope) lookup(name string) (record.Value, error) {
	if envName, ok := strings.CutPrefix(name, envPrefix); ok {
		text, set := s.secrets.Getenv(envName)
		if !set && !s.designing {
			return record.Value{}, errcode.InvalidVariable.Errorf("the environment variable %s is not set", envName)
		}
		s.guard(name, text)
		return record.Value{Text: text, Null: !set}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	value, known := s.values[name]
	if !known {
		return value, errcode.InvalidVariable.Errorf("${%s} is not declared; add it to the script's variables", name)
	}
	return value, s.withheld[name]
}

func (s *scope) set(name string, value record.Value) {
	s.guard(name, value.Text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name] = value
	delete(s.withheld, name)
}

func (s *scope) assign(name string, value record.Value) error {
	variable, declared := s.declared[name]
	if !declared {
		return errcode.InvalidVariable.Errorf("the script declares no variable %q", name)
	}
	s.guard(name, value.Text) // before an error can quote it
	value, err := convertFor(variable, value)
	if err == nil {
		s.set(name, value)
		s.pinned[name], s.assigned[name] = true, true
	}
	return err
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

// snapshot returns the function that gives the script variables the values that they have now.
func (s *scope) snapshot() (rewind func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values, withheld := maps.Clone(s.values), maps.Clone(s.withheld)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for name := range s.declared {
			s.values[name], s.withheld[name] = values[name], withheld[name]
		}
	}
}

// MissingVariables returns the required variables that have neither a default nor a given value. Each says whether it is secret.
func (e *Engine) MissingVariables(s *script.Script) (missing []script.Variable) {
	secrecy := s.Secrecy()
	for _, variable := range s.Variables {
		_, given := e.Variables[variable.Name]
		if variable.Required && !given && (len(variable.Default) == 0 || string(variable.Default) == "null") {
			variable.Secret = new(secrecy.IsSecret(variable.Name))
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
