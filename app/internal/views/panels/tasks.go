package panels

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/history"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// Tasks is the inbox: every run of the project that waits for a decision, with the records that it dropped.
type Tasks struct {
	kit.Tab
	OnAnswer func(task jobs.Task, answer string)

	store  *projectstore.Store
	tasks  []jobs.Task
	picked int64 // a task's id

	inbox         *pickList
	dropped       *rejectGrid
	empty         *kit.Grid
	body, buttons *fyne.Container
	reason, help  *kit.Text
}

var answerButtons = map[string]struct {
	label, help string
	look        kit.ButtonStyle
}{
	history.Abort:   {"Abort", "Abort fails the run.", kit.Secondary},
	history.Retry:   {"Retry", "Retry reads the input again, so correct it first.", kit.Primary},
	history.Proceed: {"Ignore and Proceed", "Ignore and Proceed loads all but these records.", kit.Secondary},
}

func newTasks() *Tasks {
	t := &Tasks{
		dropped: newRejectGrid(&rejects.List{}, "The dropped records were only counted."), empty: kit.NewGrid(), buttons: kit.Row(6),
		reason: kit.NewNote("", draw.Label.In(draw.Ink)), help: kit.NewNote("", draw.Caption),
	}
	t.inbox = newPickList(t.pick)
	t.empty.ShowEmpty("No run waits for a decision. One does when it drops more records than its limit allows, and is set to ask.")
	t.body = kit.Split(kit.Left, new(float32(pickListWidth)), t.inbox.box,
		kit.Column(0, kit.Pad(14, 8, kit.Column(6, t.reason, t.help, t.buttons)), kit.Rule(), kit.Grow(t.dropped.Box)))
	t.body.Hidden = true
	t.Tab = kit.Tab{Title: "Tasks", Content: container.NewStack(t.empty, t.body)}
	return t
}

// ShowTasks lists a project's open tasks, and counts them on the tab. namesIn gives the names in one of its scripts.
func (p *Panels) ShowTasks(store *projectstore.Store, tasks []jobs.Task, namesIn func(script string) labels.Names) {
	t := p.Tasks
	if store == t.store && slices.EqualFunc(tasks, t.tasks, func(a, b jobs.Task) bool { return a.ID == b.ID }) {
		return
	}

	t.store = store
	t.tasks = tasks
	names := func() labels.Names { return namesIn(t.tasks[t.inbox.picked].Script) }
	t.dropped.title = func(node string) string { return names().Title(node) }
	t.dropped.reword = func(text string) string { return names().Reword(t.tasks[t.inbox.picked].Node, text) }
	p.count(&t.Tab, int64(len(tasks)), draw.Amber)
	kit.SetVisible(t.empty, len(tasks) == 0)
	kit.SetVisible(t.body, len(tasks) > 0)
	t.dropped.list.Clear()
	if len(tasks) > 0 {
		t.pick(max(slices.IndexFunc(tasks, func(task jobs.Task) bool { return task.ID == t.picked }), 0))
	}
}

// Pick selects a run's task, if it has one.
func (t *Tasks) Pick(run int64) {
	index := slices.IndexFunc(t.tasks, func(task jobs.Task) bool { return task.Run == run })
	if index >= 0 {
		t.pick(index)
	}
}

func (t *Tasks) pick(index int) {
	items := make([]pickItem, len(t.tasks))
	for i, task := range t.tasks {
		note := fmt.Sprintf("Run %d · %s", task.Run, kit.Timestamp(task.Created))
		items[i] = pickItem{task.Script, note, humanize.Comma(task.Rejected), draw.Amber}
	}

	task := t.tasks[index]
	help := "What this stage wrote has been rolled back."
	t.inbox.set(items, index)
	t.picked = task.ID
	t.buttons.Objects = nil
	for _, answer := range task.Answers {
		button := answerButtons[answer]
		help += " " + button.help
		t.buttons.Add(kit.NewButton(button.label, "", button.look, func() { t.OnAnswer(task, answer) }))
	}

	t.reason.Set(t.dropped.title(task.Node) + ": " + t.dropped.reword(task.Reason) + ".")
	t.help.Set(help)
	t.dropped.list.Load(t.store, projectstore.RejectQuery{Run: task.Run})
	t.body.Refresh()
}
