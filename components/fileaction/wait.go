package fileaction

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

var waitSpec = components.Spec{
	Type: "files.wait", Title: "Wait for files", Summary: "Until a file has come", Icon: "clock",
	Category: components.Flow, Role: components.Action, Caption: "path", Inputs: rowInput,
	Keywords: []string{"poll", "sensor", "file exists", "arrive", "sftp", "s3", "twaitforfile"},
	Help: "Waits until a path has a file, or until the path of each input row has one, and its files have stopped changing. " +
		"If the time runs out it fails, so its `failure` link can tell someone.",
	Properties: []components.Property{
		pathProperty,
		{
			Name: "timeout", Label: "Seconds to wait", Kind: components.Integer, Default: "3600", Variables: true,
			Help: "With 0 it only looks whether the file is there.",
		},
		{
			Name: "quiet_seconds", Label: "Seconds without a change", Kind: components.Integer, Default: "2", Variables: true,
			Help: "A file that is still growing has not come yet.",
		},
		connectionProperty, pathColumnProperty,
	},
	Variables: []components.Variable{
		counter("file_count", "The files that it found."),
		{Name: "path", Help: "The path of the first of them."},
	},
	New: func() components.Step { return &waiter{} },
}

type waiter struct {
	selection
	Timeout      int `json:"timeout"`
	QuietSeconds int `json:"quiet_seconds"`

	stores   *stores
	deadline time.Time
}

func (w *waiter) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return nil, w.prepare(node)
}

func (w *waiter) Run(ctx context.Context, node components.Node) error {
	w.stores = newStores(node)
	w.deadline = time.Now().Add(time.Duration(w.Timeout) * time.Second)
	var count int64
	return w.each(ctx, node, func(asked request) error {
		files, err := w.waitFor(ctx, node, asked.place)
		if err != nil {
			return err
		}

		if count == 0 && len(files) > 0 {
			node.SetVariable("path", record.TextValue(files[0].Path))
		}
		count += int64(len(files))
		node.SetVariable("file_count", record.IntValue(count))
		if asked.batch != nil {
			node.Count(components.Consumed, 1)
			builtinapi.Of(node).MarkCommitted(asked.batch.Origins[asked.row : asked.row+1])
		}
		return nil
	})
}

func (w *waiter) waitFor(ctx context.Context, node components.Node, at place) ([]builtinapi.File, error) {
	const firstPause, longestPause = 100 * time.Millisecond, 15 * time.Second
	quiet := time.Duration(w.QuietSeconds) * time.Second
	var before []builtinapi.File
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		files, err := w.look(ctx, at)
		if err != nil {
			return nil, err
		}

		isSettled := quiet == 0 || w.Timeout == 0 || slices.EqualFunc(files, before, isSameVersion)
		switch {
		case node.Rehearsing() && len(files) == 0:
			node.Log(slog.LevelInfo, "would wait for "+at.path)
			return nil, nil
		case len(files) > 0 && (isSettled || node.Rehearsing()):
			return files, nil
		case !time.Now().Before(w.deadline) && len(files) == 0:
			return nil, errcode.FileNeverCame.Errorf("no file has come to %s in %d s; ask its sender, or raise timeout", at.path, w.Timeout)
		case !time.Now().Before(w.deadline) && before != nil:
			return nil, errcode.FileNeverCame.Errorf("%s is still changing after %d s; raise timeout", at.path, w.Timeout)
		case pause == firstPause && len(files) == 0:
			node.Log(slog.LevelInfo, fmt.Sprintf("waiting up to %d s for %s", w.Timeout, at.path))
		}

		before = files
		next := min(pause, time.Until(w.deadline))
		if len(files) > 0 {
			next = quiet
		}

		select {
		case <-time.After(next):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func isSameVersion(a, b builtinapi.File) bool { return a.Path == b.Path && a.Version == b.Version }

// look finds none in a folder that is missing, since that may come with the file.
func (w *waiter) look(ctx context.Context, at place) (files []builtinapi.File, err error) {
	err = w.stores.each(ctx, at, func(file builtinapi.File) error {
		files = append(files, file)
		return nil
	})
	if errcode.FileNotFound.Is(err) {
		return nil, nil
	}
	return files, err
}
