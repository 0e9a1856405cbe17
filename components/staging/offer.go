package staging

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
)

// offerFiles offers each file that is staged, now or from before, in every schema whose pattern it fits.
func (a *activity) offerFiles(ctx context.Context, node builtinapi.Node) error {
	if _, err := node.TrackFiles(ctx, nil, ""); err != nil { // the ledger knows which are loaded
		return err
	}

	all := map[string]builtinapi.File{}
	for _, l := range a.loads {
		maps.Copy(all, l.staged)
	}

	for _, name := range slices.Sorted(maps.Keys(all)) {
		lacksIt := func(l *load) bool { return l.fits(name) && l.staged[name].Version != all[name].Version }
		if !slices.ContainsFunc(a.loads, lacksIt) {
			node.OfferFile(all[name])
		}
	}
	return nil
}

// fits takes a file's path from the data source's location.
func (l *load) fits(name string) bool {
	pattern := wildcard.Parse(path.Clean(l.schema.Files))
	below, isBelow := strings.CutPrefix(name, pattern.Root)
	_, matches := pattern.Match(below)
	return l.schema.Files != "" && isBelow && matches
}
