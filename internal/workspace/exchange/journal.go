package exchange

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/projectstore"
)

// Journal is a call's journal, in a temporary folder of its own.
type Journal struct {
	*projectstore.Journal
	dir string
}

// NewJournal starts one from a seed.
func NewJournal(seedPath string, run int64) (_ *Journal, err error) {
	j := &Journal{}
	j.dir, err = os.MkdirTemp(filepath.Dir(seedPath), "call-")
	if err != nil {
		return nil, err
	}

	seed, err := os.Open(seedPath)
	if err != nil {
		return nil, err
	}
	defer seed.Close()

	path := filepath.Join(j.dir, "journal")
	if err := writeFile(path, seed); err != nil {
		return nil, err
	}
	j.Journal, err = projectstore.OpenJournal(path, run)
	return j, err
}

// Remove closes and deletes it.
func (j *Journal) Remove() {
	_ = j.Close() // all that matters has been copied out
	_ = os.RemoveAll(j.dir)
}

// scratchPath returns the path of a file that is not there, and is good until the next call.
func (j *Journal) scratchPath() string {
	path := filepath.Join(j.dir, "changes")
	_ = os.Remove(path) // it is missing at first
	return path
}

// Changes writes its changes to a file that is good until the journal is next used.
func (j *Journal) Changes() (path string, err error) {
	path = j.scratchPath()
	return path, j.WriteChanges(path)
}

// Restore has it go on from a record.
func (j *Journal) Restore(ctx context.Context, batch *Batch, at Position) (Record, error) {
	path := j.scratchPath()
	record, err := batch.ReadRecord(ctx, at, path)
	if err != nil {
		return record, err
	}
	return record, j.RestoreChanges(path)
}

// RestoreEarlier has it go on from the stages that an earlier attempt at the run has committed.
func (j *Journal) RestoreEarlier(ctx context.Context, batch *Batch, call int) error {
	path := j.scratchPath()
	if err := batch.download(ctx, earlierName(call), path); err != nil {
		return err
	}
	return j.RestoreEarlierStages(path)
}

// Settle finds out how the commits of a restored record have ended, and keeps those that have not from ever doing so.
// folder is this machine's name for the one that the record's worker had.
func (j *Journal) Settle(ctx context.Context, recovery commit.Recovery, record Record, folder string) error {
	recovery.SettleMark = j.SettleMark
	err := j.AllRuns.SettleCommits(j.ID, func(encoded []byte) (bool, error) {
		var pending history.PendingCommit
		if err := json.Unmarshal(encoded, &pending); err != nil {
			return false, err
		}
		for i, file := range pending.Files {
			pending.Files[i] = seenFrom(folder, file, record.Folder)
		}

		encoded, _ = json.Marshal(pending) // it was read as JSON
		return recovery.Committed(ctx, encoded)
	})
	if err != nil {
		return err
	}

	untried, err := j.AllMarks.InDoubt(j.ID)
	if err != nil {
		return err
	}
	return recovery.DropUntried(ctx, untried)
}

// seenFrom returns a local output with this machine's paths. One that is nowhere to be seen cannot be finished, and is written again.
func seenFrom(folder string, file history.PendingFile, workerFolder string) history.PendingFile {
	if file.From == "" {
		return file
	}

	file.From = filepath.Join(folder, paths.Relative(workerFolder, file.From))
	file.To = filepath.Join(folder, paths.Relative(workerFolder, file.To))
	_, isMissing := os.Stat(file.From)
	present, err := os.Stat(file.To)
	isInPlace := err == nil && present.ModTime().Equal(file.Written)
	if isMissing != nil && !isInPlace {
		file.From = ""
	}
	return file
}
