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
	names, err := w.Project.Scripts.Names()
	if err != nil {
		return err
	}

	scripts := slices.Collect(maps.Values(unsaved))
	for _, name := range names {
		if unsaved[name] != nil {
			continue
		}
		if s, err := w.Scripts().Get(name); err == nil { // one that cannot be read cannot run either
			scripts = append(scripts, s)
		}
	}

	isSecret := SecretAmong(scripts)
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

	return w.Project.Environments.Save(e)
}
