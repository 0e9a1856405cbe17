package resolve

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// noteSecrets tells the Redactor of the secrets in a variable's value.
func (s *Scope) noteSecrets(name, text string) {
	if s.secrecy.IsSecret(name) {
		s.options.Secrets.Add(text)
	}
	s.options.Secrets.AddKeys(text)
}

// isSecretName goes by the name and the script alone, so it says the same in every attempt at a run.
func (s *Scope) isSecretName(name string) bool {
	envName, isEnv := strings.CutPrefix(name, EnvPrefix)
	return s.secrecy.IsSecret(name) || isEnv && secret.IsEnvName(envName)
}

// HoldsSecret tells whether a variable's value may be neither shown nor saved.
func (s *Scope) HoldsSecret(name string, value record.Value) bool {
	if value.Text == "" {
		return false
	}
	if s.secrecy.IsSecret(name) {
		return true
	}
	// These come from the engine, so one that looks like a secret does so by chance.
	isCount := strings.Contains(name, ".") && value.Type.Kind == record.Integer
	return !IsBuiltIn(name) && !isCount && s.options.Secrets.Holds(value.Text)
}

// Shown returns a variable's value with any secret masked.
func (s *Scope) Shown(name string) record.Value {
	value, _ := s.LookupShown(name)
	return value
}

// LookupShown is Lookup with any secret masked.
func (s *Scope) LookupShown(name string) (record.Value, error) {
	value, err := s.Lookup(name)
	switch {
	case errcode.SecretNotKept.Is(err), s.isSecretName(name) && value.Text != "":
		return record.TextValue(secret.Mask), err
	case s.HoldsSecret(name, value):
		return record.TextValue(s.options.Secrets.Redact(value.Text)), err
	}
	return value, err
}

// LookupTyped is LookupShown for checking expressions: a secret that is not text is a NULL of its own type.
func (s *Scope) LookupTyped(name string) (record.Value, error) {
	value, err := s.Lookup(name)
	if value.Type.Kind != record.Text && s.HoldsSecret(name, value) {
		return record.Value{Type: value.Type, Null: true}, err
	}
	return s.LookupShown(name)
}

// CheckNotMasked refuses a node that has a placeholder in a property, where a secret was left out of a saved script.
// Only a replay can have injected one.
func CheckNotMasked(scope *Scope, node *script.Node, isReplayed bool) error {
	if property := scope.options.Script.MaskedProperty(node, scope.secrecy); property != "" {
		err := errcode.SecretNotKept.Errorf(
			"holds %s in place of a secret, which was not kept; resume with --latest, or write ${env:NAME} there", secret.Mask)
		return &components.PropertyError{Property: property, Err: err}
	}

	for name, value := range node.Properties {
		if isReplayed && bytes.Contains(value, []byte(lost)) {
			err := errcode.SecretNotKept.Errorf("was injected with a secret, which was not kept with the run; start a new run")
			return &components.PropertyError{Property: name, Err: err}
		}
	}

	return nil
}

// WithoutSecrets returns a call without the secret variables that the calling node's expressions pass on.
// The project then holds no digest of a password, and a call that has committed is still known after the password is corrected.
func WithoutSecrets(call script.Call, scope *Scope, expressions []template.Part) script.Call {
	var secrets []string
	for _, part := range expressions {
		value, err := scope.Lookup(part.Name)
		if err == nil && scope.isSecretName(part.Name) && !secret.IsShort(value.Text) {
			secrets = append(secrets, value.Text)
		}
		secrets = append(secrets, secret.LiteralKeys(value.Text)...)
	}

	masked := func(value record.Value) record.Value {
		for _, text := range secrets {
			value.Text = strings.ReplaceAll(value.Text, text, secret.Mask)
		}
		return value
	}

	call.Variables = maps.Clone(call.Variables)
	for name, value := range call.Variables {
		call.Variables[name] = masked(value)
	}

	call.Inject = slices.Clone(call.Inject)
	for i, injection := range call.Inject {
		call.Inject[i].Value = masked(injection.Value)
	}

	return call
}
