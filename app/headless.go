//go:build headless

package app

import (
	"errors"
	"io"

	"stevedore/internal/cli"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

func newWindow(workspace.Toolbox) cli.Window {
	err := errors.New("this is the headless build, which has no designer and cannot draw; `stevedore --help` lists its commands")
	return cli.Window{
		Open:   func(string) error { return err },
		Render: func(*script.Script, io.Writer) error { return err },
	}
}
