package designer

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/views/inspector"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
)

// panes are the three parts of the window around the canvas. Each can be resized and hidden.
type panes struct {
	left, bottom, right *pane
	// onChange reports that one has been hidden or shown.
	onChange func()
}

type pane struct {
	kit.Pane
	name, icon, keys string
	hidden           *bool // in the preferences
	owner            *panes
	content          fyne.CanvasObject
	split            *fyne.Container
}

func newPanes(layout *prefs.Layout) *panes {
	const leastCanvasWidth, leastCanvasHeight = 480, 190
	fixed := func(size float32) func(float32) float32 { return func(float32) float32 { return size } }
	p := &panes{}
	p.left = &pane{
		name: "sidebar", icon: "pane-left", keys: "Ctrl+Shift+B", hidden: &layout.SidebarHidden, owner: p,
		Pane: kit.Pane{Edge: kit.Left, Extent: &layout.Sidebar, Usual: fixed(frame.SidebarWidth), Least: 200, LeastRest: 760},
	}
	p.bottom = &pane{
		name: "bottom panels", icon: "pane-bottom", keys: "Ctrl+J", hidden: &layout.PanelsHidden, owner: p,
		Pane: kit.Pane{Edge: kit.Bottom, Extent: &layout.Panels, Usual: panels.UsualHeight, Least: 120, LeastRest: leastCanvasHeight},
	}
	p.right = &pane{
		name: "inspector", icon: "pane-right", keys: "Ctrl+I", hidden: &layout.InspectorHidden, owner: p,
		Pane: kit.Pane{Edge: kit.Right, Extent: &layout.Inspector, Usual: fixed(inspector.Width), Least: 280, LeastRest: leastCanvasWidth},
	}
	return p
}

func (p *panes) all() []*pane { return []*pane{p.left, p.bottom, p.right} }

// flipAll leaves only the canvas or, if that is all there is, brings the panes back.
func (p *panes) flipAll() {
	hide := !*p.left.hidden || !*p.bottom.hidden || !*p.right.hidden
	for _, each := range p.all() {
		each.setHidden(hide)
	}
}

func (p *panes) toggles() (toggles []frame.Toggle) {
	for _, each := range p.all() {
		toggles = append(toggles, frame.Toggle{
			Icon: each.icon, Tip: "Hide or show the " + each.name + " (" + each.keys + ")",
			IsOn: func() bool { return !*each.hidden }, Flip: each.flip,
		})
	}
	return toggles
}

func (p *panes) commands() (commands []command) {
	for _, each := range p.all() {
		verb := "Hide the "
		if *each.hidden {
			verb = "Show the "
		}
		commands = append(commands, command{label: verb + each.name, keys: each.keys, run: each.flip})
	}
	return append(commands, command{label: "Hide or show all three", keys: "F11", run: p.flipAll})
}

// dock puts the pane beside the rest. It is clipped, so that nothing in it paints over a neighbour.
func (p *pane) dock(content, rest fyne.CanvasObject) fyne.CanvasObject {
	p.content = container.NewClip(content)
	kit.SetVisible(p.content, !*p.hidden)
	p.split = p.Dock(p.content, rest)
	return p.split
}

func (p *pane) show() { p.setHidden(false) }
func (p *pane) flip() { p.setHidden(!*p.hidden) }

// before wraps an action that needs the pane in view.
func (p *pane) before(action func()) func() {
	return func() {
		p.show()
		action()
	}
}

func (p *pane) setHidden(hidden bool) {
	if hidden == *p.hidden {
		return
	}

	if hidden { // or keys would go to a field that cannot be seen
		kit.CanvasOf(p.split).Unfocus()
	}
	*p.hidden = hidden
	kit.SetVisible(p.content, !hidden)
	p.split.Layout.Layout(p.split.Objects, p.split.Size())
	p.owner.onChange()
}
