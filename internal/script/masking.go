package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/secret"
)

// This file keeps secrets out of every stored script: cloud keys, passwords, and the values of secret variables.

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

// textsIn returns every string in some JSON.
func textsIn(data []byte) (texts []string) {
	mapTexts(data, func(text string) string {
		texts = append(texts, text)
		return text
	})
	return texts
}

// valueTexts returns every string in the properties and the defaults.
func (s *Script) valueTexts() (texts []string) {
	for _, node := range s.Nodes {
		for _, value := range node.Properties {
			texts = append(texts, textsIn(value)...)
		}
	}
	for _, variable := range s.Variables {
		texts = append(texts, textsIn(variable.Default)...)
	}
	return texts
}

// AddLiteralSecrets tells a Redactor of the secrets that are written out in the script,
// since a server may quote one without its keyword.
func (s *Script) AddLiteralSecrets(to *secret.Redactor) {
	for _, text := range s.valueTexts() {
		to.AddKeys(text)
	}

	for _, source := range s.Sources {
		for _, text := range source.texts() {
			to.AddKeys(text)
		}
	}

	secrecy := s.Secrecy()
	for i := range s.Nodes {
		for _, item := range secrecy.literalAssignments(&s.Nodes[i]) {
			to.Add(item.constant)
		}
	}
}

// Masked returns the script with each secret that is written out in it hidden.
func (s *Script) Masked() *Script {
	masked := s.Clone()
	secrecy := s.Secrecy()
	masked.Comment = secret.MaskKeys(s.Comment)
	for i := range masked.Notes {
		masked.Notes[i].Text = secret.MaskKeys(masked.Notes[i].Text)
	}

	for i := range masked.Sources {
		masked.Sources[i] = masked.Sources[i].masked()
	}

	for i := range masked.Nodes {
		node := &masked.Nodes[i]
		node.Name = secret.MaskKeys(node.Name)
		node.Comment = secret.MaskKeys(node.Comment)
		secrecy.maskAssignments(node)
		for name, value := range node.Properties {
			node.Properties[name] = mapTexts(value, secret.MaskKeys)
		}
	}

	for i := range masked.Variables {
		variable := &masked.Variables[i]
		variable.Comment = secret.MaskKeys(variable.Comment)
		if secrecy.hasLiteralDefault(*variable) {
			variable.Default = Text(secret.Mask)
		} else if variable.Default != nil {
			variable.Default = mapTexts(variable.Default, secret.MaskKeys)
		}
	}

	return masked
}

func (s *Source) texts() []string {
	texts := []string{s.Location}
	for _, schema := range s.Schemas {
		texts = append(texts, schema.Files)
		for _, option := range schema.Options {
			texts = append(texts, textsIn(option)...)
		}
	}
	return texts
}

func (s *Source) masked() Source {
	masked := s.mapValues(func(option json.RawMessage) json.RawMessage { return mapTexts(option, secret.MaskKeys) })
	masked.Location = secret.MaskKeys(s.Location)
	for i := range masked.Schemas {
		masked.Schemas[i].Files = secret.MaskKeys(s.Schemas[i].Files)
	}
	return masked
}

// MaskedProperty returns a property of the node in which Masked has hidden a secret, or nothing. Such a node cannot run.
func (s *Script) MaskedProperty(node *Node, secrecy Secrecy) string {
	for _, item := range secrecy.constantAssignments(node) {
		if item.constant == secret.Mask {
			return item.property
		}
	}

	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		value := node.Properties[name]
		if bytes.Contains(value, []byte(secret.Mask)) && slices.ContainsFunc(textsIn(value), secret.HoldsMask) {
			return name
		}
	}

	for _, source := range s.Sources {
		if bytes.Equal(node.Properties["source"], Text(source.Name)) && slices.ContainsFunc(source.texts(), secret.HoldsMask) {
			return "source"
		}
	}

	return ""
}

// LiteralSecret is a place in a script that holds a secret as literal text. As an error, it says what to do instead.
type LiteralSecret struct {
	Node, Property string // empty for a variable's default, a data source or the script's comment
	Variable       string // the secret variable that is given the value, if any
	Source         string // the data source that holds it, if any
	Password       bool   // a password, as against a cloud key
}

func (k *LiteralSecret) Error() string {
	const advice = "which is never saved; put it in an environment variable, and write ${env:NAME} in its place"
	switch {
	case k.Variable != "":
		return fmt.Sprintf(`holds a value for the secret variable %s, %s. If it is no secret, declare %[1]s with "secret": false`,
			k.Variable, advice)
	case k.Source != "":
		return "holds a secret, which is never saved; give the data source a connection instead"
	case k.Password:
		return "holds a password, " + advice
	}
	return "holds a secret key, " + advice
}

// keyAmong returns the place if any of its texts holds a key, and otherwise nil.
func keyAmong(place LiteralSecret, texts ...string) *LiteralSecret {
	if !slices.ContainsFunc(texts, func(text string) bool { return secret.LiteralKeys(text) != nil }) {
		return nil
	}
	place.Password = slices.ContainsFunc(texts, secret.HoldsPassword)
	return &place
}

// LiteralSecret returns the first place that holds a secret, or nil.
func (s *Script) LiteralSecret() *LiteralSecret {
	secrecy := s.Secrecy()
	for i := range s.Nodes {
		if key := s.Nodes[i].literalSecret(secrecy); key != nil {
			return key
		}
	}

	for _, source := range s.Sources {
		if key := keyAmong(LiteralSecret{Source: source.Name}, source.texts()...); key != nil {
			return key
		}
	}

	texts := []string{s.Comment}
	for _, variable := range s.Variables {
		if secrecy.hasLiteralDefault(variable) {
			return &LiteralSecret{Variable: variable.Name}
		}
		texts = append(texts, variable.Comment)
		texts = append(texts, textsIn(variable.Default)...)
	}

	for _, note := range s.Notes {
		texts = append(texts, note.Text)
	}

	return keyAmong(LiteralSecret{}, texts...)
}

func (n *Node) literalSecret(secrecy Secrecy) *LiteralSecret {
	if literals := secrecy.literalAssignments(n); len(literals) > 0 {
		if literals[0].isOfRequest {
			return &LiteralSecret{Node: n.ID, Property: literals[0].property}
		}
		return &LiteralSecret{Node: n.ID, Property: literals[0].property, Variable: literals[0].variable}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		if key := keyAmong(LiteralSecret{Node: n.ID, Property: name}, textsIn(n.Properties[name])...); key != nil {
			return key
		}
	}
	return keyAmong(LiteralSecret{Node: n.ID}, n.Name, n.Comment)
}

// CheckStorable returns why the script may not be saved or exported, or nil.
func (s *Script) CheckStorable() error {
	key := s.LiteralSecret()
	switch {
	case key == nil:
		return nil
	case key.Node != "":
		return errcode.InvalidScript.Errorf("%s: the node %s %w", s.Name, key.Node, key)
	case key.Source != "":
		return errcode.InvalidScript.Errorf("%s: the data source %s %w", s.Name, key.Source, key)
	case key.Variable != "":
		return errcode.InvalidScript.Errorf("%s %w", s.Name, key)
	default:
		return errcode.InvalidScript.Errorf("%s: a variable or a comment %w", s.Name, key)
	}
}

// CheckStorable returns why the data source may not be saved, or nil.
func (s *Source) CheckStorable() error {
	if key := keyAmong(LiteralSecret{Source: s.Name}, s.texts()...); key != nil {
		return errcode.InvalidScript.Errorf("the data source %s %w", s.Name, key)
	}
	return nil
}
