package tablewriter

import (
	"cmp"
	"math"
	"slices"

	"stevedore/components/internal/versions"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/dimensionlog"
	"stevedore/internal/incremental/watermark"
)

// This file finds how long a late change lasts, from the rows of earlier loads that started no version.

// The choices of late_changes, which counts only where a later load's keys are not known.
const (
	LateChangesFail             = "fail"
	LateChangesUntilNextLoad    = "until_next_load"
	LateChangesUntilNextVersion = "until_next_version"
)

// earlierRepeats are the repeats of the loads that have come before this one.
type earlierRepeats struct {
	byKey    map[string][]versions.Time // under each key's digest
	unlisted []timeSpan                 // one for each load whose keys are not known
	latest   int64
}

type timeSpan struct{ earliest, latest versions.Time }

// readRepeats comes after the stored versions have been read.
func (l *dimensionLoad) readRepeats() error {
	loads, err := builtinapi.Of(l.node).DimensionLoads()
	if err != nil {
		return err
	}

	l.earlier = earlierRepeats{byKey: map[string][]versions.Time{}, latest: math.MinInt64}
	loads = dimensionlog.StillInTable(loads, l.logged.VersionsBefore)
	isOnRecord := len(loads) > 0 && loads[len(loads)-1].VersionsAfter == l.logged.VersionsBefore
	if !isOnRecord && l.firstLater != nil && l.asOf.column == "" { // only the table tells of a later load
		l.earlier.unlisted = []timeSpan{{*l.firstLater, *l.firstLater}}
		l.earlier.latest = l.firstLater.Micros
	}

	for _, load := range loads {
		if load.Repeats > 0 {
			l.addRepeats(load)
		}
	}
	return nil
}

func (l *dimensionLoad) addRepeats(load dimensionlog.Load) {
	asStored := func(at dimensionlog.Time) versions.Time {
		return versions.Time{Micros: at.Micros, Value: record.Value{Type: l.layout.from.Type, Text: at.Text}}
	}

	span := timeSpan{asStored(load.Earliest), asStored(load.Latest)}
	l.noteTime(span.earliest)
	l.noteTime(span.latest)
	if l.asOf.column == "" && span.latest.Micros <= l.layout.loadTime.Micros {
		return // no row of this load is older
	}

	l.earlier.latest = max(l.earlier.latest, span.latest.Micros)
	if load.Listed == nil {
		l.earlier.unlisted = append(l.earlier.unlisted, span)
	}
	for _, repeats := range load.Listed {
		for _, key := range repeats.Keys {
			l.earlier.byKey[key] = append(l.earlier.byKey[key], asStored(repeats.At))
		}
	}
}

func (p *keyPlan) keyDigest() string { return watermark.Digest(string(p.sortKey)) }

// laterRepeats returns the times, in order, at which earlier loads have repeated the key's stored values.
func (p *keyPlan) laterRepeats(rules versions.Rules, stored []*versions.Version, changes []*versions.Change) ([]versions.Time, error) {
	if changes[0].At.Micros >= p.earlier.latest || rules.LaterSnapshot != nil {
		return nil, nil
	}

	rules.Repeats = slices.Clone(p.earlier.byKey[p.keyDigest()])
	for _, span := range p.earlier.unlisted {
		if p.LateChanges == LateChangesUntilNextLoad {
			rules.Repeats = append(rules.Repeats, span.latest)
		}
	}
	slices.SortFunc(rules.Repeats, func(a, b versions.Time) int { return cmp.Compare(a.Micros, b.Micros) })

	// A replay has already rejected the rows whose keys a later load had.
	if p.LateChanges != LateChangesFail || p.node.Replaying() {
		return rules.Repeats, nil
	}

	for _, change := range changes {
		until := rules.Reach(stored, change)
		for _, span := range p.earlier.unlisted {
			if max(span.earliest.Micros, change.At.Micros) < until && change.At.Micros < span.latest.Micros {
				return nil, p.errLateChange(change, span.latest)
			}
		}
	}
	return rules.Repeats, nil
}

func (p *keyPlan) errLateChange(change *versions.Change, later versions.Time) error {
	err := errcode.LateChangeInDoubt.Errorf("the row with %s is as of %s, but %s has had a load as of %s, "+
		"which may have said that the stored values hold again; nothing was committed. "+
		"Set late_changes to until_next_load if each load has every key, or to until_next_version if it has only the changes",
		p.describeKey(change.Values), change.At.Value.Text, p.Name(), later.Value.Text)
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("Each load has every key", "late_changes", LateChangesUntilNextLoad),
		errcode.PropertyAnswer("Each load has only changes", "late_changes", LateChangesUntilNextVersion))
}

// logRepeats notes the changes with which no version starts.
func (p *keyPlan) logRepeats(all []*versions.Version, changes []*versions.Change) {
	for _, change := range changes {
		_, startsVersion := slices.BinarySearchFunc(all, change.At.Micros, func(v *versions.Version, at int64) int {
			return cmp.Compare(v.From.Micros, at)
		})
		if !startsVersion {
			p.logged.AddRepeat(dimensionlog.Time{Micros: change.At.Micros, Text: change.At.Value.Text}, p.keyDigest)
		}
	}
}
