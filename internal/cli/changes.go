package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
)

// This file prints differences, for diff, export and import.

// printThings gives each thing a line. It lists the changes within one if asked, and always those of a thing that has no revisions.
func printThings(out io.Writer, changed []changes.Thing, inDetail bool) {
	for _, thing := range changed {
		line := fmt.Sprintf("%s %s", thing.Action, thing.Key())
		switch {
		case thing.FormerName != "":
			line = fmt.Sprintf("renamed %s %q to %q", thing.Kind.Title(), thing.FormerName, thing.Name)
		case thing.IsOnlyMoved():
			line += ", in its layout only"
		}
		fmt.Fprintln(out, printable(line))

		if inDetail || thing.Kind != definition.Script && thing.Action != changes.Added {
			printChanges(out, "  ", thing.Changes)
		}
	}
}

func printChanges(out io.Writer, indent string, list []changes.Change) {
	for _, change := range list {
		heading := indent + string(change.Action) + " " + printable(change.Place())
		lines := change.Lines()
		switch {
		case lines != nil:
			fmt.Fprintln(out, heading+":")
		case change.Action == changes.Changed || change.Action == changes.Reordered:
			fmt.Fprintf(out, "%s: %s => %s\n", heading, printable(change.Before), printable(change.After))
		default:
			fmt.Fprintln(out, strings.TrimSuffix(heading+": "+printable(change.Before+change.After), ": "))
		}

		for _, line := range lines {
			if line.Sign == 0 {
				fmt.Fprintln(out, indent+"    ...")
			} else {
				fmt.Fprintf(out, "%s  %c %s\n", indent, line.Sign, printable(strings.ReplaceAll(line.Text, "\t", "    ")))
			}
		}
	}
}

func printSummary(out io.Writer, verb, place string, count int, isDryRun bool) {
	switch {
	case count == 0:
		fmt.Fprintln(out, "Nothing has changed.")
	case isDryRun:
		fmt.Fprintf(out, "%s would change. Nothing was written.\n", english.Plural(count, "thing", ""))
	default:
		fmt.Fprintf(out, "%s %s %s.\n", verb, english.Plural(count, "change", ""), printable(place))
	}
}
