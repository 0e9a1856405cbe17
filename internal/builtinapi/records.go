package builtinapi

import "log/slog"

// Recorder is the part of a Node that adds to what is kept of a run.
type Recorder interface {
	// Redact masks the secrets in a text that is to be stored.
	Redact(text string) string
	// AddSecret tells the run of a secret that it has not read itself. A variable that holds it is then neither shown nor stored.
	AddSecret(secret string)
	// LogAndReport logs what the run's receipt should also say.
	LogAndReport(level slog.Level, text string)
	// SaveRejects makes the rejects so far durable. A target that commits by itself calls it before each commit.
	SaveRejects() error
	// ExecOnSuccess runs statements in one transaction once the run has succeeded, before its state is saved.
	ExecOnSuccess(connection string, statements ...string)
}
