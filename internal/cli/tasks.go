package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace/jobs"
)

func init() { register(newTasksCommand) }

type tasksCommand struct{ *invocation }

func newTasksCommand(inv *invocation) *cobra.Command {
	return inv.newCommand(commandSpec{
		use:          "tasks",
		short:        "List the runs that wait for a decision",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          tasksCommand{inv}.run,
	})
}

func (c tasksCommand) run(context.Context, []string) error {
	tasks, err := jobs.Of(c.workspace).Tasks()
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(tasks)
	}

	list := newTable(c.out, "TASK", "RUN", "SINCE", "SCRIPT", "NODE", "ANSWERS", "WHY")
	for _, t := range tasks {
		since := t.Created.Local().Format(time.DateTime)
		answers := strings.Join(t.Answers, "|")
		list.row(strconv.FormatInt(t.ID, 10), strconv.FormatInt(t.Run, 10), since, t.Script, t.Node, answers, t.Reason)
	}

	return list.Flush()
}
