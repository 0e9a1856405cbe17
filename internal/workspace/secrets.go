package workspace

import (
	"maps"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/projectstore"
)

// variablesToSave leaves out a secret that came from the environment, which a later attempt reads again.
// Any other secret is the mask, and must be given again: the environment's value is not the one that the run had.
func variablesToSave(e *engine.Engine, s *script.Script, setup Setup) map[string]string {
	variables := e.InitialVariables(s)
	maps.DeleteFunc(variables, func(name, text string) bool {
		_, given := setup.Variables[name]
		return text == secret.Mask && !given
	})
	return variables
}

// ForgottenSecrets returns the secret variables that a run was given, and that another attempt or a replay has yet to be given.
func (w *Workspace) ForgottenSecrets(run projectstore.Run, given Setup) (forgotten []script.Variable, err error) {
	saved, err := savedSetupOf(run)
	if err != nil {
		return nil, err
	}
	s, err := script.Parse(run.Document)
	if err != nil {
		return nil, err
	}
	for _, variable := range s.Variables {
		if _, isGiven := given.Variables[variable.Name]; !isGiven && saved.Variables[variable.Name] == secret.Mask {
			variable.Secret = new(true) // if only for what it held, such as a URL with a password
			forgotten = append(forgotten, variable)
		}
	}
	return forgotten, nil
}

// SecretAmong returns the test of whether an environment's value of some name is a secret.
// It is if any of the scripts that declare it says so. If none declares it, the name decides.
func SecretAmong(scripts []*script.Script) func(name string) bool {
	declared := map[string]bool{}
	for _, s := range scripts {
		secrecy := s.Secrecy()
		for _, variable := range s.Variables {
			declared[variable.Name] = declared[variable.Name] || secrecy.IsSecret(variable.Name)
		}
	}
	return func(name string) bool {
		if isSecret, known := declared[name]; known {
			return isSecret
		}
		return secret.IsName(name)
	}
}

// SaveEnvironment stores an environment, unless a secret is typed into it. Unsaved is as in a Setup.
func (w *Workspace) SaveEnvironment(e projectstore.Environment, unsaved map[string]*script.Script) error {
	names, err := w.Project.Scripts()
	if err != nil {
		return err
	}
	scripts := slices.Collect(maps.Values(unsaved))
	for _, name := range names {
		if s, err := w.Script(name); err == nil && unsaved[name] == nil { // one that cannot be read cannot run either
			scripts = append(scripts, s)
		}
	}
	isSecret := SecretAmong(scripts)
	for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
		text := e.Variables[name]
		if isSecret(name) && secret.IsTyped(text) {
			return errcode.InvalidVariable.Errorf("the variable %s is secret, so a project never holds its value; write ${env:NAME}", name)
		}
		if secret.TypedKeys(text) != nil {
			return errcode.InvalidVariable.Errorf("the value of %s holds a password or a key, which a project never does; write ${env:NAME} in its place", name)
		}
	}
	return w.Project.SaveEnvironment(e)
}
