package lookahead_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// around plans a load of the table "inbox", with SQL before and after it, and looks from the load's stage.
func around(t *testing.T, before, after string) (lookahead.Nodes, *plan.Node, *components.TableWrite) {
	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	s, err := script.Parse(fmt.Appendf(nil, `{"format": 1, "variables": [{"name": "name", "default": "inbox"}], "nodes": [
		{"id": "before", "type": "sql", "properties": {"connection": "db", "sql": %q}},
		{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "${name}"}},
		{"id": "after", "type": "sql", "properties": {"connection": "db", "sql": %q}},
		{"id": "say", "type": "log", "properties": {"message": "done"}}],
		"links": [{"from": "read", "to": "load"}]}`, before, after))
	require.NoError(t, err)

	p := plan.Build(registry, s)
	scope, err := resolve.NewScope(resolve.ScopeOptions{Script: s, Secrets: &secret.Redactor{}, Started: time.Now()})
	require.NoError(t, err)
	resolver := resolve.Resolver{CheckConnection: func(*components.Property, string) error { return nil }}
	ahead := &lookahead.Script{Plan: p, Scope: scope, Resolver: resolver}
	load := p.Node("load")
	return ahead.Around(load.Stage), load, ahead.TableWrite(load)
}

func TestSQLThatEmptiesTheTableChangesWhatAWriteMeans(t *testing.T) {
	nodes, _, write := around(t, "DELETE FROM ${name:raw}", "DELETE FROM other")
	require.True(t, nodes.WithEmptying(*write).Empties)
	require.False(t, nodes.WithEmptying(*write).OnlyNewRows)

	nodes, _, write = around(t, "DELETE FROM inbox WHERE id < 0", "DELETE FROM inbox")
	require.False(t, nodes.WithEmptying(*write).Empties)
	require.True(t, nodes.WithEmptying(*write).OnlyNewRows)
}

func TestOnlyLaterStepsThatReachDataMayUseTheRows(t *testing.T) {
	nodes, load, write := around(t, "SELECT * FROM inbox", "INSERT INTO orders SELECT * FROM inbox")
	require.Equal(t, []watermark.Consumer{{Node: "after", Stage: "after", Calls: "after/", Reads: true}}, nodes.ConsumersOf(load, write))
}
