// Package commands finds the commands that a run of a script can start, each with all in the scripts that decides what it does.
// The window asks its user about a command by that fingerprint. Nothing here reads data, or connects to anything.
package commands

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// Command is one command, as it is reached from the script of a run.
type Command struct {
	// Path has the names of the scripts and the ids of the nodes that lead to it, and its own.
	Path string
	// Place names its script and its node for a person.
	Place string
	// Line is the program and its arguments, as they are written.
	Line string
	// Details are its other properties, and where its values come from.
	Details []string
	// Fingerprint changes with any of those, and not with its name, its place or the rest of its script.
	Fingerprint string
	// IsBlank says that nothing is written in it, or given to it, yet.
	IsBlank bool
}

// Finder finds the commands of one run.
type Finder struct {
	Components *components.Registry
	Script     *script.Script
	Dir        string
	// Given are the values that the project gives to variables, in an environment or in the record of a run.
	Given map[string]string
	// Called finds a script that one in dir calls, and its folder.
	Called func(name, dir string) (*script.Script, string, error)
	// ProjectDirs all stand for the project's folder, so that a fingerprint outlasts saving the project elsewhere.
	ProjectDirs []string
}

// mostCalls bounds the search among scripts that each call the next several times.
const mostCalls = 500

// All returns the commands that can be known before the run. A script that only the run can name or write is not searched.
func (f Finder) All() []Command {
	s := &search{Finder: f}
	s.visit(nil, f.Script, f.Dir)
	return s.found
}

type search struct {
	Finder
	found []Command
	calls int
}

func (s *search) visit(callers []engine.Frame, visited *script.Script, dir string) {
	for _, node := range visited.Nodes {
		spec := s.Components.Spec(node.Type)
		if spec == nil || node.Execution == script.Disabled {
			continue
		}

		frames := append(slices.Clip(callers), engine.Frame{Script: visited, Dir: dir, Node: node.ID})
		if _, isCommand := spec.New().(builtinapi.CommandRunner); isCommand {
			s.found = append(s.found, s.At(frames))
		}
		for _, name := range resolve.StringsOfKind(components.ScriptName, spec.Properties, node.Properties) {
			s.follow(frames, name)
		}
	}
}

// follow goes once round a recursion, since a script may give itself other values.
func (s *search) follow(frames []engine.Frame, name string) {
	call := frames[len(frames)-1]
	isRepeated := slices.ContainsFunc(frames[:len(frames)-1], func(earlier engine.Frame) bool {
		return earlier.Node == call.Node && earlier.Dir == call.Dir && earlier.Script.Name == call.Script.Name
	})
	if isRepeated || s.calls == mostCalls {
		return
	}

	s.calls++
	if called, dir, err := s.Called(name, call.Dir); err == nil { // validation reports one that is missing
		s.visit(frames, called, dir)
	}
}

// At returns the command of the last frame.
func (f Finder) At(frames []engine.Frame) Command {
	own := frames[len(frames)-1]
	node := own.Script.Node(own.Node)
	spec := f.Components.Spec(node.Type)

	command := Command{Place: placeOf(own.Script, node, spec)}
	for _, frame := range frames {
		command.Path += fmt.Sprintf("%q/%s/", frame.Script.Name, frame.Node)
	}
	command.Line, command.Details = describeCommand(node, spec)

	folder := ""
	if !slices.Contains(f.ProjectDirs, own.Dir) {
		folder = own.Dir
		command.Details = append(command.Details, "Its script is in the folder "+printable(folder))
	}

	var definitions []string
	for _, source := range f.sourcesOf(frames) {
		definitions = append(definitions, source.definition)
		if source.description != "" && !slices.Contains(command.Details, source.description) {
			command.Details = append(command.Details, source.description)
		}
	}

	slices.Sort(definitions)
	whole := canonical([]any{node.Type, node.Properties, folder, slices.Compact(definitions)})
	command.Fingerprint = fmt.Sprintf("%x", sha256.Sum256([]byte(whole)))
	command.IsBlank = len(node.Properties) == 0 && definitions == nil
	return command
}

// canonical is JSON that is the same however a script is laid out.
func canonical(value any) string {
	encoded, _ := json.Marshal(decoded(value)) // it was read as JSON
	return string(encoded)
}
