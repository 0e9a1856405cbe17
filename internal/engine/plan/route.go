package plan

import (
	"slices"

	"stevedore/internal/engine/runreport"
)

// Route is the way that some rejects take in a replay.
type Route struct {
	// Nodes are all that the rows can reach, the first of them first.
	Nodes []*Node
	// Before are those of them that lead to the node for which the rows are meant.
	Before []*Node
	// Closed are the links that took a copy of each row the first time, and must not take another.
	Closed []*Link
}

// RouteOf returns the way from a node. If toward is another node, the rows have been there before, and are meant only for it.
// They may still leave by an outlet that they did not take then, as when a Filter's condition has been corrected.
func (p *Plan) RouteOf(from, toward *Node) (Route, error) {
	if !from.Reaches(toward) {
		return Route{}, RefuseReplay("the rows of %s no longer go to %s", runreport.NodeName(from.ID), runreport.NodeName(toward.ID))
	}

	route := Route{Nodes: []*Node{from}}
	leadsThere := toward.Upstream()
	for i := 0; i < len(route.Nodes); i++ {
		node := route.Nodes[i]
		isBefore := node != toward && slices.Contains(leadsThere, node)
		if isBefore {
			route.Before = append(route.Before, node)
		}

		for _, link := range node.Out {
			if !link.CarriesData() {
				continue
			}

			// A link that brings a reference is left open, since a replay cannot go on there.
			isOnTheWay := func(l *Link) bool {
				return l.CarriesData() && l.EndsInDataInlet() && slices.Contains(leadsThere, l.Receiver)
			}
			hasTwin := isBefore && slices.ContainsFunc(node.Out, func(other *Link) bool {
				return other != link && other.FromPort == link.FromPort && isOnTheWay(other)
			})
			switch {
			case hasTwin && isOnTheWay(link):
				return Route{}, RefuseReplay("%s sends each row to %s by more than one way, and it is not known which copy was rejected",
					runreport.NodeName(node.ID), runreport.NodeName(toward.ID))
			case hasTwin && !slices.Contains(leadsThere, link.Receiver):
				route.Closed = append(route.Closed, link)
			case !slices.Contains(route.Nodes, link.Receiver):
				route.Nodes = append(route.Nodes, link.Receiver)
			}
		}
	}

	return route, nil
}

// Bypassed returns the targets that only the closed links lead to. They have had the rows.
func (r Route) Bypassed() (targets []*Node) {
	for _, link := range r.Closed {
		for _, node := range link.Receiver.Downstream() {
			if node.Writes() && !slices.Contains(r.Nodes, node) && !slices.Contains(targets, node) {
				targets = append(targets, node)
			}
		}
	}
	return targets
}

// Opens tells whether the rows go down a link.
func (r Route) Opens(link *Link) bool {
	return slices.Contains(r.Nodes, link.Sender) && !slices.Contains(r.Closed, link)
}
