package operationsview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

// Upcoming shows what runs next, one line for each schedule, and whether anything is running the schedules.
type Upcoming struct {
	// OnOpen reports a click on a schedule, or with no name, on the way to them all.
	OnOpen func(name string)

	card     *fyne.Container
	list     *kit.List
	server   *serverLine
	statuses []scheduler.Status
}

func newUpcoming() *Upcoming {
	const rowHeight = 28
	u := &Upcoming{server: newServerLine()}
	u.list = kit.NewList(rowHeight, u.paintRow)
	all := kit.NewButton("All schedules", "", kit.Link, func() { u.OnOpen("") })
	body := kit.Column(0, kit.Grow(u.list.Container), kit.Rule(), kit.Inset(15, 4, 12, 0, u.server.Picture))
	u.card = newCard(kit.NewLabel("Runs next", draw.Strong), all, body)
	return u
}

func (u *Upcoming) set(statuses []scheduler.Status, emptyText string) {
	u.statuses = slices.Clone(statuses)
	slices.SortStableFunc(u.statuses, func(a, b scheduler.Status) int {
		return cmp.Or(cmp.Compare(rankOf(a), rankOf(b)), nextOf(a).Compare(nextOf(b)))
	})
	u.list.EmptyText = emptyText
	u.list.SetCount(len(statuses))
}

// rankOf puts a schedule with a problem first, and then the others by how soon they are likely to run.
func rankOf(status scheduler.Status) int {
	switch {
	case status.Problem != "":
		return 0
	case status.Paused:
		return 4
	case status.Queued > 0:
		return 1
	case status.Next != nil:
		return 2
	}
	return 3
}

func nextOf(status scheduler.Status) time.Time {
	if status.Next == nil {
		return time.Time{}
	}
	return *status.Next
}

// standingOf says in a few words when a schedule will run, by the user's clock.
func standingOf(status scheduler.Status) frame.Indicator {
	switch {
	case status.Problem != "":
		return frame.Indicator{Icon: "fail", Color: draw.Red, Text: "Has a problem"}
	case status.Paused:
		return frame.Indicator{Icon: "pause", Color: draw.Muted, Text: "Paused"}
	case status.Queued > 0:
		return frame.Indicator{Icon: "layers", Color: draw.Amber, Text: humanize.Comma(int64(status.Queued)) + " queued"}
	case status.Next != nil:
		return frame.Indicator{Icon: "clock", Color: draw.Blue, Text: nearTime(*status.Next)}
	case status.Files != "":
		return frame.Indicator{Icon: "file-in", Color: draw.Teal, Text: "On a new file"}
	}
	return frame.Indicator{Icon: "script", Color: draw.Violet, Text: "After a script"}
}

func (u *Upcoming) paintRow(f *kit.Frame, row draw.Rect, index int) {
	const nameStart = 150
	status := u.statuses[index]
	tip := strings.TrimSpace(status.Name + "\n" + status.When() + "\n" + kit.Sentence(status.Problem))
	if f.Zone(kit.Zone{Area: row, Cursor: desktop.PointerCursor, Tip: tip, Tap: func() { u.OnOpen(status.Name) }}) {
		f.Box(row, draw.Backdrop, 6)
	}

	y := row.Center().Y
	standing := standingOf(status)
	f.Icon(standing.Icon, draw.Square(row.X+15, y, 15), standing.Color)
	f.Text(standing.Text, row.X+30, y, draw.Small.In(draw.Ink))
	f.Text(draw.Body.Fit(status.Script, row.W-nameStart-8), row.X+nameStart, y, draw.Body)
}

// serverLine says what is running the schedules.
type serverLine struct {
	*kit.Picture
	mark frame.Indicator
}

func newServerLine() *serverLine {
	l := &serverLine{}
	l.Picture = kit.NewPicture(0, 26, func(pen *draw.Pen) {
		if l.mark.Text == "" {
			return
		}
		y := pen.Area().H / 2
		pen.Icon(l.mark.Icon, draw.Square(8, y, 15), l.mark.Color)
		pen.Text(draw.Small.Fit(l.mark.Text, pen.Area().W-23), 23, y, draw.Small)
	})
	return l
}

func (l *serverLine) set(mark frame.Indicator) {
	l.mark = mark
	l.Refresh()
}

func describeServers(servers []projectstore.Server, isServedHere, hasSchedules bool) frame.Indicator {
	served := frame.Indicator{Icon: "done", Color: draw.Green}
	switch {
	case len(servers) > 1:
		served.Text = fmt.Sprintf("%d programs are running the schedules", len(servers))
	case isServedHere:
		served.Text = "This window is running the schedules"
	case len(servers) == 1:
		served.Text = fmt.Sprintf("Process %d on %s is running the schedules", servers[0].PID, servers[0].Host)
	case hasSchedules:
		return frame.Indicator{Icon: "warning", Color: draw.Amber, Text: "Nothing is running the schedules, so none will start"}
	default:
		return frame.Indicator{Icon: "clock", Color: draw.Faint, Text: "Nothing is running the schedules"}
	}
	return served
}
