// Package diagram turns a script into the cards and wires that the canvas shows.
package diagram

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/secret"
)

var (
	// Targets come second, so that both ends of the simplest load are in view without scrolling.
	categories = []components.Category{components.Sources, components.Targets, components.Transform, components.Quality, components.Flow}
	accents    = []draw.Color{draw.Teal, draw.Blue, draw.Violet, draw.Amber, draw.Pink, draw.Muted}
)

// Rank is a category's place in the palette. Unknown ones come last.
func Rank(category components.Category) int {
	if i := slices.Index(categories, category); i >= 0 {
		return i
	}
	return len(categories)
}

// Accent is a category's colour.
func Accent(category components.Category) draw.Color { return accents[Rank(category)] }

// SpecOrUnknown stands in for a component that this program lacks, so that its node can still be shown and kept.
func SpecOrUnknown(spec *components.Spec, componentType string) *components.Spec {
	if spec == nil {
		return &components.Spec{Type: componentType, Title: componentType, Summary: "Unknown component", Role: components.Action}
	}
	return spec
}

// Implements reports whether a component's Step has a capability.
func Implements[Capability any](spec *components.Spec) (can bool) {
	if spec.New != nil {
		_, can = spec.New().(Capability)
	}
	return can
}

// Title is what a node is called.
func Title(node script.Node, spec *components.Spec) string {
	return cmp.Or(node.Name, spec.Title, node.ID)
}

// Graph draws a script as it stands, with nothing that a check or a run would add.
// Its cards and wires are in the order of the script's nodes and links, and its notes come last.
func Graph(s *script.Script, registry *components.Registry) canvas.Graph {
	var g canvas.Graph
	positions := edit.Positions(s)
	planned := plan.Build(registry, s)
	disabled := map[string]bool{}
	for _, node := range planned.Nodes {
		disabled[node.ID] = node.Disabled
	}
	g.Groups = stageGroups(planned)

	specs := map[string]*components.Spec{}
	for _, node := range s.Nodes {
		spec := SpecOrUnknown(registry.Spec(node.Type), node.Type)
		at := positions[node.ID]
		specs[node.ID] = spec
		card := canvas.Card{
			ID: node.ID, Position: fyne.NewPos(float32(at[0]), float32(at[1])), Icon: spec.Icon, Accent: Accent(spec.Category),
			Title: Title(node, spec), Caption: caption(node, spec), Status: spec.Title, Disabled: disabled[node.ID],
		}
		card.Tip = strings.TrimSpace(card.Title + " (" + node.ID + ")\n" + card.Caption + "\n" + secret.MaskKeys(node.Comment))
		if subject := labels.Subject(node, spec); node.Name == "" && subject != "" {
			card.CompactTitle = card.Title + " " + subject
		}
		if card.Disabled {
			card.State = canvas.Skipped
			card.Status = "Disabled"
		}

		addPorts(&card, node, spec)
		g.Cards = append(g.Cards, card)
	}

	for i, note := range s.Notes {
		g.Cards = append(g.Cards, canvas.Card{
			ID: edit.NoteID(i), Note: true, Position: fyne.NewPos(float32(note.At[0]), float32(note.At[1])),
			Accent: draw.Amber, Title: secret.MaskKeys(note.Text),
		})
	}

	for _, link := range s.Links {
		from, to := link.Source(), link.Target()
		wire := canvas.Wire{
			Link:  WireOf(link),
			Style: styles[plan.KindOf(link, specs[from.Node])], Disabled: disabled[from.Node] || disabled[to.Node],
		}
		if link.Recover {
			wire.Label = "recover"
		} else if isSchemaOnly(specs[to.Node], to.Port) {
			wire.Label = "columns only"
		}
		g.Wires = append(g.Wires, wire)
	}

	return g
}

// stageGroups numbers the stages in the order in which they run.
func stageGroups(p *plan.Plan) []canvas.Group {
	groups := make([]canvas.Group, len(p.Stages))
	for i, stage := range p.Stages {
		groups[i].Label = "Stage " + strconv.Itoa(i+1)
		for _, node := range stage.Nodes {
			groups[i].Cards = append(groups[i].Cards, node.ID)
		}
	}
	return groups
}

// WireOf is the wire that a link is drawn as.
func WireOf(link script.Link) canvas.Link {
	from, to := link.Source(), link.Target()
	return canvas.Link{From: canvas.End{Card: from.Node, Port: from.Port}, To: canvas.End{Card: to.Node, Port: to.Port}}
}

// Link is the script's form of a wire.
func Link(l canvas.Link) script.Link {
	return script.NewLink(script.End{Node: l.From.Card, Port: l.From.Port}, script.End{Node: l.To.Card, Port: l.To.Port})
}

var outcomes = []string{script.Success, script.Failure, script.Always}

func addPorts(card *canvas.Card, node script.Node, spec *components.Spec) {
	for _, port := range spec.Inputs {
		card.Inputs = append(card.Inputs, canvas.Port{Name: port.Name, Secondary: port.SchemaOnly})
	}

	for _, port := range spec.OutputsFor(node.Properties) {
		outlet := canvas.Port{Name: port.Name}
		if port.Totals {
			outlet.Label = strings.ToLower(port.Label)
			outlet.Style = canvas.Double
		}
		if port.Files || port.Calls { // few scripts link it, so it lies with the ports that show only when they are wanted
			card.Exits = append(card.Exits, canvas.Port{Name: port.Name, Style: canvas.Double})
			continue
		}
		card.Outputs = append(card.Outputs, outlet)
	}

	for _, branch := range spec.Branches {
		card.Outputs = append(card.Outputs, canvas.Port{Name: branch, Style: canvas.Dashed})
	}

	if spec.HasErrors() {
		card.Exits = append(card.Exits, canvas.Port{Name: script.Errors, Style: canvas.Alert})
	}

	for _, outcome := range outcomes {
		card.Exits = append(card.Exits, canvas.Port{Name: outcome, Style: canvas.Dashed})
	}
}

var styles = map[plan.LinkKind]canvas.Style{
	plan.RowLink: canvas.Solid, plan.HeldLink: canvas.Double, plan.ErrorLink: canvas.Alert, plan.OrderLink: canvas.Dashed,
}

func caption(node script.Node, spec *components.Spec) string {
	property := spec.Property(spec.Caption)
	if property == nil {
		for _, p := range spec.Properties {
			if _, items := form.Summary(node.Properties[p.Name]); items > 0 && strings.HasSuffix(p.Name, "s") {
				return countItems(items, p)
			}
		}
		return spec.Summary
	}

	text, items := form.Summary(node.Properties[property.Name])
	if items > 0 {
		return countItems(items, *property)
	}

	return cmp.Or(labels.Subject(node, spec), strings.Join(strings.Fields(secret.MaskKeys(text)), " "), property.Default, spec.Summary)
}

func countItems(items int, list components.Property) string {
	return kit.Count(items, strings.TrimSuffix(strings.ReplaceAll(list.Name, "_", " "), "s"))
}
