package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file is a Lookup that fetches only the keys that its rows have.

var _ builtinapi.KeyFetcher = (*lookup)(nil)

func (l *lookup) FetchesByKey(port string) bool { return l.Fetch == "needed" && port == referencePort }

// keyedSource returns nil unless the reference is to be fetched, and can be.
func (l *lookup) keyedSource(node components.Node) builtinapi.KeyedSource {
	if !l.FetchesByKey(referencePort) {
		return nil
	}
	return node.Input(referencePort).(builtinapi.Inlet).KeyedSource()
}

func (l *lookup) checkCanFetch(node components.Node) error {
	source := l.keyedSource(node)
	switch {
	case !l.FetchesByKey(referencePort):
		return nil
	case source == nil:
		return errcode.InvalidProperty.Errorf("only the needed keys can be fetched if the reference comes straight from a Read table " +
			"that feeds nothing else; link it so, or fetch all")
	case len(l.Keys) == 0:
		return errcode.InvalidProperty.Errorf("there is no key to fetch rows by; add keys, or fetch all")
	case l.OnMultiple != "reject":
		return errcode.InvalidProperty.Errorf("fetched rows have no order, so none is the %s; change on_multiple, or fetch all",
			l.OnMultiple)
	}

	return source.CheckKey(l.referenceKey.columns)
}

// matchAsNeeded uses the matches as a cache, which starts again once it is half full.
func (l *lookup) matchAsNeeded(ctx context.Context, node components.Node, source builtinapi.KeyedSource, matches *lookupMatches) error {
	matches.maySpill = false
	reference := node.Input(referencePort)
	missing := record.NewBatch(fieldsAt(reference.Schema(), l.referenceKey.columns))
	fetched := newHashTable()
	return node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		if matches.byKey.size+fetched.size > matches.budget/2 {
			matches.clear()
			fetched = newHashTable()
		}

		wanted := l.listNewKeys(batch, fetched, missing)
		err := source.FetchKeys(ctx, l.referenceKey.columns, missing, func(rows *record.Batch) error {
			reference.(builtinapi.Inlet).CountBypassed(int64(rows.Len()))
			l.keepWanted(node, rows, wanted)
			return matches.add(ctx, rows)
		})
		if err == nil {
			err = matches.complete(ctx)
		}
		if err != nil {
			return err
		}

		return l.emitBatch(ctx, node, batch, matches)
	})
}

// listNewKeys fills a batch with the keys that have not been fetched, in the reference's types, and returns them as a set too.
func (l *lookup) listNewKeys(batch *record.Batch, fetched *hashTable, into *record.Batch) map[string]bool {
	into.Truncate(0)
	wanted := map[string]bool{}
	for row := range batch.Len() {
		key, canMatch := l.inputKey.of(batch, row)
		if _, isKnown := fetched.values[string(key)]; isKnown || !canMatch {
			continue
		}

		fetched.put(key, nil)
		wanted[string(key)] = true
		fits := true
		for i, column := range l.inputKey.columns {
			values := &batch.Columns[column]
			if trimmed := &l.inputKey.converted[i]; l.inputKey.trims[i] {
				fits = fits && into.Columns[i].AppendConverted(trimmed, 0) == nil
			} else {
				fits = fits && into.Columns[i].AppendConverted(values, row) == nil
			}
		}

		if fits {
			into.EndRow(record.Origin{}, nil)
		} else { // so no row of the reference has it
			into.DropPartialRow()
		}
	}

	return wanted
}

// keepWanted drops the rows that the database gives beyond those asked for, as one does that ignores letter case.
// They would otherwise be in the cache twice.
func (l *lookup) keepWanted(node components.Node, rows *record.Batch, wanted map[string]bool) {
	var kept []int
	for row := range rows.Len() {
		if key, canMatch := l.referenceKey.of(rows, row); canMatch && wanted[string(key)] {
			kept = append(kept, row)
		}
	}

	node.Count(components.Consumed, rows.Len()-len(kept))
	rows.Keep(kept)
}
