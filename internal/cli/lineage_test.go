package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/lineage"
)

func TestLineageOfAScriptANodeAndAColumn(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "price,qty\n2,3\n")
	s.write("s.json", `{"format": 1, "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "map", "type": "mapper", "properties": {"columns": [{"name": "total", "expr": "price * qty"}]}},
		{"id": "out", "type": "file.write", "properties": {"path": "out.csv"}},
		{"id": "lost", "type": "file.read", "properties": {"path": "missing.csv"}}],
		"links": [{"from": "read", "to": "map"}, {"from": "map", "to": "out"}]}`)

	whole := s.run(0, "lineage s.json")
	require.Contains(t, whole, "out   out.csv(total)  in.csv(price), in.csv(qty)  map: price * qty\nlost: not known: ")
	require.Regexp(t, `qty +in.csv\(qty\) +- +out.csv\(total\)\n$`, s.run(0, "lineage s.json read"))

	var trace lineage.Trace
	require.NoError(t, json.Unmarshal([]byte(s.run(0, "lineage s.json read qty --json")), &trace))
	require.Equal(t, []string{"read", "map", "out"}, trace.Nodes())
	require.Equal(t, "price * qty", trace.Steps[1].Expression)
	require.Len(t, trace.Links, 2)

	s.run(exitUsage, "lineage s.json read nothing")
	require.Contains(t, s.log, `read has no column "nothing"; it has price, qty`)
	s.run(exitUsage, "lineage s.json nobody")
	s.run(exitFailed, "lineage s.json lost price")
	require.Contains(t, s.log, "the columns of lost are not known")
}
