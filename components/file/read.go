package file

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/xmlfile"
	"stevedore/internal/stores/readiness"
)

// reader is the step of Read file. It finds the files, has its parts work out their columns and types, and reads the rows.
type reader struct {
	config
	finder    fileFinder
	expander  expander
	files     []*inputFile
	sharedXML xmlfile.Shared

	columns   columnSet
	inference typeInference
	parser    rowParser
	replay    *replay // nil unless it is reading rejects again

	blank, leftOut int64
}

func newReader() *reader {
	r := &reader{}
	r.finder.config = &r.config
	r.expander.config = &r.config
	r.columns.config = &r.config
	r.inference.columns = &r.columns
	r.parser.columns = &r.columns
	r.parser.inference = &r.inference
	return r
}

// UseListing lets Staging hand over a file that its own wildcard has matched.
func (r *reader) UseListing(listing builtinapi.FileListing) {
	r.finder.listing = &listing
	r.columns.earlierKeys = listing.EarlierKeys
	r.expander.sharesCache = listing.Cache != nil
}

// OwnNames returns what the file calls each column, before any is renamed or tidied.
func (r *reader) OwnNames() []string { return r.columns.ownColumns.Names() }

// ReadsOnlySome keeps a sync from deleting the rows of a file that is not ready. Before Prepare, any might not be.
func (r *reader) ReadsOnlySome() string {
	if r.finder.hasLooked && r.finder.heldBack == "" {
		return ""
	}
	return r.Chooser()
}

// UnreadFile implements builtinapi.IncompleteSource.
func (r *reader) UnreadFile() string {
	if at := slices.IndexFunc(r.files, func(f *inputFile) bool { return f.fault != nil }); at >= 0 {
		return "a file is set aside: " + r.files[at].fault.Error()
	}
	if r.finder.heldBack != "" {
		return r.finder.heldBack + " is not ready"
	}
	return ""
}

func (r *reader) Prepare(ctx context.Context, node components.Node) (_ record.Schema, err error) {
	r.settings, err = r.check()
	if err != nil {
		return nil, err
	}

	r.files, err = r.finder.findFiles(ctx, node, append([]string{r.Path}, r.MorePaths...))
	if err != nil {
		return nil, err
	}

	requested := connectors.SchemaOf(node.RequestedColumns())
	r.known = r.knownNames(requested)
	r.columns.naming = builtinapi.Of(node).Naming()
	if err := r.findSources(ctx, node, len(requested) > 0); err != nil {
		return nil, err
	}

	if err := r.columns.resolveColumns(node, requested); err != nil {
		return nil, err
	}
	if err := r.inference.resolveTypes(ctx, node, requested); err != nil {
		return nil, err
	}

	return r.columns.schema, r.parser.makeConverters(node)
}

// findSources opens the archives, finds each source's layout, and sets files aside if it may.
func (r *reader) findSources(ctx context.Context, node components.Node, hasTable bool) error {
	setsAside := r.OnUnreadable == setAside
	for _, f := range r.files {
		err := r.examineFile(ctx, node, f)
		if err == nil && setsAside {
			err = f.readThrough(ctx, node.Designing())
		}

		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && setsAside && f.isFaultOfContents(err):
			f.fault = err
		case err != nil:
			return err
		}
	}

	if setsAside {
		r.setAsideOtherColumns(r.files, hasTable)
	}

	readable := sourcesOf(r.files)
	if len(readable) == 0 {
		return &readiness.UnreadableError{Fault: r.files[0].fault}
	}
	r.columns.sources = readable
	return nil
}

// examineFile adds a file's sources at once, so that Findings can describe one whose layout is unclear.
func (r *reader) examineFile(ctx context.Context, node components.Node, f *inputFile) error {
	if err := r.expander.expand(ctx, node, f); err != nil {
		return err
	}

	r.columns.sources = append(r.columns.sources, f.sources...)
	layouts := layoutFinder{config: &r.config, first: r.columns.sources[0], sharedXML: &r.sharedXML}
	for i, s := range f.sources {
		if err := layouts.findLayout(ctx, s, node.Designing()); err != nil {
			return s.explain(s.withEncodingAnswers(ctx, err))
		}
		if i > 0 && slices.Equal(s.Notes, f.sources[i-1].Notes) { // an archive may have thousands of like members
			continue
		}
		for _, note := range s.Notes {
			node.Log(slog.LevelInfo, s.name+": "+note)
		}
	}
	return nil
}

func (r *reader) Run(ctx context.Context, node components.Node) error {
	defer r.reportChanges(node)
	b := &batcher{parser: &r.parser, node: node, batch: record.NewBatch(r.columns.schema)}
	for _, s := range r.columns.sources {
		b.total += s.size
	}

	for _, f := range r.files {
		if err := r.readFile(ctx, node, f, b); err != nil {
			return err
		}
	}

	node.Progress(b.total, b.total)
	return node.Emit(ctx, "out", b.batch)
}

// readFile gives the rows of one physical file, and then records it.
func (r *reader) readFile(ctx context.Context, node components.Node, f *inputFile, b *batcher) (err error) {
	if f.fault != nil {
		return readiness.RejectFile(node, f.name, f.fault)
	}
	if f.stored != nil {
		f.stored.cache.StopKeeping(f.stored.object)
	}

	read := components.InputFile{Name: f.name, Size: f.size}
	for _, s := range f.sources {
		omitted, err := r.readSource(ctx, node, s, b)
		if err != nil {
			return err
		}
		addOmissions(&read, s, omitted)
	}

	switch {
	case node.Designing():
		return nil
	case f.archive != nil:
		read.SHA256, err = f.archiveChecksum(ctx)
	default:
		read.Size = f.sources[0].read.Size
		read.SHA256 = f.sources[0].read.SHA256
	}

	if err != nil {
		return err
	}

	node.RecordFile(read)
	if f.found.Path != "" {
		builtinapi.Of(node).OfferFile(f.found)
	}
	return nil
}

func (r *reader) readSource(ctx context.Context, node components.Node, s *source, b *batcher) (formats.Omissions, error) {
	p := &pass{stopped: ctx.Err}
	if !node.Designing() && s.file.archive == nil {
		p.hash = newChecksum()
	}

	r.parser.startFile(ctx, &s.rowLayout, s.group)
	b.source = s
	b.pass = p
	omitted, err := s.copyRows(p, batchSink{ctx, b})
	b.done += s.size
	r.blank += omitted.Blank
	r.leftOut += omitted.Count
	logOmissions(node, s.name, omitted)
	if err != nil {
		return omitted, cmp.Or(ctx.Err(), err)
	}

	if p.hash != nil {
		s.read = components.InputFile{Name: s.name, Size: p.size, SHA256: p.hash.String()}
	}
	return omitted, nil
}

// addOmissions names the member, if a line is of an archive.
func addOmissions(file *components.InputFile, s *source, omitted formats.Omissions) {
	file.Blank += omitted.Blank
	file.LeftOut += omitted.Count
	for _, line := range omitted.Lines[:min(len(omitted.Lines), formats.MaxOmissions-len(file.LeftOutLines))] {
		if member, isMember := strings.CutPrefix(s.name, file.Name+"/"); isMember {
			line.Reason += ", in " + member
		}
		file.LeftOutLines = append(file.LeftOutLines, components.LeftOutLine(line))
	}
}

func logOmissions(node components.Node, file string, omitted formats.Omissions) {
	const maxLogged = 5
	logged := 0
	for _, line := range omitted.Lines {
		if line.Text != "" && logged < maxLogged {
			excerpt := formats.Excerpt([]byte(line.Text), 100)
			node.Log(slog.LevelInfo, fmt.Sprintf("%s: line %d is left out (%s): %s", file, line.Line, line.Reason, excerpt))
			logged++
		}
	}

	if logged == maxLogged {
		node.Log(slog.LevelInfo, fmt.Sprintf("%s: lines left out in all: %d", file, omitted.Count))
	}
	if omitted.Blank > 0 {
		node.Log(slog.LevelInfo, fmt.Sprintf("%s: blank rows skipped: %d", file, omitted.Blank))
	}
}

type namedCount struct {
	verb  string
	count int64
}

func (c changes) namedCounts() []namedCount {
	return []namedCount{{"trimmed", c.trimmed}, {"rounded", c.rounded}, {"cut", c.cut}, {"stripped", c.stripped}}
}

func (r *reader) setVariables(node components.Node) {
	for _, t := range append(r.parser.changes.namedCounts(), namedCount{"blank", r.blank}, namedCount{"left_out", r.leftOut}) {
		node.SetVariable(t.verb+"_count", record.IntValue(t.count))
	}
}

func (r *reader) reportChanges(node components.Node) {
	r.setVariables(node)
	for _, t := range r.parser.changes.namedCounts() {
		if t.count > 0 {
			node.Log(slog.LevelInfo, fmt.Sprintf("values %s: %d", t.verb, t.count))
		}
	}
}

// Close also logs what the rules changed in a replay, whose end is told in no other way.
func (r *reader) Close() error {
	for _, f := range r.files {
		if f.local != nil {
			f.local.close()
		}
	}
	r.finder.close()
	r.expander.close()
	if r.replay != nil && r.parser.changes != (changes{}) {
		r.reportChanges(r.replay.node)
	}
	return nil
}

// LocateField points to the field of a row that a later node rejected.
func (r *reader) LocateField(reject record.Reject) (mark [2]int, ok bool) {
	i := slices.IndexFunc(r.columns.sources, func(s *source) bool { return s.name == reject.File })
	column := r.columns.schema.Index(reject.Field)
	if i < 0 || column < 0 {
		return mark, false
	}
	c := &r.columns.sources[i].rowLayout
	row := c.cutter().SplitRow([]byte(reject.Raw))
	if row.Fault != nil {
		return mark, false
	}
	cell := c.cell(row, column)
	return [2]int{cell.Start, cell.End}, true
}
