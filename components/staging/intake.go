package staging

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// intake is the writer's inlet. It reads each delivery with the Read file or Read table component.
type intake struct{ *load }

func (intake) ErrorData() bool { return false }

func (in intake) Schema() record.Schema {
	if !in.labelsRows {
		return in.fields
	}
	return append(slices.Clip(in.fields), record.Field{Name: ledger.LoadIDColumn, Type: record.Type{Length: 40}})
}

func (in intake) Each(ctx context.Context, use func(*record.Batch) error) error {
	for i, d := range in.deliveries {
		if d.isSkipped {
			continue
		}
		if err := in.keys.start(ctx, d); err != nil {
			return err
		}
		r := &reading{load: in.load, delivery: d, use: use}
		before := in.dropped
		if err := r.read(ctx); err != nil {
			return in.forDataSchema(err)
		}
		d.Dropped = in.dropped - before
		if d.superseded > 0 {
			in.LogAndReport(slog.LevelInfo, fmt.Sprintf("%s: rows left out because a newer file has their keys: %d", d.path, d.superseded))
		}
		in.Progress(int64(i+1), int64(len(in.deliveries)))
	}
	return nil
}

// forDataSchema points a doubt about a file to the data schema, which holds the options that settle it.
func (in intake) forDataSchema(err error) error {
	answers := slices.Clone(errcode.AnswersOf(err))
	if len(answers) == 0 || answers[0].Item != 0 {
		return err
	}
	for i := range answers {
		answers[i].Source = in.activity.Source
		answers[i].Schema = in.schema.Name
	}
	return errcode.WithAnswers(fmt.Errorf("%w (among the data schema's options)", err), answers...)
}

// reading is the Node of the component that reads one delivery.
type reading struct {
	*load
	delivery *delivery
	use      func(*record.Batch) error
	sources  []int // the reader's column for each field
	rows     *record.Batch
	session  connectors.Session
	marked   *watermark.Reading // of a table with a watermark
	feed     watermark.Feed
}

func (r *reading) newStep() (components.Step, error) {
	source, properties := r.activity.source, map[string]json.RawMessage{}
	maps.Copy(properties, r.schema.Options)
	if source.Connection != "" {
		properties["connection"] = script.Plain(source.Connection)
	}
	if r.schema.Table != "" {
		names := make([]json.RawMessage, len(r.fields))
		for i, field := range r.fields {
			names[i] = script.Plain(field.Name)
		}
		properties["schema"], properties["table"] = script.Plain(source.Location), script.Plain(r.schema.Table)
		properties["columns"], _ = json.Marshal(names)
		if r.schema.Strategy == script.Watermark {
			properties["watermark"] = script.Plain(r.schema.Watermark)
		}
		return r.NewStep("table.read", properties)
	}
	columns := r.fields
	header, err := r.Resolve("file.read", "header", properties["header"])
	if err != nil {
		return nil, components.ErrorIn("header", err)
	}
	if string(header) == "false" { // the list then names every column, in order
		columns = r.schema.Columns()
		for i := range columns {
			if r.fields.Index(columns[i].Name) < 0 {
				columns[i].Type = record.Type{}
			}
		}
	}
	if properties["columns"] == nil {
		properties["columns"], _ = json.Marshal(columns) // it holds only names and types
	}
	properties["path"], properties["all_text"] = script.Plain(r.delivery.path), json.RawMessage("true")
	return r.NewStep("file.read", properties)
}

func (r *reading) read(ctx context.Context) error {
	if r.schema.Table == "" {
		r.filesRead++
	}
	step, err := r.newStep()
	if err != nil {
		return err
	}
	defer r.close(step)
	schema, err := step.Prepare(ctx, r)
	if err != nil {
		return err
	}
	for _, field := range r.fields {
		at := schema.Index(field.Name)
		r.sources = append(r.sources, at)
		if at < 0 || schema[at].Type.ConversionTo(field.Type) == record.Never {
			return errcode.IncompatibleTypes.Errorf("%s has no column %q that can be read as %s; correct the data schema", r.delivery.Name, field.Name, field.Type)
		}
	}
	if r.schema.Table == "" {
		r.remarkOnNewColumns(schema)
	}
	r.rows = record.NewBatch(intake{r.load}.Schema())
	bracketer, brackets := step.(components.StageHooks)
	if brackets {
		err = bracketer.Start(ctx, r)
	}
	if err == nil {
		err = step.Run(ctx, r)
	}
	if err == nil && brackets {
		err = bracketer.Finish(ctx, r)
	}
	if err == nil && r.marked != nil {
		r.keepMark()
	}
	return err
}

// remarkOnNewColumns names the columns of a file that are no fields of its data schema.
func (r *reading) remarkOnNewColumns(inFile record.Schema) {
	names := inFile.Names()
	for _, field := range r.schema.Fields {
		if at := inFile.Index(field.Name); at >= 0 {
			names[at] = ""
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) > 0 {
		r.LogAndReport(slog.LevelWarn, fmt.Sprintf("%s has columns that the data schema %s does not list, so they are left out: %s", r.delivery.path, r.schema.Name, strings.Join(names, ", ")))
	}
}

// RejectRow is for the reader's rows, whose keys have not been noted.
func (r *reading) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	return r.drop(batch, row, field, reason)
}

func (r *reading) Partitions() []wildcard.Partition { return r.delivery.partitions }

func (r *reading) close(step components.Step) {
	if closer, ok := step.(io.Closer); ok {
		_ = closer.Close() // it has only read
	}
	if r.session != nil {
		_ = r.session.Close()
	}
}

// Emit passes on the chosen fields, in their declared types.
func (r *reading) Emit(ctx context.Context, _ string, batch *record.Batch) error {
	defer batch.Truncate(0)
	r.rows.Truncate(0)
	loadID := []byte(r.identity.LoadID(r.delivery.Number))
	for row := range batch.Len() {
		if field, fault := r.appendRow(batch, row); fault != nil {
			if err := r.drop(batch, row, field, fault); err != nil {
				return err
			}
			continue
		}
		if r.labelsRows {
			r.rows.Columns[len(r.fields)].AppendBytes(loadID)
		}
		r.rows.EndRow(batch.Origins[row], batch.Raw.Bytes(row))
	}
	r.delivery.Rows += int64(r.rows.Len())
	if err := r.keys.admit(r.delivery, r.rows); err != nil {
		return err
	}
	if r.rows.Len() == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	return r.use(r.rows)
}

func (r *reading) appendRow(batch *record.Batch, row int) (field string, fault error) {
	for i, source := range r.sources {
		to, from := &r.rows.Columns[i], &batch.Columns[source]
		if to.Type == from.Type {
			to.AppendFrom(from, row)
		} else if fault := to.AppendConverted(from, row); fault != nil {
			r.rows.Truncate(r.rows.Len())
			return batch.Schema[source].Name, fault
		}
	}
	return "", nil
}

func (r *reading) RecordFile(file components.InputFile) {
	r.delivery.Size, r.delivery.SHA256 = file.Size, file.SHA256
	r.load.RecordFile(file)
}

func (*reading) RequestedColumns() []connectors.Column { return nil }
func (*reading) Progress(int64, int64)                 {}
func (*reading) SetVariable(string, record.Value)      {}

func (r *reading) SharesTransaction(connection string) bool {
	return r.Location(connection).Address == r.Location(r.activity.Connection).Address
}

// UseSession keeps another database out of the stage's transaction, which would lock it for writing.
func (r *reading) UseSession(ctx context.Context, connection string, use func(connectors.Session) error) (err error) {
	if r.SharesTransaction(connection) {
		return r.load.UseSession(ctx, connection, use)
	}
	if r.session == nil {
		r.session, err = r.OpenSession(ctx, connection, true)
		if err != nil {
			return err
		}
	}
	return use(r.session)
}
