//go:build !headless

package app

import (
	"runtime"

	"fyne.io/fyne/v2"
	"github.com/go-gl/glfw/v3.3/glfw"
)

// fitToScreen shrinks a window that would reach past the screen. Fyne does not tell the screen's size, but the library under it does.
func fitToScreen(window fyne.Window) {
	monitor := glfw.GetPrimaryMonitor()
	if monitor == nil {
		return
	}

	_, _, width, height := monitor.GetWorkarea()
	scale, _ := monitor.GetContentScale()
	if runtime.GOOS == "darwin" { // it measures in points already
		scale = 1
	}
	if width > 0 && height > 0 && scale > 0 {
		window.Resize(window.Canvas().Size().Min(fyne.NewSize(float32(width)/scale, float32(height)/scale)))
	}
}
