// Package app is the whole program: the command line and, unless it is built
// with the tag headless, the designer's window.
package app

import (
	"fmt"
	"os"
	"runtime/debug"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/cli"
	"stevedore/internal/workspace"
)

// Main runs Stevedore with the given components and connectors, and exits. Call it from the main goroutine.
func Main(specs []components.Spec, drivers []connectors.Driver) {
	registry, err := components.NewRegistry(specs...)
	if err != nil {
		fmt.Fprintln(os.Stderr, "stevedore:", err)
		os.Exit(1)
	}
	toolbox := workspace.Toolbox{Components: registry, Drivers: drivers}
	os.Exit(cli.Main(toolbox, withSmallHeap(newWindow(toolbox)), os.Args[1:]))
}

// withSmallHeap keeps a command's heap small, which costs little because batches are reused.
// The designer makes garbage with every frame, so it gets the usual setting back.
func withSmallHeap(window cli.Window) cli.Window {
	if os.Getenv("GOGC") != "" {
		return window
	}
	const growthPercent = 50
	usual := debug.SetGCPercent(growthPercent)
	open := window.Open
	window.Open = func(projectPath string) error {
		debug.SetGCPercent(usual)
		return open(projectPath)
	}
	return window
}
