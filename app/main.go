// Package app is the whole program: the command line and, unless it is built
// with the tag headless, the designer's window.
package app

import (
	"fmt"
	"os"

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
	os.Exit(cli.Main(toolbox, newWindow(toolbox), os.Args[1:]))
}
