// Package definition is all that defines a project, without its history or its data: scripts, connections, data sources,
// environments and schedules. Each is a JSON document of the same form whether it came from a project file or a folder,
// so two can be compared.
package definition

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Kind is a kind of thing in a project.
type Kind string

// The kinds.
const (
	Script      Kind = "script"
	Connection  Kind = "connection"
	Source      Kind = "source"
	Environment Kind = "environment"
	Schedule    Kind = "schedule"
)

// Kinds lists them in the order in which they are shown.
var Kinds = []Kind{Script, Connection, Source, Environment, Schedule}

// Title is what a person calls the kind.
func (k Kind) Title() string {
	if k == Source {
		return "data source"
	}
	return string(k)
}

// Key names one thing.
type Key struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

func (k Key) String() string { return fmt.Sprintf("%s %q", k.Kind.Title(), k.Name) }

// Compare orders keys by their kinds, and then by their names.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(slices.Index(Kinds, k.Kind), slices.Index(Kinds, other.Kind)), cmp.Compare(k.Name, other.Name))
}

// Definition has each thing's document, which holds its name too.
type Definition map[Key]json.RawMessage

// Keys returns them in order.
func (d Definition) Keys() []Key { return slices.SortedFunc(maps.Keys(d), Key.Compare) }

// With returns the things of both. Where both have one, the other's counts.
func (d Definition) With(other Definition) Definition {
	both := Definition{}
	maps.Copy(both, d)
	maps.Copy(both, other)
	return both
}

// Put adds a document under the name that it holds. A nil one adds nothing.
func (d Definition) Put(kind Kind, document json.RawMessage) {
	if document != nil {
		d[Key{kind, NameOf(document)}] = document
	}
}

// NameOf returns the name in a document, or nothing for nil.
func NameOf(document json.RawMessage) string {
	var head struct{ Name string }
	_ = json.Unmarshal(document, &head) // nil has no name
	return head.Name
}

// JSON returns the form in which a project stores a whole definition.
func (d Definition) JSON() []byte {
	byKind := map[Kind][]json.RawMessage{}
	for _, key := range d.Keys() {
		byKind[key.Kind] = append(byKind[key.Kind], d[key])
	}
	return rawjson.Encode(byKind)
}

// Parse reads what JSON wrote. Anything else is an empty definition.
func Parse(stored []byte) Definition {
	var byKind map[Kind][]json.RawMessage
	_ = json.Unmarshal(stored, &byKind)

	d := Definition{}
	for kind, documents := range byKind {
		for _, document := range documents {
			d.Put(kind, document)
		}
	}
	return d
}

// ConnectionDocument is a connection's. It never holds a password.
type ConnectionDocument struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// HasPassword says that one must come from the keyring, or from the user.
	HasPassword bool `json:"has_password,omitempty"`
}

// EnvironmentDocument is an environment's.
type EnvironmentDocument struct {
	Name        string            `json:"name"`
	Variables   map[string]string `json:"variables,omitempty"`
	Connections map[string]string `json:"connections,omitempty"`
}

// OfScript returns a script's document.
func OfScript(s *script.Script) json.RawMessage { return rawjson.Encode(json.RawMessage(s.JSON())) }

// decode is for the documents that this package has made.
func decode[T any](document json.RawMessage) (thing T) {
	_ = json.Unmarshal(document, &thing)
	return thing
}

// ScriptIn returns the script of a document, or an empty one for nil.
func ScriptIn(document json.RawMessage) *script.Script {
	s := decode[script.Script](document)
	s.Format = script.Format
	return &s
}

// SourceIn returns the data source of a document.
func SourceIn(document json.RawMessage) script.Source { return decode[script.Source](document) }

// ConnectionIn returns the connection of a document.
func ConnectionIn(document json.RawMessage) projectstore.Connection {
	return projectstore.Connection(decode[ConnectionDocument](document))
}

// EnvironmentIn returns the environment of a document. Its maps are never nil.
func EnvironmentIn(document json.RawMessage) projectstore.Environment {
	e := projectstore.Environment{Variables: map[string]string{}, Connections: map[string]string{}}
	_ = json.Unmarshal(document, &e)
	return e
}

// ScheduleIn returns the schedule of a document.
func ScheduleIn(document json.RawMessage) schedule.Schedule {
	return decode[schedule.Schedule](document)
}

// Scripts returns the scripts, by name.
func (d Definition) Scripts() []*script.Script { return all(d, Script, ScriptIn) }

// Sources returns the data sources, by name.
func (d Definition) Sources() []script.Source { return all(d, Source, SourceIn) }

// Connections returns the connections, by name.
func (d Definition) Connections() []projectstore.Connection { return all(d, Connection, ConnectionIn) }

// Environments returns the environments, by name.
func (d Definition) Environments() []projectstore.Environment {
	return all(d, Environment, EnvironmentIn)
}

// Schedules returns the schedules, by name.
func (d Definition) Schedules() []schedule.Schedule { return all(d, Schedule, ScheduleIn) }

func all[T any](d Definition, kind Kind, read func(json.RawMessage) T) (things []T) {
	for _, key := range d.Keys() {
		if key.Kind == kind {
			things = append(things, read(d[key]))
		}
	}
	return things
}
