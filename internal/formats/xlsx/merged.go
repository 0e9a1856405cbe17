package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/xuri/excelize/v2"

	"stevedore/internal/formats"
)

// merge is a block of cells that shows as one. Only its first stores the value.
type merge struct {
	name                     string
	left, top, right, bottom int // columns count from 0, and rows from 1
	value                    formats.Cell
}

var mergeElement = regexp.MustCompile(`^(?:\w+:)?mergeCell\s[^>]*ref=["']((\w+):(\w+))`)

// merges lists a sheet's blocks from the top. They come after its rows, and parsing those as XML would double the time.
func (b *workbook) merges(entry sheetEntry) (merges []merge, err error) {
	const most = 1 << 20
	t, err := b.open(entry.part)
	if err != nil {
		return nil, damaged(err)
	}
	defer t.contents.Close()

	for in := bufio.NewReaderSize(t.contents, 32<<10); len(merges) < most; {
		tag, err := in.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, damaged(err)
		}

		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}

		if found := mergeElement.FindSubmatch(tag); found != nil {
			left, top, firstErr := excelize.CellNameToCoordinates(string(found[2]))
			right, bottom, lastErr := excelize.CellNameToCoordinates(string(found[3]))
			if err := cmp.Or(firstErr, lastErr); err != nil {
				return nil, damaged(err)
			}
			merges = append(merges, merge{name: string(found[1]), left: left - 1, top: top, right: right - 1, bottom: bottom})
		}
	}

	slices.SortFunc(merges, func(a, b merge) int { return a.top - b.top })
	return merges, nil
}

// mergeFiller gives every cell of a block its value.
type mergeFiller struct{ waiting, open []merge }

func (f *mergeFiller) fill(row *formats.Row, width int) {
	line := int(row.Line)
	for ; len(f.waiting) > 0 && f.waiting[0].top <= line; f.waiting = f.waiting[1:] {
		if block := f.waiting[0]; block.top == line && block.left < len(row.Cells) {
			block.value = row.Cells[block.left]
			block.value.Text = bytes.Clone(block.value.Text)
			f.open = append(f.open, block)
		}
	}

	f.open = slices.DeleteFunc(f.open, func(block merge) bool { return block.bottom < line })
	for _, block := range f.open {
		for column := block.left; column <= min(block.right, width-1); column++ {
			row.Cells = append(row.Cells, make([]formats.Cell, max(0, column+1-len(row.Cells)))...)
			row.Cells[column] = block.value
		}
	}
}
