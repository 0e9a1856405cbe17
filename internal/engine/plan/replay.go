package plan

import (
	"cmp"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// RejectPoint is where some rejects failed, and so where a replay sends them on from.
type RejectPoint struct {
	Node string
	// Toward, if set, is the later node for which alone the rows are meant.
	Toward string
	// Passed are nodes on the way there that need all rows, but have let these through before, and would do so again.
	Passed []string
	// FixedAt are the later nodes before which a user's fixes must be put back into the rows.
	FixedAt []string
	// OfReference says that the rows did not come through the inlet "in".
	OfReference bool
	// Targets are the nodes that a watermark read the rows for. Nil is all that they can reach.
	Targets []string
	// Stage is the key of the node's stage, and KeyPrefix the start of the keys of all the stages of its script.
	Stage, KeyPrefix string
}

// ReplayRoles says what the nodes of a narrowed plan are there for.
type ReplayRoles struct {
	// Feeders are the nodes that were added, each with the node whose rejects it sends. A source sends its own.
	Feeders map[*Node]*Node
	// References give the reference of a node that the rejects pass through. Their rows were counted in the first run.
	References map[*Node]bool
	// Passed only hand their rows on.
	Passed map[*Node]bool
	// Toward has, for each node before a closed link, the RejectPoint's Toward. The rows that it rejects keep that.
	Toward map[*Node]string
}

// RefuseReplay returns the error of a replay that would give a wrong result.
func RefuseReplay(format string, args ...any) error {
	return errcode.NotReplayable.Errorf("the rejects cannot be replayed: "+format, args...)
}

// NarrowForReplay cuts the plan down to the nodes that the rejects pass through, and those that give them references.
// checkCommitted says why the first run's stage of some key did not commit.
func (p *Plan) NarrowForReplay(points []RejectPoint, checkCommitted func(stageKey string) error) (ReplayRoles, error) {
	toward, err := p.closeOtherBranches(points)
	if err != nil {
		return ReplayRoles{}, err
	}
	if err := p.unlinkOtherTargets(points); err != nil {
		return ReplayRoles{}, err
	}

	n := narrowing{
		plan:           p,
		checkCommitted: checkCommitted,
		hasRejects:     map[*Node]bool{},
		onPath:         map[*Node]bool{},
		ReplayRoles:    ReplayRoles{Feeders: map[*Node]*Node{}, References: map[*Node]bool{}, Passed: map[*Node]bool{}, Toward: toward},
	}
	for _, point := range points {
		if err := n.addPoint(p.byID[point.Node], point); err != nil {
			return ReplayRoles{}, err
		}
	}

	for _, node := range p.Nodes {
		for _, link := range node.In {
			if !n.bringsReference(link) {
				continue
			}
			if err := n.addReference(link); err != nil {
				return ReplayRoles{}, err
			}
		}
	}

	for _, stage := range p.Stages {
		n.cutDown(p, stage)
	}

	p.Stages = slices.DeleteFunc(p.Stages, func(stage *Stage) bool { return stage.Nodes == nil })
	return n.ReplayRoles, nil
}

// narrowing is the state of NarrowForReplay.
type narrowing struct {
	ReplayRoles
	plan           *Plan
	checkCommitted func(stageKey string) error
	hasRejects     map[*Node]bool
	onPath         map[*Node]bool // the rejects pass through it
}

func (n *narrowing) addPoint(node *Node, point RejectPoint) error {
	switch {
	case len(node.Spec.Inputs) == 0 && node.Writes():
		return RefuseReplay("%s reads and loads by itself; correct its input, and run it again", n.name(node))
	case point.OfReference && !node.Spec.HasOtherDataInlets():
		return RefuseReplay("%s rejected rows of a reference, which would change the rows that are loaded already", n.name(node))
	}

	if err := n.checkCommitted(point.Stage); err != nil {
		return err
	}

	n.hasRejects[node] = true
	for _, id := range point.FixedAt {
		n.hasRejects[n.plan.byID[id]] = true
	}

	return n.follow(node, point, map[*Node]bool{})
}

func (n *narrowing) name(node *Node) string { return runreport.NodeName(node.ID) }

// nameAndKind adds the component's title, unless that is the name.
func (n *narrowing) nameAndKind(node *Node) string {
	if name := n.name(node); name != node.Spec.Title {
		return name + " (" + node.Spec.Title + ")"
	}
	return node.Spec.Title
}

// follow marks all that a node's rows reach, and tells why they may not go there.
func (n *narrowing) follow(node *Node, point RejectPoint, seen map[*Node]bool) error {
	if seen[node] {
		return nil
	}

	seen[node] = true
	n.onPath[node] = true
	if slices.Contains(point.Passed, node.ID) {
		n.Passed[node] = true
	} else if node.NeedsAllRows() {
		return RefuseReplay("they would pass through %s, whose result depends on the rows that are loaded already; "+
			"correct the input, and run it again", n.nameAndKind(node))
	}

	for _, link := range node.Out {
		if !link.CarriesData() {
			continue
		}

		if !link.EndsInDataInlet() {
			return RefuseReplay("they belong to the %s of %s, which would change the rows that are loaded already",
				link.ToPort, n.name(link.Receiver))
		}

		if link.Kind == HeldLink {
			if err := n.checkCommitted(point.KeyPrefix + link.Receiver.Stage.Name); err != nil {
				return err
			}
		}

		if err := n.follow(link.Receiver, point, seen); err != nil {
			return err
		}
	}

	return nil
}

func (n *narrowing) bringsReference(link *Link) bool {
	return n.onPath[link.Receiver] && link.Kind != OrderLink && !link.EndsInDataInlet() && !link.SchemaOnly()
}

// addReference marks all that feeds a reference. It is read again whole.
func (n *narrowing) addReference(link *Link) error {
	if link.IsReport() || n.onPath[link.Sender] {
		return RefuseReplay("%s needs all the rows of %s again, which only a run gives", n.name(link.Receiver), n.name(link.Sender))
	}
	if n.References[link.Sender] {
		return nil
	}

	n.References[link.Sender] = true

	for _, before := range link.Sender.In {
		if before.Kind == OrderLink {
			continue
		}
		if err := n.addReference(before); err != nil {
			return err
		}
	}

	return nil
}

func (n *narrowing) isUnneeded(link *Link) bool {
	carriesRejects := n.onPath[link.Sender] && n.onPath[link.Receiver]
	carriesReference := n.References[link.Sender] && (n.References[link.Receiver] || n.bringsReference(link))
	return !carriesRejects && !carriesReference || !link.CarriesData()
}

func (n *narrowing) cutDown(p *Plan, stage *Stage) {
	var kept []*Node
	for _, node := range stage.Nodes {
		node.In = slices.DeleteFunc(node.In, n.isUnneeded)
		node.Out = slices.DeleteFunc(node.Out, n.isUnneeded)
		if n.hasRejects[node] && n.onPath[node] && !node.Is(components.Source) {
			feeder := p.addFeeder(node)
			n.Feeders[feeder] = node
			kept = append(kept, feeder)
		}
		if n.onPath[node] || n.References[node] {
			kept = append(kept, node)
		}
	}

	stage.Nodes = kept
}

var feederSpec = &components.Spec{
	Inputs:       []components.Port{{Name: script.In, Optional: true}},
	Outputs:      []components.Port{{Name: script.Out}},
	KeepsColumns: true,
}

// addFeeder puts a node before another, to add that one's own rejects to whatever comes from upstream.
func (p *Plan) addFeeder(node *Node) *Node {
	feeder := newNode(&script.Node{ID: node.ID + " (replay)"}, feederSpec)
	feeder.Stage = node.Stage
	onward := &Link{
		Link:     script.Link{From: feeder.ID, To: node.ID},
		Sender:   feeder,
		Receiver: node,
		FromPort: script.Out,
		ToPort:   script.In,
	}
	feeder.Out = []*Link{onward}

	if i := slices.IndexFunc(node.In, func(link *Link) bool { return link.ToPort == script.In }); i >= 0 {
		upstream := node.In[i]
		upstream.Receiver = feeder
		feeder.In = []*Link{upstream}
		node.In[i] = onward
	} else {
		node.In = append(node.In, onward)
	}

	p.Nodes = append(p.Nodes, feeder)
	return feeder
}

// closeOtherBranches unlinks the branches that have had the rows already. It returns the Toward of ReplayRoles.
func (p *Plan) closeOtherBranches(points []RejectPoint) (map[*Node]string, error) {
	var routes []Route
	var closed []*Link
	toward := map[*Node]string{}
	for _, point := range points {
		from, to := p.byID[point.Node], p.byID[cmp.Or(point.Toward, point.Node)]
		if from == nil || from.Disabled || to == nil || to.Disabled {
			return nil, RefuseReplay("the script no longer runs %s", runreport.NodeName(cmp.Or(point.Toward, point.Node)))
		}

		route, err := p.RouteOf(from, to)
		if err != nil {
			return nil, err
		}

		routes = append(routes, route)
		closed = append(closed, route.Closed...)
		for _, node := range route.Before {
			if route.Closed != nil {
				toward[node] = to.ID
			}
		}
	}

	for _, link := range closed {
		if slices.ContainsFunc(routes, func(route Route) bool { return route.Opens(link) }) {
			return nil, p.errMixedRoutes(link)
		}
		isClosed := func(other *Link) bool { return other == link }
		link.Sender.Out = slices.DeleteFunc(link.Sender.Out, isClosed)
		link.Receiver.In = slices.DeleteFunc(link.Receiver.In, isClosed)
	}

	return toward, nil
}

func (p *Plan) errMixedRoutes(link *Link) error {
	return RefuseReplay("some of them have been to %s already, and others have yet to go there; "+
		"replay the rejects of one component at a time",
		runreport.NodeName(link.Receiver.ID))
}

// unlinkOtherTargets unlinks the targets that have had the rejected rows by their own watermarks, or will.
func (p *Plan) unlinkOtherTargets(points []RejectPoint) error {
	isMeant := map[*Node]bool{} // of each node that the rejects can reach, whether they were read for it
	for _, point := range points {
		from := p.byID[point.Node]
		wasRenamed := slices.ContainsFunc(point.Targets, func(id string) bool { return p.byID[id] == nil })
		for _, node := range from.Downstream() {
			meant := point.Targets == nil || wasRenamed || slices.Contains(point.Targets, node.ID)
			if before, known := isMeant[node]; known && before != meant && node.Writes() {
				return RefuseReplay("only some of them were read for %s, which has had the others; "+
					"replay each kind by itself, with --id", runreport.NodeName(node.ID))
			}
			isMeant[node] = meant
		}
	}

	isMeantTarget := func(node *Node) bool { return node.Writes() && isMeant[node] }
	for node, meant := range isMeant {
		if meant || slices.ContainsFunc(node.Downstream(), isMeantTarget) {
			continue
		}
		for _, link := range node.In {
			if _, getsRejects := isMeant[link.Sender]; getsRejects {
				link.Sender.Out = slices.DeleteFunc(link.Sender.Out, func(other *Link) bool { return other == link })
			}
		}
	}

	return nil
}
