package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/scheduler"
)

func init() { register(newServeCommand) }

type serveCommand struct {
	*invocation
	options scheduler.ServerOptions
	listen  string
}

func newServeCommand(inv *invocation) *cobra.Command {
	c := &serveCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "serve",
		short:        "Run the project's schedules and triggers, until Ctrl-C or SIGTERM",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          c.run,
	})

	flags := command.Flags()
	flags.IntVar(&c.options.Jobs, "jobs", scheduler.DefaultJobs, "have at most this `NUMBER` of runs at once")
	flags.DurationVar(&c.options.Grace, "grace", 30*time.Second, "when it is stopped, give runs this `TIME` to end, and then cancel them")
	flags.StringVar(&c.listen, "listen", "", "answer /healthz and /metrics at this `HOST:PORT`; without it, no port is opened")
	return command
}

func (c *serveCommand) run(ctx context.Context, _ []string) error {
	if c.options.Jobs < 1 || c.options.Grace < 0 {
		return usagef("--jobs takes a number from 1, and --grace a time from 0s")
	}

	log := c.serverLog()
	c.options.OnLog = log
	server, err := c.newServer(c.options)
	if err != nil {
		return err
	}
	statuses, err := server.Statuses()
	if err != nil {
		return err
	}

	say := func(level slog.Level, schedule, message string) {
		log(runreport.LogEntry{Time: time.Now(), Level: level.String(), Node: schedule, Message: message})
	}
	if c.listen != "" {
		address, stop, err := listen(c.listen, server.Handler())
		if err != nil {
			return err
		}
		defer stop()
		say(slog.LevelInfo, "", fmt.Sprintf("answering at http://%s/healthz and /metrics", address))
	}

	say(slog.LevelInfo, "", fmt.Sprintf("serving %s of %s", english.Plural(len(statuses), "schedule", ""), c.projectPath))
	for _, status := range statuses {
		if status.Problem != "" {
			say(slog.LevelWarn, status.Name, status.Problem)
		}
	}
	if err := server.Run(ctx); err != nil {
		return err
	}

	say(slog.LevelInfo, "", "stopped")
	if c.asJSON {
		return c.printJSON(map[string]string{"status": "stopped"})
	}
	return nil
}

func listen(address string, handler http.Handler) (bound net.Addr, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, nil, usagef("--listen: %w; give a free port, such as 127.0.0.1:9464", err)
	}

	const timeout = 30 * time.Second
	web := &http.Server{Handler: handler, ReadTimeout: timeout, WriteTimeout: timeout}
	go func() { _ = web.Serve(listener) }() // it ends only when it is closed
	return listener.Addr(), func() { _ = web.Close() }, nil
}

// newServer returns a server that has the connections of --connection, and logs to the console.
func (inv *invocation) newServer(options scheduler.ServerOptions) (_ *scheduler.Server, err error) {
	if options.OnLog == nil {
		options.OnLog = inv.serverLog()
	}

	schedules := inv.schedules()
	schedules.Given, err = inv.setup("", variableFlags{})
	return schedules.NewServer(options), err
}

// serverLog gives each line its date too, since a server runs for days.
func (inv *invocation) serverLog() func(runreport.LogEntry) {
	var mu sync.Mutex
	return func(entry runreport.LogEntry) {
		if inv.quiet && entry.Level == slog.LevelInfo.String() {
			return
		}

		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(inv.log, entry.Time.Local().Format(time.DateOnly), formatLogEntry(entry))
	}
}
