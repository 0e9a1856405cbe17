package mapping

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/expr"
)

// functionPane lists the functions that an expression can call, and explains the chosen one.
type functionPane struct {
	*fyne.Container
	list   *list
	search *searchField
	help   *kit.Picture
	shown  []expr.Function
}

func newFunctionPane(insert func(expr.Function), shortcut func(fyne.Shortcut)) *functionPane {
	p := &functionPane{}
	p.help = kit.NewPicture(0, 2*textLine, p.paintHelp)
	p.list = newList(p.paintRow, listEvents{
		selected: p.help.Refresh, activated: func() { insert(p.shown[p.list.cursor]) }, shortcut: shortcut,
	})
	p.list.emptyText = "No function matches."
	p.search = newSearchField("Find a function", p.list, p.show)
	p.Container = kit.Column(4, p.search.field, kit.Grow(p.list), p.help)
	p.show()
	return p
}

// show lists first the functions whose names start with what was typed, and last those that match only by their help.
func (p *functionPane) show() {
	var byStart, byName, byHelp []expr.Function
	for _, function := range expr.Functions() {
		switch {
		case strings.HasPrefix(function.Name, strings.Join(p.search.words, "_")):
			byStart = append(byStart, function)
		case p.search.matches(function.Name):
			byName = append(byName, function)
		case p.search.matches(function.Signature + " " + function.Help):
			byHelp = append(byHelp, function)
		}
	}

	p.shown = slices.Concat(byStart, byName, byHelp)
	p.list.cursor = 0
	p.list.reset(len(p.shown), nil)
	p.list.selectionChanged()
}

func (p *functionPane) paintRow(pen *draw.Pen, area draw.Rect, place int) {
	function := p.shown[place]
	arguments := strings.TrimPrefix(function.Signature, function.Name)
	right := area.Right() - rowPadding
	x := pen.Text(function.Name, area.X+rowPadding, area.Center().Y, draw.Code.In(draw.Violet))
	pen.Text(draw.Code.Fit(arguments, right-x), x, area.Center().Y, draw.Code.In(draw.Muted))
}

func (p *functionPane) paintHelp(pen *draw.Pen) {
	text := "Double-click a function, or press Enter, to put it in the expression."
	if len(p.list.chosen) > 0 {
		text = p.shown[p.list.cursor].Help
	}
	paintLines(pen, pen.Area(), text, draw.Caption)
}

const textLine = 15

// paintLines wraps a text from the top of an area, as far as it has room.
func paintLines(pen *draw.Pen, area draw.Rect, text string, font draw.Font) {
	for i, part := range font.WrapAtMost(text, area.W, max(int(area.H/textLine), 1)) {
		pen.Text(part, area.X, area.Y+textLine*(float32(i)+0.5), font)
	}
}
