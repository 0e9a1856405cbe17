package formats

import (
	"bytes"
	"slices"
)

// WithoutFooter leaves out a reader's last rows.
func WithoutFooter(rows Reader, count int) Reader {
	if count == 0 {
		return rows
	}
	return &footless{Reader: rows, count: count}
}

type footless struct {
	Reader
	count   int
	ahead   []*Row // copies of the rows that may turn out to be the footer
	waiting *Block // follows those, and is long enough to show that they are not
}

func (f *footless) NextBlock() *Block {
	if blocks, ok := f.Reader.(BlockReader); ok && f.waiting == nil && len(f.ahead) <= f.count {
		f.waiting = blocks.NextBlock()
	}
	block := f.waiting
	if block == nil || block.Len() > f.count && len(f.ahead) > 0 {
		return nil
	}
	given := max(0, block.Len()-f.count)
	for row := given; row < block.Len(); row++ {
		f.ahead = append(f.ahead, block.Row(row).clone())
	}
	if block.Lines, f.waiting = block.Lines[:given], nil; given == 0 {
		return nil
	}
	return block
}

func (f *footless) Next() (*Row, error) {
	for f.waiting == nil && len(f.ahead) <= f.count {
		row, err := f.Reader.Next()
		if err != nil {
			return nil, err
		}
		f.ahead = append(f.ahead, row.clone())
	}
	row := f.ahead[0]
	f.ahead = f.ahead[1:]
	return row, nil
}

func (r *Row) clone() *Row {
	copied := *r
	copied.Raw, copied.Cells = bytes.Clone(r.Raw), slices.Clone(r.Cells)
	for i, cell := range copied.Cells {
		copied.Cells[i].Text = bytes.Clone(cell.Text)
	}
	return &copied
}
