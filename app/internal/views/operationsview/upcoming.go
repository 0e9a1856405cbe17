package operationsview

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Upcoming shows what runs next.
type Upcoming struct{ card *fyne.Container }

func newUpcoming() *Upcoming {
	return &Upcoming{card: newCard(kit.NewLabel("Runs next", draw.Strong), kit.Row(0), kit.Row(0))}
}
