package testcase

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/projectdir"
	"stevedore/projectstore"
)

// Runner runs tests, one at a time. Close it afterwards.
type Runner struct {
	// Workspace has the scripts that tests name. With no project in it, each test takes the one that it lies in.
	Workspace *workspace.Workspace
	// Unsaved are versions of its scripts to test in place of the saved ones, and of their files in the folder that is kept in step.
	Unsaved map[string]*script.Script

	opened map[string]*workspace.Workspace // by the path of a project's file or folder
}

// Result is how one test went.
type Result struct {
	Path    string  `json:"path"`
	Name    string  `json:"name"`
	Script  string  `json:"script"`
	Passed  bool    `json:"passed"`
	Seconds float64 `json:"seconds"`
	// Error says why it could not be run. It then has no Failures.
	Error    string    `json:"error,omitempty"`
	Failures []Failure `json:"failures"`
}

// Run runs the test in a file.
func (r *Runner) Run(ctx context.Context, path string) Result {
	began := time.Now()
	result := Result{Path: path, Name: NameOf(path), Failures: []Failure{}}
	failures, err := r.run(ctx, path, &result)
	if err != nil {
		result.Error = secret.MaskKeys(err.Error())
	} else {
		result.Failures = append(result.Failures, failures...)
	}

	result.Passed = err == nil && len(failures) == 0
	result.Seconds = time.Since(began).Seconds()
	return result
}

func (r *Runner) run(ctx context.Context, path string, result *Result) ([]Failure, error) {
	t, err := Read(path)
	if err != nil {
		return nil, err
	}
	subject, err := r.subjectOf(t)
	if err != nil {
		return nil, err
	}

	result.Script = subject.script.Name
	outcome, err := subject.execute(ctx)
	if err != nil {
		return nil, err
	}
	return outcome.check(ctx)
}

// Check says why a test could not be run, without running it.
func (r *Runner) Check(path string) error {
	t, err := Read(path)
	if err == nil {
		_, err = r.subjectOf(t)
	}
	return err
}

// Close closes the projects that tests have opened.
func (r *Runner) Close() {
	for _, w := range r.opened {
		if w.Project != nil {
			_ = w.Project.Close() // it has only been read
		}
	}
}

// subject is a test with its script.
type subject struct {
	test      *Test
	workspace *workspace.Workspace
	script    *script.Script
	setup     workspace.Setup
}

func (r *Runner) subjectOf(t *Test) (*subject, error) {
	name := t.Script
	if path, isFile := t.scriptFile(); isFile {
		name = path
	}
	w, err := r.workspaceFor(t)
	if err != nil {
		return nil, err
	}

	s := &subject{test: t, workspace: w, script: r.Unsaved[name]}
	s.setup = workspace.Setup{Environment: t.Environment, Variables: t.variableTexts(), Unsaved: r.Unsaved, Dir: w.Dir()}
	if r.isOfKeptFolder(t) {
		s.script = r.Unsaved[t.scriptName()]
	}
	if s.script == nil {
		s.script, s.setup.Dir, err = w.Scripts().Find(name, ".")
	}
	if errcode.ScriptNotFound.Is(err) {
		return nil, invalid("script: there is no file %s, and no project's script of that name; "+
			"give a path from the test's folder, or the name of a script in the project", t.pathOf(t.Script))
	}
	if err != nil {
		return nil, err
	}

	return s, cmp.Or(s.checkVariables(), s.checkNodes())
}

func (r *Runner) isOfKeptFolder(t *Test) bool {
	path, isFile := t.scriptFile()
	root, isInFolder := projectdir.RootOf(path)
	home, _ := HomeOf(r.Workspace) // with an error, the file is tested as it is
	return isFile && isInFolder && fileid.Resolve(root) == fileid.Resolve(home)
}

func (r *Runner) workspaceFor(t *Test) (w *workspace.Workspace, err error) {
	if r.Workspace.Project != nil || r.Workspace.Folder != nil {
		return r.Workspace, nil
	}

	path, isFolder := surroundingProject(t.dir())
	if file, isFile := t.scriptFile(); isFile {
		path, isFolder = projectdir.RootOf(file)
	} else if strings.HasSuffix(t.Script, ".json") && !isFolder { // it is a mistyped path
		path = ""
	}
	if path == "" {
		return r.Workspace, nil
	}
	if r.opened[path] != nil {
		return r.opened[path], nil
	}

	w = &workspace.Workspace{Toolbox: r.Workspace.Toolbox}
	if isFolder {
		w.Folder, err = projectdir.Read(w.Components, path)
	} else {
		w.Project, err = projectstore.Open(path)
	}
	if err != nil {
		return nil, err
	}

	if r.opened == nil {
		r.opened = map[string]*workspace.Workspace{}
	}
	r.opened[path] = w
	return w, nil
}

func (s *subject) checkVariables() error {
	if err := resolve.CheckGiven(s.script, s.setup.Variables); err != nil {
		return invalid("variables: %w", err)
	}
	return nil
}

// checkNodes finds a mistyped id, which would otherwise check nothing. Those of called scripts are checked by the run.
func (s *subject) checkNodes() error {
	t := s.test
	if t.UpTo != "" && s.script.Node(t.UpTo) == nil {
		return s.errNoNode("up_to", t.UpTo)
	}

	for key, paths := range map[string][]string{"given": slices.Sorted(maps.Keys(t.Given)), "expect": slices.Sorted(maps.Keys(t.Expect))} {
		for _, path := range paths {
			id, _, isInCall := strings.Cut(path, "/")
			node := s.script.Node(id)
			if node == nil {
				return s.errNoNode(key, id)
			}
			if spec := s.workspace.Components.Spec(node.Type); spec != nil && !isInCall {
				if err := t.checkEntries(key, id, spec); err != nil {
					return fmt.Errorf("%s: %w", key, err)
				}
			}
		}
	}
	return nil
}

func (s *subject) errNoNode(key, id string) error {
	var ids []string
	for _, node := range s.script.Nodes {
		ids = append(ids, node.ID)
	}
	return invalid("%s: %s has no node %q; it has %s", key, s.script.Name, id, strings.Join(ids, ", "))
}

// checkEntries says why a node cannot be given, or expect, what the test has for it.
func (t *Test) checkEntries(key, path string, spec *components.Spec) error {
	takesRows := hasStandIn(spec) && spec.Role != components.Source && len(spec.Inputs) > 0
	hasRows := slices.ContainsFunc(t.Given[path].Entries, func(g Given) bool { return g.File != "" })
	switch {
	case key == "expect" && !takesRows && (path != t.UpTo || len(spec.Outputs) == 0 && spec.MoreOutputs == nil):
		return invalid(`%s is no target that takes rows; to check the rows that leave a node, name it in "up_to" too`, path)
	case key == "given" && !hasStandIn(spec):
		return invalid("%s is %s, which runs as it is in a test, and cannot be given anything", path, spec.Title)
	case key == "given" && hasRows && spec.Role != components.Source:
		return invalid(`%s is no source, so it cannot be given rows; give it "variables" or "fails"`, path)
	}
	return nil
}
