package engine

import (
	"encoding/json"
	"regexp"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/sqltext"
)

// This file finds what the other nodes of a script, and of its callers, do to a table or a file.

// neighbour is such a node, as far as its properties can be read before it runs.
type neighbour struct {
	*vertex
	path            string // of its execution
	isEarlier       bool   // than the target's stage
	isLater         bool
	connection, sql string
	// These are known only in a run.
	write        *components.TableWrite
	hasWatermark bool
}

func (n neighbour) stageKey() string { return n.path + n.stage.name }

func (n neighbour) empties(write *components.TableWrite) bool {
	return n.has(components.Action) && n.connection == write.Connection && sqltext.Empties(n.sql, write.Table)
}

func (n neighbour) fills(connection string, table connectors.TableName) bool {
	return n.write != nil && n.write.Connection == connection && sqltext.IsSameTable(n.write.Table, table)
}

// neighbours returns the nodes of a plan. One that is disabled is neither earlier nor later. A source's table is given as a query.
func (p *plan) neighbours(of *stagePlan, path string, expand func(string) string) (all []neighbour) {
	for _, v := range p.vertices {
		if v.spec == nil || of == nil {
			continue
		}
		other := neighbour{vertex: v, path: path}
		if !v.disabled && v.stage != nil {
			other.isEarlier = v.stage.position < of.position
			other.isLater = v.stage.position > of.position
		}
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
	for i, other := range all {
		if other.disabled || !other.has(components.Target) && !other.has(components.Source) {
			continue
		}
		step, _ := other.foresee(x.nodes[other.vertex].resolverBy(x.scope.lookup))
		switch step := step.(type) {
		case components.TableWriter:
			all[i].write = new(step.TableWrite())
		case builtinapi.Incremental:
			all[i].hasWatermark = step.HasWatermark()
		}
	}
	if x.caller != nil {
		all = append(all, x.caller.execution.neighbours(x.caller.stage)...)
	}
	return all
}

// withEmptying adds to a write what other nodes do to its table. One that is emptied after the load plainly holds only new rows.
func withEmptying(write components.TableWrite, around []neighbour) components.TableWrite {
	for _, other := range around {
		if other.empties(&write) {
			write.Empties = write.Empties || other.isEarlier
			write.OnlyNewRows = write.OnlyNewRows || other.isLater
		}
		if other.fills(write.Connection, write.Table) && other.write.OnlyNewRows {
			write.Empties = write.Empties || other.isEarlier && other.write.Empties
			write.OnlyNewRows = true
		}
	}
	return write
}

// checkNothingCleared keeps a resumed stage from running on a table that the clean-up after its failure has emptied.
func (s *stage) checkNothingCleared() error {
	options := s.execution.run.options
	if !options.Resume || s.handler {
		return nil
	}
	own := s.nodes[0].stage
	around := s.execution.neighbours(own)
	for _, later := range around {
		if !later.isLater || !later.has(components.Action) {
			continue
		}
		for _, table := range sqltext.Emptied(later.sql) {
			isNeeded := slices.ContainsFunc(around, func(other neighbour) bool {
				return other.isEarlier && other.fills(later.connection, table) || other.stage == own && sqltext.Reads(other.sql, table)
			})
			if !isNeeded {
				continue
			}
			c, err := readCheckpoint(options.History.Stage(later.stageKey()))
			if err != nil {
				return err
			}
			if c != nil && !c.Failed {
				return errcode.NotResumable.Errorf("%s emptied %s after the failure, so its rows are gone; start a new run", later.ID, table)
			}
		}
	}
	return nil
}
