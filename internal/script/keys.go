package script

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"stevedore/internal/message"
	"stevedore/internal/secret"
)

// This file keeps the cloud keys that COPY and UNLOAD take out of every stored script.

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// mapTexts changes every string in some JSON.
func mapTexts(data []byte, change func(string) string) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // the JSON is valid
		if changed := change(text); changed != text {
			return Text(changed)
		}
		return quoted
	})
}

// KeyVariables returns the variables that stand where a cloud key goes. Their values are secrets.
func (s *Script) KeyVariables() []string { return s.findInProperties(secret.KeyVariables) }

// TypedKeys returns the cloud keys that are written out in properties.
func (s *Script) TypedKeys() []string { return s.findInProperties(secret.TypedKeys) }

func (s *Script) findInProperties(find func(text string) []string) (found []string) {
	for _, node := range s.Nodes {
		for _, value := range node.Properties {
			mapTexts(value, func(text string) string {
				found = append(found, find(text)...)
				return text
			})
		}
	}
	return found
}

// Masked returns the script with each typed-in cloud key hidden.
func (s *Script) Masked() *Script {
	masked, keyVariables := s.Clone(), s.KeyVariables()
	masked.Comment = secret.MaskKeys(s.Comment)
	for i := range masked.Notes {
		masked.Notes[i].Text = secret.MaskKeys(masked.Notes[i].Text)
	}
	for i := range masked.Nodes {
		node := &masked.Nodes[i]
		node.Comment = secret.MaskKeys(node.Comment)
		for name, value := range node.Properties {
			node.Properties[name] = mapTexts(value, secret.MaskKeys)
		}
	}
	for i := range masked.Variables {
		variable, mask := &masked.Variables[i], secret.MaskKeys
		if slices.Contains(keyVariables, variable.Name) {
			mask = secret.MaskTyped
		}
		if variable.Default != nil {
			variable.Default = mapTexts(variable.Default, mask)
		}
	}
	return masked
}

// TypedKey is a place in a script that holds a cloud key. It is also the advice on what to do.
type TypedKey struct {
	Node, Property string // empty for a variable's default, or the script's comment
}

func (k *TypedKey) Error() string {
	return "holds a secret key, which is never saved; put the key in an environment variable, and write ${env:NAME} in its place"
}

// TypedKey returns the first place that holds a cloud key, or nil.
func (s *Script) TypedKey() *TypedKey {
	masked := s.Masked()
	for i, node := range s.Nodes {
		for name, value := range node.Properties {
			if !bytes.Equal(value, masked.Nodes[i].Properties[name]) {
				return &TypedKey{Node: node.ID, Property: name}
			}
		}
		if node.Comment != masked.Nodes[i].Comment {
			return &TypedKey{Node: node.ID}
		}
	}
	sameDefault := func(a, b Variable) bool { return bytes.Equal(a.Default, b.Default) }
	if s.Comment != masked.Comment || !slices.Equal(s.Notes, masked.Notes) || !slices.EqualFunc(s.Variables, masked.Variables, sameDefault) {
		return &TypedKey{}
	}
	return nil
}

// CheckStorable returns why the script may not be saved or exported, or nil.
func (s *Script) CheckStorable() error {
	switch key := s.TypedKey(); {
	case key == nil:
		return nil
	case key.Node == "":
		return message.InvalidScript.Errorf("%s: a variable or a comment %w", s.Name, key)
	default:
		return message.InvalidScript.Errorf("%s: the node %s %w", s.Name, key.Node, key)
	}
}
