// Package engine checks, describes and runs scripts. It owns the order of stages, the queues between nodes,
// the error policy, the counts and every commit.
//
// This package joins the parts, each of which is a sub-package:
//
//	plan       cuts a script into stages, and decides which of them run
//	validate   finds what is wrong with a script as it is written
//	resolve    turns properties into a step's settings, and holds the variables
//	queue      carries batches of rows from one node to the next
//	account    counts rows, and applies the error policy
//	connect    opens sessions, stores and services
//	commit     commits a stage's sessions and files, and recovers after a crash
//	rehearse   makes a dry run of a run
//	history    is what a project remembers of a run
//	marks      finds and moves watermarks, with the help of lookahead
//	lineage    says where each column comes from, and what it fills
//	survey     counts the rows that a load would reject
//	writelog   keeps a replay or a resumed run from undoing later work
//	paths      keeps a run's outputs apart from its inputs
//	remote     is the values that go to workers, and come back
//	runreport  is the values that the engine reports
//
// To follow a row, read in this order:
//
//  1. run.go starts a run, and execution.go takes a script's stages in order.
//  2. stage.go takes the nodes of one stage through the phases in lifecycle.go, and then runs them all at once.
//  3. node_ports.go passes a batch to the next node's inlet.go. A row that fails goes to node_rejects.go.
//  4. commit/commit.go commits the stage.
//
// The files node_*.go are the parts of the components.Node that a step is given.
package engine

import (
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/marks"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/validate"
	"stevedore/internal/script"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/secret"
)

// Engine runs scripts with one set of components, connections and variables.
type Engine struct {
	Components *components.Registry
	Host       Host
	Secrets    *secret.Redactor
	Dir        string // where relative paths start
	// Variables give values to script variables, as text. Names that a script does not declare are ignored.
	Variables map[string]string
	// QueueBytes bounds each link's queue; 0 is the default. A queue always takes one batch.
	QueueBytes int
	// MemoryBytes, if set, takes the place of each node's share of the script's budget.
	MemoryBytes int
	// Samples, if set, keeps what previews have fetched from web APIs, for the checks that follow them.
	Samples *builtinapi.Samples
	// Limits is set on a worker.
	Limits *WorkerLimits
}

// Host finds what a script refers to by name.
type Host interface {
	connect.Host
	marks.Host

	Drivers() []connectors.Driver
	// OverrideURL returns where a connection leads if that was given for this run, and is not where the project has it.
	OverrideURL(name string) string
	// ConnectionSecrets returns the passwords and keys that the URLs of all connections hold or take from the environment.
	ConnectionSecrets() []string
	// Store returns a text that is the same for all the connections that lead to one store. It does no I/O.
	Store(connection string) string
	DataSource(name string) (script.Source, error)
	// Script finds a script that a script in dir calls, and the folder where its own paths start.
	Script(name, dir string) (found *script.Script, itsDir string, err error)
	// PeekScript does the same for validation. It does not fix the version that the run will call.
	PeekScript(name, dir string) (found *script.Script, itsDir string, err error)
	// CheckOutput says why no output may go to a path on this machine, such as that of the project or a database.
	CheckOutput(path string) error
}

// Validate returns what is wrong with a script, with those that it calls, and with the paths that they use.
// It reads no data and connects to nothing.
func (e *Engine) Validate(s *script.Script) []runreport.Problem {
	return append(e.validatedPlan(s, e.Dir).Problems, e.crossCheck(s, RunOptions{}, connect.Offline).problems...)
}

// validatedPlan has the problems of one script as it is written.
func (e *Engine) validatedPlan(s *script.Script, dir string) *plan.Plan {
	p := e.buildPlan(s, dir)
	validate.Plan(p, e.checkConnection)
	return p
}

// buildPlan first reads the script's .sql files, whose paths start from dir.
func (e *Engine) buildPlan(s *script.Script, dir string) *plan.Plan {
	inlined, faults := sqlfile.Inline(e.Components, s, dir)
	p := plan.Build(e.Components, inlined)
	for _, fault := range faults {
		if node := p.Node(fault.Node); node != nil && !node.Disabled {
			p.Problems = append(p.Problems, runreport.NewProblem(fault.Node, components.ErrorIn(fault.Property, fault.Err)))
		}
	}
	return p
}

// checkConnection says why a property cannot take a connection.
func (e *Engine) checkConnection(property *components.Property, name string) error {
	kind, err := e.Host.ConnectionKind(name)
	if err != nil {
		return err
	}
	kinds := property.ConnectionKinds(e.Host.Drivers())
	if kinds != nil && !slices.Contains(kinds, kind) {
		return errcode.InvalidProperty.Errorf("the connection %s is of the kind %s, and this needs %s", name, kind,
			strings.Join(kinds, " or "))
	}
	return nil
}

// MissingVariables returns the required variables that have neither a default nor a given value. Each says whether it is secret.
func (e *Engine) MissingVariables(s *script.Script) (missing []script.Variable) {
	secrecy := s.Secrecy()
	for _, variable := range s.Variables {
		_, isGiven := e.Variables[variable.Name]
		hasDefault := len(variable.Default) > 0 && string(variable.Default) != "null"
		if variable.Required && !isGiven && !hasDefault {
			variable.Secret = new(secrecy.IsSecret(variable.Name))
			missing = append(missing, variable)
		}
	}
	return missing
}

// InitialVariables returns the values that a run of the script takes from the user and from environment variables.
// A secret that was given is only the mask.
func (e *Engine) InitialVariables(s *script.Script) map[string]string {
	options := e.scopeOptions(e.buildPlan(s, e.Dir), resolve.TextValues(e.Variables))
	options.Started = time.Now()
	scope, _ := resolve.NewScope(options) // the run reports any fault
	return resolve.OutsideValues(scope)
}

func (e *Engine) scopeOptions(p *plan.Plan, given map[string]record.Value) resolve.ScopeOptions {
	return resolve.ScopeOptions{
		Script:             p.Script,
		ComponentVariables: p.ComponentVariables(),
		Given:              given,
		FromUser:           e.Variables,
		Secrets:            e.Secrets,
		CheckEnv:           e.Limits.checkEnv,
	}
}
