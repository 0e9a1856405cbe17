package checks

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/starters"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
)

// previewRows is how many rows, or lines of raw text, a preview reads.
const previewRows = 200

// Part is one of the things that a Preview reads.
type Part int

// The parts. Only a node that reads a file has the last two.
const (
	Rows Part = iota
	Lines
	Profile
)

// Result is one part of a preview, or the reason why there is none.
type Result[T any] struct {
	Node  string // the id of the node that was read
	Value T
	Err   error
}

// Preview reads the start of a node's output, and writes nothing. A read takes the place of the last one of its part.
// With mayPrompt set, it may ask for a password, and call a web API.
type Preview struct {
	// OnChange reports that a part has been read.
	OnChange func(Part)

	Rows    Result[engine.Preview]
	Lines   Result[[]string]
	Profile Result[profile.Profile]

	documents *documents.Model
	jobs      [Profile + 1]background.Job
}

// NewPreview returns the preview of whichever script is current.
func NewPreview(docs *documents.Model) *Preview { return &Preview{documents: docs} }

// ReadRows reads a node's first rows.
func (p *Preview) ReadRows(node string, mayPrompt bool) {
	s := p.documents.Script()
	read(p, Rows, &p.Rows, node, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		options := engine.PreviewOptions{Limit: previewRows, Automatic: !mayPrompt}
		return e.Preview(project.AllowPrompt(ctx, mayPrompt), s, node, options)
	})
}

// ReadLines reads the first lines of a node's file, as raw text.
func (p *Preview) ReadLines(node string, mayPrompt bool) {
	s := p.documents.Script()
	read(p, Lines, &p.Lines, node, func(ctx context.Context, e *engine.Engine) ([]string, error) {
		return e.FirstLines(project.AllowPrompt(ctx, mayPrompt), s, node, previewRows)
	})
}

// ReadProfile profiles the columns of a node's file, from at most limit rows. A limit of 0 reads them all.
func (p *Preview) ReadProfile(node string, limit int, mayPrompt bool) {
	s := p.documents.Script()
	read(p, Profile, &p.Profile, node, func(ctx context.Context, e *engine.Engine) (profile.Profile, error) {
		return e.Profile(project.AllowPrompt(ctx, mayPrompt), s, node, limit)
	})
}

// Cancel stops the reads of these parts, and drops their results.
func (p *Preview) Cancel(parts ...Part) {
	for _, part := range parts {
		p.jobs[part].Cancel()
	}
}

func read[T any](p *Preview, part Part, result *Result[T], node string, work func(context.Context, *engine.Engine) (T, error)) {
	project.RunEngine(p.documents.Project, &p.jobs[part], work, func(value T, err error) {
		*result = Result[T]{Node: node, Value: value, Err: err}
		p.OnChange(part)
	})
}

// SampleRows previews a node that is in no script.
func SampleRows(p *project.Project, job *background.Job, node script.Node, done func(*record.Batch, error)) {
	s := starters.Chain("Preview", node)
	project.RunEngine(p, job, func(ctx context.Context, e *engine.Engine) (engine.Preview, error) {
		return e.Preview(project.AllowPrompt(ctx, true), s, node.ID, engine.PreviewOptions{Limit: previewRows})
	}, func(preview engine.Preview, err error) { done(preview.Rows, err) })
}
