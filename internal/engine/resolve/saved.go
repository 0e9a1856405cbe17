package resolve

import (
	"maps"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/secret"
)

// Saved is variables as a project stores them: as text, with nil for NULL, and a placeholder for one that holds a secret.
// A value is saved whole or not at all, and reading one that was left out is an error.
type Saved map[string]*string

// lost is the placeholder of a secret that the user cannot give again. That of one which they can is secret.Mask.
const lost = secret.Mask + " (not kept)"

func isPlaceholder(text string) bool { return text == secret.Mask || text == lost }

func errNotKept(name, placeholder string) error {
	advice := "give it with --var, or start a new run"
	if placeholder == lost {
		advice = "the run worked it out, so start a new run"
	}
	return errcode.SecretNotKept.Errorf("${%s} held a secret, which was not kept with the run; %s", name, advice)
}

func errDefaultNotKept(name string) error {
	return errcode.SecretNotKept.Errorf(
		"the default of ${%s} held a secret, which was not kept; give it with --var, or resume with --latest", name)
}

// SaveAssigned saves the script variables that have been assigned since the start, and the named component variables.
func SaveAssigned(s *Scope, componentVariables []string) Saved {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.assigned))
	s.mu.Unlock()
	return save(s, append(names, componentVariables...))
}

// SaveAllButDefaults saves every variable that a new scope for the same script would not have by itself.
func SaveAllButDefaults(s *Scope) Saved {
	var names []string
	s.mu.Lock()
	for name, value := range s.values {
		isOfComponent := strings.Contains(name, ".")
		if s.notDefault[name] || isOfComponent && !value.Null {
			names = append(names, name)
		}
	}
	s.mu.Unlock()
	return save(s, names)
}

// SaveAll saves every variable.
func SaveAll(s *Scope) Saved {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.values))
	s.mu.Unlock()
	return save(s, names)
}

// OutsideValues returns the values that come from the user or from environment variables. A given secret is only the mask.
func OutsideValues(s *Scope) map[string]string {
	values := map[string]string{}
	for name, text := range save(s, s.DeclaredNames()) {
		_, isFromUser := s.options.FromUser[name]
		isFromEnvironment := strings.Contains(string(s.declared[name].Default), "${"+EnvPrefix)
		if text != nil && (isFromUser || isFromEnvironment && !isPlaceholder(*text)) {
			values[name] = *text
		}
	}
	return values
}

func save(s *Scope, names []string) Saved {
	saved := Saved{}
	for _, name := range names {
		value, err := s.Lookup(name)
		switch {
		case err != nil, s.HoldsSecret(name, value):
			saved[name] = new(placeholder(s, name, value))
		case value.Null:
			saved[name] = nil
		default:
			saved[name] = &value.Text
		}
	}

	return saved
}

// placeholder is the mask if a value that the user gives a later attempt can only be meant as this one.
// It cannot if the run began with another value, or if each call of a script may have been passed its own.
func placeholder(s *Scope, name string, value record.Value) string {
	variable, isDeclared := s.declared[name]
	text, isFromUser := s.options.FromUser[name]
	if !isDeclared || !isFromUser && s.options.IsCalled {
		return lost
	}
	if atStart, _ := convertFor(variable, record.TextValue(text)); isFromUser && atStart != value {
		return lost
	}
	return secret.Mask
}

// Restore gives the variables of a scope their saved values.
func (saved Saved) Restore(s *Scope) {
	for name, text := range saved {
		present, err := s.Lookup(name)
		if err != nil && !errcode.SecretNotKept.Is(err) {
			continue // a replay's script may have lost the variable
		}

		if text != nil && isPlaceholder(*text) {
			restoreSecret(s, name, *text)
			continue
		}

		value := record.Value{Type: present.Type, Null: true}
		if text != nil {
			value, err = record.ParseValue(*text, present.Type)
			if err != nil {
				continue // or have changed its type
			}
		}

		s.Set(name, value)
		if _, isDeclared := s.declared[name]; isDeclared && value != present {
			s.noteAssigned(name)
		}
	}
}

// restoreSecret takes the value that the user has given again. The variable's default never stands in for it.
func restoreSecret(s *Scope, name, placeholder string) {
	variable, isDeclared := s.declared[name]
	if isDeclared {
		s.mu.Lock()
		s.notDefault[name] = true
		s.mu.Unlock()
	}

	text, isFromUser := s.options.FromUser[name]
	value, err := convertFor(variable, record.TextValue(text))
	if placeholder == lost || !isFromUser || err != nil {
		s.makeUnreadable(name, errNotKept(name, placeholder))
		return
	}

	s.Set(name, value)
}

// Values returns the saved texts as values, placeholders included.
func (saved Saved) Values() map[string]record.Value {
	values := map[string]record.Value{}
	for name, text := range saved {
		if text == nil {
			values[name] = record.Value{Null: true}
		} else {
			values[name] = record.TextValue(*text)
		}
	}
	return values
}

// YieldsToUser tells whether a value that the user gives a replay takes the place of the saved one.
func (saved Saved) YieldsToUser(name string, isCalled bool) bool {
	text, isSaved := saved[name]
	if text != nil && isPlaceholder(*text) {
		return *text == secret.Mask
	}
	return !isCalled || !isSaved
}
