package frame

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
)

const (
	paletteRow     = 32
	paletteHeading = 30
	emptyHeight    = 80
)

// Palette is the searchable list of components.
type Palette struct {
	// OnDrag and OnDrop follow a component to a point of the window, where it is let go.
	OnDrag, OnDrop func(spec *components.Spec, at fyne.Position)
	// OnPick reports a component that was clicked, or found and entered.
	OnPick func(spec *components.Spec)
	// DragImage shows the component that is being dragged. It must be stacked over the whole window.
	DragImage *kit.Picture
	Search    *kit.Entry

	specs, shown []*components.Spec
	dragged      *components.Spec
	draggedTitle string
	pointer      fyne.Position
	list         *kit.Drawing
	box          *fyne.Container
}

func newPalette(specs []*components.Spec) *Palette {
	p := &Palette{specs: slices.Clone(specs)}
	slices.SortStableFunc(p.specs, func(a, b *components.Spec) int { return diagram.Rank(a.Category) - diagram.Rank(b.Category) })
	p.list = kit.NewDrawing(0, 0, p.paint)
	p.DragImage = kit.NewPicture(0, 0, p.paintDragImage)
	p.Search = kit.NewEntry("", "Find a component", p.filter)
	p.Search.ActionItem = kit.NewPicture(28, 0, func(pen *draw.Pen) { pen.Icon("search", draw.Square(12, pen.Area().H/2, 16), draw.Faint) })
	p.Search.OnSubmitted = func(query string) {
		if query != "" && len(p.shown) > 0 {
			inTitle := func(s *components.Spec) bool {
				return strings.Contains(strings.ToLower(s.Title), strings.ToLower(query))
			}
			p.OnPick(p.shown[max(slices.IndexFunc(p.shown, inTitle), 0)])
			p.Search.SetText("")
		}
	}
	p.box = kit.Column(0, kit.Pad(12, 10, p.Search), kit.Grow(kit.Scroll(p.list)))
	p.filter("")
	return p
}

// filter keeps the components that have the query in their title, type or keywords or, if there is none, in their summary.
func (p *Palette) filter(query string) {
	query = strings.ToLower(strings.TrimSpace(query))
	matching := func(words func(*components.Spec) string) []*components.Spec {
		return slices.DeleteFunc(slices.Clone(p.specs), func(s *components.Spec) bool {
			return !strings.Contains(strings.ToLower(words(s)), query)
		})
	}
	p.shown = matching(func(s *components.Spec) string {
		if kit.MatchesKeyword(s.Keywords, query) {
			return query
		}
		return s.Title + " " + s.Type
	})
	if len(p.shown) == 0 {
		p.shown = matching(func(s *components.Spec) string { return s.Summary + " " + s.Help + " " + string(s.Category) })
	}

	p.list.Minimum.Height = 8
	for i := range p.shown {
		p.list.Minimum.Height += paletteRow
		if p.startsCategory(i) {
			p.list.Minimum.Height += paletteHeading
		}
	}

	p.list.Minimum.Height = max(p.list.Minimum.Height, emptyHeight)
	p.box.Refresh()
}

func (p *Palette) startsCategory(i int) bool {
	return i == 0 || p.shown[i].Category != p.shown[i-1].Category
}

func (p *Palette) paint(f *kit.Frame) {
	if len(p.shown) == 0 {
		kit.PaintEmptyText(f.Pen, draw.Rect{W: f.Area().W, H: emptyHeight}, "No component matches. Try another word.")
	}

	row := draw.Rect{X: 8, Y: -6, W: f.Area().W - 16, H: paletteRow}
	for i, spec := range p.shown {
		if p.startsCategory(i) {
			f.Text(strings.ToUpper(string(spec.Category)), 18, row.Y+18, draw.Heading)
			row.Y += paletteHeading
		}

		zone := kit.Zone{
			Area: row,
			Tap:  func() { p.OnPick(spec) },
			Tip:  kit.Sentence(spec.Summary),
			Drag: func(to fyne.Position) {
				p.ShowDragged(spec, spec.Title, to)
				p.OnDrag(spec, to)
			},
			Drop: func(at fyne.Position) {
				p.ShowDragged(nil, "", at)
				p.OnDrop(spec, at)
			},
		}
		if f.Zone(zone) {
			f.Frame(row, draw.Backdrop, draw.Border, 1, 8)
			f.Icon("grip", draw.Square(row.Right()-14, row.Center().Y, 16), draw.Faint)
		}

		paintComponent(f.Pen, spec, spec.Title, row)
		row.Y += paletteRow
	}
}

func paintComponent(pen *draw.Pen, spec *components.Spec, title string, row draw.Rect) {
	y := row.Center().Y
	pen.Tile(spec.Icon, draw.Square(row.X+21, y, 26), diagram.Accent(spec.Category))
	pen.Text(draw.Body.Fit(title, row.W-48), row.X+44, y, draw.Body)
}

// Specs are the components, in the palette's order.
func (p *Palette) Specs() []*components.Spec { return p.specs }

// ShowDragged shows a component under the pointer, or none if it is nil.
func (p *Palette) ShowDragged(spec *components.Spec, title string, to fyne.Position) {
	p.dragged = spec
	p.draggedTitle = title
	p.pointer = to
	p.DragImage.Refresh()
}

func (p *Palette) paintDragImage(pen *draw.Pen) {
	if p.dragged != nil {
		card := draw.Rect{X: p.pointer.X - 84, Y: p.pointer.Y - 22, W: 168, H: 44}
		pen.Card(card, draw.Blue, 10)
		paintComponent(pen, p.dragged, p.draggedTitle, card)
	}
}
