package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// parsedReplies has the records as rows, in the order of the input. Each one's line is the number of its input row.
type parsedReplies struct {
	records *rowQueue
	// places has the column of records for each reply column, or -1.
	places []int
	// needsValue says that a record must have some of the columns, since not all are optional.
	needsValue bool
	// faults has the code and the reason of each record that could not be parsed.
	faults *rowQueue
	// strays is the same for the records that have none of the columns. They come in order too, but apart from those.
	strays *rowQueue
}

var faultSchema = record.Schema{{Name: "code"}, {Name: "reason"}}

func newParsedReplies(schema record.Schema, places []int) *parsedReplies {
	return &parsedReplies{records: newRowQueue(schema), places: places, faults: newRowQueue(faultSchema), strays: newRowQueue(faultSchema)}
}

func (r *rowReader) parseReplies(ctx context.Context) (*parsedReplies, error) {
	if r.fetcher.records == 0 {
		return newParsedReplies(nil, nil), nil
	}

	p, places, err := r.columns.newParser(ctx, r.fetcher)
	if err != nil {
		return nil, err
	}
	defer p.close()

	parsed := newParsedReplies(p.schema, places)
	parsed.needsValue = slices.ContainsFunc(r.columns, func(c replyColumn) bool { return !c.Optional })
	err = p.run(ctx, rowSink{
		rows: func(batch *record.Batch) error { return parsed.addRecords(r.fetcher.file, batch) },
		reject: func(reject record.Reject, reason error) error {
			return addFault(parsed.faults, r.fetcher.file, reject, reason)
		},
	})
	if err != nil {
		parsed.close()
		return nil, err
	}
	return parsed, nil
}

func (p *parsedReplies) addRecords(file *recordFile, batch *record.Batch) error {
	for index, origin := range batch.Origins {
		from, err := file.placeOf(origin.Line)
		if err != nil {
			return err
		}

		row := batchRow{batch: batch, index: index}
		batch.Origins[index].Line = from.inputRow
		if p.needsValue && !p.hasAny(row) {
			err = addFault(p.strays, file, record.Reject{Line: origin.Line}, errNoColumn)
		} else {
			err = p.records.push(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// errNoColumn is for what may be a server's message in a record's place.
var errNoColumn = errcode.InvalidRecord.Errorf("has none of the listed columns; make them optional if that is usual")

// has tells whether a record has the key of a reply column, even with a NULL.
func (p *parsedReplies) has(reply batchRow, column int) bool {
	return p.places[column] >= 0 && !reply.batch.Columns[p.places[column]].IsUnset(reply.index)
}

func (p *parsedReplies) hasAny(reply batchRow) bool {
	for column := range p.places {
		if p.has(reply, column) {
			return true
		}
	}
	return false
}

func addFault(to *rowQueue, file *recordFile, reject record.Reject, reason error) error {
	from, err := file.placeOf(reject.Line)
	if err != nil {
		return err
	}

	subject := "it"
	if reject.Field != "" {
		subject = fmt.Sprintf("%s %.100q", reject.Field, reject.Value)
	}
	fault := record.NewBatch(faultSchema)
	fault.Columns[0].AppendBytes([]byte(errcode.Of(reason).Code))
	fault.Columns[1].AppendBytes(fmt.Appendf(nil, "has a bad record in its reply (%s): %s %v", from, subject, reason))
	fault.EndRow(record.Origin{Line: from.inputRow}, nil)
	return to.push(batchRow{batch: fault})
}

// faultOf takes the faults of an input row, and returns the first as its reason.
func (p *parsedReplies) faultOf(number int64) (reason, err error) {
	keepFirst := func(fault batchRow) error {
		if reason == nil {
			code, kinds := string(fault.batch.Columns[0].Bytes(fault.index)), errcode.All()
			kind := kinds[slices.IndexFunc(kinds, func(kind *errcode.Kind) bool { return kind.Code == code })]
			reason = kind.Errorf("%s", fault.batch.Columns[1].Bytes(fault.index))
		}
		return nil
	}
	err = cmp.Or(p.faults.takeLine(number, keepFirst), p.strays.takeLine(number, keepFirst))
	return reason, err
}

func (p *parsedReplies) close() {
	p.records.close()
	p.faults.close()
	p.strays.close()
}

// join gives each waiting row once for each of its records. One bad record rejects the row, so that a replay doubles none of the others.
func (r *rowReader) join(ctx context.Context, node components.Node) error {
	replies, err := r.parseReplies(ctx)
	if err != nil {
		return err
	}
	defer replies.close()

	j := &joiner{node: node, replies: replies, out: record.NewBatch(r.schema), keepsUnset: r.MissingKeys == "keep"}
	for number := int64(1); number <= r.waitingCount; number++ {
		row, _, err := r.waiting.peek()
		if err != nil {
			return err
		}
		if err := j.joinRow(ctx, row, number); err != nil {
			return err
		}
		r.waiting.skip()
	}
	return node.Emit(ctx, script.Out, j.out)
}

type joiner struct {
	node    components.Node
	replies *parsedReplies
	out     *record.Batch
	// keepsUnset has an upsert keep the stored value where a record lacks a key.
	keepsUnset bool
}

func (j *joiner) joinRow(ctx context.Context, row batchRow, number int64) error {
	reason, err := j.replies.faultOf(number)
	if err != nil {
		return err
	}

	records := 0
	err = j.replies.records.takeLine(number, func(reply batchRow) error {
		if reason != nil {
			return nil
		}
		records++
		if records > 1 {
			j.node.Count(components.Made, 1)
		}
		return j.add(ctx, row, reply)
	})

	switch {
	case err != nil:
		return err
	case reason != nil:
		return j.node.RejectRow(row.batch, row.index, "", reason)
	case records == 0:
		return j.add(ctx, row, batchRow{})
	}
	return nil
}

// add gives NULLs for the zero reply.
func (j *joiner) add(ctx context.Context, row, reply batchRow) error {
	width := len(row.batch.Columns)
	for i := range j.out.Columns {
		values := &j.out.Columns[i]
		switch {
		case i < width:
			values.AppendFrom(&row.batch.Columns[i], row.index)
		case reply.batch == nil:
			values.AppendNull()
		case j.replies.has(reply, i-width):
			values.AppendFrom(&reply.batch.Columns[j.replies.places[i-width]], reply.index)
		case j.keepsUnset:
			values.AppendUnset()
		default:
			values.AppendNull()
		}
	}

	j.out.EndRow(row.batch.Origins[row.index], row.batch.Raw.Bytes(row.index))
	if j.out.Size() < batchBytes {
		return nil
	}
	return j.node.Emit(ctx, script.Out, j.out)
}
