package api

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// reader is the step of Read API with no rows linked to it.
type reader struct {
	options

	origin      string
	earlierKeys []string
	fetcher     *fetcher
	parser      *parser      // nil if there is no record
	incremental *incremental // nil without a watermark
	replay      fileStep     // nil unless it is reading rejects again
}

var (
	_ builtinapi.IncrementalSource = (*reader)(nil)
	_ builtinapi.PartialSource     = (*reader)(nil)
	_ builtinapi.RowPlacer         = (*reader)(nil)
	_ components.FieldLocator      = (*reader)(nil)
)

// HasWatermark lets a script be checked before it runs.
func (r *reader) HasWatermark() bool { return r.Watermark != "" }

// ReadsOnlySome keeps a sync from taking the first pages for the whole list.
func (r *reader) ReadsOnlySome() string {
	if r.MaxPages > 0 {
		return "max_pages"
	}
	return ""
}

// Prepare fetches every page, since the columns and their types come from all the records.
func (r *reader) Prepare(ctx context.Context, node components.Node) (schema record.Schema, err error) {
	first, err := r.firstRequest(ctx, node)
	if err != nil {
		return nil, err
	}

	r.fetcher, err = newFetcher(node, &r.options, false)
	if err != nil {
		return nil, err
	}

	if !r.fetcher.caller.isLeftOut() {
		if _, err := r.fetcher.fetch(ctx, first, 0); err != nil {
			return nil, err
		}
		r.fetcher.logResult()
	}
	if r.fetcher.records == 0 {
		return r.columnsOfNoRecords(ctx, node)
	}

	r.earlierKeys = r.recallKeys(node)
	r.parser, err = newParser(ctx, r.fetcher, r.parserOptions(node))
	if err != nil {
		return nil, err
	}

	if _, err := components.FindColumns(r.parser.schema, "key", r.Key); err != nil {
		return nil, err
	}

	r.rememberColumns(node, r.parser.schema)
	r.rememberKeys(node)
	return r.parser.schema, r.findNewRecords(ctx, node)
}

func (r *reader) firstRequest(ctx context.Context, node components.Node) (first request, err error) {
	if err := r.check(); err != nil {
		return first, err
	}

	requests, err := newRequestTemplate(node, &r.options, nil)
	if err != nil {
		return first, err
	}

	first, err = requests.build(batchRow{})
	if err != nil {
		return first, err
	}

	host := builtinapi.Of(node)
	path, _, _ := strings.Cut(host.Redact(first.Path), "?")
	r.origin = cmp.Or(strings.Trim(path, "/"), r.Connection)
	if r.Watermark == "" || host.Samples() != nil { // a preview shows the old records too
		return first, nil
	}

	r.incremental, err = openMarks(ctx, host, &r.options, r.origin, first)
	if err != nil {
		return first, err
	}
	r.origin = r.incremental.scan.Origin
	return r.incremental.narrow(first)
}

func (r *reader) parserOptions(node components.Node) parserOptions {
	return parserOptions{origin: r.origin, requested: node.RequestedColumns(), earlierKeys: r.earlierKeys}
}

func (r *reader) findNewRecords(ctx context.Context, node components.Node) error {
	if r.Watermark == "" {
		return nil
	}

	column, err := components.FindColumn(r.parser.schema, r.Watermark)
	if err != nil {
		return components.ErrorIn("watermark", err)
	}
	if r.incremental == nil {
		return nil
	}

	options := r.parserOptions(node)
	options.isQuiet = true
	firstPass, err := newParser(ctx, r.fetcher, options)
	if err != nil {
		return err
	}
	defer firstPass.close()
	if err := r.incremental.compare(ctx, firstPass, column); err != nil {
		return err
	}

	r.incremental.logChanged(builtinapi.Of(node))
	return nil
}

// columnsKey is that of the state which has the columns of the last run that had records.
func (r *reader) columnsKey(node components.Node) string {
	reading, _ := json.Marshal(r.forParser) // it was read as JSON
	return "http.read/columns/" + watermark.Digest(builtinapi.Of(node).NodePath(), r.Connection, r.Path, r.Records, string(reading))
}

func (r *reader) rememberColumns(node components.Node, schema record.Schema) {
	if builtinapi.Of(node).Samples() == nil {
		encoded, _ := json.Marshal(schema) // it holds nothing that JSON cannot
		node.SaveState(r.columnsKey(node), encoded)
	}
}

// columnsOfNoRecords takes those of the last run, a CSV header, the table or the user's list.
func (r *reader) columnsOfNoRecords(ctx context.Context, node components.Node) (schema record.Schema, err error) {
	remembered, _ := node.LoadState(r.columnsKey(node)) // there may be no project
	if json.Unmarshal(remembered, &schema) == nil {
		return schema, nil
	}

	options := r.parserOptions(node)
	csv, isCSV := r.fetcher.pages.reader.(*csvReader)
	if hasHeader := isCSV && csv.names != nil; !hasHeader {
		// With no key to match them to, these would be refused as misspelt.
		options.properties = map[string]any{"rename": nil, "leave_out": nil}
		if len(options.requested) > 0 {
			options.properties["columns"] = nil
		} else if len(r.Columns) == 0 {
			return nil, r.errNoColumns(node)
		}
	}

	empty, err := newParser(ctx, r.fetcher, options)
	if err != nil {
		return nil, err
	}
	defer empty.close()
	return empty.schema, nil
}

func (r *reader) errNoColumns(node components.Node) error {
	host := builtinapi.Of(node)
	if host.Samples() == nil && host.MaySkipStage() {
		node.Log(slog.LevelInfo, "the API has no record, and no earlier run has shown its columns")
		return builtinapi.ErrNoRecords
	}
	return components.ErrorIn("columns", errcode.UnexpectedReply.Errorf("the API has no record, so its columns are not known; list them"))
}

func (r *reader) Run(ctx context.Context, node components.Node) error {
	sink := rowSink{
		rows:   func(batch *record.Batch) error { return node.Emit(ctx, script.Out, batch) },
		reject: node.Reject,
	}
	switch {
	case r.incremental != nil:
		return r.incremental.send(ctx, r.parser, r.fetcher.file, sink)
	case r.parser != nil:
		return r.parser.run(ctx, sink)
	}
	return nil
}

func (r *reader) PlaceOf(line int64) string {
	if r.fetcher == nil {
		return ""
	}
	from, err := r.fetcher.file.placeOf(line)
	if err != nil { // its stage has ended
		return ""
	}
	return from.String()
}

func (r *reader) LocateField(reject record.Reject) (mark [2]int, ok bool) {
	if r.parser == nil {
		return mark, false
	}
	return r.parser.step.LocateField(reject)
}

// Lineage gives the keys that renamed columns have in the reply.
func (r *reader) Lineage(schemas components.Schemas) []components.Derivation {
	step := fileSpec().New().(fileStep)
	settings, _ := json.Marshal(r.forParser) // it was read as JSON
	_ = json.Unmarshal(settings, step)       // they are its own properties
	return step.Lineage(schemas)
}

func (r *reader) Close() error {
	r.parser.close()
	r.fetcher.close()
	r.incremental.close()
	if r.replay != nil {
		return r.replay.Close()
	}
	return nil
}
