package history

import (
	"encoding/json"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/resolve"
)

// Checkpoint is all that a stage leaves to the rest of its run.
// A resumed run takes its script from the start, and each stage that has a checkpoint restores it in place of running.
type Checkpoint struct {
	Failed    bool `json:"Failed,omitempty"`    // and a link recovered
	IsHandler bool `json:"Handler,omitempty"`   // it ran because of a failure
	Wrote     bool `json:"Wrote,omitempty"`     // to a database or a file
	TookFiles bool `json:"TookFiles,omitempty"` // it moved or deleted some

	Branches  map[string]string          `json:"Branches"`
	Nodes     map[string]account.Figures `json:"Nodes"`
	Links     map[string]SavedLink       `json:"Links"`
	Variables resolve.Saved              `json:"Variables"`
	// Scans has the state of each watermark that a later stage needs, by the id of its source.
	Scans map[string]json.RawMessage `json:"Readings,omitempty"`
	// Sources are kept, by their ids, if any of their rows are rejects or may yet be.
	Sources map[string]RawSource `json:"Sources,omitempty"`
	// UnreadFiles says which file each of its sources has left out, by the source's id.
	UnreadFiles map[string]string `json:"UnreadFiles,omitempty"`
	// Sheets are those that its own nodes wrote.
	Sheets []Sheet `json:"Sheets,omitempty"`

	// Tables is kept only in a call of a loop.
	Tables TableEffects `json:"Tables,omitzero"`

	// The rest is of the stage together with the scripts that it called.
	Called    map[string]account.Figures `json:"Called,omitempty"`
	Files     []components.InputFile     `json:"Files,omitempty"`
	FollowUps []FollowUp                 `json:"FollowUps,omitempty"`
	WorkLocks []WorkLock                 `json:"Claims,omitempty"`
	Paths     []Path                     `json:"Paths,omitempty"`
	Offers    []FileOffer                `json:"Offers,omitempty"`
}

// TableEffects is what a stage has done to whole tables, which are known by their digests.
type TableEffects struct {
	Emptied []EmptiedTable `json:"Emptied,omitempty"`
	Filled  []string       `json:"Filled,omitempty"`
	// AreAll says that the stage has changed nothing else.
	AreAll bool `json:"AreAll,omitempty"`
}

// EmptiedTable is a table whose rows a stage has deleted or replaced.
type EmptiedTable struct {
	Digest string `json:"Digest"`
	Name   string `json:"Name"`
	// Users are the keys of the script's later stages that may depend on its rows.
	Users []string `json:"Users,omitempty"`
}

// SavedLink is a link that leaves a node of the stage.
type SavedLink struct {
	Rows   int64         `json:"Rows"`
	Schema record.Schema `json:"Schema,omitempty"` // if its rows are held
}

// FollowUp is what a committed stage left to be done once the whole run has succeeded: statements to run, or state to save.
type FollowUp struct {
	Node       string          `json:"Node"`
	Connection string          `json:"Connection,omitempty"`
	Statements []string        `json:"Statements,omitempty"`
	Key        string          `json:"Key,omitempty"`
	Value      json.RawMessage `json:"Value,omitempty"`
}

// Path is a file that a run writes, or a file, folder or wildcard that it reads.
type Path struct {
	User  string `json:"Place"`           // the path of a node, or what else uses it
	Name  string `json:"Name"`            // as the script has it
	Dir   string `json:"Dir,omitempty"`   // where Name starts, from the run's folder
	Store string `json:"Store,omitempty"` // stands for the store, if Name is a URL
	// OnServer says that the Store is one server with real folders, whatever host the URL names.
	OnServer  bool   `json:"OnServer,omitempty"`
	Writes    bool   `json:"Writes,omitempty"`
	ErrorData bool   `json:"ErrorData,omitempty"`
	Sheet     string `json:"Sheet,omitempty"` // if it writes only this sheet of a workbook
}

// DecodeCheckpoint returns nil for nil.
func DecodeCheckpoint(encoded []byte) (*Checkpoint, error) {
	if encoded == nil {
		return nil, nil
	}
	var checkpoint *Checkpoint
	if err := json.Unmarshal(encoded, &checkpoint); err != nil {
		return nil, errcode.ProjectFailed.Errorf("a stage's record in the project is damaged: %w", err)
	}
	return checkpoint, nil
}

// LoadCheckpoint returns a stage's checkpoint, or nil. load is the Stage method of some run's Checkpoints.
func LoadCheckpoint(load func(key string) ([]byte, error), key string) (*Checkpoint, error) {
	encoded, err := load(key)
	if err != nil {
		return nil, err
	}
	return DecodeCheckpoint(encoded)
}

// ErrStageChanged refuses to resume a run whose script has changed in a stage that has committed.
func ErrStageChanged(nodePath string) error {
	return errcode.NotResumable.Errorf("the stage of %s has committed work, and has changed since, so that work could be repeated; "+
		"put it back as it was, or start a new run", nodePath)
}
