package redshift

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// s3Loader writes rows as compressed CSV files, uploads each while it fills the next, and has one COPY load them all.
type s3Loader struct {
	session *session
	into    destination
	store   connectors.Store
	source  connectors.TransferStore
	folder  string
	log     func(slog.Level, string)
	// null, the marker for NULL, is random for each load, so no text equals it, whatever the server makes of a marker in quotes.
	null string

	parts      []part // the last is being filled
	staged     int64
	pending    []byte // not yet compressed
	compressed *bytes.Buffer
	compressor *gzip.Writer

	uploads   *errgroup.Group
	uploading context.Context
	stop      context.CancelFunc
	paths     []string // all that may need deleting
}

func newS3Loader(ctx context.Context, s *session, into destination, load connectors.Load) (*s3Loader, error) {
	source, folder, err := newFolder(load.TransferStore)
	if err != nil {
		return nil, err
	}

	l := &s3Loader{
		session: s, into: into, store: load.TransferStore, source: source, log: load.Log, folder: folder, null: uniqueName("~"),
		parts: []part{{}}, compressed: &bytes.Buffer{},
	}
	if l.log == nil {
		l.log = func(slog.Level, string) {}
	}

	l.compressor, _ = gzip.NewWriterLevel(l.compressed, gzip.BestSpeed) // the level is valid
	// An upload that is broken off may still land, after the clean-up. So a cancelled load gives it a moment to end.
	const grace = 5 * time.Second
	detached, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	l.uploads, l.uploading = errgroup.WithContext(detached)
	l.uploads.SetLimit(2)
	return l, nil
}

// add takes a row, unless COPY could not load it exactly.
func (l *s3Loader) add(columns []record.Column, row int) (taken bool, err error) {
	const longestLine, compressAt = 4_000_000, 128 << 10
	start := len(l.pending)
	current := &l.parts[len(l.parts)-1]
	l.pending, taken = l.appendLine(l.pending, columns, row)
	if !taken || len(l.pending)-start > longestLine {
		l.pending = l.pending[:start]
		current.note(0)
		return false, nil
	}

	current.note(bytes.Count(l.pending[start:], []byte("\n")))
	l.staged++
	if len(l.pending) < compressAt {
		return true, nil
	}

	// Small parts first, so that every slice has work; larger ones later, so that a big load has not too many.
	l.compress()
	if l.compressed.Len() >= min(16, 1+len(l.parts)/8)<<20 {
		err = l.endPart()
	}

	return true, err
}

func (l *s3Loader) appendLine(out []byte, columns []record.Column, row int) (_ []byte, exact bool) {
	for i := range columns {
		switch values := &columns[i]; {
		case values.Nulls[row]:
			out = append(out, l.null...)
		case values.Type.Kind == record.Text, values.Type.Kind == record.JSON:
			out = appendQuoted(out, values.Bytes(row))
		case values.Type.Kind == record.Binary && len(values.Bytes(row)) == 0: // an empty field may be NULL
			return out, false
		default:
			out = appendValue(out, values, row)
		}
		out = append(out, ',')
	}

	out[len(out)-1] = '\n'
	return out, true
}

func appendQuoted(out, text []byte) []byte {
	for more := true; more; {
		var piece []byte
		piece, text, more = bytes.Cut(text, []byte(`"`))
		out = append(append(append(out, '"'), piece...), '"')
	}
	return out
}

func (l *s3Loader) compress() {
	_, _ = l.compressor.Write(l.pending) // into memory
	l.pending = l.pending[:0]
}

func (l *s3Loader) endPart() error {
	l.compress()
	_ = l.compressor.Close()
	current := &l.parts[len(l.parts)-1]
	contents := l.compressed
	path := fmt.Sprintf("%s%06d.csv.gz", l.folder, len(l.parts))
	current.path = path
	l.paths = append(l.paths, path)
	l.uploads.Go(func() error { return l.store.Put(l.uploading, path, contents) })
	l.parts = append(l.parts, part{firstRow: current.firstRow + current.rows})
	l.compressed = &bytes.Buffer{}
	l.compressor.Reset(l.compressed)
	if l.uploading.Err() != nil {
		return cmp.Or(l.uploads.Wait(), l.uploading.Err())
	}

	return nil
}

// put uploads one small file.
func (l *s3Loader) put(ctx context.Context, name string, contents []byte) (path string, err error) {
	l.paths = append(l.paths, l.folder+name)
	return l.folder + name, l.store.Put(ctx, l.folder+name, bytes.NewReader(contents))
}

// cleanUp deletes the files, however the load ended.
func (l *s3Loader) cleanUp() {
	_ = l.uploads.Wait() // the load has reported it
	defer l.stop()
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	if err := l.store.Delete(ctx, l.paths); err != nil {
		warnOfLeftFiles(l.log, l.folder, err)
	}
}
