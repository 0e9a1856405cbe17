package history

import (
	"stevedore/connectors/record"
	"stevedore/internal/incremental/runrecord"
)

// Discard is the RunStore of a run without a project. It forgets what it is given, and has no earlier runs.
type Discard struct{}

var _ RunStore = Discard{}

func (Discard) Stage(string) ([]byte, error)                      { return nil, nil }
func (Discard) Stages(string) ([]string, error)                   { return nil, nil }
func (Discard) IsEmptiedAfter(_, _, _ string) (bool, error)       { return false, nil }
func (Discard) HoldRows(string, string, []byte) error             { return nil }
func (Discard) HeldRows(string, string, func([]byte) error) error { return nil }
func (Discard) ForgetStage(string) error                          { return nil }
func (Discard) BeginCommit([]byte, map[string][]byte, []runrecord.Write) (int64, error) {
	return 0, nil
}
func (Discard) EndCommit(int64, bool) error                     { return nil }
func (Discard) SettleMark(int64, bool) error                    { return nil }
func (Discard) NewMarkerPath() string                           { return "" }
func (Discard) SaveRejectContext(string, []byte) (int64, error) { return 0, nil }
func (Discard) SaveReject(record.Reject, int64) error           { return nil }
func (Discard) LoadState(string) ([]byte, error)                { return nil, ErrNoProject }
func (Discard) StatesUnder(string) ([]runrecord.State, error)   { return nil, nil }
func (Discard) SaveStates(map[string][]byte) error              { return nil }
func (Discard) DeleteState(string) error                        { return nil }
func (Discard) LockWork(string, bool) error                     { return nil }
func (Discard) UnlockWork(string) error                         { return nil }
func (Discard) SaveTask([]byte) (int64, error)                  { return 0, ErrNoProject }
func (Discard) Writes(string) ([]runrecord.Write, error)        { return nil, nil }
func (Discard) LastWrite() (int64, error)                       { return 0, nil }
func (Discard) Identity() (script, environment string)          { return "", "" }
func (Discard) SaveCall(runrecord.Call) error                   { return nil }
func (Discard) Call(string) (runrecord.Call, error)             { return runrecord.Call{}, nil }
func (Discard) CallsOf(string) ([]runrecord.CallSummary, error) { return nil, nil }
func (Discard) NoteReported(string, string) error               { return nil }
