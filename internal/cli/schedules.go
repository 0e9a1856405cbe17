package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/scheduler"
)

func init() { register(newSchedulesCommand) }

type schedulesCommand struct{ *invocation }

func newSchedulesCommand(inv *invocation) *cobra.Command {
	c := schedulesCommand{inv}
	list := commandSpec{
		use: "schedules", short: "List, add, change or backfill the project's schedules, which `serve` runs",
		args: cobra.NoArgs, needsProject: true, run: c.list,
	}
	command := inv.newCommand(list)
	list.use = "list"
	list.short = "List the project's schedules, with the next slot and the last run of each"

	named := func(use, short string, run func(context.Context, []string) error) *cobra.Command {
		args := cobra.ExactArgs(strings.Count(use, " "))
		return inv.newCommand(commandSpec{use: use, short: short, args: args, needsProject: true, run: run})
	}
	command.AddCommand(
		inv.newCommand(list), newScheduleAddCommand(inv), newScheduleSetCommand(inv),
		newScheduleNextCommand(inv), newScheduleHistoryCommand(inv), newScheduleBackfillCommand(inv),
		named("rename NAME NEW", "Rename a schedule, with its record of slots and files", c.rename),
		named("delete NAME", "Delete a schedule; its runs and its record stay", c.delete),
		named("pause NAME", "Start no more runs; slots are skipped meanwhile, and files and successes wait", c.pause),
		named("resume NAME", "End a schedule's pause", c.resume),
		named("skip NAME", "Take all that a schedule has queued out of its queue", c.skip),
	)

	for _, sub := range command.Commands() {
		if strings.Contains(sub.Use, "NAME") && sub.Name() != "add" {
			sub.ValidArgsFunction = c.completeName
		}
	}
	return command
}

func (inv *invocation) schedules() scheduler.Manager { return scheduler.Of(inv.workspace) }

// completeName ignores errors, which the command itself will report.
func (c schedulesCommand) completeName(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 && c.openProject(openIfThere) == nil {
		all, _ := c.schedules().All()
		for _, s := range all {
			names = append(names, cobra.CompletionWithDesc(s.Name, s.When()))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (c schedulesCommand) list(context.Context, []string) error { return c.printSchedules() }

func (c schedulesCommand) rename(_ context.Context, args []string) error {
	return c.printAfter(c.schedules().Rename(args[0], strings.TrimSpace(args[1])))
}

func (c schedulesCommand) delete(_ context.Context, args []string) error {
	return c.printAfter(c.schedules().Delete(args[0]))
}

func (c schedulesCommand) pause(_ context.Context, args []string) error {
	return c.printAfter(c.schedules().SetPaused(args[0], true))
}

func (c schedulesCommand) resume(_ context.Context, args []string) error {
	return c.printAfter(c.schedules().SetPaused(args[0], false))
}

func (c schedulesCommand) skip(_ context.Context, args []string) error {
	count, err := c.schedules().SkipQueued(args[0])
	if err != nil {
		return err
	}
	return c.printChanged("Skipped", int64(count))
}

// printAfter prints the schedules, unless their change has failed.
func (c schedulesCommand) printAfter(err error) error {
	if err != nil {
		return err
	}
	return c.printSchedules()
}

func (c schedulesCommand) printSchedules() error {
	statuses, err := c.schedules().Statuses()
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(statuses)
	}

	list := newTable(c.out, "SCHEDULE", "SCRIPT", "WHEN", "NEXT", "LAST")
	for _, status := range statuses {
		script := status.Script
		if status.Environment != "" {
			script += " (" + status.Environment + ")"
		}
		list.row(status.Name, script, status.When(), nextOf(status), lastOf(status))
	}
	if err := list.Flush(); err != nil {
		return err
	}
	return c.printScheduleNotes(statuses)
}

func (c schedulesCommand) printScheduleNotes(statuses []scheduler.Status) error {
	for _, status := range statuses {
		if status.Problem != "" {
			fmt.Fprintln(c.log, printable("warning: schedule "+status.Name+": "+status.Problem))
		}
	}

	servers, err := c.schedules().Servers()
	isActive := func(status scheduler.Status) bool { return !status.Paused }
	if err == nil && len(servers) == 0 && slices.ContainsFunc(statuses, isActive) && !c.quiet {
		fmt.Fprintln(c.log, "note: no server is running, so no schedule runs; start one with `stevedore serve`")
	}
	return err
}

// slotLayout has the zone's short name, which tells the two halves of a repeated hour apart.
const slotLayout = "2006-01-02 15:04 MST"

func nextOf(status scheduler.Status) string {
	var parts []string
	if status.Paused {
		parts = append(parts, "paused")
	}
	if status.Queued > 0 {
		parts = append(parts, strconv.Itoa(status.Queued)+" queued")
	}
	if status.Next != nil {
		parts = append(parts, status.Next.Format(slotLayout))
	}
	return strings.Join(parts, ", ")
}

func lastOf(status scheduler.Status) string {
	if status.Last == nil || status.Last.Run == 0 {
		return ""
	}
	return fmt.Sprintf("run %d %s", status.Last.Run, status.Last.Outcome)
}

// checkUnscheduled keeps a thing that a schedule needs from being deleted, unless that is forced.
func (inv *invocation) checkUnscheduled(thing definition.Key, force bool) error {
	names, err := inv.schedules().Using(thing)
	if err != nil || len(names) == 0 || force {
		return err
	}
	return usagef("%s is used by the %s %s; change that first, or add --force",
		thing.Name, english.PluralWord(len(names), "schedule", ""), english.WordSeries(names, "and"))
}
