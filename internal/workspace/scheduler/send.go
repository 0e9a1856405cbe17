package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/engine"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// notifyScript returns a script that is one Notify.
func notifyScript(n schedule.Notify, message string) *script.Script {
	properties := map[string]json.RawMessage{
		"connection": rawjson.Encode(n.Connection),
		"message":    rawjson.Encode(template.Escape(message)),
	}
	if len(n.To) > 0 {
		properties["to"] = rawjson.Encode(n.To)
	}

	s := script.New("Notify")
	s.Retries = new(0) // a server tries again by itself
	s.Nodes = []script.Node{{ID: "notify", Type: "notify", Properties: properties}}
	return s
}

// sendAll sends the notifications whose time has come, until ctx ends. One that is under way is not broken off, since it may arrive.
func (s *Server) sendAll(ctx context.Context) {
	for ctx.Err() == nil {
		n, err := s.project.Notifications.Claim(s.id, s.Now())
		if err != nil {
			s.logf(slog.LevelError, "", "%s", err)
		}
		if n == nil {
			return
		}

		sendErr := s.send(context.WithoutCancel(ctx), *n)
		s.persist(ctx, n.Schedule, func() error { return s.noteAttempt(*n, sendErr) })
	}
}

func (m Manager) send(ctx context.Context, n projectstore.Notification) error {
	const timeout = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	s, err := m.Get(n.Schedule)
	if errcode.ScheduleNotFound.Is(err) || err == nil && s.Notify.Connection == "" { // nobody wants it any more
		return nil
	}
	if err != nil {
		return err
	}

	e, err := m.workspace.Engine(m.setupIn(s.Environment))
	if err != nil { // that may be the very failure to tell of
		e, err = m.engineWithoutVariables(s.Environment)
	}
	if err != nil {
		return err
	}

	report := e.NewRun(notifyScript(s.Notify, n.Message), engine.RunOptions{}).Execute(ctx)
	if report.Error != nil {
		return errors.New(report.Error.Message)
	}
	return nil
}

// engineWithoutVariables has the connections of an environment whose variables cannot be had, or the project's if it is missing.
func (m Manager) engineWithoutVariables(environment string) (*engine.Engine, error) {
	setup := m.setupIn("")
	found, _ := m.workspace.View().Environment(environment)
	stored, err := m.workspace.View().Connections()
	if err != nil {
		return nil, err
	}

	for name, substitute := range found.Connections {
		for _, connection := range stored {
			if connection.Name == substitute {
				connection.Name = name
				setup.Recalled = append(setup.Recalled, connection)
			}
		}
	}
	return m.workspace.Engine(setup)
}

// noteAttempt has a message that failed tried again, after pauses that double from a minute to an hour, for about two days.
func (s *Server) noteAttempt(n projectstore.Notification, sendErr error) error {
	const mostAttempts = 54
	switch {
	case sendErr == nil:
		return s.project.Notifications.Settle(n.ID)
	case n.Attempts+1 >= mostAttempts:
		s.logf(slog.LevelError, n.Schedule, "gave up on a notification: %s; it said: %s", sendErr, n.Message)
		return s.project.Notifications.Settle(n.ID)
	}

	pause := min(time.Minute<<min(n.Attempts, 6), time.Hour)
	s.logf(slog.LevelError, n.Schedule, "cannot notify, and will try again in %s: %s", schedule.Duration(pause), sendErr)
	return s.project.Notifications.Retry(n.ID, s.Now().Add(pause))
}
