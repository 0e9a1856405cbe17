package fileaction

import (
	"context"
	"fmt"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// mostFiles bounds the list that an action makes before it changes anything.
const mostFiles = 1_000_000

// task is one file to copy, move or delete.
type task struct {
	from place
	// seen is the version that was listed or read. It is nil for a file that is only named.
	seen *builtinapi.File
	to   place
	// origin is that of the input row, if there is one.
	origin *record.Origin
}

// taskList is all that one action has to do. It is made first, so that a fault in it changes no file.
type taskList struct {
	node   builtinapi.Node
	stores *stores
	// removes says that the action takes its files away.
	removes bool
	tasks   []task
	// byPattern says that a wildcard or a folder has found the files.
	byPattern bool
}

func newTaskList(node components.Node, removes bool) *taskList {
	return &taskList{node: builtinapi.Of(node), stores: newStores(node), removes: removes}
}

// fill gives each new task to complete, which may be nil. A row's path is one file's, whatever characters it has.
func (l *taskList) fill(ctx context.Context, files *selection, complete func(*task, request) error) error {
	if !l.node.WritesAlone() {
		return errcode.InvalidScript.Errorf("a rollback cannot undo what is done to files, and the script's other stages " +
			"have not committed yet; set the script's transaction to stage, or call it from a script that does this afterwards")
	}

	return files.each(ctx, l.node, func(asked request) error {
		add := func(t task) error {
			if complete != nil {
				if err := complete(&t, asked); err != nil {
					return err
				}
			}
			return l.add(t)
		}

		if asked.batch != nil {
			return add(task{from: asked.place, seen: asked.seen, origin: new(asked.batch.Origins[asked.row])})
		}
		_, l.byPattern = asPattern(asked.place)
		if !l.byPattern {
			return add(task{from: asked.place})
		}
		return l.stores.each(ctx, asked.place, func(file builtinapi.File) error {
			return add(task{from: place{file.Path, file.Connection}, seen: &file})
		})
	})
}

func (l *taskList) add(t task) error {
	if len(l.tasks) == mostFiles {
		return errcode.FileLayout.Errorf("there are more than %d files; take them in parts", mostFiles)
	}
	if l.removes && l.node.CheckChangeable(t.from.path) != nil {
		return errcode.FileUnwritable.Errorf("%s is a part of a project or of a SQLite database, which may be in use; "+
			"choose files that leave it out", t.from.path)
	}
	l.tasks = append(l.tasks, t)
	return nil
}

// work is what an action does with one file. now is nil if the file is missing. It returns false if it leaves the file alone.
type work func(ctx context.Context, t task, now *builtinapi.File) (isDone bool, err error)

// run does the tasks in order, accounts for their rows, and sets the variables.
func (l *taskList) run(ctx context.Context, do work) error {
	var done, left int64
	defer func() {
		l.node.SetVariable("file_count", record.IntValue(done))
		l.node.SetVariable("left_count", record.IntValue(left))
	}()

	for i, t := range l.tasks {
		isDone, err := l.runOne(ctx, t, do)
		if err != nil {
			if t.origin != nil {
				l.node.Count(components.Unattempted, len(l.tasks)-i)
			}
			return err
		}

		if isDone {
			done++
		} else {
			left++
		}
		if t.origin != nil {
			l.node.Count(components.Consumed, 1)
			l.node.MarkCommitted([]record.Origin{*t.origin})
		}
		l.node.Progress(int64(i+1), int64(len(l.tasks)))
	}

	return nil
}

func (l *taskList) runOne(ctx context.Context, t task, do work) (isDone bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}

	object, err := l.stores.stat(ctx, t.from)
	if err != nil {
		return false, err
	}
	if object == nil {
		isDone, err = do(ctx, t, nil)
		if isDone && t.seen != nil {
			l.noteRemoved(*t.seen)
		}
		return isDone, err
	}

	now := builtinapi.StoredFile(t.from.connection, *object)
	if l.removes && t.seen != nil && t.seen.Version != now.Version {
		l.leave(t, "it has changed since the run saw it")
		return false, nil
	}
	if l.removes && l.node.MustStay(now) {
		l.leave(t, "the run has not loaded it")
		return false, nil
	}

	isDone, err = do(ctx, t, &now)
	if isDone {
		l.noteRemoved(now)
	}
	if isDone && !l.removes {
		l.node.OfferFile(now)
	}
	return isDone, err
}

func (l *taskList) noteRemoved(file builtinapi.File) {
	if l.removes && !l.node.Rehearsing() {
		l.node.FileRemoved(file)
	}
}

func (l *taskList) leave(t task, reason string) {
	l.node.Log(slog.LevelInfo, fmt.Sprintf("%s stays where it is, since %s", t.from.path, reason))
}

// report logs what has been done to a file, or would have been.
func (l *taskList) report(verb, pastVerb, what string) {
	if l.node.Rehearsing() {
		l.node.Log(slog.LevelInfo, "would "+verb+" "+what)
	} else {
		l.node.Log(slog.LevelInfo, pastVerb+" "+what)
	}
}
