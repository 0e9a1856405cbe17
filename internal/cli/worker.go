package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"stevedore/internal/base/release"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/projectview"
	"stevedore/internal/workspace/worker"
	"stevedore/projectstore"
)

func init() { register(newWorkerCommand) }

type workerCommand struct {
	*invocation
	worker worker.Worker
}

func newWorkerCommand(inv *invocation) *cobra.Command {
	c := &workerCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:   "worker CONNECTION",
		short: "Take the calls of loops and the tables of copies from Temporal, until stopped",
		args:  cobra.ExactArgs(1),
		run:   c.run,
	})

	w, flags := &c.worker, command.Flags()
	flags.IntVar(&w.Slots, "jobs", 2, "make `N` calls at once")
	flags.StringVar(&w.Name, "name", "", "go by this `NAME` in the runs (default: the machine's, and the process id)")
	flags.StringVar(&w.Limits.Folder, "folder", "", "let scripts use the files under this `FOLDER`, which stands for the project's")
	flags.BoolVar(&w.Limits.Commands, "allow-commands", false, "let scripts run commands")
	flags.StringArrayVar(&w.Limits.Env, "allow-env", nil, "let scripts read the environment variable of this `NAME`")
	flags.StringArrayVar(&w.Trusted, "same-as-run", nil, "this `CONNECTION` leads where the run's does, though its address differs")
	flags.DurationVar(&w.Grace, "grace", 30*time.Second, "once stopped, give its calls this `TIME` to end before others take them over")
	return command
}

func (c *workerCommand) run(ctx context.Context, args []string) (err error) {
	w := &c.worker
	if w.Slots < 1 {
		return usagef("--jobs must be at least 1")
	}
	if w.Limits.Folder != "" {
		if info, err := os.Stat(w.Limits.Folder); err != nil || !info.IsDir() {
			return usagef("--folder: %s is not a folder", w.Limits.Folder)
		}
		w.Limits.Folder = projectview.Absolute(w.Limits.Folder)
	}

	if err := c.openProject(projectstore.Open); err != nil {
		return err
	}
	w.Setup, err = c.setup("", variableFlags{})
	if err != nil {
		return err
	}
	w.Connection, err = c.useDatabase(&w.Setup, "workers", args[0])
	if err != nil {
		return err
	}

	if w.Name == "" {
		machine, _ := os.Hostname() // the id alone will do
		w.Name = fmt.Sprintf("%s:%d", machine, os.Getpid())
	}

	var mu sync.Mutex
	printer := &runPrinter{console: &c.console}
	w.Log = func(level slog.Level, text string) {
		mu.Lock()
		defer mu.Unlock()
		printer.printLogEntry(runreport.LogEntry{Time: time.Now().UTC(), Level: level.String(), Message: text})
	}

	w.Workspace = c.workspace
	w.Version = release.Version()
	return w.Serve(ctx)
}
