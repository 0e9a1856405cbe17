package parquetfile

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

const (
	// Rows are gathered until they make a page for each column.
	fewestHeldBytes, heldBytesPerColumn = 1 << 20, 512
	// The footer takes memory for each column of each row group, so a wide file has larger groups. Their pages wait on disk.
	groupBytesInMemory, groupBytesPerColumn = 16 << 20, 64 << 10

	magic = "PAR1"
)

// writer lays the pages out itself. The library's keeps buffers for each column, and whole long values for each page.
type writer struct {
	out    *bufio.Writer
	offset int64
	footer format.FileMetaData
	schema record.Schema
	types  []parquet.Type

	held                []record.Column
	heldBytes, mostHeld int

	chunks                  []chunk
	groupBytes, mostInGroup int
	encoder                 pageEncoder
	pageFile                *pageFile // nil if a row group fits in memory
	page                    []byte    // on its way there
}

// NewWriter compresses with Snappy. Types that Parquet lacks are written as text: timetz, and decimals with no precision or one above 38.
func NewWriter(out io.Writer, schema record.Schema) (_ formats.Writer, err error) {
	w := &writer{
		out: bufio.NewWriter(out), schema: schema, held: record.NewBatch(schema).Columns, chunks: make([]chunk, len(schema)),
		mostHeld:    max(fewestHeldBytes, heldBytesPerColumn*len(schema)),
		mostInGroup: max(groupBytesInMemory, groupBytesPerColumn*len(schema)),
	}
	taken := map[string]bool{}
	for _, field := range schema {
		if taken[field.Name] {
			return nil, errcode.InvalidName.Errorf("two columns are named %q; rename one in a Mapper", field.Name)
		}
		taken[field.Name] = true
		w.types = append(w.types, nodeOf(field.Type).Type())
	}

	w.footer, err = emptyFooter(schema)
	if err != nil {
		return nil, err
	}

	if w.mostInGroup > groupBytesInMemory {
		w.pageFile, err = newPageFile()
		if err != nil {
			return nil, err
		}
	}

	w.offset = int64(len(magic))
	_, err = w.out.WriteString(magic)
	return w, err
}

func (w *writer) Write(batch *record.Batch, _ func(row, column int, reason error) error) error {
	for i := range batch.Columns {
		w.held[i].AppendAll(&batch.Columns[i])
		w.heldBytes += batch.Columns[i].Size()
	}
	if w.heldBytes < w.mostHeld {
		return nil
	}
	if err := w.encodePages(); err != nil || w.groupBytes < w.mostInGroup {
		return err
	}
	return w.writeGroup()
}

func (w *writer) encodePages() error {
	for i := 0; i < len(w.held) && w.heldBytes > 0; i++ {
		if err := w.encodePage(i); err != nil {
			return err
		}
		w.held[i].Truncate(0)
	}
	w.groupBytes += w.heldBytes
	w.heldBytes = 0
	return nil
}

func (w *writer) encodePage(column int) (err error) {
	c := &w.chunks[column]
	w.page, err = w.encoder.appendPage(w.page[:0], &w.held[column], w.types[column], c)
	if err != nil {
		return err
	}
	if w.pageFile == nil {
		c.pages = append(c.pages, slices.Clone(w.page))
		return nil
	}
	part, err := w.pageFile.add(w.page)
	c.onDisk = append(c.onDisk, part)
	return err
}

func (w *writer) writeGroup() error {
	if w.groupBytes == 0 {
		return nil
	}

	group := format.RowGroup{
		Columns:    make([]format.ColumnChunk, len(w.chunks)),
		NumRows:    w.chunks[0].values,
		FileOffset: w.offset,
		Ordinal:    int16(len(w.footer.RowGroups)),
	}
	for i := range w.chunks {
		c := &w.chunks[i]
		if err := w.writePages(c); err != nil {
			return err
		}
		group.Columns[i] = c.metadata(w.schema[i].Name, w.types[i], w.offset)
		group.TotalByteSize += c.uncompressed
		group.TotalCompressedSize += c.compressed
		w.offset += c.compressed
		*c = chunk{}
	}

	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += group.NumRows
	w.groupBytes = 0
	if w.pageFile != nil {
		w.pageFile.size = 0
	}

	return nil
}

func (w *writer) writePages(c *chunk) error {
	for _, page := range c.pages {
		if _, err := w.out.Write(page); err != nil {
			return err
		}
	}
	for _, part := range c.onDisk {
		if err := w.pageFile.copyTo(w.out, part); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) Close() error {
	if w.pageFile != nil {
		defer w.pageFile.close()
	}
	if err := w.encodePages(); err != nil {
		return err
	}
	if err := w.writeGroup(); err != nil {
		return err
	}

	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}

	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	if _, err := w.out.Write(append(footer, magic...)); err != nil {
		return err
	}

	return w.out.Flush()
}
