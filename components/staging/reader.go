package staging

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// deliveryRows is the table writer's inlet. It reads each delivery with the Read file or Read table component.
type deliveryRows struct{ load *load }

func (deliveryRows) ErrorData() bool          { return false }
func (in deliveryRows) Schema() record.Schema { return in.load.asRead(in.load.columns()) }

func (in deliveryRows) Each(ctx context.Context, use func(*record.Batch) error) error {
	l := in.load
	for i, d := range l.deliveries {
		if d.isSkipped {
			continue
		}
		if err := l.keys.start(ctx, d); err != nil {
			return err
		}

		droppedBefore := l.drops.count
		reader := &deliveryReader{load: l, delivery: d, use: use}
		if err := reader.read(ctx); err != nil {
			return in.pointToDataSchema(err)
		}

		d.Dropped = l.drops.count - droppedBefore
		if d.superseded > 0 {
			l.node.LogAndReport(slog.LevelInfo, fmt.Sprintf("%s: rows left out because a newer file has their keys: %d",
				d.path, d.superseded))
		}

		l.node.Progress(int64(i+1), int64(len(l.deliveries)))
	}

	return nil
}

// pointToDataSchema aims the fixes that a reader's error offers at the data schema, which holds the reader's options.
func (in deliveryRows) pointToDataSchema(err error) error {
	answers := slices.Clone(errcode.AnswersOf(err))
	if len(answers) == 0 || answers[0].Item != 0 {
		return err
	}
	for i := range answers {
		answers[i].Source = in.load.activity.Source
		answers[i].Schema = in.load.schema.Name
	}
	return errcode.WithAnswers(fmt.Errorf("%w (among the data schema's options)", err), answers...)
}

// deliveryReader reads one delivery, and passes on its chosen fields in their declared types.
type deliveryReader struct {
	load     *load
	delivery *delivery
	use      func(*record.Batch) error

	sources []int // the source's column for each field, or -1 for a new one that only other files have
	rows    *record.Batch

	// For a table with a watermark.
	marks *watermark.Scan
	feed  watermark.Feed
}

var _ builtinapi.SourceSink = (*deliveryReader)(nil)

func (r *deliveryReader) read(ctx context.Context) error {
	source, err := r.source()
	if err != nil {
		return err
	}
	if r.load.schema.Table == "" {
		r.load.filesRead++
	}

	if err := r.load.node.RunSource(ctx, source); err != nil {
		return err
	}
	if r.marks != nil {
		r.keepMark()
	}

	return nil
}

func (r *deliveryReader) source() (builtinapi.NestedSource, error) {
	l := r.load
	source := builtinapi.NestedSource{
		Properties: map[string]json.RawMessage{}, Sink: r, TargetConnection: l.activity.Connection, Listing: r.delivery.listing,
	}
	maps.Copy(source.Properties, l.schema.Options)
	if connection := l.activity.source.Connection; connection != "" {
		source.Properties["connection"] = script.Plain(connection)
	}

	if l.schema.Table != "" {
		source.Type = "table.read"
		r.addTableProperties(source.Properties)
		return source, nil
	}

	source.Type = "file.read"
	return source, r.addFileProperties(source.Properties)
}

func (r *deliveryReader) addTableProperties(properties map[string]json.RawMessage) {
	l := r.load
	names := make([]json.RawMessage, len(l.fields))
	for i, field := range l.fields {
		names[i] = script.Plain(field.Name)
	}
	properties["schema"] = script.Plain(l.activity.source.Location)
	properties["table"] = script.Plain(l.schema.Table)
	properties["columns"], _ = json.Marshal(names) // each is JSON already
	if l.schema.Strategy == script.Watermark {
		properties["watermark"] = script.Plain(l.schema.Watermark)
	}
}

func (r *deliveryReader) addFileProperties(properties map[string]json.RawMessage) error {
	l := r.load
	header, err := l.node.Resolve("file.read", "header", properties["header"])
	if err != nil {
		return components.ErrorIn("header", err)
	}

	columns := l.listedFields()
	if string(header) == "false" { // the list then names every column, in order
		columns = l.schema.Columns()
		for i := range columns {
			if l.fields.Index(columns[i].Name) < 0 {
				columns[i].Type = record.Type{}
			}
		}
	}

	if properties["columns"] == nil {
		properties["columns"], _ = json.Marshal(l.asRead(columns)) // it holds only names and types
	}

	for _, name := range arrivalProperties { // the plan has applied them
		delete(properties, name)
	}

	properties["path"] = script.Plain(r.delivery.path)
	properties["all_text"] = json.RawMessage("true")
	return nil
}

// Begin finds each field among the source's columns.
func (r *deliveryReader) Begin(schema record.Schema) error {
	if err := r.load.checkFields(r.delivery, schema); err != nil {
		return err
	}
	for _, field := range r.load.fields {
		r.sources = append(r.sources, schema.Index(field.Name))
	}

	if r.load.schema.Table == "" {
		r.load.reportLeftOut(r.delivery.path, r.load.unlisted(schema))
	}

	r.rows = record.NewBatch(deliveryRows{r.load}.Schema())
	return nil
}

func (l *load) checkFields(d *delivery, schema record.Schema) error {
	for i, field := range l.fields {
		at := schema.Index(field.Name)
		if at < 0 && i < len(l.listedFields()) || at >= 0 && schema[at].Type.ConversionTo(field.Type) == record.Never {
			return errcode.IncompatibleTypes.Errorf("%s has no column %q that can be read as %s; correct the data schema",
				d.Name, field.Name, field.Type)
		}
	}
	return nil
}

func (r *deliveryReader) Rows(ctx context.Context, batch *record.Batch) error {
	l := r.load
	r.rows.Truncate(0)
	loadID := []byte(l.ledger.identity.LoadID(r.delivery.Number))
	for row := range batch.Len() {
		if field, fault := r.appendRow(batch, row); fault != nil {
			if err := r.RejectRow(batch, row, field, fault); err != nil {
				return err
			}
			continue
		}
		if l.addsLoadID {
			r.rows.Columns[len(l.fields)].AppendBytes(loadID)
		}
		r.rows.EndRow(batch.Origins[row], batch.Raw.Bytes(row))
	}

	r.delivery.Rows += int64(r.rows.Len())
	if err := l.keys.dropSuperseded(r.delivery, r.rows); err != nil {
		return err
	}
	if r.rows.Len() == 0 || ctx.Err() != nil {
		return ctx.Err()
	}

	return r.use(r.rows)
}

func (r *deliveryReader) appendRow(batch *record.Batch, row int) (field string, fault error) {
	for i, source := range r.sources {
		if source < 0 {
			r.rows.Columns[i].AppendNull()
			continue
		}

		to, from := &r.rows.Columns[i], &batch.Columns[source]
		if to.Type == from.Type {
			to.AppendFrom(from, row)
		} else if fault := to.AppendConverted(from, row); fault != nil {
			r.rows.DropPartialRow()
			return batch.Schema[source].Name, fault
		}
	}
	return "", nil
}

func (r *deliveryReader) Reject(reject record.Reject, reason error) error {
	return r.load.drops.reject(reject, reason)
}

func (r *deliveryReader) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	return r.load.drops.rejectRow(batch, row, field, reason)
}

func (r *deliveryReader) RecordFile(file components.InputFile) {
	r.delivery.Size = file.Size
	r.delivery.SHA256 = file.SHA256
	r.load.node.RecordFile(file)
}
