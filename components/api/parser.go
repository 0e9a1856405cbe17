package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"stevedore/components"
	"stevedore/components/file"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// The properties that Read API shares with Read file.
var (
	layoutOptions = []string{"columns", "flatten", "lists", "extra_rows", "missing_keys"}
	valueOptions  = []string{
		"date_order", "decimal_mark", "null", "time_zone", "empty_is_null", "reject_misfits", "all_text",
		"tidy_names", "rename", "leave_out", "trim", "round", "cut", "strip_nul",
	}
)

var fileSpec = sync.OnceValue(func() *components.Spec {
	specs := file.Specs()
	return &specs[slices.IndexFunc(specs, func(spec components.Spec) bool { return spec.Type == "file.read" })]
})

// fileProperty returns one of Read file's properties, for every format.
func fileProperty(name string) components.Property {
	p := *fileSpec().Property(name)
	p.Applies = nil
	return p
}

// fileStep is Read file's step.
type fileStep interface {
	components.Step
	components.RejectParser
	components.RawSplitter
	components.FieldLocator
	builtinapi.ListedFileReader
	Lineage(components.Schemas) []components.Derivation
	OwnNames() []string
	Close() error
}

// newFileStep gives the step Read API's own values and names, and then some other properties.
func newFileStep(node components.Node, o *options, others map[string]any) (fileStep, error) {
	settings := map[string]any{}
	for _, property := range fileSpec().Properties {
		if property.Default == "" {
			continue
		}
		initial, err := builtinapi.Of(node).Resolve(fileSpec().Type, property.Name, nil)
		if err != nil {
			return nil, err
		}
		settings[property.Name] = initial
	}

	for name, value := range o.forParser {
		settings[name] = value
	}
	maps.Copy(settings, others)

	encoded, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	step := fileSpec().New().(fileStep)
	return step, json.Unmarshal(encoded, step)
}

// parser turns the records that were fetched into rows.
type parser struct {
	step   fileStep
	node   *parserNode
	schema record.Schema
}

// parserOptions says how to parse a record file.
type parserOptions struct {
	origin     string         // the name that the rows get
	properties map[string]any // of Read file, in place of the step's own
	requested  []connectors.Column
	// earlierKeys are columns even if no record has them.
	earlierKeys []string
	// isQuiet is for a pass that would only log what another does.
	isQuiet bool
}

// newParser finds the columns and their types. The caller must close it.
func newParser(ctx context.Context, f *fetcher, options parserOptions) (*parser, error) {
	properties := f.pages.frame(f.file)
	properties["path"] = options.origin
	properties["compression"] = "none"
	maps.Copy(properties, options.properties)
	step, err := newFileStep(f.node, f.options, properties)
	if err != nil {
		return nil, err
	}

	step.UseListing(builtinapi.FileListing{Contents: f.file.contents(), EarlierKeys: options.earlierKeys})

	p := &parser{step: step, node: &parserNode{Node: f.node, options: options}}
	p.schema, err = step.Prepare(ctx, p.node)
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// rowSink takes what a parser gives. A row's line is that of the record file.
type rowSink struct {
	rows   func(batch *record.Batch) error
	reject func(reject record.Reject, reason error) error
}

func (p *parser) run(ctx context.Context, sink rowSink) error {
	p.node.sink = sink
	return p.step.Run(ctx, p.node)
}

// close may be called on nil.
func (p *parser) close() {
	if p != nil {
		_ = p.step.Close() // it has only read
	}
}

// parserNode is the node of Read file's step. It is Read API's own, except where the rows and the file are concerned.
type parserNode struct {
	builtinapi.Node
	options parserOptions
	sink    rowSink
}

func (n *parserNode) Emit(ctx context.Context, _ string, batch *record.Batch) error {
	defer batch.Truncate(0)
	if err := n.sink.rows(batch); err != nil {
		return err
	}
	return ctx.Err()
}

func (n *parserNode) Reject(reject record.Reject, reason error) error {
	return n.sink.reject(reject, reason)
}
func (n *parserNode) RequestedColumns() []connectors.Column { return n.options.requested }

func (n *parserNode) Log(level slog.Level, text string) {
	if !n.options.isQuiet {
		n.Node.Log(level, text)
	}
}

func (n *parserNode) LogAndReport(level slog.Level, text string) {
	if !n.options.isQuiet {
		n.Node.LogAndReport(level, text)
	}
}

// The record file is no file of the user's, and Read file's variables are not Read API's.

func (*parserNode) RecordFile(components.InputFile)  {}
func (*parserNode) OfferFile(builtinapi.File)        {}
func (*parserNode) SetVariable(string, record.Value) {}

func (*parserNode) TrackFiles(context.Context, []builtinapi.File, string) (map[string]bool, error) {
	return nil, nil
}
