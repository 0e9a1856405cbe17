package tablewriter

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/components/internal/versions"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/dimensionlog"
	"stevedore/internal/rowdiff"
	"stevedore/internal/spill/extsort"
)

// dimensionLoad brings each key's input rows and stored versions together.
type dimensionLoad struct {
	*Dimension
	node   components.Node
	stored *storedRows
	forms  []*rowdiff.Form // of the stored columns

	// sorted has each row under its key. A value is its side, its cells and, for the input, the row as it came.
	sorted     *extsort.Sorter
	sources    rowpack.Origins
	key, value []byte

	inputRows, currentKeys int64
	highestSurrogate       int64
	firstLater             *versions.Time // the earliest time in the table that lies after the load's

	earlier *earlierLoads
	logged  dimensionlog.Load // what the project will remember of this load
}

func newDimensionLoad(ctx context.Context, d *Dimension, node components.Node) *dimensionLoad {
	budget, spill := node.Memory()
	return &dimensionLoad{Dimension: d, node: node, sorted: extsort.New(budget/2, spill).WithContext(ctx)}
}

func (l *dimensionLoad) close() { l.sorted.Close() }

func (l *dimensionLoad) run(ctx context.Context) error {
	err := l.node.UseSession(ctx, l.Connection, func(session connectors.Session) error { return l.describeStored(ctx, session) })
	if err != nil {
		return err
	}
	if err := l.sortInput(ctx); err != nil {
		return err
	}

	err = l.node.UseSession(ctx, l.Connection, func(session connectors.Session) error { return l.sortStored(ctx, session) })
	if err != nil {
		return err
	}
	if err := l.readEarlierLoads(); err != nil {
		return err
	}

	writes := newVersionWrites(l)
	defer writes.close()
	if err := l.planKeys(ctx, writes); err != nil {
		return err
	}
	if err := l.checkRetired(writes.counts.retired); err != nil {
		return err
	}
	if err := writes.send(ctx); err != nil {
		return err
	}

	l.logLoad(writes.counts)
	l.report(writes.counts)
	return nil
}

func (l *dimensionLoad) describeStored(ctx context.Context, session connectors.Session) error {
	w := &l.writer
	if err := w.checkCanChange(); err != nil {
		return err
	}

	l.stored = &storedRows{table: w.Found, dialect: session.Dialect(), scopeColumn: -1, isPretended: w.isPretended, rejected: w.rejected}
	for _, column := range slices.Concat(l.layout.attributes, l.layout.ownColumns(true)) {
		if column.CannotRead != nil {
			return fmt.Errorf("the dimension must read its table: %w", column.CannotRead)
		}
		l.stored.addColumn(column, l.stored.dialect.Quote(column.Name))
		l.forms = append(l.forms, rowdiff.NewForm(column))
	}

	return l.stored.findNormalizers(ctx, session, w.Converter, l.node.Input("in").Schema())
}

func (l *dimensionLoad) describeKey(attributes []record.Value) string {
	parts := make([]string, len(l.layout.key))
	for i, column := range l.layout.key {
		parts[i] = fmt.Sprintf("%s = %.60q", l.layout.attributes[column].Name, attributes[column].Text)
	}
	return strings.Join(parts, ", ")
}

func (l *dimensionLoad) planKeys(ctx context.Context, writes *versionWrites) error {
	budget, _ := l.node.Memory()
	plan := &keyPlan{dimensionLoad: l, writes: writes, row: record.NewBatch(l.node.Input("in").Schema())}
	size := 0
	err := l.sorted.Drain(ctx, func(next, value []byte) error {
		if !bytes.Equal(next, plan.sortKey) {
			if err := plan.finishKey(); err != nil {
				return err
			}
			plan.sortKey = append(plan.sortKey[:0], next...)
			size = 0
		}

		const valueSize, leastLimit = 200, 1 << 20
		size += 3*len(value) + valueSize*len(l.stored.columns)
		if size > max(budget, leastLimit) {
			return errcode.MemoryLimit.Errorf("the key with %s has more versions than fit in memory; check key, or raise memory_mb",
				l.describeKey(plan.anyValues()))
		}
		return plan.add(value)
	})
	if err != nil {
		return err
	}

	return plan.finishKey()
}

func (l *dimensionLoad) checkRetired(retired int64) error {
	if retired*100 <= l.currentKeys*int64(l.MaxRetiredPercent) {
		return nil
	}

	kind, cause := errcode.PartialInput, "the input lacks"
	if l.inputRows == 0 {
		kind, cause = errcode.EmptyInput, "the input has no row, so it lacks"
	}

	err := kind.Errorf("%s %d of the %d current keys of %s, so nothing was committed; "+
		"if it is whole and they should be retired, raise max_retired_percent", cause, retired, l.currentKeys, l.Name())
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Retire any number of keys", "max_retired_percent", "100"))
}

func (l *dimensionLoad) report(counts versionCounts) {
	for name, count := range map[string]int64{
		"added_count": counts.newKeys, "version_count": counts.newVersions, "updated_count": counts.altered,
		"retired_count": counts.retired, "unchanged_count": counts.unchanged,
	} {
		l.node.SetVariable(name, record.IntValue(count))
	}

	node, verb := builtinapi.Of(l.node), "wrote"
	if node.Rehearsing() {
		verb = "would write"
	}

	node.LogAndReport(slog.LevelInfo, fmt.Sprintf(
		"%s %s: new keys: %d, further versions: %d, versions altered in place: %d, keys retired: %d, rows unchanged: %d",
		verb, l.Name(), counts.newKeys, counts.newVersions, counts.altered, counts.retired, counts.unchanged))
	if counts.kept > 0 {
		node.LogAndReport(slog.LevelWarn,
			fmt.Sprintf("keys of %s that are not retired, since a rejected row may stand for them: %d", l.Name(), counts.kept))
	}
	if later := l.earlier.laterSnapshot; later != nil {
		node.LogAndReport(slog.LevelInfo, fmt.Sprintf("%s has a later load, as of %s, so no key is retired, and no change outlasts that",
			l.Name(), later.Value.Text))
	}
}
