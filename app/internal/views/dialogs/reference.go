package dialogs

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
)

// Reference shows all that a component's Spec says about it.
func (d Dialogs) Reference(spec *components.Spec) {
	tile := kit.NewPicture(44, 44, func(pen *draw.Pen) { pen.Tile(spec.Icon, pen.Area(), diagram.Accent(spec.Category)) })
	names := kit.Column(2, kit.NewLabel(spec.Summary, draw.Strong), kit.NewLabel(spec.Type, draw.Code.In(draw.Muted)))
	page := kit.Column(14,
		kit.Row(12, tile, kit.Grow(names)),
		kit.NewNote(quoteCode(spec.Help+" "+spec.ReplayRule()), draw.Body))
	var variables []fyne.CanvasObject
	for _, v := range spec.Variables {
		variables = append(variables, referenceEntry(v.Name, v.Type.String(), v.Help))
	}

	for _, part := range []struct {
		title   string
		entries []fyne.CanvasObject
	}{{"Properties", propertyEntries("", spec.Properties)}, {"Ports", portEntries(spec)}, {"Variables", variables}} {
		if len(part.entries) > 0 {
			page.Add(kit.Section(part.title, true, kit.Column(12, part.entries...)))
		}
	}

	kit.NewDialog(d.Window, "Reference: "+spec.Title, 800, 720, kit.Scroll(kit.Pad(8, 0, page))).Answer("Close", kit.Primary, nil).Open()
}

// quoteCode turns the manual's code marks into quotes.
func quoteCode(text string) string {
	for strings.Count(text, "`") > 1 {
		text = strings.Replace(strings.Replace(text, "`", "“", 1), "`", "”", 1)
	}
	return text
}

func referenceEntry(term, facts, meaning string) fyne.CanvasObject {
	return kit.Column(3, kit.Row(10, kit.NewLabel(term, draw.Strong), kit.Grow(kit.NewLabel(facts, draw.Code.In(draw.Faint).Scaled(0.92)))),
		kit.NewNote(quoteCode(meaning), draw.Small))
}

func propertyEntries(within string, properties []components.Property) (entries []fyne.CanvasObject) {
	for _, p := range properties {
		facts := []string{p.Name, strings.ReplaceAll(string(p.Kind), "_", " ")}
		label := within + cmp.Or(p.Label, p.Name)
		if p.Kind == components.Choice {
			facts[1] = strings.Join(p.Choices, " | ")
		}

		facts = slices.Compact(facts)
		if p.Required {
			facts = append(facts, "required")
		}
		if p.Default != "" {
			facts = append(facts, "default "+p.Default)
		}
		if p.Variables {
			facts = append(facts, "takes ${…}")
		}

		meaning := strings.TrimPrefix(p.Meaning(func(value string) string { return value }), p.Label+". ")
		entries = append(entries, referenceEntry(label, strings.Join(facts, " · "), meaning))
		entries = append(entries, propertyEntries(label+" › ", p.Fields)...)
	}

	return entries
}

func portEntries(spec *components.Spec) (entries []fyne.CanvasObject) {
	for _, port := range spec.Inputs {
		entries = append(entries, referenceEntry(port.Name, "inlet", port.Label))
	}

	for _, port := range spec.Outputs {
		entries = append(entries, referenceEntry(port.Name, "outlet", port.Label))
	}

	if spec.HasErrors() {
		entries = append(entries, referenceEntry("errors", "outlet", "The rejected rows, once the stage has ended."))
	}

	for _, branch := range spec.Branches {
		entries = append(entries, referenceEntry(branch, "order", ""))
	}

	return append(entries, referenceEntry("success, failure, always", "order", "They start other stages when this one has ended."))
}
