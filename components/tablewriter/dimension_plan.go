package tablewriter

import (
	"bytes"
	"cmp"
	"slices"

	"stevedore/components/internal/rowpack"
	"stevedore/components/internal/versions"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// keyPlan decides what becomes of one key at a time.
type keyPlan struct {
	*dimensionLoad
	writes *versionWrites
	row    *record.Batch // one input row, as scratch

	sortKey  []byte
	versions []*storedVersion
	changes  []*inputChange
}

// inputChange is a change, and the packed row that it came as.
type inputChange struct {
	versions.Change
	packedRow []byte
	fault     error // of its time
}

func (p *keyPlan) add(value rowpack.Reader) error {
	if value.Take(1)[0] == storedSide {
		version, err := p.unpackStored(&value)
		p.versions = append(p.versions, version)
		return err
	}

	values, unset := unpackCells(&value, p.writer.Converter.Columns)
	count := len(p.layout.attributes)
	change := &inputChange{
		Change:    versions.Change{At: p.layout.loadTime, Values: values[:count], Unset: unset[:count]},
		packedRow: bytes.Clone(value),
	}
	if p.asOf.column != "" {
		change.At, change.fault = timeOf(values[count])
	}

	p.changes = append(p.changes, change)
	return nil
}

// anyValues returns the attributes of one of the key's rows.
func (p *keyPlan) anyValues() []record.Value {
	switch {
	case len(p.changes) > 0:
		return p.changes[0].Values
	case len(p.versions) > 0:
		return p.versions[0].Values
	}
	return make([]record.Value, len(p.layout.attributes))
}

func (p *keyPlan) finishKey() error {
	defer func() { p.versions, p.changes = p.versions[:0], p.changes[:0] }()
	slices.SortFunc(p.versions, func(a, b *storedVersion) int {
		return cmp.Or(cmp.Compare(a.From.Micros, b.From.Micros), cmp.Compare(a.To.Micros, b.To.Micros))
	})

	if len(p.changes) == 0 {
		return p.retire()
	}

	changes, err := p.usableChanges()
	if err != nil || len(changes) == 0 {
		return err
	}

	if p.wouldUndoRetirement() {
		for i := 0; i < len(changes) && err == nil; i++ {
			err = p.reject(changes[i], p.Key[0], errRetiredSince)
		}
		return err
	}

	return p.applyChanges(changes)
}

var errRetiredSince = errcode.Superseded.Errorf("its key is retired, perhaps by a later load, and this row would bring it back")

// wouldUndoRetirement is for a replay that does not know as of when its rows were a part of a whole input.
func (p *keyPlan) wouldUndoRetirement() bool {
	isRetired := len(p.versions) > 0 && !p.versions[len(p.versions)-1].IsCurrent()
	return isRetired && p.RetireAbsent && p.node.Replaying() && p.asOf.given == nil
}

func (p *keyPlan) checkNoOverlap() error {
	for i := 1; i < len(p.versions); i++ {
		if p.versions[i-1].To.Micros > p.versions[i].From.Micros {
			return errcode.Unverified.Errorf("two stored versions with %s overlap, from %s on; correct them, or check key",
				p.describeKey(p.anyValues()), p.versions[i].From.Value.Text)
		}
	}
	return nil
}

func (p *keyPlan) retire() error {
	if len(p.versions) == 0 || !p.retires(p.node) || p.earlier.laterSnapshot != nil {
		return nil
	}
	if err := p.checkNoOverlap(); err != nil {
		return err
	}

	last := p.versions[len(p.versions)-1]
	if !last.IsCurrent() {
		return nil
	}

	isLoadedLater, err := p.isLoadedLater(last)
	if err != nil || isLoadedLater {
		return err
	}

	isRejected, err := p.writer.rejected.mayStandFor(func(column int) record.Value { return last.Values[column] })
	if err != nil || isRejected {
		p.writes.counts.kept++
		return err
	}

	p.writes.counts.retired++
	last.To = p.layout.loadTime
	if last.From.Micros > last.To.Micros { // its own time lies ahead of the clock
		last.To = last.From
	}
	return p.writes.update(last)
}

// usableChanges puts the changes in order, one for each time. Rows with one time that differ are all rejected,
// since nothing says which is right.
func (p *keyPlan) usableChanges() (usable []*inputChange, err error) {
	var timed []*inputChange
	for _, change := range p.changes {
		if change.fault == nil {
			timed = append(timed, change)
		} else if err := p.reject(change, p.asOf.column, change.fault); err != nil {
			return nil, err
		}
	}

	slices.SortStableFunc(timed, func(a, b *inputChange) int { return cmp.Compare(a.At.Micros, b.At.Micros) })
	for len(timed) > 0 && err == nil {
		first, count := timed[0], 1
		agree := true
		for ; count < len(timed) && timed[count].At.Micros == first.At.Micros; count++ {
			agree = agree && p.areAlike(first, timed[count])
		}

		if agree {
			usable = append(usable, first)
			p.writes.counts.unchanged += int64(count - 1)
		}
		for i := 0; i < count && !agree && err == nil; i++ {
			err = p.reject(timed[i], p.Key[0], errTwoChangesAtOnce)
		}
		timed = timed[count:]
	}

	return usable, err
}

func (p *keyPlan) areAlike(a, b *inputChange) bool {
	for i := range a.Values {
		if !p.equal(i, a.Values[i], b.Values[i]) || a.Unset[i] != b.Unset[i] {
			return false
		}
	}
	return true
}

var errTwoChangesAtOnce = errcode.DuplicateKey.Errorf("the input has this key with other values for the same time; " +
	"set as_of to a column that says when each was true, or keep one, as Deduplicate does")

func (p *keyPlan) inputRow(change *inputChange) *record.Batch {
	p.row.Truncate(0)
	p.sources.UnpackRow(p.row, change.packedRow)
	return p.row
}

func (p *keyPlan) reject(change *inputChange, field string, reason error) error {
	return p.writer.Converter.Reject(p.inputRow(change), connectors.Refusal{Column: field, Err: reason})
}

func (p *keyPlan) applyChanges(input []*inputChange) error {
	if err := p.checkNoOverlap(); err != nil {
		return err
	}

	stored := make([]*versions.Version, len(p.versions))
	for i, version := range p.versions {
		stored[i] = &version.Version
	}

	changes := make([]*versions.Change, len(input))
	inputOf := map[*versions.Change]*inputChange{}
	for i, change := range input {
		changes[i] = &change.Change
		inputOf[changes[i]] = change
	}

	rules := versions.Rules{Roles: p.layout.roles, Equal: p.equal, LaterSnapshot: p.earlier.laterSnapshot}
	if changes[0].At.Micros < p.earlier.latest {
		rules.Repeats = p.earlier.repeatsOf(p.keyDigest())
		if err := p.checkLateChanges(rules, stored, changes); err != nil {
			return err
		}
	}

	all := rules.Apply(stored, changes)
	p.logRepeats(all, changes)
	if p.RetireAbsent && p.asOf.column != "" { // a key can come back with the time of its last change
		all = versions.Revive(all, p.layout.loadTime, changes[len(changes)-1])
	}

	for _, version := range p.versions {
		if err := p.writes.update(version); err != nil {
			return err
		}
	}

	for i, version := range all {
		if version.Source == nil {
			continue
		}
		if err := p.writes.insert(version, p.inputRow(inputOf[version.Source]), i == 0 && len(stored) == 0); err != nil {
			return err
		}
	}

	for _, change := range changes {
		if change.HasEffect {
			p.writes.counts.effective++
		} else {
			p.writes.counts.unchanged++
		}
	}
	return nil
}
