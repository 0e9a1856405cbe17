package cli

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
)

func (p *program) showProfile(ctx context.Context, e *engine.Engine, s *script.Script, nodeID string, limit int) error {
	found, err := e.Profile(ctx, s, nodeID, limit)
	if err != nil {
		return err
	} else if p.asJSON {
		return p.printJSON(found)
	}
	summary := fmt.Sprintf("Rows: %d", found.Rows)
	if found.Sampled {
		summary += ", and more that were not read"
	}
	if found.Malformed > 0 {
		summary += fmt.Sprintf(". Malformed, and left out below: %d", found.Malformed)
	}
	fmt.Fprintf(p.out, "%s\n\n", summary)
	grid := newTable(p.out, "COLUMN", "TYPE", "NULLS", "MISFITS", "LENGTH", "MIN", "MAX", "SEEN")
	for _, c := range found.Columns {
		grid.row(c.Name, c.Type.String(), strconv.FormatInt(c.Nulls, 10), strconv.FormatInt(c.Misfits, 10),
			fmt.Sprintf("%d-%d", c.Shortest, c.Longest), shortened(c.Min), shortened(c.Max), describeSeen(c.Seen))
	}
	if err := grid.Flush(); err != nil {
		return err
	}
	for _, c := range found.Columns {
		for _, fix := range c.Fixes {
			p.printFix(c.Name, fix)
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

func (p *program) printFix(column string, fix profile.Fix) {
	const shownExamples = 3
	fmt.Fprintf(p.out, "\n%s\n", printable(column+": "+fix.Text))
	for _, example := range fix.Examples[:min(shownExamples, len(fix.Examples))] {
		fmt.Fprintf(p.out, "  %s, line %d: %s\n", printable(example.File), example.Line, printable(shortened(example.Value)))
	}
	var flags []string
	for _, field := range slices.Backward(slices.Sorted(maps.Keys(fix.Column))) {
		switch value := fix.Column[field]; field {
		case "type":
			flags = append(flags, "--column", shellWord(column+":"+value))
		case "null":
			flags = append(flags, "--column-option", shellWord(column+":null="+value))
		default:
			flags = append(flags, "--column-option", shellWord(column+":"+strings.ReplaceAll(field, "_", "-")))
		}
	}
	flags = append(flags, p.flagsFor(fix.Properties)...)
	fmt.Fprintf(p.out, "  %s\n", printable(strings.Join(flags, " ")))
}

// flagsFor returns the words that set some properties of Read file on the command line.
func (p *program) flagsFor(properties map[string]string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		flag, value := strings.ReplaceAll(name, "_", "-"), properties[name]
		switch isSwitch := p.Components.Spec("file.read").Property(name).Kind == components.Boolean; {
		case name == "path":
			words = append(words, shellWord(value))
		case isSwitch && value == "false":
			words = append(words, "--no-"+flag)
		case isSwitch:
			words = append(words, "--"+flag)
		default:
			words = append(words, "--"+flag, shellWord(value))
		}
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w:.,/=-]+$`)

// shellWord quotes a file's own text, so that pasting it into a shell runs nothing.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
