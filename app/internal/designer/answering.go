package designer

import (
	"encoding/json"
	"maps"
	"slices"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
)

// This file offers the answers to a doubt as buttons, and applies the one that is chosen.

func repliesTo(answers []errcode.Answer, apply func(errcode.Answer)) (replies []kit.Reply) {
	for _, answer := range answers {
		replies = append(replies, kit.Reply{Label: answer.Label, Choose: func() { apply(answer) }})
	}
	return replies
}

// withSettings returns a copy of some properties with more, which are given as a user would type them.
func withSettings(declared []components.Property, properties map[string]json.RawMessage, settings map[string]string) map[string]json.RawMessage {
	changed := script.Node{Properties: maps.Clone(properties)}
	for name, text := range settings {
		changed.Set(name, valueOf(declared, name, text))
	}
	return changed.Properties
}

func applyAnswer(n *script.Node, spec *components.Spec, answer errcode.Answer) {
	if answer.Item == 0 {
		n.Properties = withSettings(spec.Properties, n.Properties, answer.Properties)
		return
	}
	fields := spec.Property(answer.List).Fields
	items := form.Items(n.Properties[answer.List])
	items[answer.Item-1] = withSettings(fields, items[answer.Item-1], answer.Properties)
	n.Set(answer.List, form.FromItems(fields, items))
}

func (d *designer) answerNode(id string, answer errcode.Answer) {
	d.onCanvas(func() {
		d.do(edit.ChangeNode(id, "answer", func(n *script.Node) { applyAnswer(n, d.toolbox.Components.Spec(n.Type), answer) }))
		d.showSelection()
	})
}

// answerSource changes the data source where it is defined: in the script, or else in the project.
func (d *designer) answerSource(answer errcode.Answer, done func()) {
	answered := func(source script.Source) script.Source {
		source.Schemas = slices.Clone(source.Schemas)
		for i, schema := range source.Schemas {
			if source.Name == answer.Source && schema.Name == answer.Schema {
				reader := readerType
				if schema.Table != "" {
					reader = "table.read"
				}
				source.Schemas[i].Options = withSettings(d.toolbox.Components.Spec(reader).Properties, schema.Options, answer.Properties)
			}
		}
		return source
	}
	if hasSource(d.document.Script().Sources, answer.Source) {
		d.onCanvas(func() {
			d.do(edit.ChangeScript("reading of "+answer.Schema, func(s *script.Script) {
				for i := range s.Sources {
					s.Sources[i] = answered(s.Sources[i])
				}
			}))
			done()
		})
		return
	}
	d.project.ChangeSettings(func(w *workspace.Workspace) error {
		source, err := w.Source(answer.Source)
		if err != nil {
			return err
		}
		return w.SaveSource(answered(source))
	}, func(err error) {
		if !d.failed("The data source was not changed", err) {
			done()
		}
	})
}

// askAboutRun offers the answers to what stopped the shown run, while the script is still as it ran.
func (d *designer) askAboutRun() {
	question, run := d.panels.Log.Question, d.shown
	if run == nil || run.Error == nil || len(run.Error.Answers) == 0 || d.hasChangedSince(run) {
		question.Clear()
		return
	}
	tell := func() { d.toast.Tell("That is set. Run the script again.") }
	question.Ask(run.Error.Message, repliesTo(run.Error.Answers, func(answer errcode.Answer) {
		if answer.Source != "" {
			d.answerSource(answer, tell)
			return
		}
		d.answerNode(run.Error.Node, answer)
		tell()
	}))
}
