package kit

import (
	"fmt"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// Question is a strip with a question, and a button for each answer. It is hidden while it has none.
type Question struct {
	*fyne.Container
	text    *Text
	buttons *fyne.Container
	holder  fyne.CanvasObject
}

// AwaitingAnswer is what an empty grid above a question says.
const AwaitingAnswer = "The rows appear once the question below is answered."

// Reply is one of a Question's buttons.
type Reply struct {
	Label  string
	Choose func()
}

// NewQuestion returns a question, and a column that has it below some content.
func NewQuestion(above fyne.CanvasObject) (*Question, *fyne.Container) {
	q := &Question{text: NewNote("", draw.Body), buttons: Row(8)}
	q.Container = Column(0, Rule(), WithBackground(draw.Backdrop, Pad(14, 10, Column(8, q.text, q.buttons))))
	q.Hidden = true
	column := Column(0, Grow(above), q.Container)
	q.holder = column
	return q, column
}

// Ask shows the question if there are replies, and hides it otherwise. Choosing one hides it too.
func (q *Question) Ask(text string, replies []Reply) {
	if len(replies) == 0 && q.Hidden {
		return
	}
	const longest = 480 // what is above must keep its room
	q.text.Set(Sentence(fmt.Sprintf("%.*s", longest, OneLine(text))))
	Replace(q.buttons, ReplyButtons(replies, Secondary, q.Clear)...)
	SetVisible(q.Container, len(replies) > 0)
	q.holder.Refresh()
}

// ReplyButtons returns a button for each reply, or one with a menu if there are too many for a row.
// Each calls chosen, which may be nil, before its reply.
func ReplyButtons(replies []Reply, style ButtonStyle, chosen func()) (buttons []fyne.CanvasObject) {
	const most = 4
	var items []MenuItem
	for _, reply := range replies {
		items = append(items, MenuItem{Label: reply.Label, Action: func() {
			Call(chosen)
			reply.Choose()
		}})
	}

	if len(items) > most {
		return []fyne.CanvasObject{NewMenuButton("Choose…", "", style, func() []MenuItem { return items })}
	}
	for _, item := range items {
		buttons = append(buttons, NewButton(item.Label, "", style, item.Action))
	}
	return buttons
}

// Clear hides the question.
func (q *Question) Clear() { q.Ask("", nil) }
