package staging

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/incremental/ledger"
)

// This file finds the same contents under two names.

// contentsOf tells files apart by their bytes, and by the folders that fill their fields.
func contentsOf(digest, name string) string {
	folders := strings.Split(path.Dir(name), "/")
	return digest + strings.Join(slices.DeleteFunc(folders, func(folder string) bool { return !strings.Contains(folder, "=") }), "/")
}

func (p *planner) contents(ctx context.Context, d *delivery) (_ string, err error) {
	if d.digest == "" {
		d.digest, err = hashOfStart(ctx, p.folder, d, d.Size)
	}
	return contentsOf(d.digest, d.Name), err
}

// followRenames gives an entry the name of the file that has its contents and its time, if its own file has gone.
// The time may differ for an entry that does not count, whose rows are replaced in any case.
func (p *planner) followRenames(ctx context.Context) error {
	present, explained := map[string]*delivery{}, map[*delivery]bool{}
	for _, d := range p.files {
		present[d.Name] = d
	}

	moved := map[int64][]*ledger.Entry{} // by size
	for i, entry := range p.ledger.entries {
		if d := present[entry.Name]; d != nil && isUnchanged(d, entry) {
			explained[d] = true
		} else {
			moved[entry.Size] = append(moved[entry.Size], &p.ledger.entries[i])
		}
	}

	for _, d := range p.files {
		for _, entry := range moved[d.Size] {
			isLeftOver := entry.State != ledger.Loaded && present[entry.Name] == nil
			if explained[d] || entry.Name == d.Name || !isUnchanged(d, *entry) && !isLeftOver {
				continue
			}

			contents, err := p.contents(ctx, d)
			if err != nil {
				return err
			}
			if contents != contentsOf(entry.SHA256, entry.Name) {
				continue
			}

			p.node.Log(slog.LevelInfo, fmt.Sprintf("%s is %s under a new name", d.path, entry.Name))
			entry.Name = d.Name
			explained[d] = true
			moved[d.Size] = slices.DeleteFunc(moved[d.Size], func(other *ledger.Entry) bool { return other == entry })
			if entry.State == ledger.Loaded && p.skipsOld {
				p.ledger.updated = append(p.ledger.updated, *entry)
			}

			break
		}
	}

	return p.followRotations(ctx, explained)
}

// followRotations does the same for a file that grew and was then renamed, as log.csv to log-1.csv, while another took its name.
func (p *planner) followRotations(ctx context.Context, explained map[*delivery]bool) error {
	latest := map[string]*ledger.Entry{}
	for i, entry := range p.ledger.entries {
		latest[entry.Name] = &p.ledger.entries[i]
	}

	unknown := slices.DeleteFunc(slices.Clone(p.files), func(d *delivery) bool { return latest[d.Name] != nil })
	for _, successor := range p.files {
		entry := latest[successor.Name]
		if entry == nil || entry.Rows == 0 || explained[successor] {
			continue
		}

		stem := strings.TrimSuffix(entry.Name, path.Ext(entry.Name))
		for _, d := range unknown {
			if d.Size <= entry.Size || !strings.HasPrefix(d.Name, stem) {
				continue
			}

			isRotated, err := p.beginsWith(ctx, d, *entry)
			if err != nil {
				return err
			}
			if !isRotated {
				continue
			}

			hasGrown, err := p.beginsWith(ctx, successor, *entry)
			if err != nil {
				return err
			}
			if !hasGrown {
				entry.Name = d.Name
				p.rotated[entry.Number] = entry.State == ledger.Loaded
			}

			break
		}
	}

	return nil
}

func (p *planner) beginsWith(ctx context.Context, d *delivery, entry ledger.Entry) (bool, error) {
	start, err := hashOfStart(ctx, p.folder, d, entry.Size)
	return contentsOf(start, d.Name) == contentsOf(entry.SHA256, entry.Name), err
}

// findCompressedCopy returns the name of the loaded file that a new one is a compressed copy of, or nothing.
func (p *planner) findCompressedCopy(ctx context.Context, d *delivery) (string, error) {
	compression := formats.NamingOf(d.Name).Compression
	plain := p.byName[strings.TrimSuffix(d.Name, path.Ext(d.Name))]
	if compression == formats.Uncompressed || plain == nil || p.TargetTable == "" && !p.skipsOld {
		return "", nil
	}
	entry := p.ledger.entries[plain[len(plain)-1]]
	digest, err := hashUnpacked(ctx, p.folder, d, compression, entry.Size+1)
	isInTarget := entry.State == ledger.Loaded || entry.State == ledger.Pending && p.TargetTable != ""
	if err != nil || digest != entry.SHA256 || !isInTarget {
		return "", err
	}
	return entry.Name, nil
}

// keptEntries returns the entries whose rows this run leaves as they are.
func (l *load) keptEntries() []ledger.Entry {
	replaced := map[int64]bool{}
	for _, d := range l.deliveries {
		replaced[d.Number] = d.replacesEntry
	}
	return slices.DeleteFunc(slices.Clone(l.ledger.entries), func(entry ledger.Entry) bool {
		return replaced[entry.Number] || entry.Rows == 0
	})
}

// loadedContents returns the names of the files whose rows are in the target, by their contentsOf.
func (l *load) loadedContents() map[string]string {
	names := map[string]string{}
	for _, entry := range l.keptEntries() {
		if entry.State == ledger.Loaded || entry.State == ledger.Pending && l.addsLoadID {
			names[contentsOf(entry.SHA256, entry.Name)] = entry.Name
		}
	}
	return names
}

// skipSameContents applies same_contents: skip.
func (p *planner) skipSameContents(ctx context.Context) error {
	if p.SameContents != skip {
		return nil
	}

	names := p.loadedContents()
	for _, old := range []bool{true, false} { // files that were loaded before come first, and so count as the originals
		for _, d := range p.deliveries {
			if d.wasLoaded != old || d.isSkipped {
				continue
			}

			contents, err := p.contents(ctx, d)
			if err != nil {
				return err
			}

			if original := names[contents]; original != "" && !old {
				err = p.skipCopy(ctx, d, original)
			} else {
				names[contents] = d.Name
			}

			if err != nil {
				return err
			}
		}
	}

	return nil
}

// skipCopy has a file get an entry, and load no row.
func (p *planner) skipCopy(ctx context.Context, d *delivery, original string) error {
	p.node.Log(slog.LevelInfo, fmt.Sprintf("%s has the same contents as %s, so it is skipped", d.path, original))
	_, err := p.contents(ctx, d)
	d.isSkipped = true
	d.SHA256 = d.digest
	p.skipped++
	return err
}

// checkContents stops a run that has read rows which are loaded already, once it knows each file's contents.
func (l *load) checkContents(ctx context.Context) error {
	mergesEverything := len(l.writer.Key) > 0 && !l.skipsOld
	if l.SameContents == loadToo || l.schema.Table != "" || mergesEverything {
		return nil
	}

	names := l.loadedContents()
	for _, d := range l.deliveries {
		if d.wasLoaded {
			names[contentsOf(d.SHA256, d.Name)] = d.Name
		}
	}

	for _, d := range l.deliveries {
		contents := contentsOf(d.SHA256, d.Name)
		if d.wasLoaded || d.Rows == 0 {
			continue
		}

		if original := names[contents]; original != "" {
			if original == d.Name {
				original = "an earlier delivery under that name"
			}
			err := errcode.DeliveryInDoubt.Errorf(
				"%s has the same contents as %s. Set same_contents to skip if it is a copy, or to load if it is a new delivery",
				d.path, original)
			return l.withAnswers(err, "same_contents", "Skip such files", skip, "Load them", loadToo)
		}

		names[contents] = d.Name
	}

	if l.TargetTable == "" || len(l.ledger.entries) > 0 || l.ledger.table == nil || len(l.deliveries) == 0 {
		return nil
	}

	sharesTable := func(earlier *load) bool { return earlier.writer.Found.Name == l.writer.Found.Name }
	if slices.ContainsFunc(l.activity.unrecorded, sharesTable) { // the check must see that schema's files too
		if err := l.activity.writeLedgers(ctx); err != nil {
			return err
		}
	}

	return l.withSession(ctx, func(session connectors.Session) error { return l.checkOtherActivities(ctx, session) })
}

// checkOtherActivities is for an activity's first run, which a renamed source or schema also makes.
func (l *load) checkOtherActivities(ctx context.Context, session connectors.Session) error {
	wanted := map[string]bool{}
	for _, d := range l.deliveries {
		wanted[d.SHA256] = true
	}

	loads, err := l.ledger.table.OtherLoads(ctx, session, wanted)
	if err != nil {
		return err
	}

	for _, d := range l.deliveries {
		if len(loads[d.SHA256]) == 0 || l.node.Rehearsing() {
			continue
		}
		found, err := l.hasLoads(ctx, session, loads[d.SHA256])
		if err != nil {
			return err
		}
		if found {
			return errcode.DeliveryInDoubt.Errorf("%s has the rows of %s already, from another activity. "+
				"If a data source or schema was renamed, give it its old name; otherwise set same_contents to load",
				l.writer.Name(), d.path)
		}
	}

	return nil
}

// hasLoads tells whether the table has the rows of any of some load ids. Rows that have a key carry none, so there the ledger is asked.
func (l *load) hasLoads(ctx context.Context, session connectors.Session, loadIDs []string) (bool, error) {
	if l.addsLoadID {
		found, err := session.Exec(ctx, "SELECT 1 AS n FROM "+l.rowsOf(session.Dialect(), loadIDs)+" "+session.Dialect().LimitClause("1"))
		return found.Rows > 0, err
	}
	sharers, err := l.ledger.table.ActivitiesOnTarget(ctx, session)
	return slices.ContainsFunc(loadIDs, func(id string) bool {
		activity, _, _ := strings.Cut(id, "-")
		return slices.Contains(sharers, activity)
	}), err
}
