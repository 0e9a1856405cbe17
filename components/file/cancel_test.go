package file

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/internal/formats"
)

// endless repeats a text, and cancels once it has given a megabyte. It fails the test if it is read much further.
type endless struct {
	t      *testing.T
	text   []byte
	given  int
	cancel func()
}

func (e *endless) Read(buffer []byte) (int, error) {
	for i := range buffer {
		buffer[i] = e.text[(e.given+i)%len(e.text)]
	}
	e.given += len(buffer)
	if e.given > 1<<20 {
		e.cancel()
	}
	require.Less(e.t, e.given, 4<<20, "the cancel went unseen")
	return len(buffer), nil
}

func newTestReader(t *testing.T, widths string) *reader {
	r := newReader()
	for _, property := range readSpec.Properties {
		value := strconv.Quote(property.Default)
		if property.Kind == components.Boolean || property.Kind == components.Integer {
			value = property.Default
		}
		if property.Default != "" {
			require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{%q: %s}`, property.Name, value), r))
		}
	}

	r.Widths = widths
	var err error
	r.settings, err = r.check()
	require.NoError(t, err)
	return r
}

// readAll does what Prepare and Run do with a file.
func readAll(ctx context.Context, r *reader, s *source) error {
	layouts := layoutFinder{config: &r.config, first: s}
	if err := layouts.findLayout(ctx, s, false); err != nil {
		return err
	}
	_, err := eachRow(ctx, []*source{s}, 0, func(*source, *formats.Row) error { return nil })
	return err
}

func TestACancelEndsAFileThatGivesNoRows(t *testing.T) {
	for _, c := range []struct{ name, widths, start, filler string }{
		{"a.csv", "", "id,v\n1,2\n", "\n"}, {"a.txt", "2,2", "", "\n"}, {"a.txt", "2,2", "idv \n1 2 \n", " \n"},
		{"a.json", "", "[", " "}, {"a.json", "", `[{"id": 1},`, "\n"}, {"a.jsonl", "", "", "\n"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		s := &source{name: c.name, compression: formats.Uncompressed, open: func() (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(strings.NewReader(c.start), &endless{t: t, text: []byte(c.filler), cancel: cancel})), nil
		}}
		require.ErrorIs(t, readAll(ctx, newTestReader(t, c.widths), s), context.Canceled, c)
		cancel()
	}
}

func TestACancelIsSeenInsideWhatAFewPackedBytesHold(t *testing.T) {
	packer, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	packed := packer.EncodeAll(bytes.Repeat([]byte("\n"), 16<<20), nil)
	require.Less(t, len(packed), bufferSize)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := &source{compression: formats.Zstd, open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }}
	err = s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		cancel()
		read, err := io.Copy(io.Discard, text)
		require.Less(t, read, int64(1<<20))
		return err
	})
	require.ErrorIs(t, err, context.Canceled)
}

// watchedFile cancels once a quarter of it has been read.
type watchedFile struct {
	section
	read   *int64
	cancel func()
}

func (f watchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	*f.read += int64(len(buffer))
	if *f.read > f.Size()/4 {
		f.cancel()
	}
	return f.section.ReadAt(buffer, offset)
}

func TestACancelEndsAWorkbookOfEmptySharedTexts(t *testing.T) {
	var book bytes.Buffer
	archive := zip.NewWriter(&book)
	for name, contents := range map[string]string{
		"_rels/.rels":                `<R><Relationship Type="a/officeDocument" Target="xl/workbook.xml"/></R>`,
		"xl/workbook.xml":            `<workbook/>`,
		"xl/_rels/workbook.xml.rels": `<R><Relationship Type="a/sharedStrings" Target="texts.xml"/></R>`,
		"xl/texts.xml":               "<sst>" + strings.Repeat("<si/>", 400_000) + "</sst>",
	} {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		require.NoError(t, err)
		_, err = io.WriteString(part, contents)
		require.NoError(t, err)
	}

	require.NoError(t, archive.Close())

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	size, read := int64(book.Len()), new(int64)
	s := &source{name: "a.xlsx", size: size, compression: formats.Uncompressed, open: func() (io.ReadCloser, error) {
		return watchedFile{section{io.NewSectionReader(bytes.NewReader(book.Bytes()), 0, size)}, read, cancel}, nil
	}}
	require.ErrorIs(t, readAll(ctx, newTestReader(t, ""), s), context.Canceled)
	require.Less(t, *read, size/2)
}
