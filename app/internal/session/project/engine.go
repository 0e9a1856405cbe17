package project

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/connectors"
	"stevedore/internal/engine"
	"stevedore/internal/workspace"
)

// RunEngine does work off the UI thread, with an engine that sees the project as it is now.
func RunEngine[T any](p *Project, job *background.Job, work func(context.Context, *engine.Engine) (T, error), done func(T, error)) {
	RunEngineWith(p, p.Setup(), job, work, done)
}

// RunEngineWith is RunEngine with another setup, such as the environment of an earlier run.
func RunEngineWith[T any](
	p *Project, setup workspace.Setup, job *background.Job, work func(context.Context, *engine.Engine) (T, error), done func(T, error),
) {
	w := p.Workspace
	background.Run(job, func(ctx context.Context) (result T, err error) {
		e, err := w.Engine(setup)
		if err != nil {
			return result, err
		}
		return work(ctx, e)
	}, done)
}

// ListSchemas lists a connection's schemas off the UI thread. It may prompt for a password.
func ListSchemas(p *Project, job *background.Job, connection string, done func([]string, error)) {
	browse(p, job, connection, func(ctx context.Context, b connectors.Browser) ([]string, error) { return b.Schemas(ctx) }, done)
}

// ListTables does the same for the tables of a schema.
func ListTables(p *Project, job *background.Job, connection, schema string, done func([]string, error)) {
	browse(p, job, connection, func(ctx context.Context, b connectors.Browser) ([]string, error) { return b.Tables(ctx, schema) }, done)
}

func browse(
	p *Project, job *background.Job, connection string,
	list func(context.Context, connectors.Browser) ([]string, error), done func([]string, error),
) {
	w := p.Workspace
	setup := p.Setup()
	background.Run(job, func(ctx context.Context) (names []string, err error) {
		err = w.Browse(AllowPrompt(ctx, true), setup, connection, func(b connectors.Browser) (err error) {
			names, err = list(ctx, b)
			return err
		})
		return names, err
	}, done)
}

type allowPromptKey struct{}

// AllowPrompt says whether work may stop to ask for a password, or about a server. Only work that the user asked for may.
func AllowPrompt(ctx context.Context, allowed bool) context.Context {
	return context.WithValue(ctx, allowPromptKey{}, allowed)
}

// SetPasswordPrompt sets how a missing password is asked for, in work whose context allows that.
func (p *Project) SetPasswordPrompt(prompt func(ctx context.Context, connection string) (password string, given bool)) {
	p.AskPassword = func(ctx context.Context, connection string) (string, bool) {
		if !allowsPrompt(ctx) {
			return "", false
		}
		return prompt(ctx, connection)
	}
}

// SetHostKeyPrompt sets how the user is asked about an unknown SSH server, in work whose context allows that.
func (p *Project) SetHostKeyPrompt(prompt func(ctx context.Context, key connectors.HostKey) bool) {
	p.TrustHost = func(ctx context.Context, key connectors.HostKey) bool { return allowsPrompt(ctx) && prompt(ctx, key) }
}

func allowsPrompt(ctx context.Context) bool {
	allowed, _ := ctx.Value(allowPromptKey{}).(bool)
	return allowed
}
