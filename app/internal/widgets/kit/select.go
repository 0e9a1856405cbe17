package kit

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// Option is one choice of a Select.
type Option struct{ Value, Label, Hint string }

// Options are choices that are shown as they are stored.
func Options(values ...string) []Option { return LabelledOptions(values, nil) }

// LabelledOptions are choices that are shown by their labels, where they have one. Of those that share a label, the first is offered.
func LabelledOptions(values []string, labels map[string]string) []Option {
	options := make([]Option, 0, len(values))
	offered := map[string]bool{}
	for _, value := range values {
		label := cmp.Or(labels[value], value)
		if !offered[label] {
			offered[label] = true
			options = append(options, Option{Value: value, Label: label})
		}
	}
	return options
}

// Select is a choice from a list.
type Select struct {
	control
	// Options is asked each time, so the list is never stale.
	Options func() []Option
	// Extras follow the options in the list.
	Extras      []MenuItem
	Placeholder string
	Style       ButtonStyle

	value   string
	changed func(string)
}

// NewSelect returns a select that reports what the user picks.
func NewSelect(options []Option, value string, changed func(string)) *Select {
	s := &Select{Options: func() []Option { return options }, Placeholder: "Choose…", Style: Secondary, value: value, changed: changed}
	s.extend(s, func() { s.drop() })
	return s
}

func (s *Select) drop() *menu {
	var items []MenuItem
	for _, option := range s.Options() {
		items = append(items, MenuItem{Label: option.Label, Hint: option.Hint, Checked: option.Value == s.value, Action: func() {
			s.Set(option.Value)
			Notify(s.changed, option.Value)
		}})
	}

	if len(items) > 0 && len(s.Extras) > 0 {
		items = append(items, Separator)
	}
	return dropMenu(s, append(items, s.Extras...))
}

// TypedRune opens the list at the option that starts with the letter.
func (s *Select) TypedRune(r rune) {
	if r != ' ' && !s.Disabled() { // a space has opened it already
		s.drop().TypedRune(r)
	}
}

// TypedKey opens the list on Down too.
func (s *Select) TypedKey(e *fyne.KeyEvent) {
	if e.Name == fyne.KeyDown {
		s.Tapped(nil)
		return
	}
	s.control.TypedKey(e)
}

// Set changes the value without reporting it.
func (s *Select) Set(value string) {
	s.value = value
	s.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (s *Select) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *draw.Pen) {
		font := s.Style.paint(pen, &s.control)
		area := pen.Area()
		label := s.value
		options := s.Options()
		pen.Icon("down", draw.Square(area.W-16, area.H/2, 14), draw.Faint)
		if i := slices.IndexFunc(options, func(o Option) bool { return o.Value == s.value }); i >= 0 {
			label = options[i].Label
		} else if label == "" {
			label = s.Placeholder
			font = font.In(draw.Faint)
		}
		pen.Text(font.Fit(label, area.W-36), 9, area.H/2, font)
	}
	return draw.NewRenderer(s, paint, func() fyne.Size { return fyne.NewSize(96, controlHeight) })
}
