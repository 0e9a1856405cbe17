package testcase

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/engine/paths"
	"stevedore/internal/formats"
)

// This file gives a new test's Read file a part of its own file, so that its options are tested too.

// maxCopiedBytes bounds what is copied of a file.
const maxCopiedBytes = 256 << 10

// giveOwnFile replaces the plain rows that a node has been given, if a part of its file reads as the same rows.
func (s *subject) giveOwnFile(ctx context.Context, dir, node string, rows *record.Batch, hasMore bool) (isGiven bool, err error) {
	if rows.Len() == 0 {
		return false, nil
	}

	t, source := s.test, paths.Join(dir, rows.Origins[0].File)
	plain := t.Given[node]
	name := NameOf(t.path) + "/" + node + ".given-" + filepath.Base(source)
	for _, part := range partsToTry(source, rows, hasMore) {
		if err := atomicfile.WriteFile(t.pathOf(name), part); err != nil {
			return false, err
		}

		t.Given[node] = PerCall[Given]{Entries: []Given{{File: name}}}
		if s.startsWith(ctx, node, rows) {
			return true, os.Remove(t.pathOf(plain.Entries[0].File))
		}
		if err := os.Remove(t.pathOf(name)); err != nil {
			return false, fmt.Errorf("a copy of %s stays: %w", source, err)
		}
	}

	t.Given[node] = plain
	return false, nil
}

// partsToTry returns the lines of a file up to the last of the rows, and the whole of a small one.
func partsToTry(path string, rows *record.Batch, hasMore bool) (parts [][]byte) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // as for a file in a store, or in an archive
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, maxCopiedBytes+1))
	if err != nil {
		return nil
	}

	lines := bytes.SplitAfter(start, []byte("\n"))
	last := int(rows.Origins[rows.Len()-1].Line)
	if hasMore && last < len(lines) && formats.NamingOf(path).Compression == formats.Uncompressed {
		parts = append(parts, bytes.Join(lines[:last], nil))
	}
	if len(start) <= maxCopiedBytes {
		parts = append(parts, start)
	}
	return parts
}

// startsWith tells whether the rows that a node gives in the test start with these.
func (s *subject) startsWith(ctx context.Context, node string, rows *record.Batch) bool {
	trial := *s
	trial.test = &Test{UpTo: node, Given: maps.Clone(s.test.Given), path: s.test.path}
	o, err := trial.execute(ctx)
	if err != nil || o.deliveries[node] == nil {
		return false
	}

	want, got := tableOf(rows, nil), tableOf(o.deliveries[node][0].rows, nil)
	isSameColumn := func(a, b record.Field) bool { return a.Name == b.Name && a.Type.Kind == b.Type.Kind }
	isSameRow := func(a, b row) bool { return want.differingCells(a, b) == nil }
	return slices.EqualFunc(want.columns, got.columns, isSameColumn) &&
		slices.EqualFunc(want.rows, got.rows[:min(len(got.rows), len(want.rows))], isSameRow)
}
