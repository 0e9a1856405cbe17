package file

import (
	"context"
	"encoding/binary"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
)

// rowsByFile holds the rows of split files until each file can be written in one go. It keeps the order of a file's rows.
type rowsByFile struct {
	sorter  *extsort.Sorter
	chunk   *record.Batch
	encoded []byte
}

func newRowsByFile(ctx context.Context, node components.Node, schema record.Schema) *rowsByFile {
	budget, spill := node.Memory()
	if spill {
		// Write file claims no share of the budget, which would shrink that of a Sort before a plain file too.
		budget /= 4
	}
	return &rowsByFile{sorter: extsort.New(budget, spill).WithContext(ctx), chunk: record.NewBatch(schema)}
}

// add stores some rows of a batch for the file with this number.
func (r *rowsByFile) add(file int, batch *record.Batch, rows []int) error {
	const chunkBytes = 32 << 10 // a merge holds one chunk of each sorted run
	for i, row := range rows {
		r.chunk.AppendRow(batch, row)
		if i < len(rows)-1 && r.chunk.Size() < chunkBytes {
			continue
		}
		if err := r.storeChunk(file); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowsByFile) storeChunk(file int) (err error) {
	defer r.chunk.Truncate(0)
	r.encoded, err = r.chunk.AppendBinary(r.encoded[:0])
	if err != nil {
		return err
	}

	err = r.sorter.Add(binary.BigEndian.AppendUint32(nil, uint32(file)), r.encoded)
	if errcode.MemoryLimit.Is(err) {
		return errcode.MemoryLimit.Errorf("the rows for split_by do not fit in memory; turn mass_data on, or raise the script's memory_mb")
	}
	return err
}

// drain passes on all the rows, file by file.
func (r *rowsByFile) drain(ctx context.Context, use func(file int, batch *record.Batch) error) error {
	return r.sorter.Drain(ctx, func(key, encoded []byte) error {
		if err := r.chunk.UnmarshalBinary(encoded); err != nil {
			return err
		}
		return use(int(binary.BigEndian.Uint32(key)), r.chunk)
	})
}

func (r *rowsByFile) close() { r.sorter.Close() }
