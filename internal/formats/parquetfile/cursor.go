package parquetfile

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"stevedore/internal/formats"
)

// cursor gives the values of one column of a row group, a row at a time. It gives a page back to the library as soon
// as it has the last of its values, since each page has several buffers, and a wide file has thousands of small pages.
type cursor struct {
	pages    parquet.Pages
	repeated bool

	page   parquet.Page // nil between pages
	source parquet.ValueReader
	unread int64 // of that page

	values []parquet.Value
	next   int
}

var errRowTooLong = errors.New("a row has too many values")

// row returns no values after the last row. They are valid until the next call.
func (c *cursor) row() ([]parquet.Value, error) {
	for size := 0; ; {
		pending := c.values[c.next:]
		for ; size < len(pending); size++ {
			if size > 0 && pending[size].RepetitionLevel() == 0 {
				break
			}
		}

		if size < len(pending) || size > 0 && !c.repeated {
			c.next += size
			return pending[:size], nil
		}

		if size > formats.MaxRowBytes/2 { // each takes a digit and a comma at least
			return nil, errRowTooLong
		}

		err := c.fill()
		if errors.Is(err, io.EOF) && c.page == nil {
			pending = c.values[c.next:]
			c.next = len(c.values)
			return pending, nil
		}

		if err != nil {
			return nil, err
		}
	}
}

// fill adds some values to those that are pending.
func (c *cursor) fill() error {
	const valuesAtOnce = 256
	if c.page == nil {
		page, err := c.pages.ReadPage()
		if err != nil {
			return err
		}
		c.page = page
		c.source = page.Values()
		c.unread = page.NumValues()
	}

	if c.next > 0 {
		c.values = slices.Delete(c.values, 0, c.next)
		c.next = 0
	}

	kept := len(c.values)
	wanted := int(min(c.unread, valuesAtOnce))
	c.values = slices.Grow(c.values, wanted)[:kept+wanted]
	count, err := c.source.ReadValues(c.values[kept:])
	c.values = c.values[:kept+count]
	c.unread -= int64(count)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case c.unread <= 0:
		c.releasePage()
	case count == 0:
		return io.ErrUnexpectedEOF
	}

	return nil
}

func (c *cursor) releasePage() {
	fromPage := min(int64(len(c.values)), c.page.NumValues())
	for i := len(c.values) - int(fromPage); i < len(c.values); i++ {
		c.values[i] = c.values[i].Clone()
	}
	parquet.Release(c.page)
	c.page, c.source = nil, nil
}
