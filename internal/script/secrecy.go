package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/internal/base/rawjson"
	"stevedore/internal/secret"
)

// Secrecy says which of a script's variables are secret.
type Secrecy struct {
	decided map[string]bool // the rest go by their names
}

// Secrecy goes by each variable's declaration, or else its name.
// A variable that stands where a key or a password belongs is always secret.
func (s *Script) Secrecy() Secrecy {
	decided := map[string]bool{}
	for _, variable := range s.Variables {
		if variable.Secret != nil {
			decided[variable.Name] = *variable.Secret
		}
	}
	for _, text := range s.valueTexts() {
		for _, name := range secret.KeyVariables(text) {
			decided[name] = true
		}
	}
	for i := range s.Nodes {
		for _, name := range s.Nodes[i].credentialVariables() {
			decided[name] = true
		}
	}
	return Secrecy{decided}
}

// credentialVariables returns those that stand in a header or a parameter which carries a login.
func (n *Node) credentialVariables() (names []string) {
	for _, list := range assignmentLists {
		var items []struct{ Name, Value string }
		_ = json.Unmarshal(n.Properties[list.property], &items) // most nodes have no such list
		for _, item := range items {
			if list.isOfRequest && secret.IsCredentialName(item.Name) {
				names = append(names, secret.VariablesIn(item.Value)...)
			}
		}
	}
	return names
}

// IsSecret takes a name as it stands inside ${...}.
func (s Secrecy) IsSecret(name string) bool {
	if isSecret, decided := s.decided[name]; decided {
		return isSecret
	}
	// A node's id says nothing of its variables, and the Redactor decides for ${env:NAME}.
	return !strings.ContainsAny(name, ".:") && secret.IsName(name)
}

var constant = regexp.MustCompile(`^\s*(?:'((?:[^']|'')+)'|(-?[\d.]+))\s*$`)

// constantIn returns the text or the number that an expression consists of, or nothing.
func constantIn(expression string) string {
	match := constant.FindStringSubmatch(expression)
	if match == nil {
		return ""
	}
	text, number := match[1], match[2]
	if text != secret.Mask && !secret.IsLiteral(text+number) {
		return ""
	}
	return strings.ReplaceAll(text, "''", "'") + number
}

// LiteralDefault returns the default if it is written out, and does not come from other variables.
func (v Variable) LiteralDefault() string {
	var text string
	var formula struct{ Expr string }
	switch {
	case json.Unmarshal(v.Default, &text) == nil:
	case json.Unmarshal(v.Default, &formula) == nil:
		text = constantIn(formula.Expr)
	default:
		text = string(v.Default)
	}

	if !secret.IsLiteral(text) {
		return ""
	}

	return text
}

func (s Secrecy) hasLiteralDefault(v Variable) bool {
	return s.IsSecret(v.Name) && v.LiteralDefault() != ""
}

// HasMaskedDefault tells whether Masked has hidden the variable's default, or a part of it.
func (s Secrecy) HasMaskedDefault(v Variable) bool {
	whollyMasked := bytes.Equal(v.Default, Text(secret.Mask)) && s.IsSecret(v.Name)
	return whollyMasked || slices.ContainsFunc(textsIn(v.Default), secret.HoldsMask)
}

// assignmentList is a property whose items each give a value to a name.
type assignmentList struct {
	property string
	// constantIn returns the constant that a value consists of, or nothing. masked is the value that hides one.
	constantIn func(value string) string
	masked     string
	// isOfRequest says that the names are those of HTTP, and of no variables.
	isOfRequest bool
}

var assignmentLists = []assignmentList{
	{property: "variables", constantIn: constantIn, masked: "'" + secret.Mask + "'"}, // of Set variables and Run script
	{property: "environment", constantIn: constantText, masked: secret.Mask},         // of Run command
	{property: "headers", constantIn: constantText, masked: secret.Mask, isOfRequest: true},
	{property: "query", constantIn: constantText, masked: secret.Mask, isOfRequest: true},
}

// constantText is constantIn for a text with references.
func constantText(text string) string {
	if text != secret.Mask && !secret.IsLiteral(text) {
		return ""
	}
	return text
}

// assignment is an item of such a list which gives a constant to a secret variable.
type assignment struct {
	assignmentList
	index              int
	variable, constant string
}

func (s Secrecy) constantAssignments(node *Node) (found []assignment) {
	for _, list := range assignmentLists {
		var items []struct {
			Name  string
			Value json.RawMessage
		}
		_ = json.Unmarshal(node.Properties[list.property], &items) // most nodes have no such list
		for i, item := range items {
			var formula struct{ Expr string }
			text := string(item.Value) // a number needs no quotes
			_ = json.Unmarshal(item.Value, &text)
			value := list.constantIn(text)
			if json.Unmarshal(item.Value, &formula) == nil {
				value = constantIn(formula.Expr)
			}

			isSecret := s.IsSecret(item.Name)
			if list.isOfRequest {
				isSecret = secret.IsCredentialName(item.Name)
			}
			if value != "" && isSecret {
				found = append(found, assignment{list, i, item.Name, value})
			}
		}
	}

	return found
}

func (s Secrecy) literalAssignments(node *Node) []assignment {
	return slices.DeleteFunc(s.constantAssignments(node), func(a assignment) bool { return a.constant == secret.Mask })
}

func (s Secrecy) maskAssignments(node *Node) {
	for _, item := range s.literalAssignments(node) {
		var items []json.RawMessage
		_ = json.Unmarshal(node.Properties[item.property], &items) // it has just been read as a list
		items[item.index] = fmt.Appendf(nil, `{"name":%s,"value":%s}`, Text(item.variable), Text(item.masked))
		node.Properties[item.property] = rawjson.Encode(items)
	}
}
