package engine

import (
	"sync"

	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
)

// rejectLog hands a run's error data to the project and to the run's listener.
// Its lock also guards the error policies and the errors ports, which several nodes of a stage share.
type rejectLog struct {
	sync.Mutex
	store     history.RunStore
	onReject  func(record.Reject) error
	onRetract func(kept int64) error
	// flush makes the listener's rejects durable.
	flush func() error
	// readSaved reads the store's rejects back. Without a project it is nil, and first holds some in its place.
	readSaved func(limit int, use func(record.Reject) error) error
	first     firstRejects
	// hasNoReader saves that memory in a run where no node can ask for them.
	hasNoReader bool

	count int64
	saved int64 // the count at the last save
	// lastStage has made the newest rejects, lastCount of them in a row. Only those can be taken back from a listener.
	lastStage   string
	lastCount   int64
	hasListener bool
}

func newRejectLog(options RunOptions) *rejectLog {
	l := &rejectLog{store: history.Discard{}, onReject: options.OnReject, onRetract: options.OnRetract, flush: options.BeforeCommit}
	l.readSaved = options.SavedRejects
	l.hasListener = options.OnRetract != nil
	if l.onReject == nil {
		l.onReject = func(record.Reject) error { return nil }
	}
	if l.onRetract == nil {
		l.onRetract = func(int64) error { return nil }
	}
	if l.flush == nil {
		l.flush = func() error { return nil }
	}
	return l
}

// add needs the lock to be held.
func (l *rejectLog) add(stageKey string, reject record.Reject, contextID int64) error {
	l.countFor(stageKey)
	if l.readSaved == nil && !l.hasNoReader {
		l.first.add(reject)
	}
	if err := l.store.SaveReject(reject, contextID); err != nil {
		return err
	}
	return l.onReject(reject)
}

// addSaved takes a reject that is in the project already.
func (l *rejectLog) addSaved(reject record.Reject) error {
	l.Lock()
	defer l.Unlock()
	l.countFor("")
	return l.onReject(reject)
}

func (l *rejectLog) countFor(stageKey string) {
	if stageKey != l.lastStage {
		l.lastStage = stageKey
		l.lastCount = 0
	}
	l.lastCount++
	l.count++
}

// save makes the rejects so far durable, so that no load commits whose error data could be lost.
func (l *rejectLog) save() error {
	l.Lock()
	defer l.Unlock()
	if l.saved == l.count {
		return nil
	}
	if _, err := l.store.BeginCommit(nil, nil, nil); err != nil {
		return err
	}
	if err := l.flush(); err != nil {
		return err
	}

	l.saved = l.count
	return nil
}

// flushStore lets the project's readers see the rejects so far.
func (l *rejectLog) flushStore() error {
	l.Lock()
	defer l.Unlock()
	_, err := l.store.BeginCommit(nil, nil, nil)
	return err
}

// firstRejects returns the start of the run's error data, by file and line.
func (l *rejectLog) firstRejects() ([]record.Reject, error) {
	if err := l.flushStore(); err != nil {
		return nil, err
	}

	l.Lock()
	defer l.Unlock()
	if l.readSaved == nil {
		return l.first.sorted(), nil
	}

	var saved firstRejects
	err := l.readSaved(builtinapi.FirstRejectRows, func(reject record.Reject) error {
		saved.add(reject)
		return nil
	})
	return saved.rejects, err
}

func (l *rejectLog) flushListener() error {
	l.Lock()
	defer l.Unlock()
	return l.flush()
}

func (l *rejectLog) total() int64 {
	l.Lock()
	defer l.Unlock()
	return l.count
}

// retract takes back the rejects of a stage that is to be tried again. It cannot if they are mixed with those of another call.
func (l *rejectLog) retract(stageKey string, count int64) (isDone bool, err error) {
	l.Lock()
	defer l.Unlock()
	areLast := count == 0 || l.lastStage == stageKey && l.lastCount >= count
	if !areLast && (l.hasListener || l.readSaved == nil) {
		return false, nil
	}

	l.count -= count
	l.lastCount = max(0, l.lastCount-count)
	l.first.truncate(l.count)
	if err := l.onRetract(l.count); err != nil {
		return false, err
	}
	return true, l.store.ForgetStage(stageKey)
}
