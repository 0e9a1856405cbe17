package jobs

import (
	"encoding/json"
	"maps"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// pendingReplay gathers from the project what the engine needs in order to check a replay, or to run it.
type pendingReplay struct {
	Manager
	rejects      projectstore.RejectQuery
	parent       projectstore.Run
	given, setup workspace.Setup
	script       *script.Script
	engine       *engine.Engine
	// unknown are the secrets that have yet to be given.
	unknown  []string
	versions map[int64]*engine.Version // by the ids of their runs
	// recording is set once the replay has taken its rejects.
	recording *projectstore.Recording
}

func (m Manager) openReplay(rejects projectstore.RejectQuery, given workspace.Setup) (_ *pendingReplay, err error) {
	p := &pendingReplay{Manager: m, rejects: rejects, given: given, versions: map[int64]*engine.Version{}}
	p.rejects.State = projectstore.StateOpen
	p.parent, err = m.replayableRun(rejects.Run)
	if err != nil {
		return nil, err
	}

	p.setup, err = m.Recall(p.parent, given)
	if err != nil {
		return nil, err
	}

	p.script, err = m.latestScript(p.parent, p.setup)
	if err != nil {
		return nil, err
	}

	p.engine, err = m.workspace.Engine(p.setup)
	return p, err
}

// openReplayWithoutSecrets leaves the secrets that were not given again with no value.
func (m Manager) openReplayWithoutSecrets(rejects projectstore.RejectQuery, given workspace.Setup) (*pendingReplay, error) {
	run, err := m.replayableRun(rejects.Run)
	if err != nil {
		return nil, err
	}

	missing, err := m.MissingSecrets(run, given)
	if err != nil {
		return nil, err
	}

	variables := map[string]string{}
	maps.Copy(variables, given.Variables)
	for _, variable := range missing {
		variables[variable.Name] = ""
	}

	given.Variables = variables
	p, err := m.openReplay(rejects, given)
	if err != nil {
		return nil, err
	}

	for _, variable := range missing {
		p.unknown = append(p.unknown, variable.Name)
		delete(p.engine.Variables, variable.Name)
	}

	return p, nil
}

// plan makes a group of the open rejects of each context.
func (p *pendingReplay) plan() (*engine.Replay, error) {
	lastOfFormat1, err := p.project.Runs.LastWithoutWrites()
	if err != nil {
		return nil, err
	}

	replay := &engine.Replay{
		Run:           p.parent.ID,
		StageOf:       p.project.Runs.Stage,
		Writes:        p.project.Runs,
		Past:          p.past,
		ComputedFrom:  p.computedFrom,
		Since:         p.laterSuccess(p.parent, lastOfFormat1),
		AwaitsSecrets: p.unknown != nil,
	}
	replay.Original, err = p.version(p.parent.ID)
	if err != nil {
		return nil, err
	}

	for name := range p.engine.Variables {
		if _, isGiven := p.given.Variables[name]; !isGiven && p.setup.Variables[name] != "" {
			replay.Recalled = append(replay.Recalled, name)
		}
	}

	replay.Groups, err = p.groups(p.rejects)
	return replay, err
}

// past gathers all the parent's rejects, with the replays that have sent them through.
func (p *pendingReplay) past() (past engine.PastRejects, err error) {
	for _, state := range []string{projectstore.StateOpen, projectstore.StateDismissed} {
		groups, err := p.groups(projectstore.RejectQuery{Run: p.parent.ID, State: state})
		if err != nil {
			return past, err
		}
		past.Unsent = append(past.Unsent, groups...)
	}

	replays, err := p.project.Replays.Committed(p.parent.ID)
	if err != nil {
		return past, err
	}

	for _, run := range replays {
		replay := engine.PastReplay{Run: run.ID}
		replay.Version, err = p.version(run.ID)
		if err != nil {
			return past, err
		}

		replay.Groups, err = p.groups(projectstore.RejectQuery{Run: p.parent.ID, State: projectstore.StateReplayed, Replay: run.ID})
		if err != nil {
			return past, err
		}

		past.Replays = append(past.Replays, replay)
	}

	return past, nil
}

func (p *pendingReplay) groups(rejects projectstore.RejectQuery) ([]engine.RejectGroup, error) {
	contexts, err := p.project.Rejects.Contexts(rejects, resolve.LostValue)
	if err != nil {
		return nil, err
	}

	groups := make([]engine.RejectGroup, len(contexts))
	for i, context := range contexts {
		groups[i], err = p.group(rejects, context)
		if err != nil {
			return nil, err
		}
	}

	return groups, nil
}

func (p *pendingReplay) group(rejects projectstore.RejectQuery, context projectstore.RejectContext) (group engine.RejectGroup, err error) {
	rejects.ContextID = context.ID
	group = engine.RejectGroup{
		Context: context.Document,
		Count:   context.Count,
		Each: func(use func(record.Reject) error) error {
			if p.recording == nil { // a check takes none
				return p.reader(rejects)(use)
			}
			return p.recording.EachTaken(context.ID, use)
		},
	}
	if context.Masked > 0 {
		masked := rejects
		masked.RowHolds = resolve.LostValue
		group.Masked = p.reader(masked)
	}
	if context.WithFixes > 0 {
		fixed := rejects
		fixed.HasFixes = true
		group.WithFixes = p.reader(fixed)
	}

	group.Version, err = p.version(context.Run)
	return group, err
}

func (p *pendingReplay) reader(rejects projectstore.RejectQuery) engine.RejectReader {
	return func(use func(record.Reject) error) error {
		return p.project.Rejects.Each(rejects, 0, -1, func(r projectstore.Reject) error { return use(r.Reject) })
	}
}

// version returns the scripts and the variables of the parent, or of one of its replays.
func (p *pendingReplay) version(runID int64) (*engine.Version, error) {
	if known := p.versions[runID]; known != nil {
		return known, nil
	}

	run, err := p.project.Runs.Get(runID)
	if err != nil {
		return nil, err
	}

	s, err := script.Parse(run.Document)
	if err != nil {
		return nil, err
	}

	saved, err := savedSetupOf(run)
	if err != nil {
		return nil, err
	}

	// Only a secret, which was not kept, is taken to have had the value that it has now.
	setup := p.setup
	setup.Variables = map[string]string{}
	secrecy := s.Secrecy()
	for _, variable := range s.Variables {
		text, isSaved := saved.Variables[variable.Name]
		if text == secret.Mask || !isSaved && secrecy.IsSecret(variable.Name) {
			text, isSaved = p.setup.Variables[variable.Name]
		}
		if isSaved && !slices.Contains(p.unknown, variable.Name) {
			setup.Variables[variable.Name] = text
		}
	}

	e, err := p.workspace.Engine(setup)
	if err != nil {
		return nil, err
	}

	e.Host = recordedHost{Host: e.Host, folder: p.folder, runs: p.project.Runs, run: runID}
	p.versions[runID] = &engine.Version{Script: s, Engine: e}
	return p.versions[runID], nil
}

// recordedHost gives the called scripts as a recorded run had them.
type recordedHost struct {
	engine.Host
	folder projectview.Folder
	runs   projectstore.Runs
	run    int64
}

func (h recordedHost) Script(name, dir string) (*script.Script, string, error) {
	document, err := h.runs.CalledScript(h.run, calledKey(h.folder, name, dir))
	if err != nil {
		return nil, "", err
	}
	if document == nil {
		return h.Host.Script(name, dir)
	}

	var called calledScript
	err = json.Unmarshal(document, &called)
	return called.Script, projectview.Absolute(h.folder.Expand(called.Dir)), err
}
