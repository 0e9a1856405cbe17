package resolve

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// ScopeOptions is what a Scope starts from.
type ScopeOptions struct {
	Script *script.Script
	// ComponentVariables has the type of each variable of the script's nodes, by "node.name".
	ComponentVariables map[string]record.Type
	// Given takes the place of the variables' defaults.
	Given map[string]record.Value
	// FromUser is what the user gave for this attempt at the run, by --var, an environment or a prompt.
	FromUser map[string]string
	Secrets  *secret.Redactor
	RunID    int64
	Started  time.Time
	// Mode is Final in a run. Otherwise a variable with no value stays NULL, even if it is required.
	Mode Mode
	// IsCalled says that another script called this one.
	IsCalled bool
	// IsReplay says that Given may hold the placeholders of secrets that were not saved.
	IsReplay bool
	// CheckEnv, if set, says why an environment variable may not be read.
	CheckEnv func(name string) error
}

// Scope holds the variables of one execution of a script. Several goroutines may read it at once.
type Scope struct {
	options  ScopeOptions
	declared map[string]script.Variable // the script's own, and the built-ins
	secrecy  script.Secrecy

	mu         sync.Mutex
	values     map[string]record.Value
	unreadable map[string]error // why a variable's value is not available
	assigned   map[string]bool  // since the start
	notDefault map[string]bool  // the script variables whose defaults would not give their values again
}

// NewScope starts each variable with its given value, or else its default. It returns a scope even with an error.
func NewScope(options ScopeOptions) (*Scope, error) {
	s := &Scope{
		options:    options,
		declared:   map[string]script.Variable{},
		secrecy:    options.Script.Secrecy(),
		values:     map[string]record.Value{},
		unreadable: map[string]error{},
		assigned:   map[string]bool{},
		notDefault: map[string]bool{},
	}
	options.Script.AddLiteralSecrets(options.Secrets)
	for name, valueType := range options.ComponentVariables {
		s.values[name] = record.Value{Type: valueType, Null: true}
	}

	builtIns := declareBuiltIns(options.RunID, options.Started, options.Script.TimeZone)
	var firstErr error
	for i, variable := range slices.Concat(builtIns, options.Script.Variables) {
		_, isGiven := options.Given[variable.Name]
		s.notDefault[variable.Name] = isGiven || i < len(builtIns)
		s.declared[variable.Name] = variable

		value, err := s.initialValue(variable)
		s.Set(variable.Name, value)
		if errcode.SecretNotKept.Is(err) { // it matters only to the stages that read it
			s.makeUnreadable(variable.Name, err)
		} else if firstErr == nil {
			firstErr = err
		}
	}

	return s, firstErr
}

func (s *Scope) initialValue(variable script.Variable) (value record.Value, err error) {
	null := record.Value{Type: variable.Type, Null: true}
	given, isGiven := s.options.Given[variable.Name]
	switch {
	case isGiven:
		s.noteSecrets(variable.Name, given.Text) // before an error can quote it
		if s.options.IsReplay && isPlaceholder(given.Text) {
			return null, errNotKept(variable.Name, given.Text)
		}
		value, err = convertFor(variable, given)
	case s.secrecy.HasMaskedDefault(variable):
		return null, errDefaultNotKept(variable.Name)
	default:
		s.noteSecrets(variable.Name, variable.LiteralDefault())
		value, err = Resolver{Mode: s.options.Mode, Lookup: s.Lookup}.Default(variable)
	}

	if err == nil && value.Null && variable.Required && s.options.Mode == Final {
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

// Lookup reads a variable by the name that stands inside ${...}.
func (s *Scope) Lookup(name string) (record.Value, error) {
	if envName, isEnv := strings.CutPrefix(name, EnvPrefix); isEnv {
		if s.options.CheckEnv != nil {
			if err := s.options.CheckEnv(envName); err != nil {
				return record.Value{}, err
			}
		}

		text, isSet := s.options.Secrets.Getenv(envName)
		if !isSet && s.options.Mode == Final {
			return record.Value{}, errcode.InvalidVariable.Errorf("the environment variable %s is not set", envName)
		}
		s.noteSecrets(name, text)
		return record.Value{Text: text, Null: !isSet}, nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	value, known := s.values[name]
	if !known {
		return value, errcode.InvalidVariable.Errorf("${%s} is not declared; add it to the script's variables", name)
	}

	return value, s.unreadable[name]
}

// Set sets a variable without converting the value. It is for component variables.
func (s *Scope) Set(name string, value record.Value) {
	s.noteSecrets(name, value.Text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name] = value
	delete(s.unreadable, name)
}

// Assign sets a script variable, converting the value exactly.
func (s *Scope) Assign(name string, value record.Value) error {
	variable, isDeclared := s.declared[name]
	if !isDeclared {
		return errcode.InvalidVariable.Errorf("the script declares no variable %q", name)
	}

	s.noteSecrets(name, value.Text) // before an error can quote it
	value, err := convertFor(variable, value)
	if err != nil {
		return err
	}

	s.Set(name, value)
	s.noteAssigned(name)
	return nil
}

func (s *Scope) noteAssigned(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notDefault[name] = true
	s.assigned[name] = true
}

func (s *Scope) makeUnreadable(name string, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name] = record.Value{Type: s.values[name].Type, Null: true}
	s.unreadable[name] = reason
}

// DeclaredNames returns the names of the script's variables and of the built-ins.
func (s *Scope) DeclaredNames() []string { return slices.Collect(maps.Keys(s.declared)) }

// Snapshot returns the function that gives the script variables the values that they have now.
func (s *Scope) Snapshot() (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := maps.Clone(s.values)
	unreadable := maps.Clone(s.unreadable)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for name := range s.declared {
			s.values[name] = values[name]
			s.unreadable[name] = unreadable[name]
		}
	}
}

// ForCallee returns what a called script is given: the user's values, this script's day, and the call's own values.
func (s *Scope) ForCallee(ofCall map[string]record.Value) map[string]record.Value {
	given := TextValues(s.options.FromUser)
	for _, name := range dayVariables {
		given[name], _ = s.Lookup(name)
	}
	if _, setsToday := ofCall["today"]; setsToday {
		delete(given, "bizdate") // its default follows from today
	}
	maps.Copy(given, ofCall)
	return given
}

// TextValues makes values of texts.
func TextValues(texts map[string]string) map[string]record.Value {
	values := map[string]record.Value{}
	for name, text := range texts {
		values[name] = record.TextValue(text)
	}
	return values
}
