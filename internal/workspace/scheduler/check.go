package scheduler

import (
	"cmp"
	"regexp"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Check says why a schedule could not run in a workspace, which may have a folder for its project.
// It connects to nothing, and needs no environment variable.
func Check(w *workspace.Workspace, s schedule.Schedule) error {
	var scripts []*script.Script
	if len(s.Variables) > 0 {
		scripts, _ = w.AllScripts(nil) // checkRunnable reports a project that cannot be read
	}
	if err := cmp.Or(CheckNoSecret(s, workspace.SecretAmong(scripts)), checkRunnable(w, s)); err != nil {
		return err
	}
	if s.AfterScript != "" {
		if _, err := w.Scripts().Get(s.AfterScript); err != nil {
			return errcode.InvalidSchedule.Errorf("after_script: %w", err)
		}
	}

	e, err := offlineEngine(w, s)
	if err != nil {
		return errcode.InvalidSchedule.Errorf("%w", err)
	}
	return cmp.Or(checkStore(e, s), checkNotify(e, s.Notify))
}

// checkRunnable is the part of Check without which a server starts no run.
func checkRunnable(w *workspace.Workspace, s schedule.Schedule) error {
	if err := s.Check(); err != nil {
		return err
	}

	others, err := w.View().Schedules()
	if err != nil {
		return err
	}
	if err := s.CheckNoCycle(others); err != nil {
		return err
	}

	target, err := w.Scripts().Get(s.Script)
	if err != nil {
		return errcode.InvalidSchedule.Errorf("%w; `stevedore scripts` lists them", err)
	}
	e, err := offlineEngine(w, s)
	if err != nil {
		return errcode.InvalidSchedule.Errorf("%w", err)
	}
	return checkVariables(e, s, target)
}

// offlineEngine has the schedule's connections, and its variables as they are written.
func offlineEngine(w *workspace.Workspace, s schedule.Schedule) (*engine.Engine, error) {
	offline := &workspace.Workspace{Toolbox: w.Toolbox, Project: w.Project, Folder: w.Folder}
	offline.Secrets.Environ = func(name string) (string, bool) { return "${env:" + name + "}", true }
	return offline.Engine(workspace.Setup{Environment: s.Environment, Variables: s.Variables})
}

func checkVariables(e *engine.Engine, s schedule.Schedule, target *script.Script) error {
	if err := resolve.CheckGiven(target, s.Variables); err != nil {
		return errcode.InvalidSchedule.Errorf("%w", err)
	}

	for _, variable := range target.Variables {
		text, isGiven := s.Variables[variable.Name]
		if !isGiven || secret.VariablesIn(text) != nil {
			continue
		}
		if _, err := record.TextValue(text).Convert(variable.Type); err != nil {
			return errcode.InvalidSchedule.Errorf("${%s} is of type %s, and the schedule's value %w", variable.Name, variable.Type, err)
		}
	}

	for _, variable := range e.MissingVariables(target) {
		isSetByServer := variable.Name == "today" || variable.Name == resolve.TriggerFile && s.Files != ""
		if !isSetByServer {
			return errcode.InvalidSchedule.Errorf("%s requires ${%s}; give it a value in the schedule, or in its environment",
				target.Name, variable.Name)
		}
	}
	return nil
}

var urlWithPassword = regexp.MustCompile(`^\w+://[^/]*:[^/]*@`)

// CheckNoSecret says why a schedule may be neither stored nor exported.
func CheckNoSecret(s schedule.Schedule, isSecret func(variable string) bool) error {
	if secret.LiteralKeys(s.Files) != nil || urlWithPassword.MatchString(s.Files) {
		return errcode.InvalidSchedule.Errorf("files holds a password or a key, which a project never does; put that in a connection")
	}
	return workspace.CheckEnvironment(projectstore.Environment{Variables: s.Variables}, isSecret)
}

func checkStore(e *engine.Engine, s schedule.Schedule) error {
	if s.Files != "" {
		if _, err := pathOfFiles(e, s); err != nil {
			return errcode.InvalidSchedule.Errorf("files: %w", err)
		}
	}
	if s.Connection == "" {
		return nil
	}

	kind, err := e.Host.ConnectionKind(s.Connection)
	if err != nil {
		return errcode.InvalidSchedule.Errorf("connection: %w", err)
	}
	if !e.Host.Driver(kind).Offers(connectors.FileStore) {
		return errcode.InvalidSchedule.Errorf("the connection %s holds no files; choose an SFTP or S3 one", s.Connection)
	}
	return nil
}

func checkNotify(e *engine.Engine, n schedule.Notify) error {
	if n.Connection == "" {
		return nil
	}

	for _, problem := range e.Validate(notifyScript(n, "A test")) {
		if !problem.Warning {
			return errcode.InvalidSchedule.Errorf("notify: %s", problem.Message)
		}
	}
	return nil
}
