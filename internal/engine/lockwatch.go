package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/watermark"
)

// lockWatch asks the servers, on sessions of its own, what a run that has stopped moving is waiting for.
type lockWatch struct {
	run *Run

	mu       sync.Mutex
	servers  []*watchedServer
	failWork context.CancelCauseFunc // of the stage that is at work
}

// watchedServer is the run's sessions at one URL.
type watchedServer struct {
	connection, url string
	driver          *connectors.Driver
	sessions        []string
	committers      []string // those of them that keep their locks until their stage ends

	// The rest belongs to the watch's goroutine.
	inspector connectors.Session
	reported  map[string]bool
}

func (w *lockWatch) report(text string) {
	if !w.run.designing {
		w.run.log(slog.LevelWarn, "", text)
	}
}

func (w *lockWatch) add(session connectors.Session, connection string, driver *connectors.Driver, url string, commitsWithStage bool) {
	inspector, ok := session.(connectors.LockInspector)
	if !ok {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	at := slices.IndexFunc(w.servers, func(s *watchedServer) bool { return s.url == url })
	if at < 0 {
		at = len(w.servers)
		w.servers = append(w.servers, &watchedServer{connection: connection, url: url, driver: driver, reported: map[string]bool{}})
	}
	const mostOpen = 400 // a loop opens sessions without end, and the old ones are closed
	server := w.servers[at]
	server.sessions = append(server.sessions[max(0, len(server.sessions)-mostOpen):], inspector.SessionID())
	if commitsWithStage {
		server.committers = append(server.committers, inspector.SessionID())
	}
}

// watching does a stage's work, and breaks it off if the run waits on itself.
func (w *lockWatch) watching(ctx context.Context, work func(context.Context) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	outer := w.swap(fail)
	defer func() { w.swap(outer) }()
	defer fail(nil)
	err := work(ctx)
	if cause := context.Cause(ctx); err != nil && errcode.WaitsOnItself.Is(cause) {
		return cause
	}
	return err
}

func (w *lockWatch) swap(fail context.CancelCauseFunc) (earlier context.CancelCauseFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	earlier, w.failWork = w.failWork, fail
	return earlier
}

func (w *lockWatch) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { w.watch(ctx) })
	return func() {
		cancel()
		watcher.Wait()
	}
}

func (w *lockWatch) watch(ctx context.Context) {
	defer w.closeInspectors()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	const everySoOften = 10 // one thread of a parallel load may wait while the others go on
	for tick, before := 1, int64(0); ; tick++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		moved := w.rowsMoved()
		if moved == before || tick%everySoOften == 0 {
			for _, server := range w.snapshot() {
				w.inspect(ctx, server)
			}
		}
		if moved != before {
			w.closeInspectors() // a server's connections may be scarce
		}
		before = moved
	}
}

func (w *lockWatch) rowsMoved() (rows int64) {
	w.run.locked(func() {
		for _, t := range w.run.tallies {
			rows += t.In + t.Written + t.Rejected
		}
	})
	return rows
}

func (w *lockWatch) snapshot() []*watchedServer {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.servers)
}

func (w *lockWatch) closeInspectors() {
	for _, server := range w.snapshot() {
		if server.inspector != nil {
			_ = server.inspector.Close()
			server.inspector = nil
		}
	}
}

// inspect never fails the run for a fault of its own: the next tick tries again.
func (w *lockWatch) inspect(ctx context.Context, server *watchedServer) {
	if server.inspector == nil {
		server.inspector, _ = server.driver.Open(ctx, connectors.Endpoint{URL: server.url, ReadOnly: true})
	}
	inspector, ok := server.inspector.(connectors.LockInspector)
	if !ok {
		return
	}
	w.mu.Lock()
	sessions := slices.Clone(server.sessions)
	w.mu.Unlock()
	blockers, err := inspector.Blockers(ctx, sessions)
	if err != nil {
		w.closeInspectors()
	}
	for _, blocker := range blockers {
		if w.failIfOwn(server, blocker) || slices.Contains(sessions, blocker.Holder) || server.reported[blocker.Description] {
			continue
		}
		server.reported[blocker.Description] = true
		w.run.log(slog.LevelWarn, "", fmt.Sprintf("connection %s is waiting for a lock, which is held by %s", server.connection, blocker.Description))
	}
}

// failIfOwn fails the stage if the holder is a session that cannot let go before the stage ends.
func (w *lockWatch) failIfOwn(waiting *watchedServer, blocker connectors.Blocker) bool {
	place := func(server *watchedServer) watermark.Location {
		place := w.run.engine.Host.Location(server.connection)
		place.Instance = w.run.sessions.instanceAt(place.Address)
		return place
	}
	for _, server := range w.snapshot() {
		w.mu.Lock()
		holds := slices.Contains(server.committers, blocker.Holder)
		fail := w.failWork
		w.mu.Unlock()
		// A session that is among its own blockers is in a deadlock with another program, which the server ends.
		if holds && blocker.Holder != blocker.Waiter && fail != nil && place(server).Is(place(waiting)) {
			fail(errOwnWait(waiting.connection, server.connection))
			return true
		}
	}
	return false
}
