package engine

import (
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// This file keeps secrets out of the variables that are shown or saved.
// Saved state holds a value whole or not at all, and reading one that was left out is an error.

// lost is saved in place of a secret that the user cannot give again. One that they can is saved as secret.Mask.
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
	return errcode.SecretNotKept.Errorf("the default of ${%s} held a secret, which was not kept; give it with --var, or resume with --latest", name)
}

// guard tells the Redactor of the secrets in a variable's value.
func (s *scope) guard(name, text string) {
	if s.secrecy.IsSecret(name) {
		s.secrets.Add(text)
	}
	s.secrets.AddKeys(text)
}

// withhold makes it an error to read a variable.
func (s *scope) withhold(name string, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name] = record.Value{Type: s.values[name].Type, Null: true}
	s.withheld[name] = reason
}

// isSecret goes by names and places alone, so it says the same in every attempt at a run.
func (s *scope) isSecret(name string) bool {
	envName, isEnv := strings.CutPrefix(name, envPrefix)
	return s.secrecy.IsSecret(name) || isEnv && secret.IsEnvName(envName)
}

// holdsSecret tells whether a variable's value may be neither shown nor saved.
func (s *scope) holdsSecret(name string, value record.Value) bool {
	if value.Text == "" {
		return false
	}
	if s.secrecy.IsSecret(name) {
		return true
	}
	// These come from the engine, so one that looks like a secret does so by chance.
	isBuiltIn := slices.Contains(builtInNames, name)
	isCount := strings.Contains(name, ".") && value.Type.Kind == record.Integer
	return !isBuiltIn && !isCount && s.secrets.Holds(value.Text)
}

var builtInNames = func() (names []string) {
	for _, variable := range BuiltInVariables() {
		names = append(names, variable.Name)
	}
	return names
}()

// shown returns a variable's value with any secret masked.
func (s *scope) shown(name string) record.Value {
	value, _ := s.lookupShown(name)
	return value
}

func (s *scope) lookupShown(name string) (record.Value, error) {
	value, err := s.lookup(name)
	switch {
	case errcode.SecretNotKept.Is(err), s.isSecret(name) && value.Text != "":
		return record.TextValue(secret.Mask), err
	case s.holdsSecret(name, value):
		return record.TextValue(s.secrets.Redact(value.Text)), err
	}
	return value, err
}

func (s *scope) lookupTyped(name string) (record.Value, error) {
	value, err := s.lookup(name)
	if value.Type.Kind != record.Text && s.holdsSecret(name, value) {
		return record.Value{Type: value.Type, Null: true}, err
	}
	return s.lookupShown(name)
}

// saved returns variables as text, with nil for NULL, and a placeholder for one that holds a secret.
func (s *scope) saved(names []string) map[string]*string {
	texts := map[string]*string{}
	for _, name := range names {
		switch value, err := s.lookup(name); {
		case err != nil, s.holdsSecret(name, value):
			texts[name] = new(s.placeholder(name, value))
		case value.Null:
			texts[name] = nil
		default:
			texts[name] = &value.Text
		}
	}
	return texts
}

// placeholder is the mask if a value that a later attempt is given can only be meant as this one.
// It cannot if the run began with another value, or if each call of a script may have been passed its own.
func (s *scope) placeholder(name string, value record.Value) string {
	variable, declared := s.declared[name]
	text, isSupplied := s.supplied[name]
	if !declared || !isSupplied && s.inCall {
		return lost
	}
	if atStart, _ := convertFor(variable, record.TextValue(text)); isSupplied && atStart != value {
		return lost
	}
	return secret.Mask
}

func (s *scope) restore(saved map[string]*string) {
	for name, text := range saved {
		present, err := s.lookup(name)
		if err != nil && !errcode.SecretNotKept.Is(err) {
			continue // a replay's script may have lost the variable
		}
		if text != nil && isPlaceholder(*text) {
			s.restoreSecret(name, *text)
			continue
		}
		value := record.Value{Type: present.Type, Null: true}
		if text != nil {
			value, err = record.ParseValue(*text, present.Type)
			if err != nil {
				continue // or have changed its type
			}
		}
		s.set(name, value)
		if _, declared := s.declared[name]; declared && value != present {
			s.pinned[name], s.assigned[name] = true, true
		}
	}
}

// restoreSecret takes the value that was given again. The variable's default never stands in for it.
func (s *scope) restoreSecret(name, placeholder string) {
	variable, declared := s.declared[name]
	if declared {
		s.pinned[name] = true
	}
	text, isSupplied := s.supplied[name]
	value, err := convertFor(variable, record.TextValue(text))
	if placeholder == lost || !isSupplied || err != nil {
		s.withhold(name, errNotKept(name, placeholder))
		return
	}
	s.set(name, value)
}

// replayTakesSupplied tells whether a value that a replay is given takes the place of the one that a reject's scene has.
func replayTakesSupplied(scene map[string]*string, name string, inCall bool) bool {
	text, saved := scene[name]
	if text != nil && isPlaceholder(*text) {
		return *text == secret.Mask
	}
	return !inCall || !saved
}

// InitialVariables returns the values that a run of the script takes from its surroundings. A secret that was given is only the mask.
func (e *Engine) InitialVariables(s *script.Script) map[string]string {
	scope, _ := newScope(e.NewRun(s, RunOptions{}), newPlan(e.Components, s), e.givenVariables()) // the run reports any fault
	values := map[string]string{}
	for name, text := range scope.saved(scope.declaredNames()) {
		_, isGiven := e.Variables[name]
		fromEnvironment := strings.Contains(string(scope.declared[name].Default), "${"+envPrefix)
		if text != nil && (isGiven || fromEnvironment && !isPlaceholder(*text)) {
			values[name] = *text
		}
	}
	return values
}

// mask returns an injected value as it may be saved.
func mask(value record.Value, secrets *secret.Redactor) record.Value {
	if secrets.Holds(value.Text) {
		return record.TextValue(lost)
	}
	return value
}
