package form

import (
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Notes shows problems under whatever they are about.
type Notes struct {
	*fyne.Container
	text    *kit.Text
	excerpt *kit.Excerpt
}

// NewNotes returns hidden notes.
func NewNotes() *Notes {
	n := &Notes{text: kit.NewProblemNote(), excerpt: kit.NewExcerpt()}
	n.Container = kit.Column(4, n.text, n.excerpt)
	n.Hidden = true
	return n
}

// Set changes the problems, and hides the notes if there are none.
func (n *Notes) Set(problems []Problem) {
	var lines []string
	var located Problem
	ink := draw.Amber
	for _, p := range problems {
		if p.Warning {
			lines = append(lines, "Warning: "+p.Text)
		} else {
			lines = append(lines, kit.Sentence(p.Text))
			ink = draw.Red
		}
		if located.Source == "" {
			located = p
		}
	}

	n.text.SetStyled(strings.Join(lines, "\n"), draw.Small.In(ink))
	n.excerpt.Set(located.Source, located.Span[0], located.Span[1])
	kit.SetVisible(n.Container, len(lines) > 0)
}
