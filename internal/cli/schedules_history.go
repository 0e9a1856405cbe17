package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/projectstore"
)

func newScheduleHistoryCommand(inv *invocation) *cobra.Command {
	var limit int
	command := inv.newCommand(commandSpec{
		use:          "history [NAME]",
		short:        "List what has become of the slots, files and successes of a schedule, or of all, newest first",
		args:         cobra.MaximumNArgs(1),
		needsProject: true,
		run: func(_ context.Context, args []string) error {
			if limit < 1 {
				return usagef("--limit takes a number from 1")
			}
			history, err := inv.schedules().History(strings.Join(args, ""), limit)
			if err != nil {
				return err
			}
			return inv.printOccurrences(history)
		},
	})
	command.Flags().IntVar(&limit, "limit", 50, "list at most this `NUMBER`")
	return command
}

func (inv *invocation) printOccurrences(occurrences []projectstore.Occurrence) error {
	if inv.asJSON {
		return inv.printJSON(occurrences)
	}

	list := newTable(inv.out, "SCHEDULE", "DUE", "OUTCOME", "RUN", "DETAILS")
	for _, o := range occurrences {
		run := ""
		if o.Run != 0 {
			run = strconv.FormatInt(o.Run, 10)
		}
		list.row(o.Schedule, o.Due.Format(slotLayout), string(o.Outcome), run, detailsOf(o))
	}
	return list.Flush()
}

func detailsOf(o projectstore.Occurrence) string {
	var details []string
	addIf := func(applies bool, text string) {
		if applies {
			details = append(details, text)
		}
	}

	addIf(o.File != "", o.File)
	addIf(o.AfterRun != 0, fmt.Sprintf("after run %d", o.AfterRun))
	addIf(o.Backfill, "backfill")
	addIf(o.Resumed, "resumed")
	addIf(o.Reason != "", o.Reason)
	return strings.Join(details, "; ")
}
