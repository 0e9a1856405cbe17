package frame

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// BannerState is what the banner says.
type BannerState struct {
	Indicator
	Detail   string
	Counts   []Count
	Progress float64 // from 0 to 1; 0 shows no bar
	// Cause is why the run went wrong, in full. Answers are ways to settle that.
	Cause   string
	Answers []kit.Reply
	// Actions are what can be done next.
	Actions []kit.Reply
}

// Count is a few words, such as "5 rejected", that lead to what they count.
type Count struct {
	Text  string
	Color draw.Color
	Open  func()
}

// Banner is the strip above the canvas that tells how the run is going, or how it ended.
type Banner struct {
	*fyne.Container
	// OnResize reports that it may need another height.
	OnResize func()

	state            BannerState
	line             *kit.Drawing
	cause            *kit.Text
	actions, answers *fyne.Container
	details          *fyne.Container
	folded           bool
}

const bannerHeight = 36

// NewBanner returns an empty banner.
func NewBanner() *Banner {
	const tallestCause = 104
	b := &Banner{cause: kit.NewNote("", draw.Small.In(draw.Ink)), actions: kit.Row(6), answers: kit.Row(6)}
	b.line = kit.NewDrawing(0, bannerHeight, b.paintLine)
	b.details = kit.Inset(40, 0, 14, 8, kit.Column(6, kit.ScrollPast(tallestCause, b.cause), b.answers))
	content := kit.Column(0, kit.Row(8, kit.Grow(b.line), kit.Inset(0, 0, 10, 0, b.actions)), b.details, kit.Rule())
	b.Container = container.NewStack(kit.NewPicture(0, 0, b.paintBackground), content)
	b.details.Hidden = true
	return b
}

// Set changes what is shown.
func (b *Banner) Set(state BannerState) {
	if state.Cause != b.state.Cause {
		b.folded = false
	}

	b.state = state
	b.cause.Set(state.Cause)
	b.actions.Objects = kit.ReplyButtons(state.Actions, kit.Small, nil)
	b.answers.Objects = kit.ReplyButtons(state.Answers, kit.Small, nil)
	b.answers.Hidden = len(state.Answers) == 0
	b.details.Hidden = state.Cause == "" || b.folded
	b.Refresh()
	b.OnResize()
}

func (b *Banner) paintBackground(pen *draw.Pen) {
	area := pen.Area()
	pen.Box(area, draw.Surface, 0)
	if slices.Contains([]draw.Color{draw.Amber, draw.Pink, draw.Red}, b.state.Color) {
		pen.Box(area, draw.Tint(b.state.Color), 0)
	}
	if b.state.Progress > 0 {
		pen.Box(draw.Rect{Y: area.H - 3, W: area.W * float32(min(b.state.Progress, 1)), H: 3}, draw.Blue, 0)
	}
}

func (b *Banner) paintLine(f *kit.Frame) {
	const y, gap = bannerHeight / 2, 14
	right := f.Area().W
	if b.state.Cause != "" {
		right -= 24
		b.paintFoldButton(f, right+12, y)
	}

	title := draw.Label.In(draw.Ink)
	f.Box(draw.Square(22, y, 20), b.state.Color, 10)
	f.Icon(b.state.Icon, draw.Square(22, y, 14), draw.OnAccent)
	x := f.Text(title.Fit(b.state.Text, right-40), 40, y, title) + gap

	room := right - x
	for _, count := range b.state.Counts {
		room -= draw.Label.Width(count.Text) + gap
	}
	if b.state.Detail != "" && room > 3*gap {
		x = f.Text(draw.Small.Fit(b.state.Detail, room), x, y, draw.Small) + gap
	}

	for _, count := range b.state.Counts {
		font := draw.Label.In(count.Color)
		area := draw.Rect{X: x - 6, Y: y - 12, W: font.Width(count.Text) + 12, H: 24}
		if area.Right() > right+gap {
			return
		}
		if f.Zone(kit.Zone{Area: area, Tap: count.Open, Cursor: desktop.PointerCursor}) {
			f.Box(area, draw.Fade(count.Color, 0.14), 6)
		}
		x = f.Text(count.Text, x, y, font) + gap
	}
}

func (b *Banner) paintFoldButton(f *kit.Frame, x, y float32) {
	icon := "up"
	if b.folded {
		icon = "down"
	}
	f.IconButton(icon, x, y, func() {
		b.folded = !b.folded
		b.Set(b.state)
	})
}
