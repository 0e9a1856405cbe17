package command

import (
	"os"
	"path/filepath"
	"strings"

	"stevedore/internal/builtinapi"
	"stevedore/internal/secret"
)

// newMask returns the function that hides the run's secrets, and those of the program's environment, which the run may never have read.
// It tells the run only of those that it meets, since a word such as "postgres" would otherwise be masked in all the log.
func newMask(run builtinapi.Node, given []environmentVariable) func(string) string {
	var ofEnvironment secret.Redactor
	for _, password := range run.ConnectionSecrets() {
		ofEnvironment.Add(password)
	}
	for _, variable := range given {
		if secret.IsEnvName(variable.Name) && !secret.IsShort(variable.Value) && !isPath(variable.Value) {
			ofEnvironment.Add(variable.Value)
		}
	}

	// Nobody chose these for the script, and a setting such as TOKENIZERS_PARALLELISM=false must not change its output.
	const shortestInherited = 8
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if secret.IsEnvName(name) && len(value) >= shortestInherited && !isPath(value) {
			ofEnvironment.Add(value)
		}
	}

	return func(text string) string {
		for _, found := range ofEnvironment.Known(text) {
			run.AddSecret(found)
		}
		return ofEnvironment.Redact(run.Redact(text))
	}
}

// isPath tells the value of a variable such as OLDPWD or PGPASSFILE, whose name only looks secret.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}
