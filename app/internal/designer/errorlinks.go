package designer

import (
	"errors"
	"slices"

	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// errorLinkController points out, as soon as an errors port is linked, that no rejected row is allowed.
// The problem itself stays on the card and in the Problems tab after the notice is closed.
type errorLinkController struct {
	*shared
	answers *answerController
	notice  *frame.Notice

	// links are those from errors ports at the last check, which was of the script named checked.
	links   []script.Link
	checked string
}

func newErrorLinkController(s *shared, answers *answerController) *errorLinkController {
	return &errorLinkController{shared: s, answers: answers, notice: frame.NewNotice("warning", draw.Amber)}
}

// show follows a check.
func (c *errorLinkController) show() {
	s := c.docs.Script()
	if !c.checks.Checked() {
		c.checked = ""
		c.notice.Clear()
		return
	}

	links := slices.DeleteFunc(slices.Clone(s.Links), func(link script.Link) bool { return link.Source().Port != script.Errors })
	hasNewLink := c.checked == s.Name && slices.ContainsFunc(links, func(link script.Link) bool { return !slices.Contains(c.links, link) })
	c.links = links
	c.checked = s.Name

	problems := c.checks.Design.Problems
	i := slices.IndexFunc(problems, func(p runreport.Problem) bool { return errors.Is(p.Err, engine.ErrNoRejectAllowed) })
	switch {
	case i < 0:
		c.notice.Clear()
	case hasNewLink || c.notice.Visible():
		c.notice.Show(c.title(problems[i].Node)+": "+kit.Sentence(problems[i].Message), c.answers.fixesFor(problems[i])...)
	}
}

// fixesFor are the answers that come with a problem.
func (c *answerController) fixesFor(problem runreport.Problem) []kit.Reply {
	return answerButtons(errcode.AnswersOf(problem.Err), func(answer errcode.Answer) {
		if answer.Source != "" {
			c.applyToSource(answer, func() {})
			return
		}
		c.applyToNode(problem.Node, answer)
	})
}
