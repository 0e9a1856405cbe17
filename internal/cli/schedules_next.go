package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace/runlist"
	"stevedore/internal/workspace/schedule"
)

type scheduleNextCommand struct {
	*invocation
	after string
	count int
}

func newScheduleNextCommand(inv *invocation) *cobra.Command {
	c := &scheduleNextCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "next [NAME]",
		short:        "Show the next slots of a schedule, in its time zone, or of all that are not paused",
		args:         cobra.MaximumNArgs(1),
		needsProject: true,
		run:          c.run,
	})
	command.Flags().StringVar(&c.after, "after", "", "start after this `TIME`, such as 2027-03-27 or 2027-03-27T12:00:00Z, and not now")
	command.Flags().IntVar(&c.count, "count", 5, "show this `NUMBER` of slots")
	return command
}

func (c *scheduleNextCommand) run(_ context.Context, args []string) error {
	const most = 1_000_000
	if c.count < 1 || c.count > most {
		return usagef("--count takes a number from 1 to %d", most)
	}
	if len(args) == 0 {
		return c.printAll()
	}

	s, err := c.schedules().Get(args[0])
	if err != nil {
		return err
	}
	if s.Cron == "" {
		return usagef("the schedule %s has no times: %s", s.Name, s.When())
	}

	cron, err := schedule.ParseCron(s.Cron, s.TimeZone)
	if err != nil {
		return err
	}
	after, err := c.start(s.Zone())
	if err != nil {
		return err
	}
	return c.printTimes(cron.Upcoming(after, c.count))
}

func (c *scheduleNextCommand) start(zone *time.Location) (time.Time, error) {
	if c.after == "" {
		return time.Now(), nil
	}
	after, _, err := runlist.ParsePeriod(c.after, "", time.Now().In(zone))
	return after, err
}

func (c *scheduleNextCommand) printTimes(times []time.Time) error {
	if c.asJSON {
		return c.printJSON(times)
	}
	for _, t := range times {
		fmt.Fprintln(c.out, t.Format("Mon "+slotLayout))
	}
	return nil
}

func (c *scheduleNextCommand) printAll() error {
	after, err := c.start(time.UTC)
	if err != nil {
		return err
	}
	upcoming, err := c.schedules().Upcoming(after, c.count)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(upcoming)
	}

	list := newTable(c.out, "TIME", "SCHEDULE", "SCRIPT")
	for _, slot := range upcoming {
		list.row(slot.Time.Format("Mon "+slotLayout), slot.Schedule, slot.Script)
	}
	return list.Flush()
}
