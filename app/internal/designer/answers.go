package designer

import (
	"maps"
	"slices"

	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
)

// The components that the window itself puts into scripts.
const (
	fileReader  = "file.read"
	tableReader = "table.read"
)

// answerController applies the answers that an error offers, such as "The first line is a header", to the script.
type answerController struct {
	*shared
	canvas *canvasController
	code   *codeController
}

// answerButtons makes a button of each answer.
func answerButtons(answers []errcode.Answer, apply func(errcode.Answer)) (replies []kit.Reply) {
	for _, answer := range answers {
		replies = append(replies, kit.Reply{Label: answer.Label, Choose: func() { apply(answer) }})
	}
	return replies
}

// applyToNode sets the properties that an answer names.
func (c *answerController) applyToNode(id string, answer errcode.Answer) {
	c.code.onCanvas(func() {
		c.docs.Do(edit.ChangeNode(id, "answer", func(n *script.Node) { setAnswer(n, c.toolbox.Components.Spec(n.Type), answer) }))
		c.canvas.showSelection()
	})
}

func setAnswer(n *script.Node, spec *components.Spec, answer errcode.Answer) {
	if answer.Item == 0 {
		n.Properties = withSettings(spec.Properties, n.Properties, answer.Properties)
		return
	}
	fields := spec.Property(answer.List).Fields
	items := form.Items(n.Properties[answer.List])
	items[answer.Item-1] = withSettings(fields, items[answer.Item-1], answer.Properties)
	n.Set(answer.List, form.FromItems(fields, items))
}

// applyToSource changes a data source where it is defined: in the script, or else in the project.
func (c *answerController) applyToSource(answer errcode.Answer, done func()) {
	registry := c.toolbox.Components
	if hasSource(c.docs.Script().Sources, answer.Source) {
		c.code.onCanvas(func() {
			c.docs.Do(edit.ChangeScript("reading of "+answer.Schema, func(s *script.Script) {
				for i := range s.Sources {
					s.Sources[i] = answeredSource(registry, s.Sources[i], answer)
				}
			}))
			done()
		})
		return
	}

	c.docs.Project.ChangeSettings(func(w *workspace.Workspace) error {
		source, err := w.DataSources().Get(answer.Source)
		if err != nil {
			return err
		}
		return w.DataSources().Save(answeredSource(registry, source, answer))
	}, func(err error) {
		if !c.failed("The data source was not changed", err) {
			done()
		}
	})
}

func hasSource(sources []script.Source, name string) bool {
	return slices.ContainsFunc(sources, func(s script.Source) bool { return s.Name == name })
}

// answeredSource returns a copy of a source, with the answer applied if it is about one of its schemas.
func answeredSource(registry *components.Registry, source script.Source, answer errcode.Answer) script.Source {
	source.Schemas = slices.Clone(source.Schemas)
	for i, schema := range source.Schemas {
		if source.Name != answer.Source || schema.Name != answer.Schema {
			continue
		}
		reader := fileReader
		if schema.Table != "" {
			reader = tableReader
		}
		source.Schemas[i].Options = withSettings(registry.Spec(reader).Properties, schema.Options, answer.Properties)
	}
	return source
}

// withSettings returns a copy of some properties with more, which are given as a user would type them.
func withSettings(declared []components.Property, properties form.Values, settings map[string]string) form.Values {
	changed := script.Node{Properties: maps.Clone(properties)}
	for name, text := range settings {
		changed.Set(name, starters.Literal(declared, name, text))
	}
	return changed.Properties
}
