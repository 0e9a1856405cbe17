package staging

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
	"stevedore/internal/stores/readiness"
)

// delivery is a file or table that this run loads, with the entry that it will have.
type delivery struct {
	ledger.Entry
	path          string
	file          builtinapi.File // as it was listed
	listing       builtinapi.FileListing
	replacesEntry bool // it takes over an earlier entry, whose rows it replaces
	// wasLoaded says that its contents have been loaded under this name before, and isSkipped that it only gets an entry.
	wasLoaded, isSkipped bool
	// since is the time by which it ranks among the files. If mayBeNew, it may instead be a new delivery under an old name.
	since      time.Time
	mayBeNew   bool
	sortKey    string
	superseded int    // rows whose keys a newer file has
	digest     string // of the whole file, once the plan has needed it
}

// replaceEntry has the delivery replace an entry and its rows.
func (d *delivery) replaceEntry(earlier ledger.Entry) {
	d.replacesEntry = true
	d.Number = earlier.Number
	d.Attempt = earlier.Attempt
}

// planner decides, by the ledger, which files to load.
type planner struct {
	*load
	folder folder
	files  []*delivery
	byName map[string][]int // places among the entries, oldest first
	newest time.Time        // of the loaded files

	// undecided are the files that were not read by the run with which a person chose to proceed.
	undecided []*delivery

	arrival arrivalOptions
	holds   map[string]readiness.Hold // of the files that are not ready, by their paths
	rotated map[int64]bool            // the numbers of the entries whose files have grown, and then been renamed
}

func (l *load) plan(ctx context.Context) (err error) {
	l.staged = map[string]builtinapi.File{}
	p := &planner{load: l, rotated: map[int64]bool{}}
	if l.schema.Table != "" {
		err = p.planTable()
	} else {
		err = p.planFiles(ctx)
	}

	next := l.ledger.nextNumber()
	for _, d := range l.deliveries {
		if !d.replacesEntry {
			d.Number = next
			next++
		}
	}

	return err
}

func (p *planner) planFiles(ctx context.Context) (err error) {
	p.folder, err = p.openFolder(ctx)
	if err != nil {
		return err
	}

	p.arrival, err = p.resolveArrival()
	if err != nil {
		return err
	}

	if err := p.listWhenReady(ctx); err != nil {
		return err
	}
	if err := p.followRenames(ctx); err != nil {
		return err
	}

	p.byName = map[string][]int{}
	for i, entry := range p.ledger.entries {
		p.byName[entry.Name] = append(p.byName[entry.Name], i)
		if entry.State == ledger.Loaded && entry.Modified.After(p.newest) {
			p.newest = entry.Modified
		}
	}

	for _, d := range p.files {
		loads, err := p.admit(ctx, d)
		if err != nil {
			return err
		}
		if loads {
			d.sortKey = paddedName(d.Name)
			p.deliveries = append(p.deliveries, d)
		}
	}

	for _, d := range p.undecided { // a decision to proceed holds only for the same rejects
		if _, err := p.setAsideIfUnreadable(ctx, d); err != nil {
			return err
		}
	}

	if len(p.writer.Key) > 0 {
		if err := p.trackKeys(); err != nil {
			return err
		}
	}

	p.fileOrder().sortForLoading(p.deliveries)
	return p.skipSameContents(ctx)
}

func (p *planner) listFiles(ctx context.Context, isData func(path string) bool) (err error) {
	p.files, err = p.folder.list(ctx, p.schema.Files, isData)
	if approved := p.node.ApprovedFiles(); approved != nil {
		decided := map[string]bool{}
		for _, file := range approved {
			decided[file.Name] = true
		}
		p.undecided = slices.DeleteFunc(slices.Clone(p.files), func(d *delivery) bool { return decided[d.path] })
		p.files = slices.DeleteFunc(p.files, func(d *delivery) bool { return !decided[d.path] })
	}
	return err
}

func isUnchanged(d *delivery, entry ledger.Entry) bool {
	return d.Size == entry.Size && d.Modified.Equal(entry.Modified)
}

// earlierEntry returns the entry that a file goes by, or nil if it is new.
func (p *planner) earlierEntry(d *delivery) (earlier *ledger.Entry) {
	for _, i := range slices.Backward(p.byName[d.Name]) {
		if earlier == nil || isUnchanged(d, p.ledger.entries[i]) && !isUnchanged(d, *earlier) {
			earlier = &p.ledger.entries[i]
		}
	}
	return earlier
}

// admit is decide for a file that is ready and readable. Any other keeps its earlier rows and its entry, and the next run looks again.
func (p *planner) admit(ctx context.Context, d *delivery) (loads bool, err error) {
	if hold, isHeld := p.holds[d.path]; isHeld {
		p.node.LogAndReport(slog.LevelInfo, hold.Note(d.path))
		p.leaveForLater(d)
		return false, nil
	}

	isSetAside, err := p.setAsideIfUnreadable(ctx, d)
	if err != nil || isSetAside {
		return false, err
	}

	if d.Size > 0 { // an empty one is yet to get its contents
		p.staged[d.Name] = d.file
	}
	return p.decide(ctx, d)
}

// decide tells whether a file loads. It reads the file only if its size or time has changed.
func (p *planner) decide(ctx context.Context, d *delivery) (loads bool, err error) {
	earlier := p.earlierEntry(d)
	d.since = d.Modified
	if d.Size == 0 { // more likely a failed delivery than a request to remove rows
		p.node.Log(slog.LevelWarn, d.path+" is empty, so it is left out until it has contents")
		return false, nil
	}

	if earlier == nil || earlier.Rows == 0 && (!p.skipsOld || earlier.State != ledger.Loaded) {
		original, err := p.findCompressedCopy(ctx, d)
		if err != nil {
			return false, err
		}
		if original != "" {
			return earlier == nil, p.skipCopy(ctx, d, original)
		}
	}

	if earlier == nil {
		if p.schema.Strategy == script.FileTimestamp && d.Modified.Before(p.newest) {
			p.node.Log(slog.LevelInfo, d.path+" arrived late: it is older than a file that is loaded already")
		}
		return true, nil
	}

	hasGrown := false
	if !isUnchanged(d, *earlier) {
		start, err := hashOfStart(ctx, p.folder, d, earlier.Size)
		if err != nil {
			return false, err
		}
		hasGrown = start == earlier.SHA256
		if !hasGrown || d.Size != earlier.Size {
			return true, p.decideChanged(d, *earlier, hasGrown)
		}
	}

	if earlier.State != ledger.Loaded || !p.skipsOld {
		d.replaceEntry(*earlier)
		d.since = sinceOf(*earlier)
		d.wasLoaded = earlier.Rows > 0
		return true, nil
	}

	if !isUnchanged(d, *earlier) {
		p.node.Log(slog.LevelInfo, d.path+" has a new time and the same contents, so it is skipped")
		earlier.Modified = d.Modified
		p.ledger.updated = append(p.ledger.updated, *earlier)
	}

	p.skipped++
	return false, nil
}

// decideChanged tells a corrected file from a new delivery under an old name, such as a file that is overwritten each night.
func (p *planner) decideChanged(d *delivery, earlier ledger.Entry, hasGrown bool) error {
	isCorrection := p.isCorrection(d, earlier)
	text := d.path + " has changed since it was loaded, so it is loaded again"
	switch {
	case !p.addsLoadID:
		d.replaceEntry(earlier)
		if p.WhenChanged != add {
			d.since = sinceOf(earlier)
			d.mayBeNew = !isCorrection
		}
	case isCorrection || hasGrown || p.isEmpty:
		d.replaceEntry(earlier)
		text += ", in place of its earlier rows"
	case p.WhenChanged == auto && (!p.schema.TracksFiles() || earlier.Dropped > 0):
		return p.errNoKeyToMerge(d.path + " has changed since it was loaded")
	default:
		text += ", as a new delivery: its earlier rows stay"
	}

	p.node.Log(slog.LevelWarn, text)
	return nil
}

func (p *planner) isCorrection(d *delivery, earlier ledger.Entry) bool {
	switch {
	case p.WhenChanged != auto:
		return p.WhenChanged == replace
	case p.schema.Strategy == script.FileList, earlier.State == ledger.Forgotten:
		return true
	}
	return isUsedOnce(d.Name) && (earlier.State == ledger.Pending || earlier.Dropped > 0 || !p.addsLoadID)
}

func (p *planner) errNoKeyToMerge(what string) error {
	err := errcode.DeliveryInDoubt.Errorf(
		"%s, and %s has no key to merge its rows by. Set when_changed to replace to remove the earlier rows, or to add to keep them",
		what, p.writer.Name())
	return p.withAnswers(err, "when_changed", "Replace its earlier rows", replace, "Keep them", add)
}

// planTable also finds the mark that a watermark goes on from. With none, the whole table is read, in place of its earlier rows.
func (p *planner) planTable() error {
	d := &delivery{Entry: ledger.Entry{Name: p.schema.Table}}
	p.deliveries = []*delivery{d}
	var earlier []int64
	for _, entry := range p.ledger.entries {
		if entry.Name != d.Name {
			continue
		}
		d.replacesEntry = false
		d.Attempt = ""
		if entry.State == ledger.Loaded {
			earlier = append(earlier, entry.Number)
		} else {
			d.replaceEntry(entry)
			p.outdated = append(p.outdated, entry.Number)
		}
	}

	_, marked := p.ledger.lastMark(p.schema)
	switch {
	case p.schema.Strategy == script.Watermark && marked != nil: // the rows of an older entry that is forgotten would not be read again
		p.outdated = slices.DeleteFunc(p.outdated, p.ledger.isForgotten)
	case !p.addsLoadID || earlier == nil:
	case p.WhenChanged == replace || p.isEmpty || d.replacesEntry && p.ledger.isForgotten(d.Number):
		p.outdated = append(p.outdated, earlier...)
	case p.WhenChanged == auto:
		return p.errNoKeyToMerge(p.schema.Table + " has been loaded whole before")
	}

	return nil
}
