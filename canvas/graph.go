// Package canvas is a widget that shows cards joined by wires and lets the user arrange them.
// It knows nothing about data or scripts, and never changes its graph: it reports what the user asked for.
package canvas

import (
	"image/color"

	"fyne.io/fyne/v2"
)

// Graph is everything a Board shows.
type Graph struct {
	Cards  []Card
	Wires  []Wire
	Groups []Group
}

// Group is some cards that get an outline around them.
type Group struct {
	Label string
	Cards []string
}

// Highlight is a path through the graph. While there is one, everything else is dimmed.
type Highlight struct {
	Cards map[string]string // by id, each with a few words to show under it
	Wires map[Link]bool
}

// Line is a name with a state, and a few words about it.
type Line struct {
	Name, Status string
	State        State
}

// Card is one node.
type Card struct {
	ID       string
	Position fyne.Position // of the top left corner, at 100% zoom
	Icon     string        // the name of an icon in package assets
	Accent   color.Color
	Title    string
	Caption  string
	Tip      string // shown when the pointer rests on it
	// CompactTitle, if set, stands for the Title where there is no room for a Caption.
	CompactTitle string
	// Note makes it a sticky note, with no ports, whose text is its Title.
	Note bool

	State  State
	Status string // the state in words
	Detail string // at the right of the status, such as a duration

	// Share, from 0 to 1, is drawn as a bar over the status.
	Share float32

	// Lines are listed under it, such as one for each worker.
	Lines []Line

	// Problems and Warnings are counted on badges. Alert is a badge of a few words.
	Problems, Warnings int
	Alert              string

	Disabled   bool
	Breakpoint bool

	Inputs  []Port // on the left edge
	Outputs []Port // on the right edge
	Exits   []Port // outputs on the bottom edge, hidden until they are wired or the card is pointed at

	lines []string // of a note
	// name is the title as it was last wrapped for a compact card, at the width nameWidth.
	name      []string
	nameWidth float32
}

// State picks the mark in front of a card's status.
type State int

// The states of a card.
const (
	Idle State = iota
	Waiting
	Running
	Paused
	Succeeded
	Warned
	Incomplete
	Failed
	Skipped
	// The rest are for a comparison of two graphs.
	Added
	Removed
	Changed
)

// Port is a place on a card where wires start or end.
type Port struct {
	Name  string
	Label string // shown in the name's place, if set
	Style Style
	// Secondary marks an input that is seldom wanted. A wire takes it only when let go on the port itself.
	Secondary bool
}

// Style is the look of a wire, and of the port it starts from.
type Style int

// The styles differ in shape as well as in colour.
const (
	Solid  Style = iota // a plain line
	Double              // two lines
	Alert               // red, with an arrowhead
	Dashed              // dashes and an arrowhead; it ends on the card itself and needs no input
)

// End is one end of a wire.
type End struct{ Card, Port string }

// Link identifies a wire.
type Link struct{ From, To End }

// Wire is a link as it is drawn.
type Wire struct {
	Link
	Style    Style
	Label    string
	Disabled bool
}

// Selection is some cards, or one wire.
type Selection struct {
	Cards []string
	Link  *Link
}

// Size is that of the smallest rectangle that holds every card, at 100% zoom.
func (g Graph) Size() fyne.Size {
	all := g.extent()
	return fyne.NewSize(all.W, all.H)
}
