package workspace

import (
	"maps"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/projectstore"
)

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

// SaveEnvironment stores an environment, unless a secret is written out in it. Unsaved is as in a Setup.
func (w *Workspace) SaveEnvironment(e projectstore.Environment, unsaved map[string]*script.Script) error {
	scripts, err := w.AllScripts(unsaved)
	if err != nil {
		return err
	}
	if err := CheckEnvironment(e, SecretAmong(scripts)); err != nil {
		return err
	}
	return w.Project.Environments.Save(e)
}

// CheckEnvironment says why an environment may be neither stored nor exported.
func CheckEnvironment(e projectstore.Environment, isSecret func(variable string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
		text := e.Variables[name]
		if isSecret(name) && secret.IsLiteral(text) {
			return errcode.InvalidVariable.Errorf("the variable %s is secret, so a project never holds its value; write ${env:NAME}", name)
		}
		if secret.LiteralKeys(text) != nil {
			return errcode.InvalidVariable.Errorf("the value of %s holds a password or a key, which a project never does; "+
				"write ${env:NAME} in its place", name)
		}
	}

	return nil
}

// MaskedVariables hides the values that were saved before their variables became secret.
func MaskedVariables(e projectstore.Environment, isSecret func(variable string) bool) map[string]string {
	masked := map[string]string{}
	for name, text := range e.Variables {
		masked[name] = secret.MaskKeys(text)
		if isSecret(name) && secret.IsLiteral(text) {
			masked[name] = secret.Mask
		}
	}
	return masked
}

// CheckSubstitutes finds a connection that an environment uses, and that the project lacks. A run then has to be given it.
func (w *Workspace) CheckSubstitutes(e projectstore.Environment) error {
	connections, err := w.View().Connections()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Values(e.Connections)) {
		if !slices.ContainsFunc(connections, func(c projectstore.Connection) bool { return c.Name == name }) {
			return errcode.UnknownConnection.Errorf("the environment %s uses the connection %q, which the project lacks", e.Name, name)
		}
	}
	return nil
}
