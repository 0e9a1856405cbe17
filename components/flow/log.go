package flow

import (
	"context"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors/errcode"
)

var logSpec = components.Spec{
	Type: "log", Title: "Log", Summary: "Write a line to the log", Icon: "log", Category: components.Flow, Role: components.Action,
	Help: "Writes a message to the run's log.", Caption: "message",
	Keywords: []string{"print", "echo", "write to log"},
	Properties: []components.Property{
		{Name: "message", Label: "Message", Kind: components.Text, Variables: true, Help: "Such as: loaded ${load.insert_count} rows"},
		{
			Name: "level", Label: "Level", Kind: components.Choice, Variables: true, Choices: []string{"info", "warn", "error"},
			Default:      "info",
			ChoiceLabels: map[string]string{"info": "Information", "warn": "Warning", "error": "Error"},
			Help:         "No level stops the run. To do that, use Fail.",
		},
	},
	New: func() components.Step { return &logger{} },
}

type logger struct {
	noRows
	Message string     `json:"message"`
	Level   slog.Level `json:"level"`
}

// StaysInRun implements builtinapi.SelfContained.
func (*logger) StaysInRun() {}

func (l *logger) Run(_ context.Context, node components.Node) error {
	node.Log(l.Level, l.Message)
	return nil
}

var failSpec = components.Spec{
	Type: "fail", Title: "Fail", Summary: "End the run as failed", Icon: "fail", Category: components.Flow, Role: components.Action,
	Help: "Fails its stage with a message. Under a script-wide transaction, that rolls everything back.", Caption: "message",
	Keywords: []string{"abort", "raise", "throw", "stop"},
	Properties: []components.Property{
		{
			Name: "message", Label: "Message", Kind: components.Text, Variables: true, Default: "the script reached a Fail node",
			Help: "It becomes the run's error.",
		},
	},
	New: func() components.Step { return &failure{} },
}

type failure struct {
	noRows
	Message string `json:"message"`
}

// StaysInRun implements builtinapi.SelfContained.
func (*failure) StaysInRun() {}

func (f *failure) Run(context.Context, components.Node) error {
	return errcode.FailReached.Errorf("%s", f.Message)
}
