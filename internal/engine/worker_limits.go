package engine

import (
	"path/filepath"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// WorkerLimits say what a script from another machine may do on this one. Nil allows everything.
type WorkerLimits struct {
	// Folder has all the local files that it may use. With none, it may use none.
	Folder string
	// Env names the environment variables that it may read.
	Env      []string
	Commands bool
}

func (l *WorkerLimits) checkEnv(name string) error {
	if l == nil || slices.Contains(l.Env, name) {
		return nil
	}
	return errcode.NotForWorkers.Errorf("the worker does not let scripts read ${env:%s}; start it with --allow-env %[1]s", name)
}

// checkPath follows links, so that none leads out of the folder.
func (l *WorkerLimits) checkPath(dir, path string) error {
	switch {
	case l == nil, paths.InStore(path):
		return nil
	case l.Folder == "":
		return errcode.NotForWorkers.Errorf("the worker has no folder for files such as %s; start it with --folder", path)
	}

	inside, err := filepath.Rel(fileid.Resolve(l.Folder), fileid.Resolve(paths.Join(dir, path)))
	if err != nil || !filepath.IsLocal(inside) || path == paths.StandardStream {
		return errcode.NotForWorkers.Errorf("%s is outside the worker's folder, which stands for the project's; "+
			"use a relative path below it, or a store such as S3", path)
	}
	return nil
}

// checkStore keeps a script from the keys that the worker's machine or user may have.
func (l *WorkerLimits) checkStore(host connect.Host, connection, path string) error {
	if l == nil {
		return nil
	}
	connection, err := connect.StoreConnection(host, connection, path)
	if connection == "" && err == nil {
		return errcode.NotForWorkers.Errorf("a worker reaches %s only through one of its connections; name one in connection", path)
	}
	return err
}

// checkPlan refuses a script before any of its stages has run.
func (l *WorkerLimits) checkPlan(p *plan.Plan) error {
	if l == nil {
		return nil
	}

	for _, node := range p.Nodes {
		if node.Disabled || node.Spec == nil {
			continue
		}

		name := runreport.NodeName(node.ID)
		if node.Spec.CommitsItself {
			return errcode.NotForWorkers.Errorf(
				"%s commits batch by batch, so a worker that took over could not tell which rows are in; use Write table", name)
		}
		if _, isCommand := node.Spec.New().(builtinapi.CommandRunner); isCommand && !l.Commands {
			return errcode.NotForWorkers.Errorf("%s runs a command, which the worker does not allow; start it with --allow-commands", name)
		}
	}

	return nil
}
