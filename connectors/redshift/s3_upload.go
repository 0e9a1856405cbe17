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
	// null is drawn for each load, so no text equals it, whatever the server makes of a marker in quotes.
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
	st := &s3Loader{
		session: s, into: into, store: load.TransferStore, source: source, log: load.Log, folder: folder, null: uniqueName("~"),
		parts: []part{{}}, compressed: &bytes.Buffer{},
	}
	if st.log == nil {
		st.log = func(slog.Level, string) {}
	}
	st.compressor, _ = gzip.NewWriterLevel(st.compressed, gzip.BestSpeed) // the level is valid
	// An upload that is broken off may still land, after the clean-up. So a cancelled load gives it a moment to end.
	const grace = 5 * time.Second
	detached, stop := context.WithCancel(context.WithoutCancel(ctx))
	st.stop = stop
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	st.uploads, st.uploading = errgroup.WithContext(detached)
	st.uploads.SetLimit(2)
	return st, nil
}

// add takes a row, unless COPY could not load it exactly.
func (st *s3Loader) add(columns []record.Column, row int) (taken bool, err error) {
	const longestLine, compressAt = 4_000_000, 128 << 10
	start, current := len(st.pending), &st.parts[len(st.parts)-1]
	st.pending, taken = st.appendLine(st.pending, columns, row)
	if !taken || len(st.pending)-start > longestLine {
		st.pending = st.pending[:start]
		current.note(0)
		return false, nil
	}
	current.note(bytes.Count(st.pending[start:], []byte("\n")))
	st.staged++
	if len(st.pending) < compressAt {
		return true, nil
	}
	// Small parts first, so that every slice has work; larger ones later, so that a big load has not too many.
	st.compress()
	if st.compressed.Len() >= min(16, 1+len(st.parts)/8)<<20 {
		err = st.endPart()
	}
	return true, err
}

func (st *s3Loader) appendLine(out []byte, columns []record.Column, row int) (_ []byte, exact bool) {
	for i := range columns {
		switch values := &columns[i]; {
		case values.Nulls[row]:
			out = append(out, st.null...)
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

func (st *s3Loader) compress() {
	_, _ = st.compressor.Write(st.pending) // into memory
	st.pending = st.pending[:0]
}

func (st *s3Loader) endPart() error {
	st.compress()
	_ = st.compressor.Close()
	current, contents := &st.parts[len(st.parts)-1], st.compressed
	path := fmt.Sprintf("%s%06d.csv.gz", st.folder, len(st.parts))
	current.path, st.paths = path, append(st.paths, path)
	st.uploads.Go(func() error { return st.store.Put(st.uploading, path, contents) })
	st.parts = append(st.parts, part{firstRow: current.firstRow + current.rows})
	st.compressed = &bytes.Buffer{}
	st.compressor.Reset(st.compressed)
	if st.uploading.Err() != nil {
		return cmp.Or(st.uploads.Wait(), st.uploading.Err())
	}
	return nil
}

// put uploads one small file.
func (st *s3Loader) put(ctx context.Context, name string, contents []byte) (path string, err error) {
	st.paths = append(st.paths, st.folder+name)
	return st.folder + name, st.store.Put(ctx, st.folder+name, bytes.NewReader(contents))
}

// cleanUp deletes the files, however the load ended.
func (st *s3Loader) cleanUp() {
	_ = st.uploads.Wait() // the load has reported it
	defer st.stop()
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	if err := st.store.Delete(ctx, st.paths); err != nil {
		warnOfLeftFiles(st.log, st.folder, err)
	}
}
