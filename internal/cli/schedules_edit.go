package cli

import (
	"context"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stevedore/internal/stores/filelist"
	"stevedore/internal/workspace/schedule"
)

// scheduleEditCommand is schedules add and schedules set, which take the same flags.
type scheduleEditCommand struct {
	schedulesCommand
	// settings has, for each flag, what it does to a schedule.
	settings         map[string]func(*schedule.Schedule) error
	flags            *pflag.FlagSet
	variables, unset []string
}

func newScheduleAddCommand(inv *invocation) *cobra.Command {
	c := &scheduleEditCommand{schedulesCommand: schedulesCommand{inv}}
	command := inv.newCommand(commandSpec{
		use:          "add NAME",
		short:        "Add a schedule that runs --script at the times of --cron, for each of --files, or --after-script succeeds",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.add,
	})
	c.addFlagsTo(command)
	return command
}

func newScheduleSetCommand(inv *invocation) *cobra.Command {
	c := &scheduleEditCommand{schedulesCommand: schedulesCommand{inv}}
	command := inv.newCommand(commandSpec{
		use:          "set NAME",
		short:        "Change the settings of a schedule that you give; an empty value takes one back to its default",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.set,
	})
	c.addFlagsTo(command)
	command.Flags().StringArrayVar(&c.unset, "unset", nil, "no longer give the variable of this `NAME` a value")
	return command
}

func (c *scheduleEditCommand) addFlagsTo(command *cobra.Command) {
	type document = schedule.Schedule
	c.flags = command.Flags()
	c.settings = map[string]func(*document) error{}

	c.text("script", "run the project's script of this `NAME`", func(s *document, text string) { s.Script = text })
	c.text("env", "run it in the project's environment of this `NAME`", func(s *document, text string) { s.Environment = text })
	c.text("comment", "a `TEXT` that says what it is for", func(s *document, text string) { s.Comment = text })
	c.flags.StringArrayVar(&c.variables, "var", nil, "give a variable a value, as `NAME=VALUE`; for a secret, write ${env:NAME}")

	c.text("cron", "run at the times of this `EXPRESSION`, such as '30 2 * * *'", func(s *document, text string) { s.Cron = text })
	c.text("time-zone", "the `ZONE` of the times and of ${today}; by default the script's, or UTC",
		func(s *document, text string) { s.TimeZone = text })
	c.text("missed", "`WHICH` of the slots at whose time no server ran are run: all (the default), once or skip",
		func(s *document, text string) { s.Missed = schedule.MissedPolicy(text) })
	c.text("overlap", "`WHAT` to do with a slot that is due while the script is running: queue (the default) or skip",
		func(s *document, text string) { s.Overlap = schedule.OverlapPolicy(text) })

	c.text("files", "run for each complete new file of this `GLOB` or folder, as ${trigger_file}",
		func(s *document, text string) { s.Files = c.pathFromProject(text) })
	c.text("files-connection", "the `NAME` of the files' SFTP or S3 connection", func(s *document, text string) { s.Connection = text })
	c.text("marker", "a file is complete once the file of this `NAME` is there, such as {name}.done",
		func(s *document, text string) { s.Marker = text })
	c.duration("quiet-for", "a file is complete once it has not changed for this `TIME` (default 20s)",
		func(s *document) *schedule.Duration { return &s.Quiet })
	c.duration("poll", "the `TIME` between two listings of the files (default 10s)",
		func(s *document) *schedule.Duration { return &s.Poll })
	c.text("existing", "`WHAT` to do with the files that are there already: run (the default) or skip",
		func(s *document, text string) { s.Existing = schedule.ExistingPolicy(text) })

	c.text("after-script", "run after each success of the script of this `NAME`, in the same environment",
		func(s *document, text string) { s.AfterScript = text })

	resumes := c.flags.Bool("resume-interrupted", false, "resume, once, a run that was cut off by the end of its server")
	c.settings["resume-interrupted"] = func(s *document) error {
		s.ResumeInterrupted = *resumes
		return nil
	}

	c.text("notify", "tell of problems through the mail or webhook connection of this `NAME`",
		func(s *document, text string) { s.Notify.Connection = text })
	c.list("notify-to", "send the mails to these `ADDRESSES`", func(s *document, addresses []string) { s.Notify.To = addresses })
	c.list("notify-on", "tell only of these `EVENTS`: failure, rejects, task", func(s *document, events []string) {
		s.Notify.On = nil
		for _, event := range events {
			s.Notify.On = append(s.Notify.On, schedule.Event(event))
		}
	})
	c.duration("late-after", "tell of a run that has not ended this `TIME` after it was due, such as 45m",
		func(s *document) *schedule.Duration { return &s.Notify.LateAfter })
	c.text("file-by", "tell if no file has come from one time of this cron `EXPRESSION` to the next",
		func(s *document, text string) { s.Notify.FileBy = text })
}

func (c *scheduleEditCommand) text(flag, usage string, set func(*schedule.Schedule, string)) {
	text := c.flags.String(flag, "", usage)
	c.settings[flag] = func(s *schedule.Schedule) error {
		set(s, *text)
		return nil
	}
}

func (c *scheduleEditCommand) list(flag, usage string, set func(*schedule.Schedule, []string)) {
	items := c.flags.StringSlice(flag, nil, usage)
	c.settings[flag] = func(s *schedule.Schedule) error {
		set(s, *items)
		return nil
	}
}

func (c *scheduleEditCommand) duration(flag, usage string, field func(*schedule.Schedule) *schedule.Duration) {
	text := c.flags.String(flag, "", usage)
	c.settings[flag] = func(s *schedule.Schedule) error {
		if err := field(s).UnmarshalText([]byte(*text)); err != nil {
			return usagef("--%s: %w", flag, err)
		}
		return nil
	}
}

// pathFromProject takes a path from the working directory, as a shell would, and gives it from the project's folder.
func (c *scheduleEditCommand) pathFromProject(path string) string {
	if path == "" || filelist.InStore(path) || strings.HasPrefix(path, "${") {
		return path
	}

	shortened := filepath.ToSlash(c.workspace.View().Folder().Shorten(path))
	if strings.HasSuffix(filepath.ToSlash(path), "/") {
		return strings.TrimSuffix(shortened, "/") + "/"
	}
	return shortened
}

func (c *scheduleEditCommand) add(_ context.Context, args []string) error {
	s := schedule.Schedule{Name: strings.TrimSpace(args[0])}
	if _, err := c.schedules().Get(s.Name); err == nil {
		return usagef("the project already has a schedule %q; change it with `stevedore schedules set`", s.Name)
	}
	return c.save(s)
}

func (c *scheduleEditCommand) set(_ context.Context, args []string) error {
	s, err := c.schedules().Get(args[0])
	if err != nil {
		return err
	}

	for _, name := range c.unset {
		if _, isSet := s.Variables[name]; !isSet {
			return usagef("--unset: the schedule %s gives nothing to %q", s.Name, name)
		}
		delete(s.Variables, name)
	}
	if c.flags.Changed("notify") && c.flags.Lookup("notify").Value.String() == "" {
		s.Notify = schedule.Notify{}
	}
	return c.save(s)
}

// save stores a schedule with what the flags give it.
func (c *scheduleEditCommand) save(s schedule.Schedule) error {
	for flag, apply := range c.settings {
		if !c.flags.Changed(flag) {
			continue
		}
		if err := apply(&s); err != nil {
			return err
		}
	}

	variables, err := parsePairs("var", c.variables)
	if err != nil {
		return err
	}
	if s.Variables == nil {
		s.Variables = map[string]string{}
	}
	maps.Copy(s.Variables, variables)

	if len(c.connections) > 0 {
		return usagef("a schedule keeps no --connection; use --env or --files-connection, or give it to `stevedore serve`")
	}
	return c.printAfter(c.schedules().Save(s))
}
