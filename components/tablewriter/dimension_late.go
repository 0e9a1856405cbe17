package tablewriter

import (
	"cmp"
	"slices"

	"stevedore/components/internal/versions"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/dimensionlog"
	"stevedore/internal/incremental/watermark"
)

// This file checks a key's late changes against the earlier loads, and logs this load for those to come.

// The choices of late_changes, which counts only where a later load's keys are not known.
const (
	LateChangesFail             = "fail"
	LateChangesUntilNextLoad    = "until_next_load"
	LateChangesUntilNextVersion = "until_next_version"
)

func (p *keyPlan) keyDigest() string { return watermark.Digest(string(p.sortKey)) }

// checkLateChanges stops the load if it matters whether a later load had the key, and that is not known.
func (p *keyPlan) checkLateChanges(rules versions.Rules, stored []*versions.Version, changes []*versions.Change) error {
	if len(p.earlier.inDoubt) == 0 {
		return nil
	}

	for _, change := range changes {
		if later := p.earlier.doubtBetween(change.At.Micros, rules.Reach(stored, change)); later != nil {
			return p.errLateChange(change.At, *later)
		}
	}
	return nil
}

// isLoadedLater tells whether a key that this snapshot lacks has come in a load with a later time.
func (p *keyPlan) isLoadedLater(current *storedVersion) (bool, error) {
	at := p.layout.loadTime
	if p.asOf.column != "" {
		return false, nil
	}
	if current.From.Micros > at.Micros {
		return true, nil
	}

	repeats := p.earlier.repeatsOf(p.keyDigest())
	if slices.ContainsFunc(repeats, func(repeat versions.Time) bool { return repeat.Micros > at.Micros }) {
		return true, nil
	}
	if later := p.earlier.doubtBetween(at.Micros, versions.Open.Micros); later != nil {
		return false, p.errLateChange(at, *later)
	}
	return false, nil
}

func (p *keyPlan) errLateChange(at, later versions.Time) error {
	err := errcode.LateChangeInDoubt.Errorf("the key with %s changes as of %s, but %s has had a load as of %s, "+
		"which may have said that its stored values hold again; nothing was committed. Set late_changes to until_next_load "+
		"if that load had every key, or to until_next_version if it had only changes or has been undone",
		p.describeKey(p.anyValues()), at.Value.Text, p.Name(), later.Value.Text)
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("It had every key", "late_changes", LateChangesUntilNextLoad),
		errcode.PropertyAnswer("It had only changes", "late_changes", LateChangesUntilNextVersion))
}

func loggedTime(at versions.Time) dimensionlog.Time {
	return dimensionlog.Time{Micros: at.Micros, Text: at.Value.Text}
}

// logRepeats notes the changes with which no version starts.
func (p *keyPlan) logRepeats(all []*versions.Version, changes []*versions.Change) {
	for _, change := range changes {
		_, startsVersion := slices.BinarySearchFunc(all, change.At.Micros, func(v *versions.Version, at int64) int {
			return cmp.Compare(v.From.Micros, at)
		})
		if !startsVersion {
			p.logged.AddRepeat(loggedTime(change.At), p.keyDigest)
		}
	}
}

// isSnapshot tells whether the input is all keys as of one time.
func (l *dimensionLoad) isSnapshot() bool { return l.RetireAbsent && l.asOf.column == "" }

func (l *dimensionLoad) logLoad(counts versionCounts) {
	l.logged.VersionsAfter = l.logged.VersionsBefore + counts.newKeys + counts.newVersions
	l.logged.IsSnapshot = l.isSnapshot() && !l.node.Replaying()
	if l.asOf.column == "" {
		l.logged.AsOf = new(loggedTime(l.layout.loadTime))
	}
	builtinapi.Of(l.node).NoteDimensionLoad(l.logged)
}
