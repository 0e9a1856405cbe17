package dialogs

import (
	"context"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors"
)

// Stores returns the connections of these kinds as places in which a file can be chosen.
func (d Connections) Stores(kinds []string) (stores []kit.Store) {
	const mostListed = 5000
	w, setup := d.Project.Workspace, d.Project.Setup()
	for _, c := range d.Project.ConnectionsOf(kinds) {
		list := func(ctx context.Context, folder string) (kit.StoreFolder, error) {
			folder, objects, err := w.ListFolder(project.AllowPrompt(ctx, true), setup, c.Name, folder, mostListed)
			listed := kit.StoreFolder{Path: folder, IsPartial: len(objects) == mostListed}
			for _, object := range objects {
				entry := kit.StoreEntry{Name: strings.TrimPrefix(object.Path, folder), Size: object.Size, Modified: object.Modified}
				listed.Entries = append(listed.Entries, entry)
			}
			return listed, err
		}
		stores = append(stores, kit.Store{Name: c.Name, Kind: c.Title, List: list})
	}
	return stores
}

// AskHostKey asks whether to trust a server, and waits for the answer, so it must be called off the UI thread.
func AskHostKey(ctx context.Context, window fyne.Canvas, key connectors.HostKey) bool {
	text := "This computer has not met " + key.Server + " before. Trust it only if its owner gives you the same fingerprint."
	answer := make(chan bool, 1)
	var dialog *kit.Dialog
	fyne.Do(func() {
		body := kit.Column(12,
			kit.NewNote(text, draw.Body),
			kit.Labelled("Fingerprint of its "+key.Algorithm+" key", kit.NewLabel(key.Fingerprint, draw.Code)),
			help("The key is then kept in "+key.File+", where runs without the window find it too."))
		dialog = kit.NewDialog(window, "Trust this server?", 520, 0, body).Cancel("Cancel")
		dialog.OnDismiss = func() { answer <- false }
		dialog.Answer("Trust and connect", kit.Secondary, func() { answer <- true }).Open()
	})

	select {
	case isTrusted := <-answer:
		return isTrusted
	case <-ctx.Done():
		fyne.Do(func() { dialog.Close() })
		return false
	}
}
