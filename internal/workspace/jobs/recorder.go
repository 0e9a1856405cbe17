package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// recorder keeps a job's history.
type recorder interface {
	// attach returns options with which a run reports to the recorder first, and then to the caller.
	attach(options engine.RunOptions) engine.RunOptions
	// saveCalled keeps a script that the run calls, for later attempts.
	saveCalled(key string, called calledScript) error
	// loadCalled returns the script that an earlier attempt called, or nil if the present version is to be used.
	loadCalled(key string) (*calledScript, error)
	// supervise saves the run's progress until stop is called, and returns a context that a request in the project cancels.
	supervise(ctx context.Context, snapshot func() runreport.Report) (_ context.Context, stop func())
	finish(report runreport.Report) error
}

// noRecorder is for a job that leaves no history.
type noRecorder struct{}

func (noRecorder) attach(options engine.RunOptions) engine.RunOptions { return options }
func (noRecorder) saveCalled(string, calledScript) error              { return nil }
func (noRecorder) loadCalled(string) (*calledScript, error)           { return nil, nil }
func (noRecorder) finish(runreport.Report) error                      { return nil }

func (noRecorder) supervise(ctx context.Context, _ func() runreport.Report) (_ context.Context, stop func()) {
	return ctx, func() {}
}

// projectRecorder keeps the history in the project.
type projectRecorder struct {
	project   *projectstore.Store
	folder    projectview.Folder
	recording *projectstore.Recording

	reusesCalled bool  // called scripts are those of the earlier attempt
	logErr       error // the first; it does not stop the run
}

func (m Manager) newRecorder(recording *projectstore.Recording) *projectRecorder {
	return &projectRecorder{project: m.project, folder: m.folder, recording: recording}
}

func (r *projectRecorder) attach(options engine.RunOptions) engine.RunOptions {
	onLog := options.OnLog
	options.ID = r.recording.ID
	options.History = r.recording
	options.SavedRejects = r.eachReject
	options.OpenRejectsOf = r.eachOpenReject
	options.OnSavedLog = onLog
	options.OnLog = func(entry runreport.LogEntry) {
		r.log(projectstore.LogLine(entry))
		if onLog != nil {
			onLog(entry)
		}
	}
	return options
}

func (r *projectRecorder) eachOpenReject(run int64, limit int, use func(record.Reject) error) (total int, err error) {
	query := projectstore.RejectQuery{Run: run, State: projectstore.StateOpen}
	total, err = r.project.Rejects.Count(query)
	if err != nil {
		return 0, err
	}
	return total, r.project.Rejects.Each(query, 0, limit, func(saved projectstore.Reject) error { return use(saved.Reject) })
}

func (r *projectRecorder) eachReject(limit int, use func(record.Reject) error) error {
	query := projectstore.RejectQuery{Run: r.recording.ID}
	return r.project.Rejects.Each(query, 0, limit, func(saved projectstore.Reject) error { return use(saved.Reject) })
}

func (r *projectRecorder) log(line projectstore.LogLine) {
	err := r.recording.Log(line)
	r.logErr = cmp.Or(r.logErr, err)
}

// logInfo adds a line that does not come from the engine.
func (r *projectRecorder) logInfo(text string) {
	r.log(projectstore.LogLine{Time: time.Now().UTC(), Level: "INFO", Message: text})
}

func (r *projectRecorder) saveCalled(key string, called calledScript) error {
	called.Dir = r.folder.Shorten(called.Dir)
	called.Script = storedForm(r.project, called.Script)
	document, _ := json.Marshal(called) // it was read as JSON
	return r.recording.SaveCalledScript(key, document)
}

func (r *projectRecorder) loadCalled(key string) (*calledScript, error) {
	if !r.reusesCalled {
		return nil, nil
	}

	document, err := r.recording.CalledScript(key)
	if document == nil || err != nil {
		return nil, err
	}

	var called calledScript
	if err := json.Unmarshal(document, &called); err != nil {
		return nil, err
	}

	called.Dir = r.folder.Expand(called.Dir)
	return &called, nil
}

func (r *projectRecorder) finish(report runreport.Report) error {
	encoded, encodeErr := json.Marshal(report)
	finishErr := r.recording.Finish(string(report.Status), encoded)
	if err := cmp.Or(finishErr, encodeErr, r.logErr); err != nil {
		return err
	}
	if r.recording.Kind != projectstore.Replay {
		return nil
	}

	// If a commit's outcome is not known, the rejects stay taken until the next replay has found it out.
	leaveOpen := func([]byte) (bool, error) { return false, context.Canceled }
	if r.project.Runs.SettleCommits(r.recording.ID, leaveOpen) != nil {
		return nil
	}

	return r.project.Replays.Settle(r.recording.Run)
}

// storedForm returns a script as a run's record holds it: with its data sources, and with no secret.
func storedForm(project *projectstore.Store, s *script.Script) *script.Script {
	return library.SourcesOf(project).EmbedIn(s).Masked()
}
