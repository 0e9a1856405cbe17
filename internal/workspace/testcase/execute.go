package testcase

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
)

// outcome is what one run of a test's script did.
type outcome struct {
	*subject
	report  runreport.Report
	rejects []record.Reject
	// captureID is the node that is added to take the rows of a test's up_to, if any.
	captureID string

	mu         sync.Mutex
	calls      map[string]int        // how often each stand-in has run, by its path
	deliveries map[string][]delivery // what each took, in the stages that succeeded
	written    []writtenPlace
	misuse     error // the first fault of the test itself that the run met
}

// delivery is the rows that a node took in one call.
type delivery struct {
	rows       *record.Batch
	writesFile bool
}

func (s *subject) execute(ctx context.Context) (*outcome, error) {
	o := &outcome{subject: s, calls: map[string]int{}, deliveries: map[string][]delivery{}}
	toolbox := s.workspace.Toolbox
	toolbox.Components = toolbox.Components.Substituted(o.standInFor)
	w := &workspace.Workspace{Toolbox: toolbox, Project: s.workspace.Project, Folder: s.workspace.Folder}
	w.Secrets.Environ = s.test.lookUpEnv

	e, err := w.Engine(s.setup)
	if err != nil {
		return nil, err
	}

	o.report = e.NewRun(o.scriptToRun(), engine.RunOptions{Test: true, OnReject: o.addReject}).Execute(ctx)
	if ctx.Err() != nil {
		return nil, runreport.ErrCancelled
	}
	o.dropRolledBack()
	return o, o.misuse
}

// lookUpEnv never reads the real environment, so a test gives the same result everywhere, and shows no secret.
func (t *Test) lookUpEnv(name string) (string, bool) {
	if value, isGiven := t.Env[name]; isGiven {
		return value, true
	}
	return "(" + name + ")", true
}

func (o *outcome) addReject(reject record.Reject) error {
	if len(o.rejects) == maxRows {
		return o.noteMisuse(invalid("more than %s were rejected; give the test fewer", runreport.Rows(maxRows)))
	}
	o.rejects = append(o.rejects, reject)
	return nil
}

// noteMisuse keeps a fault of the test from passing for the failure that it expects.
func (o *outcome) noteMisuse(err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.misuse == nil {
		o.misuse = err
	}
	return err
}

// scriptToRun cuts the script down to up_to, and links a target to that node if it is none.
func (o *outcome) scriptToRun() *script.Script {
	last := o.test.UpTo
	if last == "" {
		return o.script
	}

	s := cutUpTo(o.script, last)
	node := s.Node(last)
	spec := o.workspace.Components.Spec(node.Type)
	if spec == nil || spec.Role == components.Target || len(spec.OutputsFor(node.Properties)) == 0 {
		return s
	}

	o.captureID = edit.FreeID(o.script, fileWriter)
	outlet := script.End{Node: last, Port: spec.OutputsFor(node.Properties)[0].Name}
	s.Links = append(s.Links, script.NewLink(outlet, script.End{Node: o.captureID}))
	s.Nodes = append(s.Nodes, script.Node{ID: o.captureID, Type: fileWriter, Properties: map[string]json.RawMessage{
		"path": script.Text("rows.csv"), components.MaxErrorsProperty.Name: json.RawMessage("-1"),
	}})
	return s
}

// cutUpTo returns the node with all that links lead from to it.
func cutUpTo(s *script.Script, last string) *script.Script {
	kept := []string{last}
	for i := 0; i < len(kept); i++ {
		for _, link := range s.Links {
			if sender := link.Source().Node; link.Target().Node == kept[i] && !slices.Contains(kept, sender) {
				kept = append(kept, sender)
			}
		}
	}

	cut := s.Clone()
	cut.Nodes = slices.DeleteFunc(cut.Nodes, func(node script.Node) bool { return !slices.Contains(kept, node.ID) })
	cut.Links = slices.DeleteFunc(cut.Links, func(link script.Link) bool { return !slices.Contains(kept, link.Target().Node) })
	return cut
}

// dropRolledBack forgets what a target took in a stage that succeeded, and that the script's transaction then undid.
func (o *outcome) dropRolledBack() {
	for path := range o.deliveries {
		node, isOwn := o.report.Nodes[path]
		if !isOwn {
			node = o.report.Called[path]
		}
		if node.Written > 0 && node.Loaded == 0 {
			delete(o.deliveries, path)
		}
	}

	if o.captureID != "" && o.deliveries[o.captureID] != nil {
		o.deliveries[o.test.UpTo] = []delivery{{rows: o.deliveries[o.captureID][0].rows}}
		delete(o.deliveries, o.captureID)
	}
}

// beginCall returns what the node is given this time.
func (o *outcome) beginCall(path string) (given Given, isGiven bool, err error) {
	o.mu.Lock()
	call := o.calls[path]
	o.calls[path]++
	o.mu.Unlock()

	all, isGiven := o.test.Given[path]
	switch {
	case !isGiven:
		return Given{}, false, nil
	case !all.IsList:
		return all.Entries[0], true, nil
	case call < len(all.Entries):
		return all.Entries[call], true, nil
	}
	return Given{}, false, o.noteMisuse(invalid("given: %s runs more often than the %d times that its list is for", path, len(all.Entries)))
}

func (o *outcome) deliver(path string, d delivery) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.deliveries[path] = append(o.deliveries[path], d)
}
