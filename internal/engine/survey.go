package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/survey"
	"stevedore/internal/script"
)

// SurveyOptions says what to survey.
type SurveyOptions struct {
	Reader string // the id of a Read file node
	Target string // that of the table which it feeds directly, if any
	// FirstRowsOnly takes the types from a sample, and reads no more than a report shows.
	FirstRowsOnly bool
	// OnProgress, if set, is called from another goroutine: once the first rows have been read, and now and then after that.
	OnProgress func(survey.Report)
}

// Survey reads a file as a run would, and counts the rows that the reader, the table's columns or a repeated key would reject.
// Unlike a rehearsal it only reads the table's definition, so it knows nothing of stored rows and other constraints.
// With an error, the report has what was found before it.
func (e *Engine) Survey(ctx context.Context, s *script.Script, options SurveyOptions) (survey.Report, error) {
	d := e.newDesignRun(s, connect.ReadOnly)
	defer d.close()
	d.run.mode.sampling = options.FirstRowsOnly
	d.prepareAll(ctx)

	reader, file, err := stepAs[builtinapi.FileExaminer](d, options.Reader, readsNoFile)
	if reader != nil && d.causes[reader] != nil {
		err = d.causes[reader]
	}

	v := &surveyor{options: options, reader: reader, file: file}
	if file != nil {
		v.report.Findings = file.Findings()
	}
	if err != nil {
		return v.report, err
	}

	if options.Target != "" {
		v.examineTarget(ctx, d, d.node(options.Target))
	}

	err = v.read(ctx, d)
	return v.snapshot(), e.Secrets.Error(err)
}

// surveyor takes the rows and rejects of a survey, on the reader's goroutine.
type surveyor struct {
	options SurveyOptions
	reader  *node
	file    builtinapi.FileExaminer
	target  *node
	table   builtinapi.TableExaminer // nil unless the target could take rows

	report     survey.Report
	tally      survey.Tally
	keys       *survey.Keys // nil without a key
	overwrites bool
	reported   time.Time
}

func (v *surveyor) examineTarget(ctx context.Context, d *designRun, target *node) {
	found := &survey.Table{}
	v.report.Table = found
	table, isTable := target.step.(builtinapi.TableExaminer)
	if isTable {
		found.Exists, found.Columns, found.Key = describeTable(table)
	}

	found.Err = d.causes[target]
	if found.Err == nil && (!isTable || d.unknown[target] != "") {
		found.Err = fmt.Errorf("%s is not ready: %s", runreport.NodeName(target.ID), d.unknown[target])
	}

	found.Unreached = target.columns.naming == nil
	if provider, ok := target.step.(components.DDLProvider); ok && !found.Unreached {
		found.SQL, _ = provider.DDL(ctx, target.api) // Prepare has met any fault of it
	}

	if found.Err == nil {
		v.target = target
		v.table = table
	}
}

func describeTable(examiner builtinapi.TableExaminer) (exists bool, columns record.Schema, key []string) {
	table := examiner.ExistingTable()
	if table == nil {
		return false, nil, nil
	}
	for _, column := range table.Columns {
		columns = append(columns, record.Field{Name: column.Name, Type: column.Type})
	}
	return true, columns, table.Key
}

func (v *surveyor) read(ctx context.Context, d *designRun) error {
	nodes, err := d.isolateUpstream(v.reader)
	if err != nil {
		return err
	}

	if v.table != nil {
		var key []int
		key, v.overwrites = v.table.KeyOf(v.reader.schema)
		if key != nil {
			v.keys = survey.NewKeys(ctx, v.reader.schema, key)
			defer v.keys.Close()
		}
	}

	askedEncoding := false
	d.run.rejects.onReject = func(reject record.Reject) error {
		if reject.Code == errcode.InvalidEncoding.Name && !askedEncoding {
			askedEncoding = true
			v.askEncoding(ctx)
		}
		return v.addReject(reject)
	}
	v.reader.ports.onEmit = func(_ string, batch *record.Batch) error { return v.addRows(batch) }

	err = streamAll(ctx, nodes)
	if errors.Is(err, errPreviewFull) {
		return nil
	}
	if err != nil {
		return err
	}

	v.report.LeftOut = v.file.LeftOut()
	return v.countRepeats(ctx)
}

// askEncoding puts its question first, since the answer can change all the others.
func (v *surveyor) askEncoding(ctx context.Context) {
	if question := v.file.AskEncoding(ctx); question != nil {
		v.report.Questions = slices.Insert(slices.Clone(v.report.Questions), 0, *question)
	}
}

func (v *surveyor) addReject(reject record.Reject) error {
	const mostInSample = 10_000 // a file may have no good row at all
	v.tally.AddReject(reject)
	if v.options.FirstRowsOnly && v.tally.Rejected() >= mostInSample {
		return errPreviewFull
	}
	if !v.reported.IsZero() || v.tally.Rejected() >= mostInSample {
		v.reportProgress()
	}
	return nil
}

func (v *surveyor) addRows(batch *record.Batch) error {
	if v.table != nil {
		if err := v.table.CheckRows(v.target.api, batch); err != nil {
			return err
		}
	}
	if v.keys != nil {
		if err := v.keys.Add(batch); err != nil {
			return err
		}
	}

	v.tally.AddRows(batch)
	if v.options.FirstRowsOnly {
		return errPreviewFull
	}

	v.reportProgress()
	return nil
}

func (v *surveyor) countRepeats(ctx context.Context) error {
	if v.keys == nil {
		return nil
	}
	if v.overwrites {
		return v.keys.EachRepeat(ctx, func(record.Reject) { v.report.Overwritten++ })
	}
	return v.keys.EachRepeat(ctx, v.tally.RejectLater)
}

func (v *surveyor) reportProgress() {
	const interval = 250 * time.Millisecond
	if v.options.OnProgress != nil && time.Since(v.reported) >= interval {
		v.reported = time.Now()
		v.options.OnProgress(v.snapshot())
	}
}

func (v *surveyor) snapshot() survey.Report {
	report := v.report
	v.tally.Into(&report)
	report.Progress = v.reader.counts.Figures().ShareRead()
	return report
}
