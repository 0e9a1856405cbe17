package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"stevedore/connectors/record"
	"stevedore/projectstore"
)

// printable escapes control characters, so that data cannot forge a line of the log or send the terminal a command.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// table prints aligned columns.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer, heading ...string) table {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.row(heading...)
	return t
}

func (t table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = printable(cell)
	}
	fmt.Fprintln(t, strings.Join(shown, "\t"))
}

func shortened(text string) string {
	const longest = 40
	if short := fmt.Sprintf("%.*s", longest, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func textOrEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func printRejects(out io.Writer, rejects []record.Reject) error {
	origins := projectstore.RejectOrigins{
		HaveKeys:  slices.ContainsFunc(rejects, func(r record.Reject) bool { return r.Key != "" }),
		HaveItems: slices.ContainsFunc(rejects, func(r record.Reject) bool { return r.Item != "" }),
	}
	list := newTable(out, rejectHeadings(origins)...)
	for _, r := range rejects {
		list.row(rejectCells(r, origins)...)
	}
	return list.Flush()
}

func rejectHeadings(origins projectstore.RejectOrigins) []string {
	headings := []string{"FILE", "LINE", "FIELD", "VALUE", "REASON"}
	if origins.HaveKeys {
		headings = []string{"SOURCE", "ROW", "FIELD", "VALUE", "REASON"}
	}
	if origins.HaveItems {
		return slices.Insert(headings, 0, "ITEM")
	}
	return headings
}

func rejectCells(r record.Reject, origins projectstore.RejectOrigins) []string {
	cells := []string{r.File, rowName(r, origins.HaveKeys), r.Field, shortened(r.Value), r.Reason}
	if origins.HaveItems {
		return slices.Insert(cells, 0, r.Item)
	}
	return cells
}

// rowName is a reject's key, if it has one, and otherwise its line.
func rowName(r record.Reject, amongKeys bool) string {
	line := strconv.FormatInt(r.Line, 10)
	if amongKeys {
		return cmp.Or(r.Key, "line "+line)
	}
	return line
}
