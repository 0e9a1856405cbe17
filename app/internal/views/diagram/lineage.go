package diagram

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine/lineage"
)

// Highlight is a column's path on the canvas. Each card on it shows what the column is called there.
func Highlight(trace lineage.Trace) canvas.Highlight {
	names := map[string][]string{}
	for _, step := range trace.Steps {
		names[step.Node] = append(names[step.Node], step.Name)
	}

	h := canvas.Highlight{Cards: map[string]string{}, Wires: map[canvas.Link]bool{}}
	for node, columns := range names {
		h.Cards[node] = listFew(columns)
	}
	for _, link := range trace.Links {
		h.Wires[WireOf(link)] = true
	}
	return h
}

// DescribeTrace sums up a column's path: its source fields, the expressions on the way, and what it fills.
func DescribeTrace(column string, trace lineage.Trace, title func(node string) string) string {
	var sources, expressions, targets, unknown []string
	for _, step := range trace.Steps {
		switch {
		case step.Kind == lineage.SourceField && step.Side != lineage.Downstream:
			sources = append(sources, step.Name+" in "+title(step.Node))
		case step.Kind == lineage.TargetColumn:
			targets = append(targets, step.Name+" in "+cmp.Or(step.Table, title(step.Node)))
		case step.Expression != "" && step.Side != lineage.Downstream:
			expressions = append(expressions, kit.OneLine(step.Expression))
		}
		if step.Kind == lineage.Unknown {
			unknown = append(unknown, title(step.Node))
		}
	}

	text := "“" + column + "” comes from " + cmp.Or(listFew(sources), "no source field")
	if len(expressions) > 0 {
		text += ", through " + listFew(expressions)
	}
	text += ". It fills " + cmp.Or(listFew(targets), "no target column") + "."
	if len(unknown) > 0 {
		text += " What " + listFew(unknown) + " does with it is not known."
	}
	return text
}

// listFew joins the first few distinct texts, and counts the rest.
func listFew(texts []string) string {
	const most = 3
	seen := map[string]bool{"": true}
	texts = slices.DeleteFunc(texts, func(text string) bool {
		isRepeated := seen[text]
		seen[text] = true
		return isRepeated
	})

	if len(texts) > most {
		texts = append(texts[:most], kit.Count(len(texts)-most, "other"))
	}
	return english.WordSeries(texts, "and")
}
