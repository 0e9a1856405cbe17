package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"stevedore/connectors/record"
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
	list := newTable(out, "FILE", "LINE", "FIELD", "VALUE", "REASON")
	for _, r := range rejects {
		list.row(r.File, strconv.FormatInt(r.Line, 10), r.Field, shortened(r.Value), r.Reason)
	}
	return list.Flush()
}
