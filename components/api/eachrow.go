package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// previewRows is how many input rows a preview makes requests for.
const previewRows = 10

// rowReader is the step of Read API with rows linked to it. It fetches the records of all rows first,
// so that dates and numbers are read as their whole column shows, and then joins them to the rows.
type rowReader struct {
	options

	requests *requestTemplate
	columns  replyColumns
	schema   record.Schema
	fetcher  *fetcher

	// waiting has the input rows whose records are in the file. They are numbered from 1.
	waiting      *rowQueue
	waitingCount int64

	seen, failedRun, nullsForFailures int64
}

var _ builtinapi.SpecialValueTaker = (*rowReader)(nil)

// TakesSpecialValues keeps a column that no request uses from stopping its row.
func (r *rowReader) TakesSpecialValues(_ string, _ record.Schema, column int) bool {
	return !r.requests.usesColumn(column)
}

// Prepare calls nothing, so the reply's columns are those that the user lists.
func (r *rowReader) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Watermark != "" {
		return nil, components.InvalidPropertyf("watermark", "cannot go with input rows; give it to the source of those rows")
	}

	input := node.Input(script.In).Schema()
	r.requests, err = newRequestTemplate(node, &r.options, input)
	if err != nil {
		return nil, err
	}

	r.columns, err = newReplyColumns(&r.options, input, connectors.SchemaOf(node.RequestedColumns()))
	if err != nil {
		return nil, err
	}

	r.schema = slices.Concat(input, r.columns.schema())
	return r.schema, nil
}

func (r *rowReader) Run(ctx context.Context, node components.Node) (err error) {
	r.fetcher, err = newFetcher(node, &r.options, true)
	if err != nil {
		return err
	}
	if len(r.Columns) == 0 {
		r.fetcher.wrap = func(raw []byte) ([]byte, error) { return asWholeReply(raw, r.fetcher.pages.format) }
	}

	in := node.Input(script.In)
	r.waiting = newRowQueue(in.Schema())
	isLeftOut := r.fetcher.caller.isLeftOut()
	err = in.Each(ctx, func(batch *record.Batch) error {
		if isLeftOut {
			node.Count(components.Filtered, batch.Len())
			return nil
		}
		return r.fetchRows(ctx, builtinapi.Of(node), batch)
	})
	if err != nil {
		return err
	}

	r.fetcher.logResult()
	if r.nullsForFailures > 0 {
		r.fetcher.node.LogAndReport(slog.LevelWarn, fmt.Sprintf("rows that got NULLs since their request failed: %d", r.nullsForFailures))
	}
	return r.join(ctx, node)
}

func (r *rowReader) fetchRows(ctx context.Context, node builtinapi.Node, batch *record.Batch) error {
	for index := range batch.Len() {
		r.seen++
		if node.Designing() && r.seen > previewRows {
			node.NoteSampled()
			node.Count(components.Filtered, batch.Len()-index)
			return nil
		}

		row := batchRow{batch: batch, index: index}
		action, reason := r.fetchRow(ctx, row)
		if err := r.apply(node, row, action, reason); err != nil {
			return err
		}
	}
	return nil
}

// fetchRow returns what to do with the row, as a value of no_match or on_failure, and why. fillNulls joins any records.
func (r *rowReader) fetchRow(ctx context.Context, row batchRow) (action string, reason error) {
	first, err := r.requests.build(row)
	if err != nil {
		return r.actionAfter(err), err
	}

	records, err := r.fetcher.fetch(ctx, first, r.waitingCount+1)
	r.failedRun++
	if !errcode.RequestFailed.Is(err) {
		r.failedRun = 0
	}

	switch {
	case isNotFound(err):
		return r.NoMatch, errcode.NoRecordFound.Errorf("has no record: %w", err)
	case err != nil:
		return r.actionAfter(err), err
	case records == 0:
		return r.NoMatch, errcode.NoRecordFound.Errorf("has no record in the API's reply")
	}
	return fillNulls, nil
}

func statusOf(err error) int {
	if status, isStatus := errors.AsType[*connectors.HTTPStatusError](err); isStatus {
		return status.Status
	}
	return 0
}

func isNotFound(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone
}

// actionAfter stops the run for an error that is not about one row.
func (r *rowReader) actionAfter(err error) string {
	const mostFailedRun = 5
	_, isOfValue := errors.AsType[*valueError](err)
	switch {
	case errors.Is(err, errNoValue):
		return r.NoMatch
	case isOfValue:
		return rejectRow
	case r.failedRun >= mostFailedRun, statusOf(err) == http.StatusTooManyRequests:
		return stopRun
	case errcode.UnexpectedReply.Is(err) && errcode.AnswersOf(err) != nil: // a property settles it
		return stopRun
	case errcode.RequestFailed.Is(err), errcode.UnexpectedReply.Is(err), errcode.RequestRefused.Is(err) && statusOf(err) != 0:
		return r.OnFailure
	}
	return stopRun
}

func (r *rowReader) apply(node components.Node, row batchRow, action string, reason error) error {
	switch action {
	case dropRow:
		node.Count(components.Filtered, 1)
		return nil
	case rejectRow:
		if bad, isOfValue := errors.AsType[*valueError](reason); isOfValue {
			return node.RejectRow(row.batch, row.index, bad.column, reason)
		}
		if !errcode.NoRecordFound.Is(reason) {
			reason = fmt.Errorf("has no usable reply: %w", reason)
		}
		return node.RejectRow(row.batch, row.index, "", reason)
	case fillNulls:
		if reason != nil && !errcode.NoRecordFound.Is(reason) {
			r.nullsForFailures++
		}
		r.waitingCount++
		return r.waiting.push(row)
	}

	if errors.Is(reason, builtinapi.ErrNotCalled) {
		return reason
	}
	origin := row.batch.Origins[row.index]
	return fmt.Errorf("the request for %s: %w", record.Reject{File: origin.File, Line: origin.Line}.Place(), reason)
}

// Lineage gives each added column as a field of the reply.
func (r *rowReader) Lineage(components.Schemas) (derived []components.Derivation) {
	for _, c := range namedColumns(&r.options) {
		derived = append(derived, components.Derivation{Column: c.outputName, Field: c.Name})
	}
	return derived
}

func (r *rowReader) Close() error {
	r.fetcher.close()
	if r.waiting != nil {
		r.waiting.close()
	}
	return nil
}
