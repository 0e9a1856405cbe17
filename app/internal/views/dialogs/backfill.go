package dialogs

import (
	"fmt"

	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

var repeatChoices = []scheduler.Repeat{scheduler.RepeatNone, scheduler.RepeatFailed, scheduler.RepeatAll}

// Backfill asks for a period, and says as it is typed what would run.
func (d Schedules) Backfill(b *schedules.Backfill, queued func(count int)) {
	verdict := kit.NewNote("", draw.Body)
	verdict.KeepsHeight = true
	var dialog *kit.Dialog
	var queue *kit.Button

	show := func(found []projectstore.Occurrence, err error) {
		queue.SetEnabled(err == nil && len(found) > 0)
		if err != nil {
			verdict.SetStyled(kit.Sentence(err.Error()), draw.Small.In(draw.Red))
		} else {
			verdict.SetStyled(describeBackfill(found, b), draw.Body)
		}
		dialog.Refresh()
	}
	field := func(text *string, placeholder string) *kit.Entry {
		return kit.NewEntry(*text, placeholder, func(typed string) {
			*text = typed
			b.Preview(show)
		})
	}
	queue = kit.NewButton("Queue them", "", kit.Primary, func() {
		queue.SetEnabled(false)
		b.Queue(func(found []projectstore.Occurrence, err error) {
			if err != nil {
				show(nil, err)
				return
			}
			dialog.Close()
			queued(len(found))
		})
	})

	repeat := kit.NewSegments([]string{"Those with no run", "Also the failed ones", "All of them"}, 0, func(index int) {
		b.Repeat = repeatChoices[index]
		b.Preview(show)
	})
	from := field(&b.From, "Such as 2026-01-31")
	body := kit.Column(12,
		inColumns(kit.Labelled("From", from), kit.Labelled("Until", field(&b.Until, "Now"))),
		help("Both days are included, in the zone "+b.Schedule.Zone().String()+". Each run gets its own day as ${today}."),
		kit.Labelled("Which to run", repeat),
		verdict)
	dialog = kit.NewDialog(d.Window, "Backfill "+b.Schedule.Name, 540, 0, body).Cancel("Cancel").Add(queue)
	dialog.Open()
	d.Window.Focus(from)
	b.Preview(show)
}

func describeBackfill(found []projectstore.Occurrence, b *schedules.Backfill) string {
	if len(found) == 0 {
		return "That period has nothing to run."
	}

	zone := b.Schedule.Zone()
	first := scheduler.Subject(found[0], zone)
	if len(found) == 1 {
		return "1 run, for " + first + "."
	}
	last := scheduler.Subject(found[len(found)-1], zone)
	return fmt.Sprintf("%s, one after another, from %s to %s.", kit.Count(len(found), "run"), first, last)
}
