package cli

import (
	"bytes"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

func init() { register(newReceiptCommand) }

type receiptCommand struct {
	*invocation
	output string
}

func newReceiptCommand(inv *invocation) *cobra.Command {
	c := &receiptCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "receipt RUN",
		short:        "Show what a run read, and where every row went",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})
	command.Flags().StringVarP(&c.output, "output", "o", "", "save it as this `FILE.html`")
	return command
}

func (c *receiptCommand) run(_ context.Context, args []string) error {
	run, err := c.findRun(args[0])
	if err != nil {
		return err
	}

	r, err := receipt.Of(c.workspace.Project, run)
	switch {
	case err != nil:
		return err
	case c.output != "":
		return c.save(run, r)
	case c.asJSON:
		return c.printJSON(r)
	}

	return c.print(run, r)
}

func (c *receiptCommand) save(run projectstore.Run, r receipt.Receipt) error {
	if err := jobs.Of(c.workspace).CheckNotInput(run.ID, c.output); err != nil {
		return err
	}
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	return c.writeFile(c.output, page.Bytes())
}

func (c *receiptCommand) print(run projectstore.Run, r receipt.Receipt) error {
	if err := c.printRun(run.ID); err != nil {
		return err
	}

	revision := fmt.Sprintf("Revision %d.", r.Revision)
	if r.Revision == 0 {
		revision = "Not a saved revision."
	}

	balance := "Every row is accounted for."
	if !r.Balanced {
		balance = "Not every row is accounted for."
	}

	fmt.Fprintf(c.out, "\n%s %s\n\n", revision, balance)
	if shortfall := r.Shortfall(); shortfall != "" {
		fmt.Fprintf(c.out, "%s\n\n", printable(shortfall))
	}

	if err := c.printNodesAndFiles(r); err != nil {
		return err
	}
	if err := c.printOmissions(r.Omissions()); err != nil {
		return err
	}

	for _, line := range r.Lines {
		for _, remark := range line.Remarks {
			fmt.Fprintf(c.out, "%s\n\n", printable(line.ID+": "+remark))
		}
	}

	return printVariables(c.out, r.Report)
}

func (c *receiptCommand) printNodesAndFiles(r receipt.Receipt) error {
	list := newTable(c.out, "NODE", "STATUS", "TAKEN", "PASSED ON", "LOADED", "REJECTED", "FILTERED", "USED UP", "NOT KEPT", "SECONDS")
	for _, line := range r.Lines {
		cells := []string{line.ID, string(line.Status)}
		for _, count := range []int64{
			line.Taken(), line.Passed(), line.Loaded, line.Rejected, line.Filtered, line.Consumed, line.NotKept(),
		} {
			cells = append(cells, humanize.Comma(count))
		}
		cells = append(cells, fmt.Sprintf("%.2f", line.Seconds))
		list.row(cells...)
	}

	list.row()

	if len(r.Files) > 0 {
		list.row("FILE", "BYTES", "SHA-256")
		for _, file := range r.Files {
			list.row(file.Name, humanize.Comma(file.Size), file.SHA256)
		}
		list.row()
	}

	return list.Flush()
}

func (c *receiptCommand) printOmissions(omissions []receipt.Omission) error {
	if len(omissions) == 0 {
		return nil
	}
	list := newTable(c.out, "LEFT OUT OF", "LINE", "WHY", "TEXT")
	for _, o := range omissions {
		list.row(o.File, o.Line, o.Reason, o.Text)
	}
	list.row()
	return list.Flush()
}
