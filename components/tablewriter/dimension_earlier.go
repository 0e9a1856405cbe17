package tablewriter

import (
	"cmp"
	"math"
	"slices"

	"stevedore/components/internal/versions"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/dimensionlog"
)

// earlierLoads is what the loads that ran before this one have said about later times, without starting a version.
type earlierLoads struct {
	timeType    record.Type
	oldestRow   int64 // no row of this load is older
	lateChanges string

	laterSnapshot *versions.Time             // the first after this load's time, if that is one time
	byKey         map[string][]versions.Time // the repeats, under each key's digest
	ofEveryKey    []versions.Time
	inDoubt       []timeSpan // one for each load whose keys are not known
	latest        int64      // of all the repeats and spans
}

type timeSpan struct{ earliest, latest versions.Time }

// readEarlierLoads comes after the stored versions have been read.
func (l *dimensionLoad) readEarlierLoads() error {
	loads, err := builtinapi.Of(l.node).DimensionLoads()
	if err != nil {
		return err
	}

	e := &earlierLoads{
		timeType: l.layout.from.Type, oldestRow: math.MinInt64, lateChanges: l.LateChanges,
		byKey: map[string][]versions.Time{}, latest: math.MinInt64,
	}
	l.earlier = e
	if l.node.Replaying() { // it has already rejected the rows whose keys a later load had
		e.lateChanges = LateChangesUntilNextVersion
	}

	hasOneTime := l.asOf.column == ""
	if hasOneTime {
		e.oldestRow = l.layout.loadTime.Micros
	}

	held, inDoubt := dimensionlog.Divide(loads, l.logged.VersionsBefore)
	for _, load := range held {
		e.addHeld(load, hasOneTime)
	}
	for _, load := range inDoubt {
		e.addUnlisted(load)
	}

	// Where the project has missed a load, the table's own times are all that tells of a later one.
	switch {
	case !hasOneTime || l.firstLater == nil || dimensionlog.Explains(held, l.logged.VersionsBefore, l.firstLater.Micros):
	case l.isSnapshot():
		e.addSnapshot(*l.firstLater)
	default:
		e.addSpan(timeSpan{*l.firstLater, *l.firstLater})
	}
	return nil
}

func (e *earlierLoads) asStored(at dimensionlog.Time) versions.Time {
	return versions.Time{Micros: at.Micros, Value: record.Value{Type: e.timeType, Text: at.Text}}
}

func (e *earlierLoads) addHeld(load dimensionlog.Load, hasOneTime bool) {
	switch {
	case load.IsSnapshot && hasOneTime:
		e.addSnapshot(e.asStored(*load.AsOf))
	case load.IsSnapshot:
		e.ofEveryKey = append(e.ofEveryKey, e.asStored(*load.AsOf))
		e.latest = max(e.latest, load.AsOf.Micros)
	case load.Listed == nil:
		e.addUnlisted(load)
	case load.Latest.Micros > e.oldestRow:
		e.latest = max(e.latest, load.Latest.Micros)
		for _, repeats := range load.Listed {
			for _, key := range repeats.Keys {
				e.byKey[key] = append(e.byKey[key], e.asStored(repeats.At))
			}
		}
	}
}

func (e *earlierLoads) addSnapshot(at versions.Time) {
	if at.Micros > e.oldestRow && (e.laterSnapshot == nil || at.Micros < e.laterSnapshot.Micros) {
		e.laterSnapshot = &at
	}
}

func (e *earlierLoads) addUnlisted(load dimensionlog.Load) {
	if load.Repeats > 0 {
		e.addSpan(timeSpan{e.asStored(load.Earliest), e.asStored(load.Latest)})
	}
}

// addSpan settles the doubt by late_changes, if that is set.
func (e *earlierLoads) addSpan(span timeSpan) {
	if span.latest.Micros <= e.oldestRow || e.lateChanges == LateChangesUntilNextVersion {
		return
	}

	e.latest = max(e.latest, span.latest.Micros)
	if e.lateChanges == LateChangesUntilNextLoad {
		e.ofEveryKey = append(e.ofEveryKey, span.latest)
	} else {
		e.inDoubt = append(e.inDoubt, span)
	}
}

// repeatsOf returns the times, in order, at which a key's stored values have been repeated.
func (e *earlierLoads) repeatsOf(keyDigest string) []versions.Time {
	repeats := slices.Concat(e.byKey[keyDigest], e.ofEveryKey)
	slices.SortFunc(repeats, func(a, b versions.Time) int { return cmp.Compare(a.Micros, b.Micros) })
	return repeats
}

// doubtBetween returns the time of a load that may have repeated any key between two times, or nil.
func (e *earlierLoads) doubtBetween(after, before int64) *versions.Time {
	for _, span := range e.inDoubt {
		if max(span.earliest.Micros, after) < before && after < span.latest.Micros {
			return &span.latest
		}
	}
	return nil
}
