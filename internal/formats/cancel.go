package formats

import (
	"context"
	"io"
)

// Cancellable returns a writer that fails once the context is cancelled. Some formats write the whole file in their Close.
func Cancellable(ctx context.Context, out io.Writer) io.Writer { return cancellable{ctx, out} }

type cancellable struct {
	ctx context.Context
	out io.Writer
}

func (c cancellable) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.out.Write(data)
}
