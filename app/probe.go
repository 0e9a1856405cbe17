//go:build probe && !headless

package app

import (
	"bufio"
	"encoding/json"
	"os"
	"time"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/uitest/screen"
)

// The probe lets the end-to-end tests read the window: for each line on standard input, it writes the text that the
// window shows, and where. It changes nothing, so every action still has to come from the mouse and the keyboard.
func init() {
	observers = append(observers, func(window fyne.Window, checking func() bool) {
		fyne.CurrentApp().Lifecycle().SetOnStarted(func() { go answerProbes(window, checking) })
	})
}

func answerProbes(window fyne.Window, checking func() bool) {
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		awaitFrame()
		awaitCheck(checking)
		awaitFrame() // input that was sent before the request has now been handled, checked and laid out
		var items []screen.Item
		fyne.DoAndWait(func() { items = screen.Read(window.Canvas()) })
		if json.NewEncoder(os.Stdout).Encode(items) != nil {
			return
		}
	}
}

// awaitCheck gives up in the end, because a check may itself be waiting for a password.
func awaitCheck(checking func() bool) {
	for deadline := time.Now().Add(15 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		var busy bool
		fyne.DoAndWait(func() { busy = checking() })
		if !busy {
			return
		}
	}
}

// awaitFrame returns after the event loop's next turn, which is when it moves animations on.
func awaitFrame() {
	ticked := make(chan struct{})
	var animation *fyne.Animation
	animation = fyne.NewAnimation(time.Hour, func(float32) {
		if animation != nil {
			animation.Stop()
			animation = nil
			close(ticked)
		}
	})
	fyne.Do(animation.Start)
	<-ticked
}
