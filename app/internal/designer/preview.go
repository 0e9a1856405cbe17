package designer

import (
	"errors"
	"slices"

	"stevedore/app/internal/session/checks"
	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// profiledRows is how much of a file is profiled, until the user asks for all of it.
const profiledRows = 20_000

// previewController fills the Preview panel with the selected node's first rows and, for a file, its raw text or its profile.
type previewController struct {
	*shared
	canvas  *canvasController
	answers *answerController
	model   *checks.Preview
	view    *panels.Preview

	// readsFile says that the previewed node is a reader of files.
	readsFile bool
	// linesOf is the node whose raw text is shown.
	linesOf string
	// requestedFor is the node whose rows the user has asked for, until they have come.
	requestedFor string
}

func newPreviewController(s *shared, canvas *canvasController, code *codeController, answers *answerController) *previewController {
	c := &previewController{shared: s, canvas: canvas, answers: answers, model: checks.NewPreview(s.docs), view: s.panels.Preview}
	c.model.OnChange = c.show
	c.view.OnRefresh = func() { c.refresh(true) }
	c.view.Profile.OnProfileAll = func() { c.readProfile(canvas.selectedNode().ID, 0, true) }
	c.view.Profile.OnApplyFix = func(column string, fix profile.Fix) { code.onCanvas(func() { c.applyFix(column, fix) }) }
	return c
}

// refresh reads the preview again, if its panel is open. It may ask for a password only if the user requested it.
func (c *previewController) refresh(requested bool) {
	c.model.Cancel(checks.Rows)
	if c.panels.Current() != &c.view.Tab {
		c.requestedFor = ""
		return
	}

	node := c.canvas.selectedNode()
	c.readsFile = node != nil && node.Type == fileReader && !c.runs.Active()
	c.view.Question.Clear()
	c.view.SetFile(c.readsFile)
	c.model.Cancel(checks.Lines, checks.Profile)
	if c.view.Profiling() {
		c.readProfile(node.ID, profiledRows, requested)
	} else if c.readsFile {
		c.readLines(node.ID, requested)
	}

	switch {
	case node == nil:
		c.view.ShowEmpty("Select a component to see its first rows. A preview writes nothing.")
	case c.runs.Active():
		c.view.ShowEmpty("The preview returns when the run has ended.")
	default:
		c.view.ShowEmpty("Reading the first rows…")
		c.readRows(node.ID, requested)
	}
}

// readRows keeps up a request that is still open, since a check that ends meanwhile starts the read again.
func (c *previewController) readRows(id string, requested bool) {
	requested = requested || id == c.requestedFor
	c.requestedFor = ""
	if requested {
		c.requestedFor = id
	}
	c.model.ReadRows(id, requested)
}

func (c *previewController) readLines(id string, requested bool) {
	if id != c.linesOf { // otherwise the text stays, so that it does not blink as options are typed
		c.view.ShowLines(nil, "")
	}
	c.linesOf = id
	c.model.ReadLines(id, requested)
}

func (c *previewController) readProfile(id string, limit int, requested bool) {
	c.view.Profile.ShowEmpty("Reading the values…")
	c.model.ReadProfile(id, limit, requested)
}

func (c *previewController) show(part checks.Part) {
	switch part {
	case checks.Rows:
		c.showRows(c.model.Rows)
	case checks.Lines:
		c.showLines(c.model.Lines)
	case checks.Profile:
		c.showProfile(c.model.Profile)
	}
}

func (c *previewController) showRows(rows checks.Result[engine.Preview]) {
	if c.requestedFor != "" && slices.ContainsFunc(c.docs.Script().Nodes, c.readsAPI) {
		c.checks.Schedule() // the replies have shown the columns
	}
	c.requestedFor = ""

	answers := errcode.AnswersOf(rows.Err)
	switch {
	case errcode.PasswordNeeded.Is(rows.Err):
		c.view.ShowEmpty("A connection needs its password. Press Refresh to type it.")
	case errors.Is(rows.Err, engine.ErrNotCalled):
		c.view.ShowEmpty("Press Refresh to call the API. It is not called while you edit.")
	case len(answers) > 0 && (c.readsFile || c.isOwnError(rows)):
		c.view.ShowEmpty(kit.AwaitingAnswer)
		apply := func(answer errcode.Answer) { c.answers.applyToNode(rows.Node, answer) }
		c.view.Question.Ask(c.sentence(rows.Err), answerButtons(answers, apply))
	case rows.Err != nil:
		c.view.ShowEmpty("No preview. " + c.sentence(rows.Err))
	default:
		c.view.Show(c.title(rows.Node), rows.Value, func(text string) string { return c.names().Reword(rows.Node, text) })
	}
}

func (c *previewController) readsAPI(node script.Node) bool {
	spec := c.specOf(&node)
	needsHTTP := func(p components.Property) bool { return p.Needs == connectors.HTTPRequests }
	return spec != nil && slices.ContainsFunc(spec.Properties, needsHTTP)
}

// isOwnError tells whether the previewed node is the one that failed, so that an answer may be given to it.
func (c *previewController) isOwnError(rows checks.Result[engine.Preview]) bool {
	failure, isOfNode := errors.AsType[*runreport.NodeError](rows.Err)
	if isOfNode {
		return failure.Node.ID == rows.Node
	}
	hasLinkIn := slices.ContainsFunc(c.docs.Script().Links, func(link script.Link) bool { return link.Target().Node == rows.Node })
	return !hasLinkIn
}

func (c *previewController) showLines(lines checks.Result[[]string]) {
	if lines.Err != nil {
		c.view.ShowLines(nil, "No raw text. "+c.sentence(lines.Err))
		return
	}
	c.view.ShowLines(lines.Value, "The file is empty.")
}

func (c *previewController) showProfile(found checks.Result[profile.Profile]) {
	if found.Err != nil {
		c.view.Profile.ShowEmpty("No profile. " + c.sentence(found.Err))
		return
	}
	c.view.Profile.Show(found.Value)
}

// applyFix changes the selected reader as its profile suggests, in one edit.
func (c *previewController) applyFix(column string, fix profile.Fix) {
	node := c.canvas.selectedNode()
	if node == nil { // the code that was just applied has removed it
		return
	}

	fields := c.specOf(node).Property("columns").Fields
	items, index := c.columnItems(node, column)
	for name, text := range fix.Column {
		items[index][name] = starters.Literal(fields, name, text)
	}

	c.docs.Do(edit.ChangeNode(node.ID, "reading of "+column, func(n *script.Node) {
		if len(fix.Column) > 0 {
			n.Set("columns", form.FromItems(fields, items))
		}
		n.Properties = withSettings(c.toolbox.Components.Spec(fileReader).Properties, n.Properties, fix.Properties)
	}))
	c.canvas.showSelection()
}

// columnItems returns a reader's list of columns, with an item for this one added if it had none, and that item's index.
func (c *previewController) columnItems(node *script.Node, column string) ([]form.Values, int) {
	items := form.Items(node.Properties["columns"])
	find := func() int {
		return slices.IndexFunc(items, func(item form.Values) bool { return form.Text(item["name"]) == column })
	}

	// Without a header, the list names the columns by their places, so it must have them all.
	if find() < 0 && form.Text(node.Properties["header"]) == "false" {
		names := c.checks.Design.Nodes[node.ID].Output.Names()
		for _, name := range names[min(len(items), len(names)):] {
			items = append(items, form.Values{"name": script.Text(name)})
		}
	}

	if find() < 0 {
		items = append(items, form.Values{"name": script.Text(column)})
	}

	return items, find()
}
