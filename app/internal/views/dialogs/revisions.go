package dialogs

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/changeview"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/internal/base/linediff"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

const maxRevisionsListed = 500

// revisionsDialog is the dialog that compares a script's saved versions.
type revisionsDialog struct {
	current    *script.Script
	revisions  []projectstore.Revision
	withBefore bool
	list       *kit.Grid
	changes    *textedit.Editor
	pane       *changeview.Pane
	asText     bool
	summary    *kit.Text
	job        background.Job
}

// Revisions lists a script's saved versions, and lets the user compare them and bring one back.
func (d Dialogs) Revisions(current *script.Script, restore func(number int, version *script.Script)) {
	h := &revisionsDialog{
		current: current, list: kit.NewGrid(), changes: textedit.New("", textedit.JSON), summary: kit.NewLabel("", draw.Small),
	}
	h.changes.ReadOnly = true
	h.pane = changeview.NewPane(d.Project.Components)
	h.list.OnSelect = func(int) { h.compare() }
	comparisons := []kit.Option{{Label: "Changes since this revision"}, {Value: "before", Label: "Changes in this revision"}}
	against := kit.NewSelect(comparisons, "", func(value string) {
		h.withBefore = value != ""
		h.compare()
	})
	left := kit.Sized(290, 1, kit.Framed(h.list))
	text := kit.Framed(h.changes)
	text.Hide()
	views := kit.NewSegments([]string{"Canvas", "Text"}, 0, func(index int) {
		h.asText = index == 1
		kit.SetVisible(text, h.asText)
		kit.SetVisible(h.pane.Container, !h.asText)
		h.compare()
	})
	right := kit.Column(10,
		kit.Row(12, kit.Sized(240, 0, against), kit.Grow(h.summary), kit.Sized(160, 0, views)),
		kit.Grow(container.NewStack(h.pane.Container, text)))
	dialog := kit.NewDialog(d.Window, "Revisions of "+current.Name, 1080, 660, kit.SideBySide(16, left, right))
	dialog.OnDismiss = h.job.Cancel
	button := kit.NewButton("Restore", "undo", kit.Primary, func() {
		revision := h.revisions[h.list.Selected()]
		version, err := script.Parse(revision.Document)
		if err != nil {
			showFailure(h.summary, err)
			return
		}
		dialog.Dismiss()
		restore(revision.Number, version)
	})
	button.SetEnabled(false)
	hint := kit.NewLabel("Restoring is an edit like any other: Undo takes it back, and no revision is lost.", draw.Small)
	dialog.AddLeft(hint).Cancel("Close").Add(button).Open()
	d.Window.Focus(h.list)
	h.list.ShowEmpty("Reading the revisions…")
	store := d.Project.Project
	background.Run(&h.job, func(context.Context) ([]projectstore.Revision, error) {
		return store.Scripts.Revisions(current.Name, maxRevisionsListed)
	}, func(revisions []projectstore.Revision, err error) {
		h.show(revisions, err)
		button.SetEnabled(len(h.revisions) > 0)
	})
}

func (h *revisionsDialog) show(revisions []projectstore.Revision, err error) {
	if err != nil {
		h.list.ShowEmpty(kit.Sentence(err.Error()))
		return
	}

	h.revisions = revisions
	rows := make([][]kit.Cell, len(revisions))
	for i, r := range revisions {
		rows[i] = []kit.Cell{{Text: "Revision " + strconv.Itoa(r.Number)}, {Text: kit.Timestamp(r.Saved), Style: kit.Dim}}
	}

	h.list.SetRows(kit.Headings("Version", "Saved"), rows, "Each time you save this script, a revision is kept here.")
	if len(rows) > 0 {
		h.list.Select(0)
		h.compare()
	}
}

func (h *revisionsDialog) compare() {
	i := h.list.Selected()
	if i < 0 {
		return
	}

	before, after, err := h.versions(i)
	if err != nil {
		showFailure(h.summary, err)
		return
	}
	if !h.asText {
		h.summarize(h.pane.ShowScripts(before, after), "")
		return
	}

	background.Run(&h.job, func(context.Context) ([]linediff.Change, error) {
		return linediff.Compare(string(before.Readable()), string(after.Readable())), nil
	}, func(changes []linediff.Change, _ error) { h.showChanges(changes) })
}

// versions returns the two that are compared for a revision. The first revision is compared with an empty script.
func (h *revisionsDialog) versions(i int) (before, after *script.Script, err error) {
	revision, err := script.Parse(h.revisions[i].Document)
	switch {
	case err != nil, !h.withBefore:
		return revision, h.current, err
	case i+1 == len(h.revisions):
		return script.New(revision.Name), revision, nil
	}
	before, err = script.Parse(h.revisions[i+1].Document)
	return before, revision, err
}

// summarize takes the number of changes, and other words for them, if any.
func (h *revisionsDialog) summarize(changes int, text string) {
	if changes == 0 {
		text = "No changes. Choose an earlier revision."
	}
	h.summary.SetStyled(cmp.Or(text, kit.Count(changes, "change")), draw.Small)
}

func (h *revisionsDialog) showChanges(changes []linediff.Change) {
	lines := make([]string, len(changes))
	marks := map[int]draw.Color{}
	counts := map[byte]int{}
	h.changes.Numbers = make([]int, len(changes)+1)
	for i, change := range changes {
		lines[i] = string(change.Sign) + " " + change.Text
		h.changes.Numbers[i] = change.Line
		counts[change.Sign]++
		switch change.Sign {
		case '+':
			marks[i+1] = draw.Green
		case '-':
			marks[i+1] = draw.Red
		case 0:
			lines[i] = "  ..."
		}
	}

	h.changes.Set(strings.Join(lines, "\n"))
	h.changes.Mark(marks)
	h.summarize(len(changes), kit.Count(counts['+'], "line")+" added, "+strconv.Itoa(counts['-'])+" removed")
}
