package vertica

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
)

// rejectLog is a file with an entry for each reject. It is no part of the transaction, since it matters most after a rollback.
type rejectLog struct {
	file  *atomicfile.File
	out   *bufio.Writer
	entry func(record.Reject) string
}

func (l *loader) openLog(node components.Node, property, path string, entry func(record.Reject) string) error {
	if path == "" {
		return nil
	}
	file, err := atomicfile.Create(node.Path(path))
	if err != nil {
		return components.ErrorIn(property, err)
	}
	l.logs = append(l.logs, &rejectLog{file: file, out: bufio.NewWriter(file), entry: entry})
	return nil
}

func (l *loader) ObserveReject(reject record.Reject) error {
	for _, log := range l.logs {
		if _, err := log.out.WriteString(log.entry(reject) + "\n"); err != nil {
			return err
		}
	}
	return nil
}

// Finish saves the logs while a failure to do so can still roll the load back.
func (l *loader) Finish(context.Context, components.Node) error { return l.Close() }

func (l *loader) Close() (err error) {
	for _, log := range l.logs {
		err = errors.Join(err, log.save())
	}
	l.logs = nil
	return err
}

func (log *rejectLog) save() error {
	defer log.file.Discard()
	if err := log.out.Flush(); err != nil {
		return err
	}
	return log.file.Commit()
}

var onOneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`)

func reasonOf(reject record.Reject) string {
	place := fmt.Sprintf("%s line %d", reject.File, reject.Line)
	if reject.Field != "" {
		place += ", " + reject.Field
	}
	if reject.Value != "" {
		place += fmt.Sprintf(" %.200q", reject.Value)
	}
	return onOneLine.Replace(fmt.Sprintf("%s: %s (%s)", strings.TrimSpace(place), reject.Reason, reject.Code))
}

// rowOf returns the row as its source had it. One with no source text, such as a group's totals, is written as CSV.
func rowOf(reject record.Reject) string {
	if reject.Raw != "" {
		return reject.Raw
	}
	values := make([]string, len(reject.Row))
	for i, value := range reject.Row {
		if value != nil {
			values[i] = *value
		}
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{values}) // a Builder takes every write
	return strings.TrimSuffix(line.String(), "\n")
}
