package engine

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
	"stevedore/internal/secret"
)

// This file follows secrets from a node's properties into its rows and its calls.
// Rows are searched only for the secrets that the script's own expressions use, since data may hold any other by chance.

// checkSecrets refuses a node that has a mask in place of a secret, and notes the secrets that it can put into rows.
func (n *node) checkSecrets() error {
	x := n.execution
	property := x.plan.script.MaskedProperty(n.Node, x.scope.secrecy)
	if property != "" {
		err := errcode.SecretNotKept.Errorf("holds %s in place of a secret, which was not kept; resume with --latest, or write ${env:NAME} there", secret.Mask)
		return &components.PropertyError{Property: property, Err: err}
	}
	for name, value := range n.Properties {
		if x.replaying && bytes.Contains(value, []byte(lost)) {
			err := errcode.SecretNotKept.Errorf("was injected with a secret, which was not kept with the run; start a new run")
			return &components.PropertyError{Property: name, Err: err}
		}
	}
	if n.has(components.Action) {
		return nil
	}
	for _, expression := range expressionsIn(n.spec.Properties, n.Properties) {
		x.scope.noteRowSecrets(expression)
	}
	return nil
}

func expressionsIn(declared []components.Property, given properties) (expressions []string) {
	for _, property := range declared {
		var text string
		var items []properties
		if property.Kind == components.Expression && json.Unmarshal(given[property.Name], &text) == nil {
			expressions = append(expressions, text)
		} else if property.Fields != nil && json.Unmarshal(given[property.Name], &items) == nil {
			for _, item := range items {
				expressions = append(expressions, expressionsIn(property.Fields, item)...)
			}
		}
	}
	return expressions
}

func (s *scope) noteRowSecrets(expression string) {
	var found []string
	parts, _ := template.Parse(expression) // the step reports a bad reference
	for _, part := range parts {
		if part.Name == "" {
			if s.inCall { // the caller may have injected one
				found = append(found, s.secrets.Known(part.Text)...)
			}
			continue
		}
		// A number or a date is too like the data around it.
		if value, _ := s.lookup(part.Name); value.Type.Kind == record.Text && s.holdsSecret(part.Name, value) {
			found = append(found, s.secrets.Known(value.Text)...)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rowSecrets = slices.Compact(slices.Sorted(slices.Values(append(found, s.rowSecrets...))))
}

func (s *scope) secretsInRows() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rowSecrets
}

func containsAny(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
}

// storableReject leaves out each value that holds a secret. The raw text is the source's own, so it stays.
func (s *scope) storableReject(reject record.Reject) record.Reject {
	secrets := s.secretsInRows()
	if len(secrets) == 0 {
		return reject
	}
	if containsAny(reject.Value, secrets) {
		reject.Value = lost
	}
	reject.Row = slices.Clone(reject.Row)
	for i, text := range reject.Row {
		if text != nil && containsAny(*text, secrets) {
			reject.Row[i] = new(lost)
		}
	}
	return reject
}

// checkRejectKept refuses to replay a row that storableReject has taken a value from.
func checkRejectKept(reject record.Reject) error {
	if slices.ContainsFunc(reject.Row, func(text *string) bool { return text != nil && *text == lost }) {
		return errcode.SecretNotKept.Errorf("the row of line %d held a secret, which was not kept with it; correct that value, or load the row in a new run", reject.Line)
	}
	return nil
}

// lostRows is the link under which a stage notes that some of its held rows were left out. No real link has a key without a space.
const lostRows = "lost"

// holdUnlessSecret saves an encoded batch with the stage's checkpoint, or else a note that it held a secret.
func (s *stage) holdUnlessSecret(in *inlet, encoded []byte) error {
	history := s.execution.run.options.History
	if slices.ContainsFunc(s.execution.scope.secretsInRows(), func(secret string) bool { return bytes.Contains(encoded, []byte(secret)) }) {
		return history.HoldRows(s.key, lostRows, []byte(in.receiver.NodePath()))
	}
	return history.HoldRows(s.key, in.key(), encoded)
}

// checkRowsKept refuses to go on from a stage with such a note.
func (s *stage) checkRowsKept() error {
	return s.execution.run.options.History.HeldRows(s.key, lostRows, func(receiver []byte) error {
		return errcode.SecretNotKept.Errorf("the rows for %s held a secret, so they were not kept with the run; start a new run", receiver)
	})
}

// maskRows hides the secrets in rows that are only to be looked at.
func (s *scope) maskRows(batch *record.Batch) {
	secrets := s.secretsInRows()
	for i, column := range batch.Columns {
		if len(secrets) == 0 || column.Type.Kind != record.Text && column.Type.Kind != record.JSON {
			continue
		}
		masked := record.Column{Type: column.Type}
		for row := range column.Len() {
			if text := string(column.Bytes(row)); containsAny(text, secrets) {
				masked.AppendBytes([]byte(s.secrets.Redact(text)))
			} else {
				masked.AppendFrom(&column, row)
			}
		}
		batch.Columns[i] = masked
	}
}

// withoutSecrets returns a call without the secret variables that the node passes on.
// The project then holds no digest of a password, and a call that has committed is still known after the password is corrected.
func (n *node) withoutSecrets(call script.Call) script.Call {
	scope := n.execution.scope
	var secrets []string
	for _, expression := range expressionsIn(n.spec.Properties, n.Properties) {
		parts, _ := template.Parse(expression) // the step has compiled it
		for _, part := range parts {
			value, err := scope.lookup(part.Name)
			if err == nil && scope.isSecret(part.Name) && !secret.IsShort(value.Text) {
				secrets = append(secrets, value.Text)
			}
			secrets = append(secrets, secret.TypedKeys(value.Text)...)
		}
	}
	without := func(value record.Value) record.Value {
		for _, text := range secrets {
			value.Text = strings.ReplaceAll(value.Text, text, secret.Mask)
		}
		return value
	}
	call.Variables, call.Inject = maps.Clone(call.Variables), slices.Clone(call.Inject)
	for name, value := range call.Variables {
		call.Variables[name] = without(value)
	}
	for i, injection := range call.Inject {
		call.Inject[i].Value = without(injection.Value)
	}
	return call
}
