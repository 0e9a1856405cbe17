package command

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
)

// gracePeriod is how long a program has to end once it is asked to, and how long its children may then keep its pipes open.
const gracePeriod = 2 * time.Second

// process is a program that has been found, and the folder to run it in.
type process struct{ name, path, dir string }

// result is how a program has ended.
type result struct {
	state               *os.ProcessState
	wasStopped          bool // by its context
	output, errorOutput *capture
}

func notStarted(property, format string, args ...any) error {
	return components.ErrorIn(property, errcode.CommandNotStarted.Errorf(format, args...))
}

// newProcess takes both paths from the script's folder, as every other path of a script is.
func newProcess(scriptDir, program, directory string) (process, error) {
	scriptDir, err := filepath.Abs(scriptDir)
	if err != nil {
		return process{}, err
	}

	p := process{name: program, path: program, dir: pathFrom(scriptDir, directory)}
	if info, err := os.Stat(p.dir); err != nil || !info.IsDir() {
		return p, notStarted("directory", "there is no folder %s", p.dir)
	}

	if filepath.Base(program) != program {
		p.path = pathFrom(scriptDir, program)
	}

	p.path, err = exec.LookPath(p.path)
	if err != nil {
		return p, explainMissing(scriptDir, program, err)
	}
	return p, nil
}

func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func explainMissing(scriptDir, program string, cause error) error {
	path := pathFrom(scriptDir, program)
	info, statErr := os.Stat(path)
	switch {
	case statErr != nil && strings.Contains(program, " "):
		return notStarted("program", "there is no program %q; name only the program here, and list the rest in arguments", program)
	case filepath.Base(program) == program && statErr == nil:
		return notStarted("program", "%s is not on the PATH; for the one in the script's folder, write ./%[1]s", program)
	case filepath.Base(program) == program:
		return notStarted("program", "%s is not on the PATH; install it, or give its path", program)
	case errors.Is(cause, fs.ErrNotExist):
		return notStarted("program", "there is no file %s", path)
	case statErr == nil && info.IsDir():
		return notStarted("program", "%s is a folder", path)
	}
	return notStarted("program", "%s may not be run; make it executable, or run its interpreter with it as an argument", path)
}

// run gives the program no input, so that one which asks a question does not wait for ever.
func (p process) run(ctx context.Context, arguments, environment []string) (result, error) {
	r := result{output: &capture{}, errorOutput: &capture{keepsEnd: true}}
	cmd := exec.CommandContext(ctx, p.path, arguments...)
	cmd.Args[0] = p.name
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), environment...) // of two with one name, the later counts
	cmd.Stdout = r.output
	cmd.Stderr = r.errorOutput
	cmd.SysProcAttr = processAttributes()
	cmd.WaitDelay = gracePeriod

	var stopped *processTree
	cmd.Cancel = func() error {
		stopped = treeOf(cmd.Process.Pid)
		stopped.askToEnd()
		return nil
	}

	// Linux ties the program's life to the thread that started it, so no other goroutine may end that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := cmd.Start(); err != nil {
		return r, p.startError(ctx, err)
	}

	err := cmd.Wait()
	if stopped != nil {
		stopped.kill()
	}
	if cmd.ProcessState == nil { // any other error is about the exit code, or about pipes that a child has kept open
		return r, err
	}

	r.state = cmd.ProcessState
	r.wasStopped = stopped != nil
	return r, nil
}

func (p process) startError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return notStarted("program", "cannot start %s (%v); if it is a script, see that its first line names an interpreter, "+
		"as #!/bin/sh does", p.path, err)
}
