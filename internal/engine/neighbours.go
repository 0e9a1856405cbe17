package engine

import (
	"encoding/json"
	"regexp"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/privileged"
	"stevedore/internal/script"
	"stevedore/internal/sqltext"
	"stevedore/internal/watermark"
)

// This file finds what the other nodes of a script, and of its callers, do to a watermark's target.

// neighbour is such a node, as far as its properties can be read before it runs.
type neighbour struct {
	*vertex
	path            string // of its execution
	isEarlier       bool   // than the target's stage
	isLater         bool
	connection, sql string
}

// neighbours returns the enabled nodes of a plan. A source's table is given as a query.
func (p *plan) neighbours(of *stagePlan, path string, expand func(string) string) (all []neighbour) {
	for _, v := range p.vertices {
		if v.disabled || v.spec == nil || v.stage == nil || of == nil {
			continue
		}
		other := neighbour{vertex: v, path: path, isEarlier: v.stage.position < of.position, isLater: v.stage.position > of.position}
		for _, property := range v.spec.Properties {
			var text string
			_ = json.Unmarshal(v.Properties[property.Name], &text) // an expression is not looked into
			switch {
			case text == "":
			case property.Kind == components.Connection && other.connection == "":
				other.connection = expand(text)
			case property.Kind == components.SQL:
				other.sql += expand(text) + "\n;"
			case property.Kind == components.TableName && v.has(components.Source):
				other.sql += "SELECT * FROM " + expand(text) + ";"
			}
		}
		all = append(all, other)
	}
	return all
}

var reference = regexp.MustCompile(`\$\{([^}:]+)(?::\w+)?\}`)

func (x *execution) neighbours(of *stagePlan) []neighbour {
	all := x.plan.neighbours(of, x.path, func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(written string) string {
			return x.scope.shown(reference.FindStringSubmatch(written)[1]).Text
		})
	})
	if x.caller != nil {
		all = append(all, x.caller.execution.neighbours(x.caller.stage)...)
	}
	return all
}

// withEmptying adds to a write what SQL nodes do to its table. One that is emptied after the load plainly holds only new rows.
func withEmptying(write privileged.TableWrite, around []neighbour) privileged.TableWrite {
	for _, other := range around {
		if other.has(components.Action) && other.connection == write.Connection && sqltext.Empties(other.sql, write.Table) {
			write.Empties = write.Empties || other.isEarlier
			write.OnlyNewRows = write.OnlyNewRows || other.isLater
		}
	}
	return write
}

// usersOf returns the steps that read a table once it is loaded. If none is seen to, any later one that writes may use it.
func usersOf(target *vertex, table *connectors.TableName, around []neighbour) []watermark.User {
	var certain, possible []watermark.User
	for _, other := range around {
		user := watermark.User{Stage: other.path + other.stage.name}
		if other.has(components.Action) {
			user.Calls = other.path + other.ID + "/"
		}
		switch {
		case !other.isLater && other.vertex != target:
		case table != nil && sqltext.Reads(other.sql, *table):
			certain = append(certain, user)
		case table != nil && sqltext.Empties(other.sql, *table):
		case other.isLater && other.writes() && !other.stage.mayFollowFailure():
			possible = append(possible, user)
		}
	}
	if certain != nil {
		return certain
	}
	return possible
}

func (s *stagePlan) mayFollowFailure() bool {
	return slices.ContainsFunc(s.inbound(), func(e *edge) bool {
		return e.reports() || e.fromPort == script.Failure || e.fromPort == script.Always
	})
}
