package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
)

// showProfile is preview --profile.
func (c *previewCommand) showProfile(ctx context.Context, e *engine.Engine, s *script.Script, nodeID string) error {
	limit := 0
	if c.isGiven("limit") {
		limit = c.limit
	}

	found, err := e.Profile(ctx, s, nodeID, limit)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(found)
	}

	summary := fmt.Sprintf("Rows: %d", found.Rows)
	if found.Sampled {
		summary += ", and more that were not read"
	}
	if found.Malformed > 0 {
		summary += fmt.Sprintf(". Malformed, and left out below: %d", found.Malformed)
	}

	fmt.Fprintf(c.out, "%s\n\n", summary)

	list := newTable(c.out, "COLUMN", "TYPE", "NULLS", "MISFITS", "LENGTH", "MIN", "MAX", "SEEN")
	for _, column := range found.Columns {
		list.row(column.Name, column.Type.String(), strconv.FormatInt(column.Nulls, 10), strconv.FormatInt(column.Misfits, 10),
			fmt.Sprintf("%d-%d", column.Shortest, column.Longest), shortened(column.Min), shortened(column.Max), describeSeen(column.Seen))
	}

	if err := list.Flush(); err != nil {
		return err
	}

	for _, column := range found.Columns {
		for _, fix := range column.Fixes {
			c.printFix(column.Name, fix)
		}
	}

	return nil
}

func describeSeen(seen []profile.Seen) string {
	var total int64
	for _, kind := range seen {
		total += kind.Count
	}
	shares := make([]string, len(seen))
	for i, kind := range seen {
		shares[i] = profile.Percent(kind.Count, total) + " " + kind.Kind
	}
	return strings.Join(shares, ", ")
}

func (c *previewCommand) printFix(column string, fix profile.Fix) {
	const shownExamples = 3
	fmt.Fprintf(c.out, "\n%s\n", printable(column+": "+fix.Text))
	for _, example := range fix.Examples[:min(shownExamples, len(fix.Examples))] {
		fmt.Fprintf(c.out, "  %s, line %d: %s\n", printable(example.File), example.Line, printable(shortened(example.Value)))
	}
	flags := slices.Concat(flagsForColumn(column, fix.Column), c.read.flagsFor(fix.Properties))
	fmt.Fprintf(c.out, "  %s\n", printable(strings.Join(flags, " ")))
}
