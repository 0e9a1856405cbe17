package writelog

import (
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/keyset"
)

// Rejects says which load some rejects come from.
type Rejects struct {
	Run      int64
	StageKey string
	// UnrecordedRun is a later run of the same script that succeeded and did not record its writes, or 0.
	UnrecordedRun int64
}

// SinceRejects is what has been written to a replay's table since its rejects failed.
type SinceRejects struct {
	// AsOf is the write that the rejects missed or, if that is not on record, the last before their run. It is -1 if there is none.
	AsOf int64
	// IsRecorded says that the rejects' own stage wrote to this table.
	IsRecorded bool
	// Inputs are those of that write.
	Inputs []string
	// Appends are the writes of later runs that have added rows which they read themselves. There are none under upsert.
	Appends []Append

	writes     []Write // that one and the later ones
	isComplete bool
}

// Append is a write that added rows to a table.
type Append struct {
	Run    int64
	Inputs []string // as in Write
}

// CheckReplay finds the writes since some rejects failed, and refuses a replay that would put stale rows in the table.
func (l Log) CheckReplay(rejects Rejects, target watermark.Dataset, table components.TableWrite) (SinceRejects, error) {
	writes, err := l.writesTo(target)
	if err != nil {
		return SinceRejects{}, err
	}

	since := SinceRejects{AsOf: -1, isComplete: rejects.UnrecordedRun == 0}
	var missed *Write
	for _, write := range writes {
		if write.stored.Run == rejects.Run && write.stored.Stage == rejects.StageKey {
			since.AsOf = write.stored.ID
			since.IsRecorded = true
			since.Inputs = write.Inputs
			missed = &write
			break
		}
		if write.stored.Run < rejects.Run && !write.isReplay() {
			since.AsOf = write.stored.ID
		}
	}

	if rejects.UnrecordedRun != 0 && table.Empties {
		return since, errReplaced(rejects.UnrecordedRun, table.Table)
	}

	for _, write := range writes {
		isNewer := write.age() > since.AsOf
		if isNewer && write.Empties {
			return since, errReplaced(write.stored.Run, table.Table)
		}
		if isNewer && missed != nil && table.Key == nil && write.refills(*missed) {
			return since, plan.RefuseReplay(
				"run %d has since filled %s again from the start, and has dealt with these rows too; dismiss them",
				write.stored.Run, table.Table)
		}
		if isNewer && table.Key == nil && !write.isReplay() && write.stored.Run != rejects.Run {
			since.Appends = append(since.Appends, Append{Run: write.stored.Run, Inputs: write.Inputs})
		}
		if isNewer || write.age() == since.AsOf && write.stored.Run >= rejects.Run {
			since.writes = append(since.writes, write)
		}
	}

	return since, nil
}

// AsRecorded returns a table as the rejects' run found it in the catalog, for a check that does not connect.
func (l Log) AsRecorded(rejects Rejects, written watermark.Dataset) (watermark.Dataset, error) {
	writes, err := l.writesNamed(written.Name)
	for _, write := range writes {
		isMissed := write.stored.Run == rejects.Run && write.stored.Stage == rejects.StageKey
		mayBeInSchema := written.Schema == "" || strings.EqualFold(written.Schema, write.Target.Schema)
		if isMissed && mayBeInSchema && write.Target.Address == written.Address {
			return write.Target, nil
		}
	}
	return written, err
}

// WroteElsewhere tells whether the rejects' stage wrote to a table of the same name in another database.
func (l Log) WroteElsewhere(rejects Rejects, target watermark.Dataset) (bool, error) {
	writes, err := l.writesNamed(target.Name)
	return target.Address != "" && slices.ContainsFunc(writes, func(write Write) bool {
		return write.stored.Run == rejects.Run && write.stored.Stage == rejects.StageKey && write.Target.Address != target.Address
	}), err
}

func errReplaced(run int64, table connectors.TableName) error {
	return plan.RefuseReplay("run %d has since replaced the rows of %s", run, table)
}

func (w Write) refills(earlier Write) bool {
	return w.Created || shareAny(w.Refills, earlier.Feeds)
}

// AddKeys adds the keys of those writes, given the columns of the replay's key. It returns false if some are not known.
func (s SinceRejects) AddKeys(to *keyset.Newer, key []string) (complete bool, err error) {
	complete = s.isComplete
	for _, write := range s.writes {
		isOwn := write.age() == s.AsOf
		switch {
		case write.stored.Keys == nil || !slices.Equal(write.Key, key):
			complete = complete && isOwn
		case isOwn:
			err = to.AddOwn(write.stored.Keys)
		default:
			err = to.AddLater(write.stored.Keys)
		}
		if err != nil {
			return false, err
		}
	}

	return complete, nil
}
