// Package writelog records in the project what each stage wrote to each table.
// That keeps a replay or a resumed run from undoing or repeating a later run's work.
package writelog

import (
	"cmp"
	"encoding/json"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/dimensionlog"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
)

// Write is what one node wrote to one target. Its JSON is a part of the project format.
type Write struct {
	Target  watermark.Dataset `json:"target"`
	Empties bool              `json:"empties,omitempty"`
	Key     []string          `json:"key,omitempty"` // in lower case
	// Inputs are digests of where the rows came from: the settings of each source, and the names and contents of its files.
	Inputs []string `json:"inputs,omitempty"`
	// Feeds are digests of the sources that have a watermark. Refills are those that went back to rows which they had sent before.
	Feeds   []string `json:"feeds,omitempty"`
	Refills []string `json:"refills,omitempty"`
	Created bool     `json:"created,omitempty"`
	// Dimension is set by Write dimension.
	Dimension *dimensionlog.Load `json:"dimension,omitempty"`

	stored runrecord.Write // if it was read from the project
}

// Record returns the write as the project stores it.
func (w Write) Record(stageKey string) runrecord.Write {
	document, _ := json.Marshal(w) // it holds only plain values
	return runrecord.Write{Stage: stageKey, Target: watermark.TargetKey(w.Target.Name), Document: document}
}

func (w Write) isReplay() bool { return w.stored.AsOf != 0 }

// age orders writes by the time at which their rows were read. A replay's are as old as the write that they missed.
func (w Write) age() int64 { return cmp.Or(w.stored.AsOf, w.stored.ID) }

// Log reads the writes of a project, for one run.
type Log struct {
	Store Store
	RunID int64
}

// Store returns the writes of all runs to a target, oldest first.
type Store interface {
	Writes(target string) ([]runrecord.Write, error)
}

// writesTo returns every run's writes to a target, oldest first.
func (l Log) writesTo(target watermark.Dataset) ([]Write, error) {
	writes, err := l.writesNamed(target.Name)
	return slices.DeleteFunc(writes, func(write Write) bool { return !write.Target.Is(target) }), err
}

// writesNamed returns those to every target of a name, in any letter case.
func (l Log) writesNamed(name string) ([]Write, error) {
	records, err := l.Store.Writes(watermark.TargetKey(name))
	if err != nil {
		return nil, err
	}
	return decode(records)
}

func decode(records []runrecord.Write) (writes []Write, err error) {
	for _, stored := range records {
		write := Write{stored: stored}
		if err := json.Unmarshal(stored.Document, &write); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a stage's record in the project is damaged: %w", err)
		}
		writes = append(writes, write)
	}

	return writes, nil
}

// DimensionLoads returns those of a target, oldest first. pending are the writes of the caller's own transaction.
func (l Log) DimensionLoads(target watermark.Dataset, pending []runrecord.Write) (loads []dimensionlog.Load, err error) {
	stored, err := l.Store.Writes(watermark.TargetKey(target.Name))
	if err != nil {
		return nil, err
	}

	writes, err := decode(slices.Concat(stored, pending))
	for _, write := range writes {
		if write.Dimension != nil && write.Target.Is(target) {
			loads = append(loads, *write.Dimension)
		}
	}
	return loads, err
}

// CheckResume stops a resumed stage whose work a later run has done, or has put newer rows in the place of.
func (l Log) CheckResume(own Write) error {
	writes, err := l.writesTo(own.Target)
	for _, later := range writes {
		run := later.stored.Run
		switch {
		case run <= l.RunID || later.isReplay():
		case shareAny(later.Inputs, own.Inputs):
			return errcode.NotResumable.Errorf("run %d has since done this with the same input, so it would be done twice; "+
				"start a new run if anything is still missing", run)
		case own.Empties || own.Key != nil || later.Empties:
			return errcode.NotResumable.Errorf("run %d has since written %s, and this run's rows are older; start a new run",
				run, own.Target.Name)
		}
	}

	return err
}

// CheckHeldRows stops a load that would overwrite what another run has read from the same input since.
// readAfter is the project's last write at the time when the load's own rows were read.
func (l Log) CheckHeldRows(own Write, table connectors.TableName, readAfter int64) error {
	writes, err := l.writesTo(own.Target)
	for _, other := range writes {
		isLater := other.stored.ID > readAfter && other.stored.Run != l.RunID
		if isLater && !other.isReplay() && shareAny(other.Inputs, own.Inputs) {
			return errcode.Busy.Errorf(
				"run %d has written %s from the same input while this run held its rows, which may be older; run again",
				other.stored.Run, table)
		}
	}
	return err
}

func shareAny(a, b []string) bool {
	inA := map[string]bool{}
	for _, text := range a {
		inA[text] = true
	}
	return slices.ContainsFunc(b, func(text string) bool { return inA[text] })
}
