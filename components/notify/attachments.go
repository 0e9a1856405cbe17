package notify

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats/delimited"
)

// The choices of attach.
const attachRejects, attachReceipt = "rejects", "receipt"

// attachmentBytes is the limit of each file. Encoded, it is still within the 10 MB at which many servers stop.
const attachmentBytes = builtinapi.FirstRejectBytes

// attachments are a mail's files, and the notes that tell its reader what they lack.
// A file that cannot be made gives a note and no error, since the message matters more.
type attachments struct {
	files []connectors.Attachment
	notes []string
}

func attach(run builtinapi.RunReader, wanted []string) (a attachments) {
	if slices.Contains(wanted, attachRejects) {
		a.addRejects(run)
	}
	if slices.Contains(wanted, attachReceipt) {
		a.addReceipt(run)
	}
	return a
}

func (a *attachments) notef(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

func (a *attachments) names() string {
	var names []string
	for _, file := range a.files {
		names = append(names, file.Name)
	}
	return strings.Join(names, " and ")
}

func (a *attachments) addRejects(run builtinapi.RunReader) {
	rejects, err := run.RejectsSoFar()
	if err != nil {
		a.notef("The rejects could not be attached: %v.", err)
		return
	}

	content, rows := csvWithin(attachmentBytes, rejects)
	if rows > 0 {
		a.files = append(a.files, connectors.Attachment{Name: "rejects.csv", MediaType: "text/csv; charset=utf-8", Content: content})
	}

	if total := run.RejectedInRun(); int64(rows) < total {
		a.notef("Rejects attached: %s of %s. An attachment has at most %s rows and %s, and no reject that was discarded.",
			humanize.Comma(int64(rows)), humanize.Comma(total), humanize.Comma(builtinapi.FirstRejectRows), humanize.Bytes(attachmentBytes))
	}
}

// csvWithin writes as many whole rows as fit, and guards those that a spreadsheet would take for formulas.
func csvWithin(limit int, batch *record.Batch) (content []byte, rows int) {
	var out bytes.Buffer
	writer := delimited.NewWriter(&out, batch.Schema, delimited.WriteOptions{Delimiter: ",", Header: true, GuardFormulas: true})
	one := record.NewBatch(batch.Schema)
	for row := range batch.Len() {
		before := out.Len()
		one.Truncate(0)
		one.AppendRow(batch, row)
		_ = writer.Write(one, nil) // a buffer takes any write, and CSV any value
		if out.Len() > limit {
			return out.Bytes()[:before], row
		}
	}
	return out.Bytes(), batch.Len()
}

func (a *attachments) addReceipt(run builtinapi.RunReader) {
	var page bytes.Buffer
	err := run.WriteReceiptSoFar(&page)
	switch {
	case err != nil:
		a.notef("The receipt could not be attached: %v.", err)
	case page.Len() > attachmentBytes:
		a.notef("The receipt is not attached: it has %s, and the limit is %s.",
			humanize.Bytes(uint64(page.Len())), humanize.Bytes(attachmentBytes))
	default:
		a.files = append(a.files, connectors.Attachment{Name: "receipt.html", MediaType: "text/html; charset=utf-8", Content: page.Bytes()})
	}
}
