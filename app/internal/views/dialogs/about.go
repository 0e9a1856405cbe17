package dialogs

import (
	"runtime"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// About names the program, with the facts that a report of a fault needs.
func (d Dialogs) About() {
	var drivers []string
	for _, driver := range d.Project.Drivers {
		drivers = append(drivers, driver.Title)
	}

	title := strings.TrimSpace("Stevedore " + fyne.CurrentApp().Metadata().Version)
	facts := "Built with " + runtime.Version() + " for " + runtime.GOOS + "/" + runtime.GOARCH + ".\n" +
		"Connects to " + strings.Join(drivers, ", ") + "."
	logo := kit.NewPicture(48, 48, func(pen *draw.Pen) { pen.Icon("logo", pen.Area(), nil) })
	heading := kit.Column(3, kit.NewLabel(title, draw.Title), kit.NewLabel("A designer for data load scripts", draw.Small))
	body := kit.Column(14, kit.Row(14, logo, kit.Grow(heading)), kit.NewNote(facts, draw.Body))
	kit.NewDialog(d.Window, "About Stevedore", 460, 0, body).
		AddLeft(kit.NewCopyButton("Copy", kit.Secondary, func() string { return title + "\n" + facts })).
		Answer("Close", kit.Primary, nil).
		Open()
}
