package file

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// This file sets aside the files that cannot be read. It does so before any row moves, so that none of theirs reaches the target.

// isFaultOfContents is false for what another try could cure, and for what would go wrong with any file.
func (f *inputFile) isFaultOfContents(err error) bool {
	return !f.transferFailed.Load() && (errcode.FileLayout.Is(err) || errcode.FileUnreadable.Is(err) || errcode.InvalidEncoding.Is(err) ||
		errcode.InvalidRecord.Is(err))
}

// readThrough meets any damage in a file, even at its end. While a script is designed, a sample will do.
func (f *inputFile) readThrough(ctx context.Context, designing bool) error {
	unread := slices.DeleteFunc(slices.Clone(f.sources), (*source).hasKeys) // finding the keys has read the others
	if designing {
		_, err := eachRow(ctx, unread, sampleRows, func(*source, *formats.Row) error { return nil })
		return err
	}

	for _, s := range unread {
		if _, err := s.copyRows(&pass{stopped: ctx.Err}, discardingSink{}); err != nil {
			return err
		}
	}
	return nil
}

type discardingSink struct{}

func (discardingSink) Row(*formats.Row) error     { return nil }
func (discardingSink) Block(*formats.Block) error { return nil }
func (discardingSink) End() error                 { return nil }

// columnGroup is the sources that have the same columns.
type columnGroup struct {
	sources []*source
	// expected counts its columns that the user or the table names, and unexpected those that the table lacks.
	expected, unexpected int
}

func (g *columnGroup) compare(other *columnGroup) int {
	return cmp.Or(other.expected-g.expected, g.unexpected-other.unexpected, len(other.sources)-len(g.sources))
}

// setAsideOtherColumns keeps the files that are nearest to the expected columns or, with nothing to go by, those that most files have.
// After a tie it sets none aside, so that the difference stops the run.
func (c *config) setAsideOtherColumns(files []*inputFile, hasTable bool) {
	groups := c.groupByColumns(sourcesOf(files), hasTable)
	slices.SortStableFunc(groups, (*columnGroup).compare)
	if len(groups) < 2 || groups[0].compare(groups[1]) == 0 {
		return
	}

	usual := groups[0].sources[0]
	for _, group := range groups[1:] {
		for _, s := range group.sources {
			s.file.fault = errcode.FileLayout.Errorf("%s has the columns %.200s, but %s has %.200s",
				s.name, strings.Join(named(s.Names).Names(), ", "), usual.name, strings.Join(named(usual.Names).Names(), ", "))
		}
	}
}

func (c *config) groupByColumns(sources []*source, hasTable bool) (groups []*columnGroup) {
	for _, s := range sources {
		if len(s.Names) == 0 { // it has no record, so it fits any
			continue
		}

		at := slices.IndexFunc(groups, func(g *columnGroup) bool { return haveSameColumns(g.sources[0], s) })
		if at >= 0 {
			groups[at].sources = append(groups[at].sources, s)
			continue
		}

		group := &columnGroup{sources: []*source{s}}
		for _, name := range s.Names {
			if c.known[nameKey(name)] {
				group.expected++
			} else if hasTable {
				group.unexpected++
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func haveSameColumns(a, b *source) bool {
	if slices.Equal(a.Names, b.Names) {
		return true
	}

	own, shared := named(a.Names), 0
	for _, field := range named(b.Names) {
		if own.Index(field.Name) >= 0 {
			shared++
		}
	}

	if a.hasKeys() && b.hasKeys() {
		return !sharesFew(shared, len(a.Names), len(b.Names))
	}
	return len(a.Names) == len(b.Names) && shared == len(a.Names)
}

// sourcesOf leaves out the files that are set aside.
func sourcesOf(files []*inputFile) (sources []*source) {
	for _, f := range files {
		if f.fault == nil {
			sources = append(sources, f.sources...)
		}
	}
	return sources
}

var errFileNotReplayable = errcode.FileSetAside.Errorf(
	"stands for a whole file, which a replay does not read; correct the file, and run again")
