package inspector

import (
	"encoding/json"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// variablesProperty declares a script's variables as a list, so that they get the same editor as any other.
var variablesProperty = components.Property{
	Name: "variables", Label: "Variables", Kind: components.List,
	Help: "Write ${name} in a property to use one. A required variable with no value is asked for when the script runs.",
	Fields: []components.Property{
		{Name: "name", Label: "Name", Kind: form.VariableName, Required: true, Help: "Letters, digits, _ and -."},
		{
			Name: "type", Label: "Type", Kind: components.Choice, Default: "text", Help: "A value that does not fit it exactly is refused.",
			Choices: []string{
				"text", "integer", "decimal", "float", "boolean", "date", "time", "timetz", "timestamp", "timestamptz", "json",
			},
		},
		{Name: "default", Label: "Default", Kind: components.Text, Variables: true, Help: "For a run that is given no value."},
		{Name: "comment", Label: "Description", Kind: components.Text, Help: "Shown wherever the variable is listed."},
		{Name: "required", Label: "Required", Kind: components.Boolean, Help: "A run does not start without its value."},
		{
			Name: "secret", Label: "Secret", Kind: components.Choice, Default: "by_name", Choices: []string{"by_name", "yes", "no"},
			ChoiceLabels: map[string]string{"by_name": "By its name", "yes": "Yes", "no": "No"},
			Help: "A secret's value is never shown or saved. " +
				"By name, it is one if the name holds pass, secret, token, credential or the word key.",
		},
	},
}

// editedVariable is a variable as the form has it, with a choice of three in place of a Boolean that may be missing.
type editedVariable struct {
	script.Variable
	Secret string `json:"secret,omitempty"`
}

func encodeVariables(variables []script.Variable) json.RawMessage {
	edited := make([]editedVariable, len(variables))
	for i, variable := range variables {
		edited[i].Variable = variable
		switch {
		case variable.Secret == nil:
		case *variable.Secret:
			edited[i].Secret = "yes"
		default:
			edited[i].Secret = "no"
		}
	}

	encoded, _ := json.Marshal(edited) // they were read from JSON, or made by this form
	return encoded
}

func decodeVariables(value json.RawMessage) (variables []script.Variable, ok bool) {
	var edited []editedVariable
	if value != nil && json.Unmarshal(value, &edited) != nil {
		return nil, false
	}
	for _, item := range edited {
		if item.Secret != "" {
			item.Variable.Secret = new(item.Secret == "yes")
		}
		variables = append(variables, item.Variable)
	}
	return variables, true
}

// ShowScript edits the script's variables and settings.
func (in *Inspector) ShowScript(s *script.Script, context form.Context) {
	change := func(setting string, apply func(*script.Script, string)) func(string) {
		return func(value string) { in.OnEdit(edit.ChangeScript(setting, func(s *script.Script) { apply(s, value) })) }
	}
	values := form.Values{"variables": encodeVariables(s.Variables)}
	variables := form.New([]components.Property{variablesProperty}, values, context, func(_ string, value json.RawMessage) {
		if list, ok := decodeVariables(value); ok {
			in.OnEdit(edit.ChangeScript("variables", func(s *script.Script) { s.Variables = list }))
		}
	})
	setComment := change("comment", func(s *script.Script, text string) { s.Comment = text })
	setTimeZone := change("time zone", func(s *script.Script, zone string) { s.TimeZone = zone })
	settings := kit.Column(14,
		choice(labels.Transaction, s.Transaction, change("transaction", func(s *script.Script, mode string) { s.Transaction = mode })),
		choice(labels.MassData, s.MassData, change("mass data", func(s *script.Script, mode string) { s.MassData = mode })),
		in.memoryBudget(s.MemoryMB), in.retries(s.Retries),
		labelled(labels.TimeZone, form.DocumentEntry(s.TimeZone, "UTC", setTimeZone)),
		kit.Labelled("Comment", form.DocumentEntry(s.Comment, "What this script is for", setComment).Lines(3),
			kit.NewHelp("It has no effect on a run.")))
	in.show("script "+s.Name, heading{"script", s.Name, "Variables and settings", draw.Blue}, variables,
		variables.Container, kit.Section("Settings", true, settings))
}

func (in *Inspector) memoryBudget(megabytes int) *fyne.Container {
	text := ""
	help := kit.NewHelp(labels.Memory.Help)
	if megabytes != 0 {
		text = strconv.Itoa(megabytes)
	}

	entry := form.DocumentEntry(text, strconv.Itoa(script.DefaultMemoryMB), func(text string) {
		budget, err := strconv.Atoi(strings.TrimSpace(text))
		if text != "" && (err != nil || budget < 1) {
			help.Cover("Type a whole number of megabytes, such as 512.", draw.Caption.In(draw.Red))
			return
		}
		help.Cover("", draw.Caption.In(draw.Red))
		in.OnEdit(edit.ChangeScript("memory budget", func(s *script.Script) { s.MemoryMB = budget }))
	})
	return kit.Labelled(labels.Memory.Label, entry, help)
}

func (in *Inspector) retries(times *int) *fyne.Container {
	text := ""
	help := kit.NewHelp(labels.Retries.Help)
	if times != nil {
		text = strconv.Itoa(*times)
	}

	entry := form.DocumentEntry(text, "The usual number", func(text string) {
		var retries *int
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
			retries = &n
		} else if text != "" {
			help.Cover("Type a whole number. 0 never tries again.", draw.Caption.In(draw.Red))
			return
		}
		help.Cover("", draw.Caption.In(draw.Red))
		in.OnEdit(edit.ChangeScript("retries", func(s *script.Script) { s.Retries = retries }))
	})
	return kit.Labelled(labels.Retries.Label, entry, help)
}
