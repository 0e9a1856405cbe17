package cli

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func init() { register(newRenderCommand) }

type renderCommand struct {
	*invocation
	output string
}

func newRenderCommand(inv *invocation) *cobra.Command {
	c := &renderCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:   "render SCRIPT -o FILE.png",
		short: "Draw a script as a picture",
		args:  cobra.ExactArgs(1),
		run:   c.run,
	})
	command.Flags().StringVarP(&c.output, "output", "o", "", "the `FILE.png` to write")
	return command
}

func (c *renderCommand) run(_ context.Context, args []string) error {
	if !strings.EqualFold(filepath.Ext(c.output), ".png") {
		return usagef("name the picture with -o FILE.png")
	}

	s, _, err := c.findScript(args[0], variableFlags{})
	if err != nil {
		return err
	}

	var picture bytes.Buffer
	if err := c.window.Render(s.Masked(), &picture); err != nil {
		return err
	}

	return c.writeFile(c.output, picture.Bytes())
}
