package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/errordata"
)

// shownRejects is how much of the error data a summary shows.
const shownRejects = 10

// rejectSink takes a run's rejects for the summary, and for --rejects.
type rejectSink struct {
	first []record.Reject

	mu   sync.Mutex
	file *errordata.File // nil without --rejects
}

// open checks that the file can be written. The caller must discard it in the end.
func (s *rejectSink) open(w *workspace.Workspace, setup workspace.Setup, path string) (err error) {
	if err := w.CheckOutput(setup, path); err != nil {
		return err
	}
	s.file, err = errordata.NewFile(path)
	return err
}

func (s *rejectSink) add(reject record.Reject) error {
	if len(s.first) < shownRejects {
		s.first = append(s.first, reject)
	}
	return s.withFile(func(file *errordata.File) error { return file.Add(reject) })
}

func (s *rejectSink) retract(kept int64) error {
	s.first = s.first[:min(int(kept), len(s.first))]
	return s.withFile(func(file *errordata.File) error { return file.Retract(kept) })
}

func (s *rejectSink) save(ctx context.Context) error {
	return s.withFile(func(file *errordata.File) error { return file.Save(ctx) })
}

// close completes the file. After a cancel it gets only a moment, since all that is unsaved is of work that was rolled back.
func (s *rejectSink) close(ctx context.Context, report runreport.Report) error {
	// A run that never read a row leaves an older file alone, and so does one that found the path in other use.
	if report.Error != nil && (report.Read == 0 || report.Error.Type == errcode.WrongUsage.Name) {
		return nil
	}

	const gracePeriod = 500 * time.Millisecond
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	defer stopWatching()

	return s.withFile(func(file *errordata.File) error {
		err := file.Close(closing)
		if err != nil && closing.Err() != nil {
			return fmt.Errorf("there was no time to write the rejects of the work that was rolled back: %w", err)
		}
		return err
	})
}

func (s *rejectSink) withFile(use func(*errordata.File) error) error {
	if s.file == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := use(s.file); err != nil {
		return fmt.Errorf("--rejects: %w", err)
	}
	return nil
}
