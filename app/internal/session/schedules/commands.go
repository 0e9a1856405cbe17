package schedules

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"

	"stevedore/internal/engine"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/commands"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/scheduler"
)

// Approver asks the user about those of some commands that are not yet approved, and waits for the answer, off the UI thread.
type Approver func(context.Context, []commands.Command) error

// commandGate keeps a scheduled run from starting a command that the user has not approved. It is used off the UI thread.
type commandGate struct {
	workspace *workspace.Workspace
	approve   Approver
	// declined has the fingerprints of each question that was declined, or the server's next try would ask it again each minute.
	declined sync.Map
}

var errDeclined = errors.New("its commands were not approved; to be asked again, turn the window's running of schedules off and on")

// approveAll asks one question for all the schedules. One that cannot run is passed over, and its status says why.
func (g *commandGate) approveAll(ctx context.Context) error {
	all, err := scheduler.Of(g.workspace).All()
	if err != nil {
		return err
	}

	var found []commands.Command
	for _, s := range all {
		target, err := g.workspace.Scripts().Get(s.Script)
		if err != nil {
			continue
		}
		finder, err := g.finderFor(scheduler.Launch{Schedule: s, Script: target, Setup: workspace.Setup{Environment: s.Environment}})
		if err == nil {
			found = append(found, finder.All()...)
		}
	}
	return g.approve(ctx, found)
}

// prepare asks before the run, and looks at each command again as the run comes to it.
func (g *commandGate) prepare(ctx context.Context, launch *scheduler.Launch) error {
	finder, err := g.finderFor(*launch)
	if err != nil {
		return err
	}

	launch.Options.BeforeCommand = func(ctx context.Context, frames []engine.Frame) error {
		return g.approve(ctx, []commands.Command{finder.At(frames)})
	}

	known := finder.All()
	var question strings.Builder
	for _, command := range known {
		question.WriteString(command.Fingerprint)
	}
	if _, wasDeclined := g.declined.Load(question.String()); wasDeclined {
		return errDeclined
	}
	if g.approve(ctx, known) != nil {
		g.declined.Store(question.String(), true)
		return errDeclined
	}
	return nil
}

// finderFor counts the schedule's variables as the project's, since whoever wrote the schedule can steer a command with them.
func (g *commandGate) finderFor(launch scheduler.Launch) (finder commands.Finder, err error) {
	if run := launch.Occurrence.Run; run != 0 {
		finder, err = jobs.Of(g.workspace).CommandsOfRun(run, launch.Setup, false)
	} else {
		finder, err = jobs.Of(g.workspace).Commands(launch.Script, launch.Setup)
	}
	if err != nil {
		return finder, err
	}

	maps.Copy(finder.Given, launch.Schedule.Variables)
	return finder, nil
}
