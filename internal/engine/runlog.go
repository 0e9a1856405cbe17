package engine

import (
	"log/slog"
	"sync"
	"time"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/secret"
)

// runLog passes a run's log to its listener, one line at a time and without secrets.
type runLog struct {
	secrets                 *secret.Redactor
	listener, savedListener func(runreport.LogEntry) // each may be nil
	mu                      sync.Mutex
}

// write takes the path of a node, or "" for a line about the whole run.
func (l *runLog) write(level slog.Level, node, text string) {
	if l.listener == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listener(runreport.LogEntry{Time: time.Now().UTC(), Level: level.String(), Node: node, Message: l.secrets.Redact(text)})
}

// pass takes a line that the project has already.
func (l *runLog) pass(entry runreport.LogEntry) {
	if l.savedListener == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.savedListener(entry)
}
