package designer

import (
	"context"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

const (
	// typingRest is how long after an edit the script is checked.
	typingRest     = 250 * time.Millisecond
	serverPatience = 5 * time.Second
	previewRows    = 200
)

type mayAskKey struct{}

// mayAsk marks work that the user asked for, and that may therefore stop to ask for a password.
func mayAsk(ctx context.Context, allowed bool) context.Context {
	return context.WithValue(ctx, mayAskKey{}, allowed)
}

func (d *designer) passwordAsker() func(context.Context, string) (string, bool) {
	dialogs := d.dialogs()
	return func(ctx context.Context, connection string) (string, bool) {
		if allowed, _ := ctx.Value(mayAskKey{}).(bool); !allowed {
			return "", false
		}
		return dialogs.AskPassword(ctx, connection)
	}
}

// withEngine does work off the UI thread, with an engine that sees the project as it is now.
func withEngine[T any](d *designer, job *background.Job, work func(context.Context, *engine.Engine) (T, error), done func(T, error)) {
	withSetup(d, d.project.Setup(), job, work, done)
}

func withSetup[T any](d *designer, setup workspace.Setup, job *background.Job, work func(context.Context, *engine.Engine) (T, error), done func(T, error)) {
	w := d.project.Workspace
	background.Run(job, func(ctx context.Context) (result T, err error) {
		e, err := w.Engine(setup)
		if err != nil {
			return result, err
		}
		return work(ctx, e)
	}, done)
}

func (d *designer) checkSoon() {
	d.checking.After(typingRest, func() { d.check(false, func() {}) })
}

// check flows the schemas through the script, and finds its problems.
func (d *designer) check(asked bool, done func()) {
	// A run holds locks that a check would only wait for.
	s, online := d.document.Script(), d.online && d.active == nil
	withEngine(d, &d.checking, func(ctx context.Context, e *engine.Engine) (engine.Design, error) {
		if asked || !online {
			return e.Describe(mayAsk(ctx, asked), s, online), nil
		}
		return describePromptly(ctx, e, s), nil
	}, func(design engine.Design, err error) {
		if err != nil {
			design.Problems = []engine.Problem{{Message: err.Error()}}
		}
		for i, problem := range design.Problems {
			if errcode.PasswordNeeded.Is(problem.Err) {
				design.Problems[i].Message = "the table was not looked at, because its connection needs a password; Validate (F6) asks for it"
			}
		}
		d.design = design
		d.showDesign()
		d.preview(false)
		done()
	})
}

// describePromptly goes without the tables if a server is slow to answer, so that editing never waits on it for long.
func describePromptly(ctx context.Context, e *engine.Engine, s *script.Script) engine.Design {
	limited, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	if design := e.Describe(limited, s, true); limited.Err() == nil {
		return design
	}
	design := e.Describe(ctx, s, false)
	design.Problems = append(design.Problems, engine.Problem{
		Warning: true, Message: "the tables were not looked at, because a server is slow to answer; Validate (F6) waits for it",
	})
	return design
}

func (d *designer) showDesign() {
	d.showGraph()
	d.showStatus()
	d.showSelectedDesign()
	d.showVariables()
	d.showRemarks()
	d.panels.ShowProblems(d.design.Problems, d.title)
	if d.onDesign != nil {
		d.onDesign()
	}
}

// goOnline lets checks look at tables from now on, and makes one.
func (d *designer) goOnline(done func()) {
	d.online = true
	d.check(true, done)
}

func (d *designer) validate() { d.settle(func() { d.goOnline(d.tellValidity) }) }

func (d *designer) tellValidity() {
	if problems := d.design.Problems; len(problems) == 0 {
		d.toast.Tell("The script is valid, and fits its files and tables.")
	} else if d.panels.Current() != &d.panels.Schema.Tab || countFaults(problems) > 0 {
		d.panels.Open(&d.panels.Problems.Tab)
	}
}

// preview fills the Preview tab, if it is open.
func (d *designer) preview(asked bool) {
	d.previewing.Cancel()
	tab := d.panels.Preview
	node := d.selectedNode()
	s := d.document.Script()
	if d.panels.Current() != &tab.Tab {
		return
	}
	tab.Question.Clear()
	d.examine(node, asked)
	switch {
	case node == nil:
		tab.Advise("Select a component to see its first rows. A preview writes nothing.")
		return
	case d.active != nil:
		tab.Advise("The preview returns when the run has ended.")
		return
	}
	tab.Advise("Reading the first rows…")
	withEngine(d, &d.previewing, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		return e.Preview(mayAsk(ctx, asked), s, node.ID, engine.PreviewOptions{Limit: previewRows})
	}, func(preview engine.Preview, err error) {
		switch {
		case errcode.PasswordNeeded.Is(err):
			tab.Advise("A connection needs its password. Press Refresh to type it.")
		case node.Type == readerType && len(errcode.AnswersOf(err)) > 0:
			tab.Advise(kit.AwaitingAnswer)
			tab.Question.Ask(err.Error(), repliesTo(errcode.AnswersOf(err), func(answer errcode.Answer) { d.answerNode(node.ID, answer) }))
		case err != nil:
			tab.Advise("No preview. " + kit.Sentence(err.Error()))
		default:
			tab.Show(d.title(node.ID), preview)
		}
	})
}
