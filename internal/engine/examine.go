package engine

import (
	"context"
	"fmt"

	"stevedore/components"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
)

// examiner is a source that can show its input as it is, and describe its values.
type examiner interface {
	// FirstLines needs no Prepare.
	FirstLines(ctx context.Context, node components.Node, count int) ([]string, error)
	Profile(ctx context.Context, limit int) (profile.Profile, error)
}

const readsNoFile = "does not read a file"

// FirstLines returns the start of a Read file node's first file, unpacked and decoded, even if its layout is not understood.
// A workbook or a Parquet file has no text, and gives each row as a JSON array.
func (e *Engine) FirstLines(ctx context.Context, s *script.Script, id string, count int) ([]string, error) {
	d := e.newDraft(s, true)
	defer d.close()
	if n := d.nodes[d.plan.byID[id]]; n != nil && n.spec != nil {
		delete(d.unknown, n)
		d.attempt(ctx, n, (*node).configure)
	}
	n, source, err := stepAs[examiner](d, id, readsNoFile)
	if err != nil {
		return nil, err
	}
	lines, err := source.FirstLines(ctx, n, count)
	return lines, e.Secrets.Error(err)
}

// Profile describes the columns of a Read file node over its first rows or, with a limit of 0, over all.
func (e *Engine) Profile(ctx context.Context, s *script.Script, id string, limit int) (profile.Profile, error) {
	d := e.newDraft(s, true)
	defer d.close()
	d.run.wholeInput = limit == 0
	d.prepareAll(ctx)
	n, source, err := stepAs[examiner](d, id, readsNoFile)
	switch {
	case d.causes[n] != nil:
		return profile.Profile{}, d.causes[n]
	case err != nil:
		return profile.Profile{}, err
	case !n.prepared:
		return profile.Profile{}, fmt.Errorf("%s has no profile: %s", id, d.unknown[n])
	}
	found, err := source.Profile(ctx, limit)
	return found, e.Secrets.Error(err)
}
