package inspector

import (
	"encoding/json"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

var executionModes = []kit.Option{
	{Value: script.ValidateAndExecute, Label: "Validate and execute"},
	{Value: script.ExecuteOnly, Label: "Execute only"},
	{Value: script.Disabled, Label: "Disabled"},
}

var massDataModes = []kit.Option{
	{Value: script.MassDataScript, Label: "Apply script settings"},
	{Value: script.MassDataOn, Label: "On"},
	{Value: script.MassDataOff, Label: "Off"},
}

const massDataHelp = "On, rows spill to disk past the memory budget. Off, they stay in memory, and the run fails at the budget."

// ShowNode edits a node, with a form made from its Spec alone.
func (in *Inspector) ShowNode(node script.Node, breakpoint bool, context form.Context) {
	spec := diagram.SpecOrUnknown(context.Scripts.Spec(node.Type), node.Type)
	change := func(setting string, apply func(*script.Node, string)) func(string) {
		return func(value string) {
			in.OnEdit(edit.ChangeNode(node.ID, setting, func(n *script.Node) { apply(n, value) }))
		}
	}
	rename := change("name", func(n *script.Node, name string) { n.Name = name })
	name := form.DocumentEntry(node.Name, spec.Title, func(name string) {
		node.Name = name
		in.heading.title = diagram.Title(node, spec)
		in.top.Refresh()
		rename(name)
	})
	properties := form.New(spec.Properties, node.Properties, context, func(property string, value json.RawMessage) {
		in.OnEdit(edit.SetProperty(node.ID, property, value))
	})
	if diagram.Implements[components.DDLProvider](spec) {
		button := kit.NewButton("SQL", "sql", kit.Secondary, context.Tables.ShowSQL)
		properties.Attach(components.TableName, kit.Row(8, button, kit.Grow(help("Create the table, or add its missing columns."))))
	}

	setComment := change("comment", func(n *script.Node, text string) { n.Comment = text })
	general := kit.Column(14,
		choice("Execution mode", executionModes, node.Execution,
			"Execute only gives no preview. Disabled skips this component and all that follows it.",
			change("execution mode", func(n *script.Node, mode string) { n.Execution = mode })),
		choice("Mass data processing", massDataModes, node.MassData, massDataHelp,
			change("mass data", func(n *script.Node, mode string) { n.MassData = mode })),
		kit.NewCheck("Pause before this stage", breakpoint, func(on bool) { in.OnBreakpoint(node.ID, on) }),
		kit.Labelled("Comment", form.DocumentEntry(node.Comment, "Why this is here", setComment).Lines(2)))
	id := kit.NewButton("id: "+draw.Label.Fit(node.ID, 160), "", kit.Link, in.OnChangeID)
	id.Tip = "Variables and links know it by this id. Click to change it"
	in.show("node "+node.ID, heading{spec.Icon, diagram.Title(node, spec), spec.Summary, diagram.Accent(spec.Category)}, properties,
		kit.Column(5, kit.Row(0, kit.Grow(kit.NewLabel("Name", draw.Label)), id), name), properties.Container,
		kit.Section("Execution", true, general),
		kit.Section("Component variables", len(node.Assign) > 0, in.assignments(node, spec, context)))
	in.name = name
	in.top.Refresh()
}

func (in *Inspector) assignments(node script.Node, spec *components.Spec, context form.Context) fyne.CanvasObject {
	options := append([]kit.Option{{Label: "Not assigned"}}, form.VariableOptions(context.Scripts.Current())...)
	for i := 1; i < len(options); i++ {
		options[i].Label = "Assign to " + options[i].Value
	}
	rows := kit.Column(12, help("Each is set when this stage ends. "+
		"Read it later as written here, or assign it to one of the script's variables."))
	for _, v := range spec.VariablesFor(node.Properties) {
		target := kit.NewSelect(options, node.Assign[v.Name], func(to string) { in.OnEdit(edit.Assign(node.ID, v.Name, to)) })
		rows.Objects = append(rows.Objects, kit.Column(4, kit.NewLabel("${"+node.ID+"."+v.Name+"}", draw.Code), target, help(v.Help)))
	}
	return rows
}
