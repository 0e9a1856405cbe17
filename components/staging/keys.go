package staging

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/spill/extsort"
	"stevedore/internal/spill/keyset"
	"stevedore/internal/spill/spool"
)

// keyTracker keeps an older file's rows from overwriting a newer one's. For that, the ledger has the keys of each file's rows.
type keyTracker struct {
	load        *load
	keptEntries []keptEntry
	columns     []int // of the key, among the fields
	hasher      keyset.Hasher

	sent   *extsort.Sorter      // the ledger's record of each row, by its entry
	byPath map[string]*delivery // as their rows' origins name them

	ranks []keyset.Rank // of the kept entries, for the delivery being read
	newer *keyset.Index // their keys; nil if none is newer
}

// keptEntry is a file whose rows are in the table, and which this run does not load.
type keptEntry struct {
	ledger.Entry
	sortKey string
}

// trackKeys also loads again the newer files of which the ledger has no keys, since an earlier release loaded them.
func (p *planner) trackKeys() error {
	k := &keyTracker{load: p.load, sent: extsort.New(8<<20, true), byPath: map[string]*delivery{}}
	p.keys = k
	p.ledger.records = k.records
	p.cleanups = append(p.cleanups, k.close)
	for _, name := range p.schema.Key {
		k.columns = append(k.columns, p.fields.Index(name))
	}

	if len(p.deliveries) == 0 {
		return nil
	}

	late := slices.Clone(p.deliveries)
	for _, entry := range p.keptEntries() {
		kept := keptEntry{entry, paddedName(entry.Name)}
		if !entry.KeysSince.IsZero() {
			k.keptEntries = append(k.keptEntries, kept)
			continue
		}
		at := slices.IndexFunc(late, func(d *delivery) bool { return p.fileOrder().rankOf(kept, d) != older })
		if at < 0 || entry.State == ledger.Forgotten {
			continue
		}
		if err := p.loadAgain(kept, late[at]); err != nil {
			return err
		}
	}

	return nil
}

func (p *planner) loadAgain(entry keptEntry, late *delivery) error {
	at := slices.IndexFunc(p.files, func(d *delivery) bool { return d.Name == entry.Name && p.holds[d.path].Reason == "" })
	if at < 0 || p.fileOrder().rankOf(entry, late) != newer {
		return errcode.DeliveryInDoubt.Errorf("%s may be older than %s, whose keys the ledger does not have. "+
			"Put that file back and set file_order to name, or set it to arrival to let %[1]s overwrite its rows", late.path, entry.Name)
	}

	d := p.files[at]
	d.replaceEntry(entry.Entry)
	d.since = sinceOf(entry.Entry)
	d.wasLoaded = true
	d.sortKey = entry.sortKey
	p.deliveries = append(p.deliveries, d)
	p.skipped--
	p.ledger.updated = slices.DeleteFunc(p.ledger.updated, func(updated ledger.Entry) bool { return updated.Number == entry.Number })
	p.node.Log(slog.LevelInfo, fmt.Sprintf("%s is loaded again, since it is newer than %s", d.path, late.path))
	return nil
}

// start reads the keys of the files that are newer than a delivery.
func (k *keyTracker) start(ctx context.Context, d *delivery) (err error) {
	if k == nil {
		return nil
	}

	d.KeysSince = d.loadTime()
	ranks := make([]keyset.Rank, len(k.keptEntries))
	for i, entry := range k.keptEntries {
		ranks[i] = k.load.fileOrder().rankOf(entry, d)
	}

	if slices.Equal(ranks, k.ranks) {
		return nil
	}

	k.newer.Close()
	k.ranks = ranks
	k.newer = nil
	if slices.Max(ranks) == older {
		return nil
	}

	builder := keyset.NewBuilder()
	defer builder.Close()
	err = k.load.withSession(ctx, func(session connectors.Session) error {
		for i, rank := range ranks {
			if rank == older {
				continue
			}
			records := k.load.ledger.table.Records(ctx, session, k.keptEntries[i].Number)
			if err := addKeys(builder, records, rank); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	k.newer, err = builder.Build(ctx)
	return err
}

// addKeys adds the keys that one entry left in the table.
func addKeys(builder *keyset.Builder, records spool.Chunks, rank keyset.Rank) error {
	return records.Each(keyset.Size+1, func(key []byte) error {
		if key[keyset.Size] == droppedRow {
			return builder.Remove(keyset.Key(key), rank)
		}
		return builder.Add(keyset.Key(key), rank)
	})
}

// dropSuperseded takes the rows that newer files have out of a batch, and notes the keys of the rest.
func (k *keyTracker) dropSuperseded(d *delivery, rows *record.Batch) error {
	if k == nil || rows.Len() == 0 {
		return nil
	}

	kept := make([]int, 0, rows.Len())
	for row := range rows.Len() {
		if file := rows.Origins[row].File; row == 0 || file != rows.Origins[row-1].File { // an archive's rows have several origins
			k.byPath[file] = d
		}

		key := k.hasher.Of(rows, k.columns, row)
		rank, err := k.rankOfKey(key)
		if err != nil {
			return err
		}

		switch rank {
		case newerByName, newerUnlessRedelivered:
			return k.errOrderUnknown(d, rank, rows.Origins[row].Line)
		case older:
			kept = append(kept, row)
			if err := k.addRecord(d, key, sentRow); err != nil {
				return err
			}
		}
	}

	d.superseded += rows.Len() - len(kept)
	k.load.node.Count(components.Filtered, rows.Len()-len(kept))
	rows.Keep(kept)
	return nil
}

func (k *keyTracker) errOrderUnknown(d *delivery, rank keyset.Rank, line int64) error {
	if rank == newerByName {
		err := errcode.DeliveryInDoubt.Errorf(
			"%s line %d has the key of a row from a file that was loaded earlier and whose name sorts later. "+
				"Set file_order to name to keep that row, or to arrival to overwrite it", d.path, line)
		return k.load.withAnswers(err, "file_order", "The later name wins", byName, "The later arrival wins", byArrival)
	}
	err := errcode.DeliveryInDoubt.Errorf("%s has changed, and its line %d has the key of a row from a later file. "+
		"Set when_changed to replace if it is a correction, which keeps that row, or to add if it is a new delivery", d.path, line)
	return k.load.withAnswers(err, "when_changed", "It is a correction", replace, "It is a new delivery", add)
}

func (k *keyTracker) rankOfKey(key keyset.Key) (keyset.Rank, error) {
	if k.newer == nil {
		return older, nil
	}
	return k.newer.Newest(key)
}

// retract is for a row that was sent to the table, and then rejected.
func (k *keyTracker) retract(rows *record.Batch, row int) error {
	if k == nil {
		return nil
	}
	return k.addRecord(k.byPath[rows.Origins[row].File], k.hasher.Of(rows, k.columns, row), droppedRow)
}

// A record is a key and one of these.
const sentRow, droppedRow = 1, 0

func (k *keyTracker) addRecord(d *delivery, key keyset.Key, outcome byte) error {
	return k.sent.Add(binary.BigEndian.AppendUint64(nil, uint64(d.Number)), append(key[:], outcome))
}

func (k *keyTracker) records(use func(entry int64, record []byte) error) error {
	return k.sent.Drain(context.Background(), func(entry, record []byte) error {
		return use(int64(binary.BigEndian.Uint64(entry)), record)
	})
}

func (k *keyTracker) close() {
	k.sent.Close()
	k.newer.Close()
}
