package inspector

import (
	"encoding/json"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

var executionMode = components.Property{
	Label: "Execution mode", Choices: []string{script.ValidateAndExecute, script.ExecuteOnly, script.Disabled},
	ChoiceLabels: map[string]string{
		script.ValidateAndExecute: "Validate and execute", script.ExecuteOnly: "Execute only", script.Disabled: "Disabled",
	},
	Help: "Execute only gives no preview. Disabled skips this component and all that follows it.",
}

// nodeMassData is the script's setting, with the choice to follow the script.
func nodeMassData() components.Property {
	setting := labels.MassData
	setting.Choices = append([]string{script.MassDataScript}, setting.Choices...)
	return setting
}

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
		in.OnEdit(edit.SetPropertyOf(spec, node.ID, property, value))
	})
	if diagram.Implements[builtinapi.CopyPlanner](spec) {
		button := kit.NewButton("Plan and SQL", "sql", kit.Secondary, context.Tables.ShowPlan)
		properties.Objects = slices.Insert(properties.Objects, 0, fyne.CanvasObject(
			kit.Row(8, button, kit.Grow(kit.NewHelp("What a run would do.")))))
	} else if diagram.Implements[components.DDLProvider](spec) {
		button := kit.NewButton("SQL", "sql", kit.Secondary, context.Tables.ShowSQL)
		properties.Attach(components.TableName,
			kit.Row(8, button, kit.Grow(kit.NewHelp("Create the table, or compare it with the input."))))
	}

	setComment := change("comment", func(n *script.Node, text string) { n.Comment = text })
	general := kit.Column(14,
		choice(executionMode, node.Execution, change("execution mode", func(n *script.Node, mode string) { n.Execution = mode })),
		choice(nodeMassData(), node.MassData, change("mass data", func(n *script.Node, mode string) { n.MassData = mode })),
		kit.Column(4, kit.NewCheck("Pause before this stage", breakpoint, func(on bool) { in.OnBreakpoint(node.ID, on) }),
			kit.NewHelp("A breakpoint, for runs in this window. It is not saved.")),
		kit.Labelled("Comment", form.DocumentEntry(node.Comment, "Why this is here", setComment).Lines(2),
			kit.NewHelp("It shows when the pointer rests on the card.")))
	id := kit.NewButton("id: "+draw.Label.Fit(node.ID, 160), "", kit.Link, in.OnChangeID)
	id.Tip = "Variables and links know it by this id. Click to change it"
	nameHelp := kit.NewHelp("The card and the messages call it by this.")
	in.show("node "+node.ID, heading{spec.Icon, diagram.Title(node, spec), spec.Summary, diagram.Accent(spec.Category)}, properties,
		kit.Column(5, kit.Row(0, kit.Grow(kit.NewLabel("Name", draw.Label)), id), name, nameHelp), properties.Container,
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
	rows := kit.Column(12, kit.NewHelp("Each is set when this stage ends. "+
		"Read it later as written here, or assign it to one of the script's variables."))
	for _, v := range spec.VariablesFor(node.Properties) {
		target := kit.NewSelect(options, node.Assign[v.Name], func(to string) { in.OnEdit(edit.Assign(node.ID, v.Name, to)) })
		rows.Objects = append(rows.Objects,
			kit.Column(4, kit.NewLabel("${"+node.ID+"."+v.Name+"}", draw.Code), target, kit.NewHelp(v.Help)))
	}
	return rows
}
