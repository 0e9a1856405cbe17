package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
)

// registry has components that only declare their ports, since a plan never makes a step.
func registry(t require.TestingT) *components.Registry {
	in := []components.Port{{Name: "in"}}
	out := []components.Port{{Name: "out"}}
	specs := []components.Spec{
		{Type: "source", Role: components.Source, Outputs: out},
		{Type: "map", Inputs: in, Outputs: out},
		{Type: "union", Inputs: []components.Port{{Name: "in", Many: true}}, Outputs: out},
		{Type: "sort", Title: "Sort", Inputs: in, Outputs: out, NeedsAllRows: true},
		{Type: "lookup", Inputs: []components.Port{{Name: "in"}, {Name: "reference"}}, Outputs: out},
		{Type: "join", Title: "Join", Inputs: []components.Port{{Name: "left", Data: true}, {Name: "right", Data: true}}, Outputs: out},
		{Type: "target", Role: components.Target, Inputs: in},
		{Type: "action", Role: components.Action, Branches: []string{"then", "else"}},
	}
	for i := range specs {
		specs[i].New = func() components.Step { return nil }
	}

	made, err := components.NewRegistry(specs...)
	require.NoError(t, err)
	return made
}

// build takes nodes as "id:type", and links as "from > to", with >> for a held one and ~> for one that recovers.
func build(t require.TestingT, nodes string, links ...string) *plan.Plan {
	s := &script.Script{}
	for _, node := range strings.Fields(nodes) {
		id, componentType, _ := strings.Cut(node, ":")
		s.Nodes = append(s.Nodes, script.Node{ID: id, Type: componentType})
	}
	for _, link := range links {
		parts := strings.Fields(link)
		s.Links = append(s.Links, script.Link{From: parts[0], To: parts[2], Held: parts[1] == ">>", Recover: parts[1] == "~>"})
	}
	return plan.Build(registry(t), s)
}

func stagesOf(p *plan.Plan) string {
	var stages []string
	for _, stage := range p.Stages {
		var ids []string
		for _, node := range stage.Nodes {
			ids = append(ids, node.ID)
		}
		stages = append(stages, strings.Join(ids, ","))
	}
	return strings.Join(stages, " | ")
}

func TestStreamingLinksMakeOneStageAndOtherLinksOrderTheStages(t *testing.T) {
	p := build(t, "after:action late:target load:target m:map read:source", "read > m", "m > load", "m >> late", "late.success > after")
	require.NoError(t, p.Err())
	require.Equal(t, "read,m,load | late | after", stagesOf(p))
}

func TestLinksThatAllowNoOrderAreRefused(t *testing.T) {
	require.ErrorContains(t, build(t, "a:action b:action", "a.success > b", "b.success > a").Err(), "form a loop")
	require.ErrorContains(t, build(t, "r:source w:target", "r > w", "r.success > w").Err(), "one cannot wait for the other")
	require.ErrorContains(t, build(t, "a:source b:source w:target", "a > w", "b > w").Err(), "already takes its rows from node \"a\"")
}

func TestEveryLinkRunsForwardInAnyGraphThatHasAnOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(2, 8).Draw(t, "nodes")
		var nodes, links []string
		for to := range count {
			nodes = append(nodes, fmt.Sprintf("n%d:union", to))
			for from := range to {
				if arrow := rapid.SampledFrom([]string{"", "", ">", ">>"}).Draw(t, "link"); arrow != "" {
					links = append(links, fmt.Sprintf("n%d %s n%d", from, arrow, to))
				}
			}
		}

		p := build(t, strings.Join(rapid.Permutation(nodes).Draw(t, "order"), " "), links...)
		if p.Err() != nil {
			require.Nil(t, p.Stages)
			return
		}

		for _, node := range p.Nodes {
			for _, link := range node.Out {
				from, to := link.Sender, link.Receiver
				if link.Kind == plan.HeldLink {
					require.Less(t, from.Stage.Position, to.Stage.Position)
					continue
				}
				require.Same(t, from.Stage, to.Stage)
				require.Less(t, slices.Index(from.Stage.Nodes, from), slices.Index(from.Stage.Nodes, to))
			}
		}
	})
}

// ran returns the stages that run, if some end as given and all others succeed.
func ran(p *plan.Plan, given plan.Outcomes) string {
	var names []string
	past := plan.Outcomes{}
	for _, stage := range p.Stages {
		if runs, isHandler := past.Decide(stage); runs {
			outcome := given[stage.Name]
			outcome.IsHandler = isHandler
			past[stage.Name] = outcome
			names = append(names, stage.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestAfterAFailureOnlyItsHandlersRunUnlessALinkRecovers(t *testing.T) {
	p := build(t, "a:action ok:action bad:action tidy:action then:action other:action",
		"a.success > ok", "a.failure > bad", "a.always > tidy", "bad.success > then")
	require.Equal(t, "a ok tidy other", ran(p, nil))
	require.Equal(t, "a bad tidy then", ran(p, plan.Outcomes{"a": {Failed: true}}))
	require.Equal(t, "a bad tidy then other", ran(p, plan.Outcomes{"a": {Failed: true, Recovered: true}}))
}

func TestAnInletWithSeveralLinksNeedsOnlyTheBranchThatWasTaken(t *testing.T) {
	p := build(t, "if:action a:source b:source u:union", "if.then > a", "if.else > b", "a >> u", "b >> u")
	require.Equal(t, "if b u", ran(p, plan.Outcomes{"if": {Branches: map[string]string{"if": "else"}}}))
	require.Equal(t, "if", ran(p, nil))

	conditions := p.Conditions("", nil)
	a := conditions[p.Node("a").Stage]
	b := conditions[p.Node("b").Stage]
	u := conditions[p.Node("u").Stage]
	require.True(t, a.Excludes(b))
	require.True(t, a.Implies(u))
	require.False(t, u.Implies(a))
}

func narrow(p *plan.Plan, point plan.RejectPoint) (plan.ReplayRoles, error) {
	return p.NarrowForReplay([]plan.RejectPoint{point}, func(string) error { return nil })
}

func TestAReplayKeepsOnlyTheRejectsPathAndItsReferences(t *testing.T) {
	p := build(t, "read:source m:map ref:source find:lookup load:target after:action",
		"read > m", "m > find", "ref > find.reference", "find > load", "load.success > after")
	roles, err := narrow(p, plan.RejectPoint{Node: "m"})
	require.NoError(t, err)
	require.Equal(t, "m (replay),m,ref,find,load", stagesOf(p))
	require.Equal(t, map[*plan.Node]bool{p.Node("ref"): true}, roles.References)
}

func TestAReplayIsRefusedWhereTheResultDependsOnOtherRows(t *testing.T) {
	_, err := narrow(build(t, "r:source s:sort w:target", "r > s", "s > w"), plan.RejectPoint{Node: "r"})
	require.ErrorContains(t, err, "would pass through node \"s\" (Sort)")

	_, err = narrow(build(t, "r:source ref:source l:lookup", "r > l", "ref > l.reference"), plan.RejectPoint{Node: "ref"})
	require.ErrorContains(t, err, "belong to the reference of node \"l\"")

	for _, point := range []plan.RejectPoint{{Node: "a"}, {Node: "j", OfReference: true}} {
		_, err = narrow(build(t, "a:source b:source j:join", "a > j.left", "b > j.right"), point)
		require.ErrorContains(t, err, "would pass through node \"j\" (Join)")
	}
}
