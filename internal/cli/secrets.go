package cli

import (
	"context"
	"strings"

	"stevedore/internal/engine"
	"stevedore/internal/workspace"
)

// askForSecrets asks a person for the secrets that a run did not keep. It keeps quiet about faults, which the job will report.
func (p *program) askForSecrets(ctx context.Context, id int64, given workspace.Setup) {
	if !p.terminal.canAsk() {
		return
	}
	run, err := p.Project.Run(id)
	if err != nil {
		return
	}
	forgotten, _ := p.ForgottenSecrets(run, given)
	for _, variable := range forgotten {
		answer, answered := p.terminal.ask(ctx, "Secret "+variable.Name, true)
		if !answered || answer == "" { // only a value that is not empty is ever left out
			return
		}
		given.Variables[variable.Name] = answer
	}
}

// askForTaskSecrets does the same for the run that an answer goes on with.
func (p *program) askForTaskSecrets(ctx context.Context, id int64, answer string, given workspace.Setup) {
	tasks, _ := p.Tasks()
	for _, task := range tasks {
		if task.ID == id && !strings.EqualFold(answer, engine.Abort) {
			p.askForSecrets(ctx, task.Run, given)
		}
	}
}
