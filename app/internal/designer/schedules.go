package designer

import (
	"fmt"

	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/views/operationsview"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors/errcode"
	"stevedore/internal/workspace/schedule"
)

// scheduleController fills the parts of the Operations view that show schedules, changes them, and has the window run them.
type scheduleController struct {
	*shared
	page  *operationsController
	view  *operationsview.View
	model *schedules.Model
}

func newScheduleController(s *shared, page *operationsController) *scheduleController {
	c := &scheduleController{shared: s, page: page, view: page.view, model: schedules.New(s.docs)}
	c.model.OnChange = c.show
	page.onPart = func() {
		c.model.SetInView(c.view.ShowsSchedules())
		c.show()
	}
	c.view.Upcoming.OnOpen = c.open

	list := c.view.Schedules
	list.OnSelect = c.model.Select
	list.OnServe = c.setServing
	list.Add.OnTap = c.add
	list.Edit.OnTap = func() { c.edit("Edit the schedule", c.model.Selected.Schedule) }
	list.Pause.OnTap = c.flipPause
	list.Backfill.OnTap = c.backfill
	list.Delete.OnTap = c.confirmDelete
	list.SkipQueued.OnTap = c.confirmSkip
	return c
}

func (c *scheduleController) open(name string) {
	if name != "" {
		c.model.Select(name)
	}
	c.view.Tabs.Open(&c.view.SchedulesTab)
	c.page.open()
}

func (c *scheduleController) show() {
	notice := ""
	switch {
	case !c.model.IsRead:
		notice = "Reading the schedules…"
	case c.model.Problem != nil:
		notice = kit.Sentence(c.model.Problem.Error())
	}
	c.view.SetSchedules(c.model.State, c.server.IsOn(), notice)
	c.page.frame.sidebar.Operations.SetServing(c.server.IsOn())
}

// followServer shows that the window has started or stopped serving, or that one of its scheduled runs has.
func (c *scheduleController) followServer() {
	c.show()
	c.model.Refresh()
	c.operations.Refresh()
}

func (c *scheduleController) showServerError(err error) {
	c.page.toastInView().Warn("This window could not run the schedules. " + kit.Sentence(err.Error()))
}

func (c *scheduleController) setServing(isOn bool) {
	c.show() // the switch moves only once any question has been answered
	if !isOn {
		c.confirmEndOfScheduledRuns("Stop running schedules", func() { c.server.Stop(func() {}) })
		return
	}

	c.server.TurnOn(func(err error) {
		if !errcode.Cancelled.Is(err) {
			c.failed("This window cannot run the schedules", err)
		}
	})
}

// add starts from the script that is open.
func (c *scheduleController) add() {
	c.open("")
	c.edit("Add a schedule", schedule.Schedule{Script: c.docs.Current.Name()})
}

func (c *scheduleController) edit(title string, original schedule.Schedule) {
	c.dialogs().Schedules().Edit(title, original, func(s schedule.Schedule, done func(error)) {
		document := c.docs.Project.Document(s.Script)
		isUnsaved := document != nil && document.Dirty()
		c.model.Save(original.Name, s, func(err error) {
			switch {
			case isUnsaved && err != nil:
				err = fmt.Errorf("%w. A schedule runs its script as it is saved, and %s has unsaved changes", err, s.Script)
			case isUnsaved:
				c.view.Toast.Warn("The schedule runs " + s.Script + " as it is saved, without its unsaved changes.")
			}
			done(err)
		})
	})
}

func (c *scheduleController) flipPause() {
	selected := c.model.Selected
	c.model.SetPaused(selected.Name, !selected.Paused, func(err error) { c.failed("The schedule was not changed", err) })
}

func (c *scheduleController) backfill() {
	c.dialogs().Schedules().Backfill(c.model.NewBackfill(c.model.Selected.Schedule), func(count int) {
		if len(c.model.Servers) == 0 {
			c.view.Toast.Warn("Queued " + kit.Count(count, "run") + ". Nothing starts until something runs the schedules.")
			return
		}
		c.view.Toast.Info("Queued " + kit.Count(count, "run") + ".")
	})
}

func (c *scheduleController) confirmDelete() {
	name := c.model.Selected.Name
	kit.NewMessage(c.window.Canvas(), "Delete the schedule?", name+" starts no more runs. Its script and its past runs stay.").
		Cancel("Cancel").
		Answer("Delete", kit.Danger, func() { c.model.Delete(name, func(err error) { c.failed("The schedule was not deleted", err) }) }).
		Open()
}

func (c *scheduleController) confirmSkip() {
	selected := c.model.Selected
	text := fmt.Sprintf("%s has %s queued. A backfill can still run whatever is skipped.", selected.Name, kit.Count(selected.Queued, "run"))
	kit.NewMessage(c.window.Canvas(), "Skip what is queued?", text).
		Cancel("Cancel").
		Answer("Skip them", kit.Danger, func() {
			c.model.SkipQueued(selected.Name, func(err error) { c.failed("Nothing was skipped", err) })
		}).
		Open()
}
