package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"stevedore/connectors"
	"stevedore/internal/stores/readiness"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// watcher polls for the files of one schedule. It remembers only the files that are not yet complete.
type watcher struct {
	server    *Server
	started   time.Time
	lastPoll  time.Time
	isPolling atomic.Bool

	// Only the poll that is going on uses these.
	firstSeen map[string]time.Time // by key
	failures  int                  // in a row
}

// watch starts a poll if one is due.
func (s *Server) watch(ctx context.Context, e entry) {
	if e.Files == "" || e.state.Paused {
		delete(s.watchers, e.Name)
		return
	}

	now := s.Now()
	w := s.watchers[e.Name]
	if w == nil {
		w = &watcher{server: s, started: now}
		s.watchers[e.Name] = w
	}

	const tickSlack = 100 * time.Millisecond
	if now.Sub(w.lastPoll).Abs() < e.PollEvery()-tickSlack || !w.isPolling.CompareAndSwap(false, true) {
		return
	}
	w.lastPoll = now
	s.chores.Go(func() {
		defer w.isPolling.Store(false)
		if err := w.poll(ctx, e); err != nil {
			s.logf(slog.LevelError, e.Name, "%s", err)
		}
	})
}

// poll queues the new files that are complete, and notes a file that is overdue.
func (w *watcher) poll(ctx context.Context, e entry) error {
	arrived, listErr := w.look(ctx, e)
	if ctx.Err() != nil {
		return nil
	}
	if err := w.noteFailure(e, listErr); err != nil {
		return err
	}

	now := w.server.Now()
	progress := projectstore.Progress{Planned: e.state.Planned, Listed: e.state.Listed || listErr == nil}
	if listErr == nil {
		progress.Occurrences = w.complete(e, arrived, now)
	}
	if err := w.noteOverdue(e, &progress, now); err != nil {
		return err
	}

	if len(progress.Occurrences) == 0 && progress.Listed == e.state.Listed && progress.Planned.Equal(e.state.Planned) {
		return nil
	}
	_, err := w.server.project.Schedules.Advance(e.state, progress) // whatever is not stored, the next poll finds again
	return err
}

// arrival is a file that is not on the schedule's record.
type arrival struct {
	connectors.Object
	key         string
	lacksMarker bool
}

// look returns the arrivals, oldest first.
func (w *watcher) look(ctx context.Context, e entry) (arrived []arrival, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	in, err := w.server.openInbox(ctx, e.Schedule)
	if err != nil {
		return nil, err
	}
	defer in.close()

	list := func(ctx context.Context) (files []readiness.File, err error) {
		arrived, err = w.unrecorded(ctx, in, e.Name)
		for _, a := range arrived {
			files = append(files, readiness.File{Path: a.Path, Modified: a.Modified})
		}
		return files, err
	}
	holds, err := in.rules.Holds(ctx, readiness.Folder{Root: in.root(), Store: in.store, List: list})

	for i, a := range arrived {
		_, arrived[i].lacksMarker = holds[a.Path]
	}
	slices.SortFunc(arrived, func(a, b arrival) int { return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Path, b.Path)) })
	return arrived, err
}

// unrecorded asks the project about the files a batch at a time, so those that have had their runs take no memory.
func (w *watcher) unrecorded(ctx context.Context, in *inbox, name string) (arrived []arrival, err error) {
	const batchSize = 1000
	batch := map[string]connectors.Object{}
	flush := func() error {
		keys, err := w.server.project.Occurrences.Unrecorded(name, slices.AppendSeq([]string{}, maps.Keys(batch)))
		for _, key := range keys {
			arrived = append(arrived, arrival{Object: batch[key], key: key})
		}
		clear(batch)
		return err
	}

	err = in.each(ctx, func(file connectors.Object) error {
		batch[w.server.keyOf(file)] = file
		if len(batch) < batchSize {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return arrived, err
}

// complete returns the occurrences of the arrivals that are complete, and remembers the others.
// It goes by what this server has seen, since a file's own time comes from another clock, or is copied with it.
func (w *watcher) complete(e entry, arrived []arrival, now time.Time) (occurrences []projectstore.Occurrence) {
	firstSeen := map[string]time.Time{}
	for _, a := range arrived {
		o := projectstore.Occurrence{
			Schedule: e.Name, Key: a.key, Due: now, Day: now.In(e.Zone()).Format(time.DateOnly),
			File: w.server.shortenPath(a.Path), Outcome: projectstore.Queued,
		}

		seen, isKnown := w.firstSeen[a.key]
		if !isKnown || seen.After(now) {
			seen = now
		}

		switch {
		case e.Existing == schedule.SkipExisting && !e.state.Listed && a.Modified.Unix() <= e.state.Since.Unix():
			o.Due = e.state.Since
			o.Outcome = projectstore.Skipped
			o.Reason = "it was there when the schedule was added"
			o.Late = true
			occurrences = append(occurrences, o)
		case a.lacksMarker, now.Sub(seen) < e.QuietFor():
			firstSeen[a.key] = seen
		default:
			occurrences = append(occurrences, o)
		}
	}

	w.firstSeen = firstSeen
	return occurrences
}

// noteFailure logs the first listing that fails. It stores the problem and tells of it only if that lasts.
func (w *watcher) noteFailure(e entry, listErr error) error {
	const lasting = 3
	s := w.server
	if listErr == nil {
		w.failures = 0
		if e.state.Problem == "" {
			return nil
		}
		s.logf(slog.LevelInfo, e.Name, "its files can be listed again")
		return s.project.Schedules.SetProblem(e.Name, "")
	}

	w.failures++
	problem := s.workspace.Secrets.Redact(fmt.Sprintf("cannot list %s: %s", e.Files, listErr))
	if w.failures == 1 {
		s.logf(slog.LevelWarn, e.Name, "%s", problem)
	}
	if w.failures < lasting || e.state.Problem != "" {
		return nil
	}

	if e.Notify.Tells(schedule.OnFailure) {
		key := fmt.Sprintf("listing %s %s", s.Now().UTC().Format(time.DateOnly), e.Name)
		if err := s.project.Notifications.Add(s.notification(e.Schedule, key, "cannot list its files", "It "+problem)); err != nil {
			return err
		}
	}
	return s.project.Schedules.SetProblem(e.Name, problem)
}

// noteOverdue adds to the progress once a time of file_by has passed: a message, if no file has come since the last such check.
func (w *watcher) noteOverdue(e entry, progress *projectstore.Progress, now time.Time) error {
	cron, notSet := schedule.ParseCron(e.Notify.FileBy, e.TimeZone)
	if notSet != nil {
		return nil
	}
	if hasJumpedBack(e, now) {
		progress.Planned = e.notBeforeItsStart(now)
		return nil
	}

	deadline := cron.Next(e.state.Planned)
	settling := e.QuietFor() + e.PollEvery()
	mayBeComplete := len(w.firstSeen) > 0 && (now.Sub(deadline.Time) < settling || now.Sub(w.started) < settling)
	if deadline.Time.After(now) || mayBeComplete {
		return nil
	}

	progress.Planned = now
	hasCome, err := w.server.project.Occurrences.HasFileAfter(e.Name, e.state.Planned)
	isNew := func(o projectstore.Occurrence) bool { return o.Outcome == projectstore.Queued }
	if err != nil || hasCome || slices.ContainsFunc(progress.Occurrences, isNew) {
		return err
	}

	key := "no file " + strconv.FormatInt(deadline.Time.Unix(), 10)
	reason := fmt.Sprintf("no complete file has come to %s since %s", e.Files, shown(e.state.Planned, e.Zone()))
	progress.Occurrences = append(progress.Occurrences, projectstore.Occurrence{
		Schedule: e.Name, Key: key, Due: deadline.Time, Day: deadline.Day, Outcome: projectstore.NoFile, Reason: reason,
	})
	progress.Notifications = append(progress.Notifications, w.server.notification(e.Schedule, key+" "+e.Name,
		"has had no file", fmt.Sprintf("A file was expected by %s, and %s.", shown(deadline.Time, e.Zone()), reason)))
	return nil
}
