package staging

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"stevedore/internal/ledger"
	"stevedore/internal/script"
	"stevedore/internal/wildcard"
)

// delivery is a file or table that this run loads, with the entry that it will have.
type delivery struct {
	ledger.Entry
	path       string
	partitions []wildcard.Partition
	again      bool // it takes over an earlier entry, whose rows it replaces
}

// plan decides, by the ledger, what to load.
func (l *load) plan(ctx context.Context) error {
	latest, next := map[string]ledger.Entry{}, int64(1)
	var newest time.Time
	for _, entry := range l.entries {
		if latest[entry.Name], next = entry, entry.Number+1; entry.State == ledger.Loaded && entry.Modified.After(newest) {
			newest = entry.Modified
		}
	}
	add := func(d *delivery, again bool) {
		if d.again, d.Number = again, latest[d.Name].Number; !again {
			d.Number, next = next, next+1
		}
		l.deliveries = append(l.deliveries, d)
	}
	if l.schema.Table != "" {
		earlier, known := latest[l.schema.Table]
		add(&delivery{Entry: ledger.Entry{Name: l.schema.Table}}, known && earlier.State != ledger.Loaded)
		return nil
	}
	folder, err := l.openFolder(ctx)
	if err != nil {
		return err
	}
	files, err := l.listFiles(ctx, folder)
	for _, d := range files {
		earlier, known := latest[d.Name]
		switch {
		case d.Size == 0: // more likely a failed delivery than a wish to remove rows
			l.Log(slog.LevelWarn, d.path+" is empty, so it is left out until it has contents")
		case !known && l.SkipOldFiles && l.schema.Strategy == script.FileTimestamp && d.Modified.Before(newest):
			l.Log(slog.LevelWarn, fmt.Sprintf("%s arrived late: it is older than a file that is loaded already. It is loaded now", d.path))
			add(d, false)
		case !known, earlier.State != ledger.Loaded:
			add(d, known)
		case !l.SkipOldFiles:
			add(d, !l.labelsRows)
		default:
			changed, replaces, err := l.compare(ctx, folder, d, earlier)
			if err != nil {
				return err
			} else if changed {
				add(d, replaces)
			}
		}
	}
	return err
}

// listFiles returns the schema's files in the order in which they load, so that the last one wins a key.
func (l *load) listFiles(ctx context.Context, folder folder) ([]*delivery, error) {
	files, err := folder.list(ctx, l.schema.Files)
	if approved := l.Approved(); approved != nil {
		decided := map[string]bool{}
		for _, file := range approved {
			decided[file.Name] = true
		}
		files = slices.DeleteFunc(files, func(d *delivery) bool { return !decided[d.path] })
	}
	slices.SortFunc(files, func(a, b *delivery) int {
		if l.schema.Strategy == script.FileTimestamp {
			return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Name, b.Name))
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return files, err
}

// compare tells whether a loaded file has changed and, if so, whether it replaces its earlier rows. It reads the file only if its size or time differs.
func (l *load) compare(ctx context.Context, folder folder, d *delivery, earlier ledger.Entry) (changed, replaces bool, err error) {
	if d.Size == earlier.Size && d.Modified.Equal(earlier.Modified) {
		l.skipped++
		return false, false, nil
	}
	start, err := hashOfStart(ctx, folder, d, earlier.Size)
	if err != nil {
		return false, false, err
	}
	if start == earlier.SHA256 && d.Size == earlier.Size {
		l.Log(slog.LevelInfo, d.path+" has a new time and the same contents, so it is skipped")
		earlier.Modified = d.Modified
		l.skipped, l.touched = l.skipped+1, append(l.touched, earlier)
		return false, false, nil
	}
	// Under file_timestamp a name may come again with other rows, as in a file that is overwritten each night.
	// One that had dropped records is taken to have been corrected.
	replaces = !l.labelsRows || l.schema.Strategy == script.FileList || start == earlier.SHA256 || earlier.Dropped > 0
	text := d.path + " has changed since it was loaded, so it is loaded again"
	if l.labelsRows && replaces {
		text += ", in place of its earlier rows"
	} else if l.labelsRows {
		text += ", as a new delivery: its earlier rows stay"
	}
	l.Log(slog.LevelWarn, text)
	return true, replaces, nil
}

// noticeRenames looks for the contents that have just been read under other names.
func (l *load) noticeRenames(ctx context.Context) error {
	reloaded, byContents := map[int64]bool{}, map[string]ledger.Entry{}
	for _, d := range l.deliveries {
		reloaded[d.Number] = true
	}
	for _, entry := range l.entries {
		if !reloaded[entry.Number] && entry.SHA256 != "" {
			byContents[entry.SHA256] = entry
		}
	}
	var unfinished []int64
	for _, d := range l.deliveries {
		switch twin, found := byContents[d.SHA256]; {
		case !found || twin.Name == d.Name || d.Rows == 0:
		case twin.State != ledger.Loaded:
			unfinished = append(unfinished, twin.Number)
		case l.SkipOldFiles:
			l.Log(slog.LevelWarn, fmt.Sprintf("%s has the same contents as %s, which is loaded already. It is loaded too", d.path, twin.Name))
		}
	}
	return l.removeRowsOf(ctx, unfinished)
}
