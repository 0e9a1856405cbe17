package frame

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Notice is a strip beside the canvas that points something out, until the user closes it.
type Notice struct {
	*fyne.Container
	// OnClose, if set, reports that the user has closed it.
	OnClose func()
	// OnResize reports that it may need another height.
	OnResize func()

	text    *kit.Text
	buttons *fyne.Container
}

// NewNotice returns a hidden notice.
func NewNotice(icon string, color draw.Color) *Notice {
	const tallest = 68
	n := &Notice{text: kit.NewNote("", draw.Small.In(draw.Ink)), buttons: kit.Row(6)}
	mark := kit.NewPicture(18, 18, func(pen *draw.Pen) { pen.Icon(icon, pen.Area(), color) })
	cross := kit.Icons(24, kit.Action{Icon: "close", Tap: func() {
		n.Clear()
		if n.OnClose != nil {
			n.OnClose()
		}
	}})

	tint := kit.NewPicture(0, 0, func(pen *draw.Pen) { pen.Box(pen.Area(), draw.Tint(color), 0) })
	row := kit.Row(9, mark, kit.Grow(kit.Column(0, kit.ScrollPast(tallest, n.text))), n.buttons, cross)
	n.Container = container.NewStack(tint, kit.Column(0, kit.Rule(), kit.Inset(13, 5, 8, 5, row)))
	n.Hidden = true
	return n
}

// Show says something, with a button for each reply.
func (n *Notice) Show(text string, replies ...kit.Reply) {
	n.text.Set(text)
	n.buttons.Objects = kit.ReplyButtons(replies, kit.Small, nil)
	kit.SetVisible(n.Container, true)
	n.Refresh()
	n.OnResize()
}

// Clear hides the notice.
func (n *Notice) Clear() {
	kit.SetVisible(n.Container, false)
	n.OnResize()
}
